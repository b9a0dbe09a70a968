"""The lease that lets one worker at a time take requests, which is what keeps them in order."""

import time
from pathlib import Path

from flowhand.store.client import Script, Store

_LEAD = Script(Path(__file__).with_name("lead.lua"))


class Lease:
    def __init__(self, store: Store, worker: str, seconds: float) -> None:
        self._store = store
        self._worker = worker
        self._seconds = seconds
        self._held_until = 0.0
        # Changes for as long as the leader, whoever it is, is subscribed to the requests.
        self.pulse: bytes | None = None

    @property
    def is_held(self) -> bool:
        """By this worker's own clock, so that after a freeze it knows at once that it may be replaced."""
        return time.monotonic() < self._held_until

    async def seek(self, *, subscribed: bool) -> bool:
        """Take the lease if it is free, or extend it. False if another worker has it."""
        asked = time.monotonic()
        held, pulse = await self._ask("subscribed" if subscribed else "lead")
        self._held_until = asked + self._seconds if held else 0
        self.pulse = pulse or self.pulse
        return bool(held)

    async def resign(self) -> None:
        self._held_until = 0
        await self._ask("resign")

    async def _ask(self, wish: str) -> tuple[int, bytes | None]:
        arguments = [self._worker, str(int(self._seconds * 1000)), wish]
        held, pulse = await self._store.run(_LEAD, [self._store.keys.leader], arguments)
        return held, pulse
