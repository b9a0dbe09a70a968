"""Gives an index its vectors: from Redis where some worker has computed them, else from the embedder."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flowhand.llm.embeddings import Embedder
from flowhand.memory.background import Background
from flowhand.memory.entries import read_entries
from flowhand.memory.index import Index, Source
from flowhand.memory.indexes import Indexes
from flowhand.memory.notes import Note
from flowhand.memory.streams import format_id
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Script, Store

_PUT = Script(Path(__file__).with_name("put_vector.lua"))
_PAGE = 500
_BATCH = 16
# More than this many entries without a vector take too long to wait for.
_WORTH_WAITING = 256


class Vectors:
    def __init__(self, store: Store, embedder: Embedder, indexes: Indexes, background: Background) -> None:
        self._store, self._embedder, self._indexes, self._background = store, embedder, indexes, background
        # One batch at a time in the worker, so that a question never queues behind many.
        self._turn = asyncio.Lock()
        self._dimensions = 0

    async def complete(self, index: Index, patience: float | None) -> None:
        """Read the stored vectors, start on the missing ones, and wait `patience` seconds for a few."""
        if index.checked < len(index.sources):
            async with index.reading_vectors:
                await self._read_new(index)
        if index.unembedded and (not index.embedding or index.embedding.done()):
            index.embedding = self._background.start(self._embed_missing(index))
        if index.embedding and (patience is None or len(index.unembedded) <= _WORTH_WAITING):
            await asyncio.wait([index.embedding], timeout=patience)

    async def _read_new(self, index: Index) -> None:
        from flowhand.memory.matrix import Matrix

        if not self._dimensions:
            self._dimensions = (await self._embedder.embed(["."])).shape[1]
        if not index.matrix:
            index.matrix = Matrix(self._dimensions)
        # An index is loaded newest first, so it is the oldest entries that go without when it is too large.
        loaded, room = not index.checked, index.matrix.capacity
        end, missing = len(index.sources), []
        entries = range(index.checked, min(end, room) if loaded else end)
        for start in range(0, len(entries), _PAGE):
            missing += await self._read(index, entries[start : start + _PAGE])
        index.checked = end
        index.unembedded += reversed(missing)
        self._indexes.weigh(index)

    async def _read(self, index: Index, entries: Sequence[int]) -> list[int]:
        """Returns those with no stored vector of this model."""
        wanted: dict[str, dict[str, int]] = defaultdict(dict)
        for entry in entries:
            if source := index.sources[entry]:
                _, key, name = self._place(index, source, entry)
                wanted[key][name] = entry
        async with self._store.redis.pipeline(transaction=False) as pipeline:
            for key, names in wanted.items():
                pipeline.hmget(key, list(names))
            replies: list[Any] = await pipeline.execute()
        label = self._label
        found = {
            entry: stored[len(label) :]
            for names, reply in zip(wanted.values(), replies, strict=True)
            for entry, stored in zip(names.values(), reply, strict=True)
            if stored and stored.startswith(label) and len(stored) == len(label) + 2 * self._dimensions
        }
        if index.matrix:
            index.matrix.add(list(found), list(found.values()))
        return [entry for entry in entries if entry not in found and index.sources[entry]]

    async def _embed_missing(self, index: Index) -> None:
        while index.unembedded:
            async with self._turn:
                batch = index.unembedded[-_BATCH:]
                del index.unembedded[-_BATCH:]
                try:
                    # Another worker may have got there first.
                    await self._embed(index, await self._read(index, batch))
                except Exception:
                    index.unembedded += batch
                    raise
            self._indexes.weigh(index)
        index.embedding = None

    async def _embed(self, index: Index, entries: list[int]) -> None:
        from flowhand.memory.matrix import pack

        stored = await read_entries(self._store, index, entries)
        texts = [item.searchable if isinstance(item, Note) else item.content for _, item in stored.values()]
        packed = [pack(vector) for vector in await self._embedder.embed(texts)]
        for (entry, (source, item)), vector in zip(stored.items(), packed, strict=True):
            home, key, name = self._place(index, source, entry)
            version = [item.timestamp] if isinstance(item, Note) else []
            await self._store.run(_PUT, [home, key], [name, self._label + vector, *version])
        if index.matrix:
            index.matrix.add(list(stored), packed)

    @property
    def _label(self) -> bytes:
        return f"{self._embedder.name}\n".encode()

    def _place(self, index: Index, source: Source, entry: int) -> tuple[str, str, str]:
        """The key of the entry, the key of its vector, and its name in both."""
        keys, user = self._store.keys, index.user
        if source.category != "history":
            return keys.notes(user, source.category), keys.note_vectors(user, source.category), source.name
        conversation = Conversation(user, source.name)
        return keys.history(conversation), keys.history_vectors(conversation), format_id(index.ids[entry])
