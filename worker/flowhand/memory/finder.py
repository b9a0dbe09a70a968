"""Search, which answers a query, and recall, which picks what a prompt should hold."""

import asyncio
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.memory.background import Background
from flowhand.memory.entries import Stored, read_entries
from flowhand.memory.history import History, Message
from flowhand.memory.index import Index, Source
from flowhand.memory.indexes import Indexes
from flowhand.memory.ranking import RECALL, SEARCH, Hit, rank
from flowhand.memory.subject import subject_terms
from flowhand.memory.vectors import Vectors
from flowhand.memory.words import excerpt, query_terms
from flowhand.protocol.calls import Category
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store

if TYPE_CHECKING:
    from flowhand.memory.matrix import Vector

# The prompt holds these anyway.
MESSAGES_IN_PROMPT = 10
_RECALLED_FACTS, _RECALLED_EXCHANGES = 5, 3
# The user asked for a fact to be kept, so an old message has to match better.
_LEAST_SCORE, _SHARE_OF_BEST = {"notes": 0.25, "history": 0.3}, 0.6
_RECALLED_CHARS, _PREFERENCE_CHARS = 500, 2000
# Seconds that a turn waits for a cold index, for the vectors of new entries, and for a slow embedder.
_RECALL_LOAD_WAIT, _RECALL_VECTOR_WAIT, _RECALL_EMBEDDER_WAIT = 1.0, 0.2, 1.5
_SEARCH_VECTOR_WAIT = 3.0


class Finder:
    def __init__(
        self, store: Store, embedder: Embedder, history: History, indexes: Indexes, background: Background
    ) -> None:
        self._store, self._embedder, self._history = store, embedder, history
        self._indexes, self._background = indexes, background
        self._vectors = Vectors(store, embedder, indexes, background)

    async def embed_new(self, conversation: Conversation, only: bool) -> None:
        await self._vectors.complete(await self._indexes.current(conversation, only), patience=None)

    async def vector(self, text: str) -> "Vector | None":
        if self._embedder.ready:
            with suppress(EmbeddingsUnavailable):
                vector: Vector = (await self._embedder.embed([text]))[0]
                return vector
        return None

    async def search(
        self, conversation: Conversation, query: str, limit: int, category: Category | None, only: bool
    ) -> list[tuple[Stored, float]]:
        index = await self._indexes.current(conversation, only)
        vector = await self.vector(query) if index.sources else None
        if vector is not None:
            with suppress(EmbeddingsUnavailable):
                await self._vectors.complete(index, _SEARCH_VECTOR_WAIT)
        ranked = self._live(index, rank(index, query_terms(query), vector, SEARCH))
        wanted = ((entry, score) for entry, source, score in ranked if category in (None, source.category))
        found: list[tuple[Stored, float]] = []
        while scores := dict(islice(wanted, limit - len(found))):
            stored = await read_entries(self._store, index, list(scores))
            found += [(item, scores[entry]) for entry, item in stored.items()]
        return found

    async def recall(self, conversation: Conversation, text: str, only: bool) -> list[Hit]:
        index = await self._indexes.current(conversation, only, _RECALL_LOAD_WAIT)
        hits = _preferences(index)
        shown = index.newest(conversation.session, MESSAGES_IN_PROMPT)
        if len(index.sources) <= len(shown) + len(index.preferences) or not (subject := subject_terms(text)):
            return hits
        vector = await self._recall_vector(index, text) if self._embedder.ready else None
        ranked = (
            each for each in self._live(index, rank(index, subject, vector, RECALL)) if each[0] not in shown
        )
        groups = _choose(index, ranked)
        stored = await read_entries(self._store, index, [entry for group in groups for entry in group[0]])
        seen = {hit.content for hit in hits}
        for entries, matched, score in groups:
            if matched not in stored or (content := stored[matched][1].content) in seen:
                continue
            seen.add(content)
            for entry in _exchange(entries, matched, stored):
                if entry not in shown:
                    hit = Hit.of(*stored[entry], score)
                    hits.append(
                        hit.model_copy(update={"content": excerpt(hit.content, text, _RECALLED_CHARS)})
                    )
                    shown.add(entry)
        return hits

    async def _recall_vector(self, index: Index, text: str) -> "Vector | None":
        # In a task of its own, so that reading a cold index's vectors goes on when the turn stops waiting.
        completing = self._background.start(self._vectors.complete(index, _RECALL_VECTOR_WAIT))
        with suppress(TimeoutError):
            async with asyncio.timeout(_RECALL_EMBEDDER_WAIT):
                vector = await self.vector(text)
                await asyncio.wait([completing], timeout=2 * _RECALL_VECTOR_WAIT)
                return vector
        return None

    def _live(self, index: Index, ranked: Iterable[tuple[int, float]]) -> Iterator[tuple[int, Source, float]]:
        oldest = self._history.oldest_id()
        for entry, score in ranked:
            if (source := index.sources[entry]) and not 0 < index.ids[entry] < oldest:
                yield entry, source, score


def _preferences(index: Index) -> list[Hit]:
    hits, room = [], _PREFERENCE_CHARS
    for note in index.preferences:
        content = excerpt(note.content, "", _RECALLED_CHARS)
        if (room := room - len(content)) < 0:
            break
        hits.append(Hit(content=content, score=1, category="preferences", key=note.key))
    return hits


def _choose(index: Index, ranked: Iterator[tuple[int, Source, float]]) -> list[tuple[list[int], int, float]]:
    """The best notes and messages: each with its neighbours in the conversation, itself, and its score."""
    room = {"notes": _RECALLED_FACTS, "history": _RECALLED_EXCHANGES}
    best: dict[str, float] = {}
    groups: list[tuple[list[int], int, float]] = []
    for entry, source, score in islice(ranked, 200):
        kind = "history" if source.category == "history" else "notes"
        if source.category == "flow_templates" or not room[kind]:
            continue
        if score < max(best.setdefault(kind, score) * _SHARE_OF_BEST, _LEAST_SCORE[kind]):
            continue
        room[kind] -= 1
        at = bisect_left(source.entries, entry)
        groups.append((source.entries[max(at - 1, 0) : at + 2].tolist(), entry, score))
    return groups


def _exchange(entries: list[int], matched: int, stored: dict[int, Stored]) -> list[int]:
    """A question with its answer, or an answer with its question."""
    roles = {
        entry: item.role
        for entry in entries
        if entry in stored and isinstance(item := stored[entry][1], Message)
    }
    if roles.get(matched) == "user":
        return [matched, *(entry for entry, role in roles.items() if entry > matched and role == "assistant")]
    return [*(entry for entry, role in roles.items() if entry < matched and role == "user"), matched]
