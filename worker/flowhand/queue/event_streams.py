"""Replies in Redis: each conversation's capped, expiring stream of events."""

import asyncio
from functools import partial

from flowhand.protocol.ids import Conversation
from flowhand.queue import scripts
from flowhand.store.client import Store, persist

_MAX_LENGTH = 2000
_KEEP_SECONDS = 3600


class EventStreams:
    """Writes in the background, so that all turns share one round trip and none waits for it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[str, bytes]] = []
        self._posted = asyncio.Event()
        self._waiting_written = asyncio.Event()
        self._last_written = asyncio.Event()
        self._last_written.set()

    def post(self, conversation: Conversation, payload: bytes) -> None:
        self._waiting.append((self._store.keys.events(conversation), payload))
        self._last_written = self._waiting_written
        self._posted.set()

    async def flushed(self) -> None:
        """Wait until Redis has all that was posted so far."""
        await self._last_written.wait()

    async def run(self) -> None:
        while await self._posted.wait():
            self._posted.clear()
            batch, self._waiting = self._waiting, []
            written, self._waiting_written = self._waiting_written, asyncio.Event()
            streams, payloads = zip(*batch, strict=True)
            arguments = [_MAX_LENGTH, _KEEP_SECONDS, *payloads]
            await persist(partial(self._store.run, scripts.APPEND, streams, arguments))
            written.set()
