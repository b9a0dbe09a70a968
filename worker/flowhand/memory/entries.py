"""Reads what an index's entries stand for. Since content comes from Redis, nothing forgotten can be shown."""

import asyncio
from collections.abc import Sequence
from typing import Any

from flowhand.memory.history import FIELD, Message
from flowhand.memory.index import Index, Source
from flowhand.memory.notes import Note
from flowhand.memory.streams import format_id
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store

Stored = tuple[Source, Message | Note]


async def read_entries(store: Store, index: Index, entries: Sequence[int]) -> dict[int, Stored]:
    """Those that still exist, in the order given."""
    sources = {entry: source for entry in entries if (source := index.sources[entry])}
    if not sources:
        return {}
    replies = await asyncio.gather(*(_read(store, index, *each) for each in sources.items()))
    return {
        entry: (source, _parse(source, reply))
        for (entry, source), reply in zip(sources.items(), replies, strict=True)
        if reply
    }


async def _read(store: Store, index: Index, entry: int, source: Source) -> Any:
    if source.category != "history":
        return await store.redis.hget(store.keys.notes(index.user, source.category), source.name)
    id_ = format_id(index.ids[entry])
    return await store.redis.xrange(store.keys.history(Conversation(index.user, source.name)), id_, id_)


def _parse(source: Source, reply: Any) -> Message | Note:
    if source.category == "history":
        return Message.model_validate_json(reply[0][1][FIELD])
    return Note.model_validate_json(reply)
