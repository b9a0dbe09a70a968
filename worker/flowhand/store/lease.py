"""A lease gives a duty to one worker of the pool at a time. It lapses when its holder dies or freezes."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from pathlib import Path

from redis.exceptions import RedisError

from flowhand.protocol.ids import new_id
from flowhand.store.client import Script, Store, persist
from flowhand.tasks import running

_LEASE = Script(Path(__file__).with_name("lease.lua"))
_RELEASE_SECONDS = 1


class Lease:
    """One for each would-be holder. A holder may lose it unawares, so it checks before it acts."""

    def __init__(
        self, store: Store, key: str, seconds: float, holder: str = "", *, has_pulse: bool = False
    ) -> None:
        self.key = key
        self.holder = holder or new_id()
        # Changes for as long as the holder, whoever it is, asks for a `beat`.
        self.pulse: bytes | None = None
        self._store, self._has_pulse = store, has_pulse
        self._milliseconds = max(1, int(seconds * 1000))
        self._held_until = 0.0

    @property
    def is_held(self) -> bool:
        """By this worker's own clock, so that after a freeze it knows at once that it may be replaced."""
        return time.monotonic() < self._held_until

    async def confirmed(self) -> None:
        """Wait while it is in doubt. If it turns out to be lost, whoever renews it cancels the caller."""
        while not self.is_held:  # noqa: ASYNC110 (It lapses by the clock, with no event to wait for.)
            await asyncio.sleep(0.05)

    async def take(self, *, beat: bool = False) -> bool:
        """Take it if it is free, or extend it. False if another has it."""
        return await self._ask(self._milliseconds, "beat" if beat else "")

    async def take_if_free(self) -> bool:
        """For holders that share a name, and so cannot tell their own lease from another's."""
        return await self._ask(self._milliseconds, "if free")

    async def release(self) -> None:
        self._held_until = 0
        await self._ask(0)

    @contextlib.asynccontextmanager
    async def held(self, ask_every: float) -> AsyncIterator[None]:
        """Wait for it, and renew it until the block ends."""
        try:
            while not await persist(self.take):  # noqa: ASYNC110  The holder is another process.
                await asyncio.sleep(ask_every)
            async with running(self._keep_renewing()):
                yield
        finally:
            with contextlib.suppress(RedisError, TimeoutError):  # Then it lapses.
                async with asyncio.timeout(_RELEASE_SECONDS):
                    await self.release()

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._milliseconds / 4000)
            await persist(self.take)

    async def _ask(self, milliseconds: int, wish: str = "") -> bool:
        asked = time.monotonic()
        arguments = (self.holder, milliseconds, int(self._has_pulse), wish)
        held, pulse = await self._store.run(_LEASE, [self.key], arguments)
        self._held_until = asked + milliseconds / 1000 if held else 0
        self.pulse = pulse or self.pulse
        return bool(held)
