"""Requests from the public stream and list, deleted there only once the queue has them."""

import asyncio
import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from flowhand.ingress.admission import Admission, Arrival
from flowhand.queue.jobs import Route
from flowhand.store.client import BLOCK_MS, Script, Store, persist
from flowhand.store.lease import Lease

_STAMP = Script(Path(__file__).with_name("stamp.lua"))
_ROUTE = Route(via="redis")
# Small, since each entry may be as large as a payload can be.
_BATCH = 16


class FromRedis:
    def __init__(self, admission: Admission, lease: Lease, store: Store) -> None:
        self._admission, self._lease, self._store = admission, lease, store
        # Held from storing a request to acknowledging it. To stop in between would have it delivered again.
        self.busy = asyncio.Lock()

    async def run(self) -> None:
        """Take requests until cancelled."""
        # Each in a task of its own, so that a key of the wrong type stops only its own way in.
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follow(self._store.keys.requests))
            tasks.create_task(self._follow(self._store.keys.intake))
            while True:
                await persist(self._stamp_list)

    async def _stamp_list(self) -> None:
        keys = self._store.keys
        # Moving the head of a list to its own head waits for an item without taking it.
        if (
            await self._store.redis.blmove(keys.queue, keys.queue, BLOCK_MS // 1000, "LEFT", "LEFT")
            is not None
        ):
            await self._store.run(_STAMP, [keys.queue, keys.intake], [_BATCH])

    async def _follow(self, stream: str) -> None:
        redis = self._store.redis
        while True:
            reply: Any = await persist(partial(redis.xread, {stream: "0"}, _BATCH, BLOCK_MS))
            if entries := dict(reply[0][1] if reply else ()):
                arrivals = (_arrival(stream, *entry) for entry in entries.items())
                async with self.busy:
                    await self._admission.admit(arrivals, self._lease)
                    await persist(partial(redis.xdel, stream, *entries))


def _arrival(stream: str, entry_id: bytes, fields: dict[bytes, bytes]) -> Arrival:
    # An entry's only field is taken under any name: Node-RED's Redis nodes call it `payload`.
    raw = fields.get(b"request", next(iter(fields.values())) if len(fields) == 1 else b"")
    spare_id = hashlib.sha256(b" ".join([stream.encode(), entry_id, raw])).hexdigest()[:32]
    return Arrival(raw, _ROUTE, spare_id)
