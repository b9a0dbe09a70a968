"""Flow templates: a user's own, and each blueprint's example."""

import asyncio
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from flowhand.errors import Failure
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.memory.index import Index
from flowhand.memory.notes import Note
from flowhand.memory.ranking import SEARCH, rank
from flowhand.memory.words import query_terms
from flowhand.protocol.wire import Outgoing

if TYPE_CHECKING:
    from flowhand.flows.blueprints.blueprint import Blueprint
    from flowhand.memory.matrix import Vector


class Template(Outgoing):
    name: str
    description: str
    tags: tuple[str, ...]
    flow: list[dict[str, Any]]
    shipped: bool
    # The id of the blueprint whose example it is.
    blueprint: str | None = None

    @classmethod
    def of(cls, note: Note) -> "Template":
        return cls(name=note.key, description=note.value, tags=note.tags, flow=note.flow or [], shipped=False)


class BlueprintNote(Note):
    """Its flow is built only when it is wanted."""

    blueprint: str
    # The words around the marks in its sample requests, which are how users ask for it.
    asked: str = ""

    @property
    def searchable(self) -> str:
        return f"{super().searchable} {self.asked}"


class ShippedTemplates:
    def __init__(self, embedder: Embedder, blueprints: Blueprints) -> None:
        self._embedder, self._blueprints = embedder, blueprints
        self._indexed: tuple[list[BlueprintNote], Index] = [], Index("")

    async def notes(self) -> list[BlueprintNote]:
        """Those with a name of their own come first, as programs look for them within a limit."""
        found = await asyncio.to_thread(lambda: list(self._blueprints.values()))
        return list(map(_describe, sorted(found, key=lambda each: not each.template)))

    async def match(self, query: str, vector: "Vector | None") -> list[tuple[Note, float]]:
        if (current := await self.notes()) != self._indexed[0]:
            self._indexed = current, Index("")
            for note in current:
                self._indexed[1].add_note("flow_templates", note)
        notes, index = self._indexed
        if vector is not None and not index.matrix:
            await self._embed(notes, index, len(vector))
        ranked = rank(index, query_terms(query), vector, SEARCH)
        return [(notes[entry], score) for entry, score in ranked]

    async def templates(self, notes: Sequence[Note]) -> list[Template]:
        return await asyncio.to_thread(lambda: list(map(self._template, notes)))

    def _template(self, note: Note) -> Template:
        if not isinstance(note, BlueprintNote):
            return Template.of(note)
        from flowhand.flows.blueprints.example import example_of, flow_of

        try:
            flow = flow_of(example_of(self._blueprints[note.blueprint]))
        except (Failure, KeyError):
            flow = []  # An operator's blueprint needs a contributed node, or has just been removed.
        return Template.of(note).model_copy(
            update={"flow": flow, "shipped": True, "blueprint": note.blueprint}
        )

    async def _embed(self, notes: Sequence[Note], index: Index, dimensions: int) -> None:
        from flowhand.memory.matrix import Matrix, pack

        try:
            vectors = await self._embedder.embed([note.searchable for note in notes])
        except EmbeddingsUnavailable:
            return
        index.matrix = Matrix(dimensions)
        index.matrix.add(list(range(len(vectors))), [pack(vector) for vector in vectors])


def _describe(blueprint: "Blueprint") -> BlueprintNote:
    name, words = blueprint.template or blueprint.english_title, blueprint.english_title.lower()
    tags = (*blueprint.tags, *[words] * (name.lower() != words))
    asked = re.sub(r"\[[^][]*\]", " ", " ".join(blueprint.samples))
    return BlueprintNote(
        key=name,
        value=blueprint.english_sentence,
        timestamp="",
        tags=tags,
        blueprint=blueprint.id,
        asked=asked,
    )
