"""What the ways in share: a loop that runs while this worker leads, and that stops between two batches."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable

from flowhand.ingress.admission import Admission, Arrival
from flowhand.store.lease import Lease


class WayIn(ABC):
    def __init__(self, admission: Admission, lease: Lease) -> None:
        self._admission = admission
        self._lease = lease
        # Held from storing a request to acknowledging it. To stop in between would have it delivered again.
        self.busy = asyncio.Lock()

    @abstractmethod
    async def run(self) -> None:
        """Take requests until cancelled."""

    async def _admit(self, arrivals: Iterable[Arrival]) -> None:
        await self._admission.admit(arrivals, self._leading)

    async def _leading(self) -> None:
        """Wait while the lease is in doubt. If it turns out to be lost, this task is cancelled."""
        while not self._lease.is_held:  # noqa: ASYNC110 (It lapses by the clock, with no event to wait for.)
            await asyncio.sleep(0.05)
