"""Reads what an index's entries stand for. Since content comes from Redis, nothing forgotten can be shown."""

from collections.abc import Sequence
from pathlib import Path

from flowhand.memory.history import Message
from flowhand.memory.index import Index, Source
from flowhand.memory.notes import Note
from flowhand.memory.streams import format_id
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Script, Store

Stored = tuple[Source, Message | Note]

_READ = Script(Path(__file__).with_name("read_entries.lua"))


async def read_entries(store: Store, index: Index, entries: Sequence[int]) -> dict[int, Stored]:
    """Those that still exist, in the order given."""
    live = {entry: source for entry in entries if (source := index.sources[entry])}
    keys: list[str] = []
    places: list[str] = []
    for entry, source in live.items():
        if source.category == "history":
            keys.append(store.keys.history(Conversation(index.user, source.name)))
            places += format_id(index.ids[entry]), ""
        else:
            keys.append(store.keys.notes(index.user, source.category))
            places += "", source.name
    found = await store.run(_READ, keys, places) if live else []
    return {
        entry: (source, (Message if source.category == "history" else Note).model_validate_json(text))
        for (entry, source), text in zip(live.items(), found, strict=True)
        if text
    }
