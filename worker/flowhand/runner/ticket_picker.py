"""Decides which tickets to take for a worker's free slots."""

import asyncio
import time

from flowhand.queue.lanes import Lanes, Ticket
from flowhand.store.client import BLOCK_MS

# One slot in this many is kept from the crowd lane.
_RESERVE = 8
# While the crowd lane is closed, nothing blocks on it, so this is how soon a freed slot is noticed.
_CLOSED_MS = 20


class TicketPicker:
    def __init__(self, lanes: Lanes, capacity: int, lease_seconds: float, tick: float) -> None:
        self._lanes = lanes
        self._reserve = capacity // _RESERVE
        self._lease = lease_seconds
        self._tick = tick
        self._sweep_at = 0.0

    def after_outage(self) -> None:
        """Every claim looks abandoned now, so its worker gets the time to renew it."""
        self._sweep_at = time.monotonic() + 2 * self._tick

    async def take(self, free: int, *, crowd_is_running: bool) -> list[Ticket]:
        """Waits for a tick at most. With one slot free it may return two, the one to prefer first."""
        lanes = self._lanes
        if time.monotonic() >= self._sweep_at:
            abandoned, more = await lanes.take_over(free, self._lease)
            self._sweep_at = 0 if more else time.monotonic() + self._tick
            if abandoned:
                return abandoned
        block_ms = min(BLOCK_MS, int(self._tick * 1000)) if self._sweep_at else None
        # The crowd may always have one slot, or a steady stream of other users would starve it.
        crowd_room = max(free - self._reserve, 0 if crowd_is_running else 1)
        if crowd_room and free > 1:
            return await lanes.read(lanes.both, min(free // 2, crowd_room), block_ms)
        if waiting := await lanes.read([lanes.front], free):
            return waiting
        if crowd_room:
            return await lanes.read(lanes.both, 1, block_ms)
        await asyncio.sleep(_CLOSED_MS / 1000)
        return []
