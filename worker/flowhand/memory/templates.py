"""The flow templates that come with Flowhand."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson

from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.memory.index import Index
from flowhand.memory.notes import Note
from flowhand.memory.ranking import SEARCH, rank
from flowhand.memory.words import query_terms
from flowhand.protocol.wire import Outgoing
from flowhand.shipped import DEPLOY

if TYPE_CHECKING:
    from flowhand.memory.matrix import Vector


class Template(Outgoing):
    name: str
    description: str
    tags: tuple[str, ...]
    flow: list[dict[str, Any]]
    shipped: bool

    @classmethod
    def of(cls, note: Note, *, shipped: bool = False) -> "Template":
        return cls(
            name=note.key, description=note.value, tags=note.tags, flow=note.flow or [], shipped=shipped
        )


class ShippedTemplates:
    """Each file is an editor export. Its tab's label is the name, and its info the description and tags."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    @cached_property
    def notes(self) -> list[Note]:
        return [
            _describe(orjson.loads(path.read_bytes())) for path in sorted(DEPLOY.glob("templates/*.json"))
        ]

    async def match(self, query: str, vector: "Vector | None") -> list[tuple[Note, float]]:
        if vector is not None and not self._index.matrix:
            await self._embed(len(vector))
        ranked = rank(self._index, query_terms(query), vector, SEARCH)
        return [(self.notes[entry], score) for entry, score in ranked]

    @cached_property
    def _index(self) -> Index:
        index = Index("")
        for note in self.notes:
            index.add_note("flow_templates", note)
        return index

    async def _embed(self, dimensions: int) -> None:
        from flowhand.memory.matrix import Matrix, pack

        try:
            vectors = await self._embedder.embed([note.searchable for note in self.notes])
        except EmbeddingsUnavailable:
            return
        self._index.matrix = Matrix(dimensions)
        self._index.matrix.add(list(range(len(vectors))), [pack(vector) for vector in vectors])


def _describe(flow: list[dict[str, Any]]) -> Note:
    description, _, tags = flow[0]["info"].partition("\n\nTags: ")
    return Note(
        key=flow[0]["label"], value=description, timestamp="", tags=tuple(tags.split(", ")), flow=flow
    )
