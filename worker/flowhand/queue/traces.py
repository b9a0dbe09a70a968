"""Erases what a user's requests have left in the queue. `session` None stands for all of the user's."""

import json
from typing import Any

from flowhand.protocol.ids import Conversation, RequestId
from flowhand.queue import scripts
from flowhand.queue.jobs import Line
from flowhand.store.client import Store


class Traces:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = store.keys

    async def mark_unfinished(self, user: str, session: str | None, until_ms: int, but: Line) -> None:
        """Requests that had arrived by then enter no history, and are erased once they are answered."""
        async for desk in self._store.redis.scan_iter(self._keys.desks_of(user), count=1000):
            line = Line.parse(desk.decode().removeprefix(self._keys.desk("")))
            if line != but and session in (None, line.conversation.session):
                await self._store.run(scripts.FORGET, [desk], [until_ms])

    async def erase_replies(self, user: str, session: str | None) -> None:
        """Delete the copies of past answers that receipts and event streams hold."""
        keys, redis = self._keys, self._store.redis
        async for receipt in redis.scan_iter(keys.receipts_of(user, session), count=1000):
            if await redis.ttl(receipt) > 0:  # One with no expiry belongs to a request that is under way.
                await redis.unlink(receipt)
        if session is not None:
            await redis.unlink(keys.events(Conversation(user, session)))
            return
        async for stream in redis.scan_iter(keys.events_of(user), count=1000):
            await redis.unlink(stream)

    async def erase_events(self, conversation: Conversation, request_id: RequestId) -> None:
        """Those of one request. The replies to later ones may not have been read yet."""
        stream = self._keys.events(conversation)
        entries: Any = await self._store.redis.xrange(stream)
        ids = [
            id_ for id_, each in entries if str(json.loads(each[b"event"])["requestId"]) == str(request_id)
        ]
        if ids:
            await self._store.run(scripts.WIPE, [stream], ids)

    async def erase_dead_letters(self, user: str, session: str | None) -> None:
        letters: Any = await self._store.redis.xrange(self._keys.dead_letters)
        senders = {id_: Line.parse(fields[b"line"].decode()).conversation for id_, fields in letters}
        ids = [id_ for id_, each in senders.items() if each.user == user and session in (None, each.session)]
        # Even with none: the stream may still hold the bytes of one that was dropped or replayed.
        await self._store.run(scripts.WIPE, [self._keys.dead_letters], ids)
