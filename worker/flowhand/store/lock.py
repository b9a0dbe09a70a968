"""A lock for the whole pool, which lapses when its holder dies or freezes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from redis.exceptions import RedisError

from flowhand.protocol.ids import new_id
from flowhand.store.client import Script, Store, persist

_LOCK = Script(Path(__file__).with_name("lock.lua"))
_RELEASE_SECONDS = 1


class Lock:
    """One for each would-be holder. A holder may lose it unawares, so it checks before it acts."""

    def __init__(self, store: Store, key: str, seconds: float) -> None:
        self.key = key
        self.holder = new_id()
        self._store = store
        self._seconds = seconds

    async def take(self) -> bool:
        """Take it if it is free, or extend it. False if another has it."""
        return await self._ask(max(1, int(self._seconds * 1000)))

    @contextlib.asynccontextmanager
    async def held(self, ask_every: float) -> AsyncIterator[None]:
        """Wait for it, and renew it until the block ends."""
        renewing = None
        try:
            while not await persist(self.take):  # noqa: ASYNC110  The holder is another process.
                await asyncio.sleep(ask_every)
            renewing = asyncio.create_task(self._keep_renewing())
            yield
        finally:
            if renewing:
                renewing.cancel()
                await asyncio.wait([renewing])
            with contextlib.suppress(RedisError, TimeoutError):  # Then it lapses.
                async with asyncio.timeout(_RELEASE_SECONDS):
                    await self._ask(0)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._seconds / 4)
            await persist(self.take)

    async def _ask(self, milliseconds: int) -> bool:
        return bool(await self._store.run(_LOCK, [self.key], [self.holder, milliseconds]))
