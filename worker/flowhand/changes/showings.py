"""When each proposal was shown in its conversation, which decides what a bare `/approve` means."""

import contextlib
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from flowhand.changes.ledger import capped
from flowhand.errors import Failure
from flowhand.protocol.ids import Conversation, new_id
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
        found: Any = await persist(
            partial(self._store.redis.zrange, self._store.keys.shown(conversation), 0, -1)
        )
        return [each for each in map(bytes.decode, found) if not each.startswith(_UNSURE)]

    async def newest(self, conversation: Conversation, arrived_ms: int) -> str:
        read = partial(self._store.redis.zrevrangebyscore, self._store.keys.shown(conversation))
        found: Any = await persist(partial(read, f"({(arrived_ms + 1) * 1000}", "-inf", start=0, num=1))
        if not found:
            raise Failure("not_found", "changes.none_shown")
        if (proposal_id := str(found[0].decode())).startswith(_UNSURE):
            raise Failure("conflict", "changes.unsure_which")
        return proposal_id

    async def _now(self) -> int:
        """In microseconds, so that the proposals of one turn keep their order."""
        seconds, microseconds = await persist(self._store.redis.time)
        return int(seconds) * 1_000_000 + int(microseconds)
