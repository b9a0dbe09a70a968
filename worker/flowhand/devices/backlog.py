"""Messages on their way to Redis. However fast they come, they take a bounded amount of memory."""

from collections import OrderedDict
from typing import NamedTuple

_OVERHEAD_BYTES = 300


class Arrival(NamedTuple):
    # By the monotonic clock.
    at: float
    payload: bytes
    # Of the whole payload, of which `payload` may be only the start.
    size: int
    retained: bool


class Backlog:
    """Past half its room a topic keeps only its newest message. Past all of it the oldest topics go."""

    def __init__(self, room_bytes: int, depth: int) -> None:
        self._room, self._depth = room_bytes, depth
        self._waiting: OrderedDict[str, list[Arrival]] = OrderedDict()
        self._bytes = 0
        self.dropped = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def newest(self, topic: str) -> Arrival | None:
        return waiting[-1] if (waiting := self._waiting.get(topic)) else None

    def add(self, topic: str, arrival: Arrival) -> None:
        waiting = self._waiting.setdefault(topic, [])
        waiting.append(arrival)
        self._bytes += _weight(topic, arrival)
        while len(waiting) > (1 if self._bytes > self._room // 2 else self._depth):
            self._bytes -= _weight(topic, waiting.pop(0))
        while self._bytes > self._room:
            self.take()
            self.dropped += 1

    def take(self) -> tuple[str, list[Arrival]]:
        """The topic that has waited longest."""
        topic, waiting = self._waiting.popitem(last=False)
        self._bytes -= sum(_weight(topic, each) for each in waiting)
        return topic, waiting


def _weight(topic: str, arrival: Arrival) -> int:
    return len(topic) + len(arrival.payload) + _OVERHEAD_BYTES
