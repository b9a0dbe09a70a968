"""A worker's hold on one request."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from flowhand.queue.tickets import Claim


class Hold:
    def __init__(self, claim: Claim, held_until: float) -> None:
        self.claim = claim
        self.cancelled = claim.cancelled
        # Set once the outcome is decided. From then on, losing the claim need not interrupt anything.
        self.finishing = False
        self._held_until = held_until
        self._renewed = asyncio.Event()
        self._deadline: asyncio.Timeout | None = None

    def extend(self, held_until: float) -> None:
        self._held_until = held_until
        self._renewed.set()

    async def confirmed(self) -> None:
        """Wait while another worker may have taken over, as after a freeze. If so, this is cancelled."""
        while time.monotonic() >= self._held_until:
            self._renewed.clear()
            await self._renewed.wait()

    def cancel(self) -> None:
        """The user asked to stop."""
        self.cancelled = True
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    @contextlib.asynccontextmanager
    async def running(self, seconds: float) -> AsyncIterator[None]:
        """Raises `TimeoutError` after `seconds`, or sooner with `cancelled` set."""
        try:
            async with asyncio.timeout(seconds) as self._deadline:
                yield
        finally:
            self._deadline = None
