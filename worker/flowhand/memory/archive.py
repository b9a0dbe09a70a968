"""Memory as one JSON document, for backups and for moving between pools."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict

from flowhand.memory.history import MAX_MESSAGES, History, Message
from flowhand.memory.masking import mask_note
from flowhand.memory.notes import NOTE_CATEGORIES, Note, Notes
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


def valid_id(text: str) -> str:
    if not is_id(text):
        raise ValueError(f"an id has 1 to {MAX_ID_CHARS} characters, and no /, +, # or control character")
    return text


Id = Annotated[str, AfterValidator(valid_id)]


class UserMemory(Outgoing):
    # A misspelt section would otherwise be restored as nothing.
    model_config = ConfigDict(extra="forbid")

    history: dict[Id, list[Message]] = {}
    preferences: list[Note] = []
    facts: list[Note] = []
    flow_templates: list[Note] = []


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
        for session, messages in sorted(spoken, key=lambda pair: pair[1][-1].timestamp):
            masked = [
                message.model_copy(update={"content": self._redactor.text(message.content)})
                for message in messages[-MAX_MESSAGES:]
            ]
            added["history"] += await self._history.merge(Conversation(user, session), masked)
        for category in NOTE_CATEGORIES:
            known = {note.field: note.timestamp for note in await self._notes.all(user, category)}
            for note in (mask_note(self._redactor, note) for note in getattr(memory, category)):
                if note.field not in known or note.timestamp > known[note.field]:
                    await self._notes.put(user, category, note, capped=False)
                    known[note.field] = note.timestamp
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
