"""When each proposal was shown in its conversation, which decides what a bare `/approve` means."""

import contextlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from flowhand.changes.ledger import capped
from flowhand.errors import Failure
from flowhand.protocol.ids import Conversation, new_id
from flowhand.queue.jobs import REPEAT_SECONDS, Origin
from flowhand.store.client import Store, Write, persist

_MOST = 200
# Marks a showing that has begun. If it stays, nobody knows whether the user saw that proposal.
_UNSURE = "?"


class Showings:
    def __init__(self, store: Store) -> None:
        self._store = store

    @contextlib.asynccontextmanager
    async def showing(self, conversation: Conversation, proposal_id: str) -> AsyncIterator[None]:
        """Publish the proposal inside this block."""
        key, now, unsure = self._store.keys.shown(conversation), await self._now(), _UNSURE + new_id()
        await persist(partial(self._store.apply, capped(key, now, unsure, _MOST)))
        yield
        sure = [Write("ZREM", key, (unsure,)), *capped(key, now, proposal_id, _MOST)]
        await persist(partial(self._store.apply, sure))

    async def with_outcome(self, conversation: Conversation, proposal_id: str) -> list[Write]:
        """For a proposal that is shown in a result: writes to be committed with that result."""
        return capped(self._store.keys.shown(conversation), await self._now(), proposal_id, _MOST)

    async def ids(self, conversation: Conversation) -> list[str]:
        """Oldest first."""
        return [each for each in await self._before(conversation, "+inf") if not each.startswith(_UNSURE)]

    async def seen_by(self, origin: Origin) -> list[str]:
        """The ids that had been shown when the request arrived, oldest first. There is at least one."""
        if not (shown := await self._before(origin.conversation, f"({(origin.arrived_ms + 1) * 1000}")):
            raise Failure("not_found", "changes.none_shown")
        if shown[-1].startswith(_UNSURE):
            raise Failure("conflict", "changes.unsure_which")
        return [each for each in shown if not each.startswith(_UNSURE)]

    async def first_meant(self, request: str, proposal_id: str) -> str:
        """The proposal that a command's first attempt chose, which every later attempt keeps to."""
        key = self._store.keys.journal(request)
        writes = [Write("HSETNX", key, ("meant", proposal_id)), Write("EXPIRE", key, (REPEAT_SECONDS,))]
        await persist(partial(self._store.apply, writes))
        first = await persist(partial(self._store.redis.hget, key, "meant"))
        return first.decode() if isinstance(first, bytes) else proposal_id

    async def forget(self, user: str, session: str | None) -> None:
        """Erase what one conversation, or each of a user's, was shown and has closed."""
        keys, redis = self._store.keys, self._store.redis
        if session is None:
            found = [
                key for each in keys.showings_of(user) async for key in redis.scan_iter(each, count=1000)
            ]
        else:
            conversation = Conversation(user, session)
            found = [keys.shown(conversation), keys.closed_proposals(conversation)]
        if found:
            await redis.delete(*found)

    async def _before(self, conversation: Conversation, score: str) -> list[str]:
        key = self._store.keys.shown(conversation)
        found: Any = await persist(partial(self._store.redis.zrangebyscore, key, "-inf", score))
        return list(map(bytes.decode, found))

    async def _now(self) -> int:
        """In microseconds, so that the proposals of one turn keep their order."""
        seconds, microseconds = await persist(self._store.redis.time)
        return int(seconds) * 1_000_000 + int(microseconds)
