"""Reads what an index's entries stand for. Since content comes from Redis, nothing forgotten can be shown."""

import asyncio
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from flowhand.memory.history import FIELD, Message
from flowhand.memory.index import Index, Source
from flowhand.memory.notes import Note
from flowhand.memory.streams import format_id, parse_id
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store

Stored = tuple[Source, Message | Note]


async def read_entries(store: Store, index: Index, entries: Sequence[int]) -> dict[int, Stored]:
    """Those that still exist, in the order given."""
    live = [(entry, source) for entry in entries if (source := index.sources[entry])]
    # Messages that follow each other, as a question and its answer do, take one command.
    runs = groupby(enumerate(live), lambda each: (each[1][1], each[1][0] - each[0]))
    reads = (_read(store, index, source, [entry for _, (entry, _) in run]) for (source, _), run in runs)
    return {entry: stored for found in await asyncio.gather(*reads) for entry, stored in found.items()}


async def _read(store: Store, index: Index, source: Source, run: list[int]) -> dict[int, Stored]:
    if source.category != "history":
        note = await store.redis.hget(store.keys.notes(index.user, source.category), source.name)
        return {run[0]: (source, Note.model_validate_json(note))} if note else {}
    key, entry_of = store.keys.history(Conversation(index.user, source.name)), {index.ids[e]: e for e in run}
    found: Any = await store.redis.xrange(key, format_id(min(entry_of)), format_id(max(entry_of)))
    return {
        entry: (source, Message.model_validate_json(fields[FIELD]))
        for id_, fields in found
        if (entry := entry_of.get(parse_id(id_))) is not None
    }
