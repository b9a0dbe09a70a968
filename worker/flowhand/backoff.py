"""Waiting between tries at a server that is away."""

import asyncio
import random


class Backoff:
    """Pauses that double up to a ceiling, jittered so that a pool does not come back all at once."""

    def __init__(self, first: float = 0.1, ceiling: float = 3.0) -> None:
        self._first = self._next = first
        self._ceiling = ceiling

    @property
    def fresh(self) -> bool:
        """True until the first pause of an outage, which is the time to log it."""
        return self._next == self._first

    async def pause(self) -> None:
        delay, self._next = self._next, min(self._next * 2, self._ceiling)
        await asyncio.sleep(delay * random.uniform(0.5, 1))

    def reset(self) -> None:
        self._next = self._first
