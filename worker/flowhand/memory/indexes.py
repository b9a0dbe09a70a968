"""A bounded cache of users' indexes. Each is brought up to date from Redis before every use."""

import asyncio
import math
import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson

from flowhand.memory import changes
from flowhand.memory.background import Background
from flowhand.memory.history import FIELD, History
from flowhand.memory.index import Index
from flowhand.memory.notes import NOTE_CATEGORIES, Notes
from flowhand.memory.streams import StreamEntry, parse_id, read_after
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store

# Of one user's memory, the newest that fits is loaded. It may then grow by a quarter before it is reloaded.
MAX_INDEX_BYTES = 14 * 2**20
MAX_CACHE_BYTES = 18 * 2**20
MAX_CACHE_VECTOR_BYTES = 128 * 2**20
IDLE_SECONDS = 3600
# Indexing this many entries takes a few milliseconds, after which other turns get the loop.
_STRIDE = 100
_WIDTH, _PAGE = 16, 100


@dataclass(eq=False)
class _Slot:
    index: Index
    # The newest change that the index has seen. None until it is loaded.
    cursor: int | None = None
    used: float = field(default_factory=time.monotonic)
    loading: bool = False
    outgrown_at: float = 0
    running: asyncio.Task[None] | None = None
    # Callers share the refresh that has not started yet: one that has may miss their own last write.
    waiting: asyncio.Task[None] | None = None
    asking: set[str] = field(default_factory=set)
    word_bytes: int = 0
    vector_bytes: int = 0


