"""What was said in each conversation."""

import asyncio
import heapq
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from redis.exceptions import WatchError

from flowhand.memory import changes
from flowhand.memory.streams import id_at
from flowhand.memory.times import moment_of
from flowhand.protocol.events import Problem
from flowhand.protocol.ids import Conversation
from flowhand.protocol.wire import Outgoing
from flowhand.store.client import Script, Store, Write

MAX_MESSAGES = 1000
FIELD = b"message"

# Redis refuses an expiry that overflows, and would fail the turn's commit with it.
_LONGEST_RETENTION_DAYS = 365_000
_BATCH = 100
_TITLE_CHARS = 80
_TRIM = Script(Path(__file__).with_name("trim.lua"))


# What a turn asked the user for. A capable model words its own question, which may be about anything.
Asks = Literal["source", "target", "url", "broker", "address", "flow", "number", "blank", "anything"]


class FlowRequest(Outgoing):
    """A request for a flow that ended in a question or a proposal. The next message may go on with it."""

    intent: Literal["create_flow", "modify_flow"]
    # The user's messages that make it up, oldest first.
    said: tuple[str, ...]
    # None after a proposal.
    asks: Asks | None = None
    # The proposal that it ended in, or that it amends.
    proposal_id: str | None = None
    # The numbers that the user has been asked about, such as 2.000.
    numbers: tuple[str, ...] = ()
    # With a guided model: the blueprints and blanks that were proposed, and the tab that they would change.
    automations: tuple[dict[str, Any], ...] = ()
    flow_id: str | None = None
    # The message that is being read, the name of the question about it, and the replies to earlier ones.
    reading: str = ""
    question: str = ""
    replies: dict[str, str] = {}


@dataclass(frozen=True)
class State:
    """What a conversation is doing. It is committed with each answer, and never read from its words."""

    language: str | None = None
    scenario: str | None = None
    # The flow under discussion.
    flow_id: str | None = None
    flow_request: FlowRequest | None = None
    device_words: tuple[str, ...] = ()
    # Those that can still be approved. Decisions come from elsewhere too, so these are read afresh.
    open_proposals: tuple[str, ...] = ()


class Message(Outgoing):
    """One message as it is stored. Its content is masked already."""

    role: Literal["user", "assistant"]
    content: str
    timestamp: str
    request_id: str | None = None
    scenario: str | None = None
    language: str | None = None
    flow_id: str | None = None
    node_ids: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    proposal_ids: tuple[str, ...] = ()
    # On both messages of a turn that failed or was stopped. No model is shown those.
    status: Literal["error", "cancelled"] | None = None
    error: Problem | None = None
    flow_request: FlowRequest | None = None
    device_words: tuple[str, ...] = ()


def state_after(messages: Sequence[Message], open_proposals: tuple[str, ...] = ()) -> State:
    if not messages:
        return State(open_proposals=open_proposals)
    last, flow_id = messages[-1], next((each.flow_id for each in reversed(messages) if each.flow_id), None)
    return State(last.language, last.scenario, flow_id, last.flow_request, last.device_words, open_proposals)


