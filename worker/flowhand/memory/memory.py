"""Everything that the rest of Flowhand asks of memory."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, Self

from redis.exceptions import RedisError

from flowhand.errors import Failure
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.export import read_export
from flowhand.llm.embeddings import Embedder
from flowhand.memory.background import Background
from flowhand.memory.finder import Finder
from flowhand.memory.history import History, timestamp
from flowhand.memory.index import Source
from flowhand.memory.indexes import Indexes
from flowhand.memory.masking import mask_note
from flowhand.memory.notes import (
    MAX_KEY_CHARS,
    MAX_TEMPLATE_BYTES,
    MAX_VALUE_CHARS,
    NOTE_CATEGORIES,
    Note,
    NoteCategory,
    Notes,
    fold_key,
)
from flowhand.memory.ranking import Hit
from flowhand.memory.templates import ShippedTemplates, Template
from flowhand.memory.users import users_with_history
from flowhand.protocol.calls import Category
from flowhand.protocol.ids import Conversation
from flowhand.protocol.wire import Outgoing
from flowhand.redaction import Redactor
from flowhand.store.client import Store
from flowhand.store.disk import keep_rewriting
from flowhand.store.lease import Lease

MAX_RESULTS = 100
_MAX_TAGS = 32
_SWEEP_SECONDS = 3600


class Stats(Outgoing):
    conversations: int
    messages: int
    preferences: int
    facts: int
    flow_templates: int
    retention_days: float
    # The model that search uses beside words, if any.
    embeddings: str | None


class Memory:
    def __init__(
        self,
        store: Store,
        embedder: Embedder,
        redactor: Redactor,
        retention_days: float,
        blueprints: Blueprints | None = None,
    ) -> None:
        self._store, self._embedder, self._redactor = store, embedder, redactor
        self._retention_days = retention_days
        self.history = History(store, retention_days)
        self._notes = Notes(store)
        self._background = Background()
        self._indexes = Indexes(store, self.history, self._notes, self._background)
        self._finder = Finder(store, embedder, self.history, self._indexes, self._background)
        self._shipped = ShippedTemplates(embedder, Blueprints() if blueprints is None else blueprints)

    async def __aenter__(self) -> Self:
        self._background.start(self._keep_tidy())
        self._background.start(keep_rewriting(self._store))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._background.stop()

    def committed(self, conversation: Conversation) -> None:
        """A hint that there is something new to embed. Without it, the next search does that."""
        if self._embedder.ready:
            only = self._indexes.holds_alone(conversation)
            self._background.start(self._finder.embed_new(conversation, only))

    async def recall(self, conversation: Conversation, text: str, *, conversation_only: bool) -> list[Hit]:
        """Preferences, then the facts and older exchanges that bear on `text`, each cut to fit a prompt."""
        return await self._finder.recall(conversation, text, conversation_only)

    async def search(
        self,
        conversation: Conversation,
        query: str,
        limit: int,
        category: Category | None = None,
        *,
        conversation_only: bool = False,
    ) -> list[Hit]:
        """The best matches first. The shipped templates count only when their category is asked for."""
        if not (limit := min(limit, MAX_RESULTS)) or not query.strip():
            return []
        found = await self._finder.search(conversation, query, limit, category, conversation_only)
        hits = [Hit.of(*stored, score) for stored, score in found]
        if category == "flow_templates":
            shipped = await self._shipped.match(query, await self._finder.vector(query))
            hits += [Hit.of(Source(category, note.field), note, score) for note, score in shipped]
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    async def templates(
        self, conversation: Conversation, query: str, limit: int, *, conversation_only: bool = False
    ) -> list[Template]:
        """The best matches first. With no query, the user's own and then the shipped ones."""
        if not query.strip():
            own = await self.notes(conversation, "flow_templates", conversation_only=conversation_only)
            return await self._shipped.templates([*own, *await self._shipped.notes()][:limit])
        found = await self._finder.search(
            conversation, query, min(limit, MAX_RESULTS), "flow_templates", conversation_only
        )
        shipped = await self._shipped.match(query, await self._finder.vector(query))
        scored = [*((note, score) for (_, note), score in found if isinstance(note, Note)), *shipped]
        return await self._shipped.templates(
            [note for note, _ in sorted(scored, key=lambda pair: -pair[1])[:limit]]
        )

    async def save_template(
        self,
        conversation: Conversation,
        name: str,
        flow: object,
        description: str = "",
        tags: Sequence[str] = (),
        *,
        conversation_only: bool = False,
    ) -> Template:
        """Replaces the user's template of the same name. Returns it as stored, with secrets masked."""
        if not (nodes := read_export(flow)):
            raise Failure("invalid_flow", "memory.empty_template")
        if len(tags) > _MAX_TAGS:
            raise Failure("too_large", "memory.too_many_tags", limit=_MAX_TAGS)
        tidy = tuple(tag.strip() for tag in tags if tag.strip())
        note = _note(conversation, name, description, conversation_only, tags=tidy, flow=nodes)
        if len(note.stored().encode()) > MAX_TEMPLATE_BYTES:
            raise Failure("too_large", "memory.template_too_large", limit=MAX_TEMPLATE_BYTES // 1024)
        return Template.of(await self._put(conversation, "flow_templates", note))

    async def remember(
        self,
        conversation: Conversation,
        category: Literal["preferences", "facts"],
        key: str,
        value: str,
        *,
        conversation_only: bool = False,
    ) -> Note:
        """Replaces the note with the same key. Returns it as stored, with secrets masked."""
        return await self._put(conversation, category, _note(conversation, key, value, conversation_only))

    async def notes(
        self, conversation: Conversation, category: NoteCategory, *, conversation_only: bool = False
    ) -> list[Note]:
        """The newest first."""
        return await self._notes.all(conversation.user, category, _only(conversation, conversation_only))

    async def stats(self, user: str, *, only_session: str | None = None) -> Stats:
        sessions = await self.history.sessions(user, only=only_session)
        return Stats(
            conversations=len(sessions),
            messages=sum(session.messages for session in sessions),
            preferences=await self._notes.count(user, "preferences", only_session),
            facts=await self._notes.count(user, "facts", only_session),
            flow_templates=await self._notes.count(user, "flow_templates", only_session),
            retention_days=self._retention_days,
            embeddings=self._embedder.name if self._embedder.ready else None,
        )

    async def forget(
        self,
        conversation: Conversation,
        scope: Literal["conversation", "all"] | Category,
        key: str | None = None,
        *,
        conversation_only: bool = False,
    ) -> int:
        """Returns how many messages and notes went. `key` narrows the scope to one note or one session."""
        user, only = conversation.user, _only(conversation, conversation_only)
        count = 0
        if scope in ("conversation", "history", "all"):
            named = conversation.session if scope == "conversation" and key is None else key
            sessions = await self.history.every_session_id(user)
            if chosen := [each for each in sessions if named in (None, each) and only in (None, each)]:
                count += await self.history.forget(user, chosen)
        folded = None if key is None else fold_key(self._redactor.text(key))
        for category in NOTE_CATEGORIES:
            if scope in (category, "all"):
                notes = await self._notes.all(user, category, only)
                doomed = [note for note in notes if folded in (None, fold_key(note.key))]
                count += await self._notes.forget(user, category, doomed)
        self._indexes.drop_user(user)
        return count

    async def sweep(self) -> None:
        """Trim every conversation. Keys expire by themselves, but not old messages among new ones."""
        for user in await users_with_history(self._store):
            await self.history.trim(user)

    async def _keep_tidy(self) -> None:
        retention = self.history.retention_ms / 1000
        period = min(max(retention / 10, 1), _SWEEP_SECONDS) if retention else _SWEEP_SECONDS
        while True:
            await asyncio.sleep(min(period, 60))
            self._indexes.drop_idle()
            with suppress(RedisError):
                if await Lease(self._store, self._store.keys.memory_sweep, period).take():
                    await self.sweep()

    async def _put(self, conversation: Conversation, category: NoteCategory, note: Note) -> Note:
        masked = mask_note(self._redactor, note)
        await self._notes.put(conversation.user, category, masked)
        self.committed(conversation)
        return masked


def _only(conversation: Conversation, conversation_only: bool) -> str | None:
    return conversation.session if conversation_only else None


def _note(conversation: Conversation, key: str, value: str, private: bool, **template: Any) -> Note:
    # A model may cut an emoji in half, which UTF-8 cannot hold.
    key, value = (text.encode(errors="ignore").decode().strip() for text in (key, value))
    if not fold_key(key):
        raise Failure("invalid_request", "memory.no_name")
    if len(key) > MAX_KEY_CHARS:
        raise Failure("too_large", "memory.name_too_long", limit=MAX_KEY_CHARS)
    if len(value) > MAX_VALUE_CHARS:
        raise Failure("too_large", "memory.text_too_long", limit=MAX_VALUE_CHARS)
    now = timestamp(time.time())
    return Note(
        key=key, value=value, timestamp=now, session_id=conversation.session, private=private, **template
    )
