"""What a worker knows of one user's memory: enough to rank it, while the content stays in Redis."""

import asyncio
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from flowhand.memory.history import MAX_MESSAGES
from flowhand.memory.notes import Note, NoteCategory
from flowhand.memory.postings import Postings
from flowhand.memory.times import moment_of
from flowhand.memory.words import terms
from flowhand.protocol.calls import Category

if TYPE_CHECKING:
    from flowhand.memory.matrix import Matrix

RECALLED_PREFERENCES = 20


@dataclass(slots=True, eq=False)
class Source:
    """A conversation, named by its session, or a note, named by its field."""

    category: Category
    name: str
    entries: "array[int]" = field(default_factory=lambda: array("I"))


class Index:
    """An entry is a message or a note. Entries are numbered as they are added, and never move."""

    def __init__(self, user: str, only: str | None = None) -> None:
        self.user = user
        # The one session that this index is limited to.
        self.only = only
        self.postings = Postings()
        # By entry. One that was replaced or trimmed has no source.
        self.sources: list[Source | None] = []
        # By entry: a message's stream id, and 0 for a note.
        self.ids = array("Q")
        self.dead = 0
        # The newest, which go into every prompt.
        self.preferences: list[Note] = []
        self.matrix: Matrix | None = None
        # The entries before this one have a vector, or are listed as lacking one.
        self.checked = 0
        self.unembedded: list[int] = []
        self.reading_vectors = asyncio.Lock()
        self.embedding: asyncio.Task[None] | None = None
        # By session: the stream id of the newest message that was read.
        self.last_ids: dict[str, int] = {}
        self._named: dict[tuple[str, str], Source] = {}

    @property
    def word_bytes(self) -> int:
        """Roughly what this index takes without its vectors."""
        fixed = 1500 + 1000 * len(self.preferences)
        return fixed + 9 * self.postings.size + 22 * len(self.sources) + 330 * len(self._named)

    def newest(self, session: str, count: int) -> set[int]:
        source = self._named.get(("history", session))
        return set(source.entries[-count:]) if source else set()

    def add_message(self, session: str, id_: int, message: Mapping[str, Any]) -> None:
        """A failed or stopped turn gets no entries, so that nothing can show it to a model."""
        self.last_ids[session] = id_
        if not message.get("status"):
            self._add("history", session, id_, message["content"], MAX_MESSAGES)

    def add_note(self, category: NoteCategory, note: Note) -> None:
        self._add(category, note.field, 0, note.searchable, 1)
        if category == "preferences":
            notes = [note, *(other for other in self.preferences if other.field != note.field)]
            notes.sort(key=lambda each: moment_of(each.timestamp), reverse=True)
            self.preferences = notes[:RECALLED_PREFERENCES]

    def remove_note(self, category: NoteCategory, name: str) -> None:
        if source := self._named.pop((category, name), None):
            self._retire(source)
        if category == "preferences":
            self.preferences = [note for note in self.preferences if note.field != name]

    def _add(self, category: Category, name: str, id_: int, text: str, kept: int) -> None:
        if not (source := self._named.get((category, name))):
            source = self._named[category, name] = Source(category, name)
        entry = len(self.sources)
        self.postings.add(entry, terms(text))
        self.sources.append(source)
        self.ids.append(id_)
        source.entries.append(entry)
        if len(source.entries) > kept:
            self._retire(source)

    def _retire(self, source: Source) -> None:
        self.sources[source.entries.pop(0)] = None
        self.dead += 1