class Session(Outgoing):
    session_id: str
    messages: int
    last_active: str
    # The start of its oldest message.
    title: str = ""


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class History:
    """A conversation is a stream, so each message expires by the time at which Redis took it."""

    def __init__(self, store: Store, retention_days: float) -> None:
        self._store = store
        days = min(retention_days, _LONGEST_RETENTION_DAYS)
        self.retention_ms = max(int(days * 86_400_000), 1) if days else 0

    def oldest_id(self) -> int:
        """Messages before this one have expired, whether or not they have been trimmed yet."""
        return id_at(self._oldest_ms())

    async def recent(self, conversation: Conversation, limit: int) -> list[Message]:
        """The newest messages, oldest first."""
        if not limit:
            return []
        stored: Any = await self._store.redis.xrevrange(
            self._store.keys.history(conversation), min=self._oldest_ms(), count=min(limit, MAX_MESSAGES)
        )
        return [Message.model_validate_json(fields[FIELD]) for _, fields in reversed(stored)]

    def writes(self, conversation: Conversation, messages: Sequence[Message]) -> list[Write]:
        """What adds `messages`. The queue runs it in the transaction that commits the turn."""
        if not messages:
            return []
        keys = self._store.keys
        history, sessions = keys.history(conversation), keys.sessions(conversation.user)
        stored = [message.model_dump_json(exclude_defaults=True) for message in messages]
        writes = [
            *(Write("XADD", history, ("MAXLEN", MAX_MESSAGES, "*", FIELD, each)) for each in stored),
            Write("ZADD", sessions, (int(time.time() * 1000), conversation.session)),
            self._expiry(history),
            self._expiry(sessions),
            *changes.changed(keys, conversation.user, "history", conversation.session),
        ]
        return [Write(each.command, each.key, each.arguments, forgettable=True) for each in writes]

    async def merge(self, conversation: Conversation, messages: Sequence[Message]) -> int:
        """Put those of `messages` that the conversation lacks among its own, by time. Returns how many."""
        keys = self._store.keys
        key = keys.history(conversation)
        while True:
            async with self._store.redis.pipeline() as pipeline:
                await pipeline.watch(key)
                own = await self.recent(conversation, MAX_MESSAGES)
                merged = _merged(own, messages)
                if not (added := len(_lacking(own, merged))):
                    return 0
                # A stream only grows at its end, so it is written anew.
                writes = [Write("DEL", key, (keys.history_vectors(conversation),))]
                writes += self.writes(conversation, merged)
                writes += changes.reset(keys, conversation.user)
                pipeline.multi()  # type: ignore[no-untyped-call]
                for write in writes:
                    pipeline.execute_command(write.command, write.key, *write.arguments)
                with suppress(WatchError):  # A turn was committed meanwhile.
                    await pipeline.execute()
                    return added

    async def session_ids(self, user: str) -> list[str]:
        """The most recently active first."""
        return [session for session, _ in await self._active(user)]

    async def sessions(self, user: str, limit: int | None = None, only: str | None = None) -> list[Session]:
        active = [each for each in await self._active(user) if only in (None, each[0])][:limit]
        counts = await self._count(user, [session for session, _ in active])
        return [
            Session(session_id=session, messages=count, last_active=timestamp(at / 1000))
            for (session, at), count in zip(active, counts, strict=True)
            if count
        ]

    async def titled(self, user: str, limit: int, only: str | None = None) -> list[Session]:
        """The most recently active first."""

        async def one(session: Session) -> Session:
            key = self._store.keys.history(Conversation(user, session.session_id))
            first: Any = await self._store.redis.xrange(key, min=self._oldest_ms(), count=1)
            title = " ".join(Message.model_validate_json(first[0][1][FIELD]).content.split()) if first else ""
            cut = title if len(title) <= _TITLE_CHARS else f"{title[: _TITLE_CHARS - 1]}…"
            return session.model_copy(update={"title": cut})

        return await asyncio.gather(*map(one, await self.sessions(user, limit, only)))

    async def trim(self, user: str) -> None:
        """Remove what has expired, and apply today's retention to the rest."""
        keys, sessions = self._store.keys, await self.every_session_id(user)
        for start in range(0, len(sessions), _BATCH):
            batch = sessions[start : start + _BATCH]
            names = [keys.sessions(user)]
            for conversation in (Conversation(user, session) for session in batch):
                names += [keys.history(conversation), keys.history_vectors(conversation)]
            await self._store.run(_TRIM, names, [self._oldest_ms(), self.retention_ms, MAX_MESSAGES, *batch])

    async def every_session_id(self, user: str) -> list[str]:
        """With those that have expired and are not yet trimmed."""
        sessions: Any = await self._store.redis.zrange(self._store.keys.sessions(user), 0, -1)
        return [session.decode() for session in sessions]

    async def forget(self, user: str, sessions: Sequence[str]) -> int:
        keys = self._store.keys
        count = sum(await self._count(user, sessions))
        writes = []
        for conversation in (Conversation(user, session) for session in sessions):
            writes += [
                Write("DEL", keys.history(conversation), (keys.history_vectors(conversation),)),
                Write("ZREM", keys.sessions(user), (conversation.session,)),
            ]
        await self._store.apply([*writes, *changes.reset(keys, user)])
        return count

    async def _count(self, user: str, sessions: Sequence[str]) -> list[int]:
        counts: list[int] = []
        for start in range(0, len(sessions), _BATCH):
            async with self._store.redis.pipeline(transaction=True) as pipeline:
                for session in sessions[start : start + _BATCH]:
                    key = self._store.keys.history(Conversation(user, session))
                    pipeline.xlen(key)
                    pipeline.xrange(key, max=max(self._oldest_ms() - 1, 0))
                replies = await pipeline.execute()
            counts += [
                stored - len(expired) for stored, expired in zip(replies[::2], replies[1::2], strict=True)
            ]
        return counts

    async def _active(self, user: str) -> list[tuple[str, float]]:
        active: Any = await self._store.redis.zrevrangebyscore(
            self._store.keys.sessions(user), "+inf", self._oldest_ms(), withscores=True
        )
        return [(session.decode(), at) for session, at in active]

    def _oldest_ms(self) -> int:
        return max(int(time.time() * 1000) - self.retention_ms, 0) if self.retention_ms else 0

    def _expiry(self, key: str) -> Write:
        return Write("PEXPIRE", key, (self.retention_ms,)) if self.retention_ms else Write("PERSIST", key)


def _merged(own: Sequence[Message], others: Sequence[Message]) -> list[Message]:
    new = _lacking(own, others[-MAX_MESSAGES:])
    return list(heapq.merge(new, own, key=lambda message: moment_of(message.timestamp)))[-MAX_MESSAGES:]


def _lacking(own: Sequence[Message], others: Sequence[Message]) -> list[Message]:
    """A message that was said twice in one second counts twice."""
    have = Counter(map(_identity, own))
    lacking = []
    for message in others:
        have[identity := _identity(message)] -= 1
        if have[identity] < 0:
            lacking.append(message)
    return lacking


def _identity(message: Message) -> tuple[str, str, float]:
    return message.role, message.content, moment_of(message.timestamp)
