"""What lasts: preferences, facts and a user's own flow templates."""

import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from flowhand.errors import Failure
from flowhand.memory import changes
from flowhand.memory.times import moment_of
from flowhand.protocol.wire import Outgoing
from flowhand.store.client import Script, Store, Write

NoteCategory = Literal["preferences", "facts", "flow_templates"]
NOTE_CATEGORIES: tuple[NoteCategory, ...] = get_args(NoteCategory)

MAX_NOTES: dict[NoteCategory, int] = {"preferences": 1000, "facts": 20_000, "flow_templates": 200}
MAX_KEY_CHARS = 256
MAX_VALUE_CHARS = 4000
MAX_TEMPLATE_BYTES = 256 * 1024

_PUT = Script(Path(__file__).with_name("put_note.lua"))


class Note(Outgoing):
    """As it is stored, masked. A template's name is its key, and its description its value."""

    key: str
    value: str
    timestamp: str
    # The conversation in which it was remembered.
    session_id: str | None = None
    # Written under a profile that keeps conversations apart, so that another's same key must not replace it.
    private: bool = False
    tags: tuple[str, ...] = ()
    flow: list[dict[str, Any]] | None = None

    @property
    def field(self) -> str:
        return f"{self.session_id if self.private else ''}/{fold_key(self.key)}"

    @property
    def content(self) -> str:
        return f"{self.key}: {self.value}" if self.value else self.key

    @property
    def searchable(self) -> str:
        return " ".join([f"{self.key.replace('_', ' ')}: {self.value}", *self.tags])

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def fold_key(key: str) -> str:
    """A model writes `Boiler_Room` today and `boiler room` tomorrow, and means one note."""
    return " ".join(key.casefold().replace("_", " ").split())


class Notes:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def put(self, user: str, category: NoteCategory, note: Note, *, capped: bool = True) -> None:
        """Add a note, or replace the one with its key."""
        keys, limit = self._store.keys, MAX_NOTES[category] if capped else sys.maxsize
        log, lifetime = changes.changed(keys, user, category, note.field)
        names = [keys.notes(user, category), keys.note_vectors(user, category), log.key]
        arguments = [note.field, note.stored(), limit, *lifetime.arguments, *log.arguments]
        if not await self._store.run(_PUT, names, arguments):
            raise Failure("too_large", f"memory.full.{category}", limit=limit)

    async def get(self, user: str, category: str, fields: Sequence[str]) -> list[Note | None]:
        stored = await self._store.redis.hmget(self._store.keys.notes(user, category), fields)
        return [Note.model_validate_json(each) if each else None for each in stored]

    async def each(self, user: str, category: str, only: str | None = None) -> AsyncIterator[Note]:
        """In no order, and a note may come twice. With `only`, those remembered in that session."""
        async for _, stored in self._store.redis.hscan_iter(
            self._store.keys.notes(user, category), count=200
        ):
            note = Note.model_validate_json(stored)
            if only in (None, note.session_id):
                yield note

    async def all(self, user: str, category: NoteCategory, only: str | None = None) -> list[Note]:
        """The newest first."""
        notes = {note.field: note async for note in self.each(user, category, only)}
        return sorted(notes.values(), key=lambda note: (moment_of(note.timestamp), note.field), reverse=True)

    async def count(self, user: str, category: NoteCategory, only: str | None = None) -> int:
        if only is not None:
            return len(await self.all(user, category, only))
        return await self._store.redis.hlen(self._store.keys.notes(user, category))

    async def forget(self, user: str, category: NoteCategory, notes: Sequence[Note]) -> int:
        if fields := tuple(note.field for note in notes):
            keys = self._store.keys
            await self._store.apply(
                [
                    Write("HDEL", keys.notes(user, category), fields),
                    Write("HDEL", keys.note_vectors(user, category), fields),
                    *changes.reset(keys, user),
                ]
            )
        return len(fields)
