"""Memory as one JSON document, for backups and for moving between pools."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict

from flowhand.memory.history import MAX_MESSAGES, History, Message
from flowhand.memory.masking import mask_note
from flowhand.memory.notes import NOTE_CATEGORIES, Note, Notes
from flowhand.memory.times import moment_of, read_time
from flowhand.protocol.ids import MAX_ID_CHARS, Conversation, is_id
from flowhand.protocol.wire import Outgoing
from flowhand.redaction import Redactor
from flowhand.store.client import Store

VERSION = 1


def _known_version(version: int) -> int:
    if version > VERSION:
        raise ValueError(
            f"the file has version {version}, and this Flowhand knows {VERSION}. Upgrade Flowhand."
        )
    return version


def _valid_id(text: str) -> str:
    if not is_id(text):
        raise ValueError(f"an id has 1 to {MAX_ID_CHARS} characters, and no /, +, # or control character")
    return text


def _dated(entry: object) -> object:
    """An entry of a file needs a time that says which of two is the newer."""
    if (
        isinstance(entry, dict)
        and isinstance(given := entry.get("timestamp"), str)
        and read_time(given) is None
    ):
        raise ValueError(f"the timestamp {given[:40]!r} is no time. Write it as 2026-03-01T12:00:00Z.")
    return entry


Id = Annotated[str, AfterValidator(_valid_id)]
DatedMessages = list[Annotated[Message, BeforeValidator(_dated)]]
DatedNotes = list[Annotated[Note, BeforeValidator(_dated)]]


class UserMemory(Outgoing):
    # A misspelt section would otherwise be restored as nothing.
    model_config = ConfigDict(extra="forbid")

    history: dict[Id, DatedMessages] = {}
    preferences: DatedNotes = []
    facts: DatedNotes = []
    flow_templates: DatedNotes = []


class Archive(Outgoing):
    format: Literal["flowhand-memory"]
    version: Annotated[int, AfterValidator(_known_version)]
    users: dict[Id, UserMemory]


class Archivist:
    def __init__(self, store: Store, redactor: Redactor, retention_days: float) -> None:
        self._history, self._notes, self._redactor = History(store, retention_days), Notes(store), redactor

    async def export(self, users: Sequence[str]) -> Archive:
        exported = {user: await self._export(user) for user in users}
        return Archive(format="flowhand-memory", version=VERSION, users=exported)

    async def add(self, user: str, memory: UserMemory) -> Counter[str]:
        """Add what is missing or newer, masked and past any cap, and count it by category."""
        added: Counter[str] = Counter()
        spoken = [(session, messages) for session, messages in memory.history.items() if messages]
        for session, messages in sorted(spoken, key=lambda pair: moment_of(pair[1][-1].timestamp)):
            masked = [
                message.model_copy(update={"content": self._redactor.text(message.content)})
                for message in messages[-MAX_MESSAGES:]
            ]
            added["history"] += await self._history.merge(Conversation(user, session), masked)
        for category in NOTE_CATEGORIES:
            known = {note.field: moment_of(note.timestamp) for note in await self._notes.all(user, category)}
            for note in (mask_note(self._redactor, note) for note in getattr(memory, category)):
                if note.field not in known or moment_of(note.timestamp) > known[note.field]:
                    await self._notes.put(user, category, note, capped=False)
                    known[note.field] = moment_of(note.timestamp)
                    added[category] += 1
        return added

    async def _export(self, user: str) -> UserMemory:
        history = {
            session: messages
            for session in sorted(await self._history.every_session_id(user))
            if (messages := await self._history.recent(Conversation(user, session), MAX_MESSAGES))
        }
        notes: dict[str, list[Note]] = {each: await self._notes.all(user, each) for each in NOTE_CATEGORIES}
        return UserMemory(history=history, **notes)