class Indexes:
    def __init__(self, store: Store, history: History, notes: Notes, background: Background) -> None:
        self._store, self._history, self._notes, self._background = store, history, notes, background
        self._slots: dict[tuple[str, str | None], _Slot] = {}
        self.word_bytes = self.vector_bytes = 0

    async def current(self, conversation: Conversation, only: bool, patience: float | None = None) -> Index:
        """An index with everything that was stored before this call.

        After `patience` seconds, one that is still being loaded is returned as far as it has got.
        """
        name = (conversation.user, conversation.session if only else None)
        slot = self._slots.get(name)
        if not slot or time.monotonic() - slot.used > IDLE_SECONDS:
            self._drop(name)
            slot = self._slots[name] = _Slot(Index(*name))
        slot.used = time.monotonic()
        slot.asking.add(conversation.session)
        if not slot.waiting:
            slot.waiting = self._background.start(self._refresh(slot))
        refresh = slot.waiting
        while not refresh.done():
            await asyncio.wait([refresh], timeout=patience)
            if slot.loading and not refresh.done():
                return slot.index
        refresh.result()
        return slot.index

    def holds_alone(self, conversation: Conversation) -> bool:
        return (conversation.user, conversation.session) in self._slots

    def drop_user(self, user: str) -> None:
        for name in [name for name in self._slots if name[0] == user]:
            self._drop(name)

    def drop_idle(self) -> None:
        for name, slot in list(self._slots.items()):
            if time.monotonic() - slot.used > IDLE_SECONDS:
                self._drop(name)

    def weigh(self, index: Index) -> None:
        """Note an index's size, and make room for it."""
        if not (slot := self._slots.get((index.user, index.only))) or slot.index is not index:
            return
        words, vectors = index.word_bytes, index.matrix.size if index.matrix else 0
        self.word_bytes += words - slot.word_bytes
        self.vector_bytes += vectors - slot.vector_bytes
        slot.word_bytes, slot.vector_bytes = words, vectors
        while len(self._slots) > 1 and (
            self.word_bytes > MAX_CACHE_BYTES or self.vector_bytes > MAX_CACHE_VECTOR_BYTES
        ):
            # The staler of two at random. With the stalest of all, users who take turns would always miss.
            others = list(self._slots)
            others.remove((index.user, index.only))
            self._drop(min(random.choices(others, k=2), key=lambda name: self._slots[name].used))

    def _drop(self, name: tuple[str, str | None]) -> None:
        if slot := self._slots.pop(name, None):
            self.word_bytes -= slot.word_bytes
            self.vector_bytes -= slot.vector_bytes
            slot.index.unembedded.clear()

    async def _refresh(self, slot: _Slot) -> None:
        if slot.running:
            await asyncio.wait([slot.running])
        slot.running, slot.waiting = slot.waiting, None
        asking, slot.asking = slot.asking, set()
        try:
            if not await self._catch_up(slot, asking):
                await self._load(slot)
        finally:
            slot.running, slot.loading = None, False
            self.weigh(slot.index)

    async def _catch_up(self, slot: _Slot, asking: set[str]) -> bool:
        """False when the index has to be loaded anew."""
        index, cursor = slot.index, slot.cursor
        wasteful = index.dead > 1000 + len(index.sources) // 2
        outgrown = index.word_bytes > slot.outgrown_at or (index.matrix and index.matrix.overfull)
        if cursor is None or wasteful or outgrown:
            return False
        # Usually the callers' own conversations are all that changed, so they are read along with the log.
        log = self._store.keys.memory_changes(index.user)
        found = await read_after(self._store, {log: max(cursor - 1, 0)} | self._positions(index, asking))
        if (changed := changes.since(cursor, entries := found.get(log, []))) is None:
            return False
        await self._add_messages(index, asking, found)
        others = {name for category, name in changed if category == "history" and index.only in (None, name)}
        await self._read_messages(index, list(others - asking))
        for category in NOTE_CATEGORIES:
            if fields := [name for kind, name in changed if kind == category]:
                for name, note in zip(
                    fields, await self._notes.get(index.user, category, fields), strict=True
                ):
                    if note and index.only in (None, note.session_id):
                        index.add_note(category, note)
                    else:
                        index.remove_note(category, name)
        slot.cursor = entries[-1][0] if entries else 0
        return True

    async def _load(self, slot: _Slot) -> None:
        slot.index.unembedded.clear()
        index = slot.index = Index(slot.index.user, slot.index.only)
        slot.cursor, slot.loading = None, True
        # The log is read first: what changes during the load is then read again by the next refresh.
        keys = self._store.keys
        async with self._store.redis.pipeline(transaction=False) as pipeline:
            pipeline.xrevrange(keys.memory_changes(index.user), count=1)
            pipeline.exists(keys.sessions(index.user))
            pipeline.exists(*(keys.notes(index.user, category) for category in NOTE_CATEGORIES))
            replies: list[Any] = await pipeline.execute()
        newest, has_history, has_notes = replies
        for category in NOTE_CATEGORIES if has_notes else ():
            async for note in self._notes.each(index.user, category, index.only):
                if index.word_bytes > MAX_INDEX_BYTES * 0.75:
                    break
                index.add_note(category, note)
        if has_history:
            sessions = [index.only] if index.only else await self._history.session_ids(index.user)
            await self._read_messages(index, sessions, MAX_INDEX_BYTES)
        slot.outgrown_at = max(index.word_bytes, MAX_INDEX_BYTES) * 1.25
        slot.cursor = parse_id(newest[0][0]) if newest else 0

    def _positions(self, index: Index, sessions: Iterable[str]) -> dict[str, int]:
        keys, oldest = self._store.keys, self._history.oldest_id()
        return {
            keys.history(Conversation(index.user, session)): max(index.last_ids.get(session, 0), oldest)
            for session in sessions
        }

    async def _read_messages(self, index: Index, sessions: list[str], room: float = math.inf) -> None:
        """A page of each of a few conversations at a time, so that no reply is large."""
        keys, waiting = self._store.keys, iter(sessions)
        batch: list[str] = []
        while index.word_bytes < room and (batch := [*batch, *islice(waiting, _WIDTH - len(batch))]):
            found = await read_after(self._store, self._positions(index, batch), _PAGE)
            await self._add_messages(index, batch, found)
            pages = (found.get(keys.history(Conversation(index.user, session)), ()) for session in batch)
            batch = [session for session, page in zip(batch, pages, strict=True) if len(page) == _PAGE]

    async def _add_messages(
        self, index: Index, sessions: Iterable[str], found: dict[str, list[StreamEntry]]
    ) -> None:
        for session in sessions:
            for id_, fields in found.get(self._store.keys.history(Conversation(index.user, session)), ()):
                index.add_message(session, id_, orjson.loads(fields[FIELD]))
                if len(index.sources) % _STRIDE == 0:
                    await asyncio.sleep(0)
