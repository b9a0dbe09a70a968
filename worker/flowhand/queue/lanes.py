"""Where a worker gets its tickets.

There are two streams. A user with more than a couple of lines under way gets tickets in the second, the crowd
lane, which never takes a worker's last free slots. So one user's flood does not delay anyone else.
"""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Any

from redis.exceptions import ResponseError

from flowhand.protocol.decoding import Kind
from flowhand.protocol.ids import new_id
from flowhand.queue import scripts
from flowhand.queue.jobs import Line
from flowhand.store.client import Store


@dataclass(frozen=True, slots=True)
class Ticket:
    lane: str
    id: bytes
    line: Line
    # Names this one attempt in every write, so that a write from an earlier attempt is turned away.
    fence: str = field(default_factory=new_id, compare=False)


class Lanes:
    def __init__(self, store: Store, kind: Kind, worker: str) -> None:
        self._store = store
        self._worker = worker
        self.front, self.crowd = self.both = store.keys.lanes(kind)
        self._sweep_from = dict.fromkeys(self.both, b"0-0")

    async def join(self) -> None:
        await self._store.run(scripts.JOIN, self.both)

    async def read(self, lanes: Sequence[str], count: int, block_ms: int | None = None) -> list[Ticket]:
        """Up to `count` from each lane that nobody has had yet."""
        redis, new = self._store.redis, dict.fromkeys(lanes, ">")
        reply = await self._in_group(redis.xreadgroup(scripts.GROUP, self._worker, new, count, block_ms))  # type: ignore[arg-type]
        return [ticket for lane, entries in reply or () for ticket in _tickets(lane.decode(), entries)]

    async def take_over(self, count: int, idle_seconds: float) -> tuple[list[Ticket], bool]:
        """Tickets that nobody has renewed for that long, and whether there are more to look through."""
        found: list[Ticket] = []
        for lane, start in self._sweep_from.items():
            if (room := count - len(found)) > 0:
                idle_ms = int(idle_seconds * 1000)
                claiming = self._store.redis.xautoclaim(
                    lane, scripts.GROUP, self._worker, idle_ms, start, room
                )
                self._sweep_from[lane], entries, *_ = await self._in_group(claiming) or (b"0-0", [])
                found += _tickets(lane, entries)
        return found, set(self._sweep_from.values()) != {b"0-0"}

    async def _in_group(self, command: Awaitable[Any]) -> Any:
        try:
            return await command
        except ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            await self.join()  # Redis was emptied, or came back without its data.
            return None


def _tickets(lane: str, entries: list[tuple[bytes, dict[bytes, bytes]]]) -> list[Ticket]:
    return [Ticket(lane, entry_id, Line.parse(fields[b"line"].decode())) for entry_id, fields in entries]
