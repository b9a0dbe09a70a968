"""Reading conversations' streams of events. However many read, one connection to Redis does the waiting."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from flowhand.protocol.ids import Conversation, new_id
from flowhand.queue import scripts
from flowhand.store.client import BLOCK_MS, Store, persist

START = "0-0"

_BATCH = 200
_BELL_SECONDS = 60


@dataclass
class _Followed:
    position: str
    followers: set[asyncio.Event] = field(default_factory=set)


class Followers:
    """`run` only says that there is news. Each follower reads for itself, so a slow one costs no memory."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._followed: dict[str, _Followed] = {}
        # A blocked read cannot be given another stream, so an entry in this one ends it.
        self._bell = store.keys.bell(new_id())
        self._wanted = asyncio.Event()

    async def end(self, conversation: Conversation) -> str:
        """The position after which everything is new."""
        last: Any = await self._store.redis.xrevrange(self._store.keys.events(conversation), count=1)
        return last[0][0].decode() if last else START

    async def at(self, conversation: Conversation, position: str) -> bytes | None:
        found: Any = await self._store.redis.xrange(self._store.keys.events(conversation), position, position)
        return found[0][1].get(b"event") if found else None

    async def after(self, conversation: Conversation, position: str) -> list[tuple[str, bytes]]:
        reply: Any = await self._store.redis.xread({self._store.keys.events(conversation): position}, _BATCH)
        return [(id_.decode(), fields.get(b"event", b"")) for id_, fields in (reply[0][1] if reply else ())]

    @contextlib.asynccontextmanager
    async def following(self, conversation: Conversation, position: str) -> AsyncIterator[asyncio.Event]:
        """The event is set whenever the stream has grown."""
        key, news = self._store.keys.events(conversation), asyncio.Event()
        followed = self._followed.setdefault(key, _Followed(position))
        # A position that a client made up must not keep the news from the others.
        behind = _order(position) < _order(followed.position)
        followed.position = position if behind else followed.position
        followed.followers.add(news)
        try:
            if behind or len(followed.followers) == 1:
                self._wanted.set()
                await persist(partial(self._store.run, scripts.APPEND, [self._bell], [1, _BELL_SECONDS, ""]))
            yield news
        finally:
            followed.followers.remove(news)
            if not followed.followers:
                del self._followed[key]

    async def run(self) -> None:
        rung = START
        while await self._wanted.wait():
            if not self._followed:
                self._wanted.clear()
                continue
            for key, entries in await persist(partial(self._wait, rung)) or ():
                if (name := key.decode()) == self._bell:
                    rung = entries[-1][0].decode()
                elif followed := self._followed.get(name):
                    followed.position = entries[-1][0].decode()
                    for news in followed.followers:
                        news.set()

    async def _wait(self, rung: str) -> Any:
        positions: Any = {key: followed.position for key, followed in self._followed.items()}
        return await self._store.redis.xread(positions | {self._bell: rung}, _BATCH, BLOCK_MS)


def _order(position: str) -> list[int]:
    return [int(part) for part in position.split("-")]
