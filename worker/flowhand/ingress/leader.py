"""Runs the ways in for as long as this worker holds the lease. One taker keeps the requests in order."""

import asyncio
import contextlib

import structlog
from redis.exceptions import RedisError

from flowhand.ingress.admission import Admission
from flowhand.ingress.from_mqtt import FromMqtt
from flowhand.ingress.from_redis import FromRedis
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.store.lease import Lease

log = structlog.get_logger()

_RESIGN_SECONDS = 3


class Leader:
    def __init__(self, admission: Admission, store: Store, settings: Settings, worker: str) -> None:
        self._lease = Lease(store, store.keys.leader, settings.lease_seconds, worker, has_pulse=True)
        self._tick = min(0.5, settings.lease_seconds / 4)
        self._mqtt = FromMqtt(admission, self._lease, store, settings)
        self._redis = FromRedis(admission, self._lease, store)
        self._ways: list[asyncio.Task[None]] = []
        self._stopping = False
        self.reaches_redis = False

    @property
    def pulse(self) -> bytes | None:
        """Changes for as long as some worker of the pool is subscribed to the requests."""
        return self._lease.pulse

    def stop(self) -> None:
        """Have `run` hand the ways in over and return."""
        self._stopping = True

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while not self._stopping:
                await self._seek(tasks)
                await asyncio.sleep(self._tick if self._mqtt.subscribed.is_set() or not self._ways else 0.05)
            try:
                with contextlib.suppress(TimeoutError, RedisError):
                    async with asyncio.timeout(_RESIGN_SECONDS):
                        await self._resign()
            finally:
                await self._close_ways()

    async def _seek(self, tasks: asyncio.TaskGroup) -> None:
        try:
            leading = await self._lease.take(beat=self._mqtt.subscribed.is_set())
        except RedisError:
            self.reaches_redis = False  # The ways in pause by themselves when the lease runs out.
            return
        self.reaches_redis = True
        if leading and not self._ways:
            log.info("taking requests for the pool")
            self._ways = [tasks.create_task(way.run()) for way in (self._mqtt, self._redis)]
        elif self._ways and not leading:
            log.warning("another worker takes the requests now")
            await self._close_ways()

    async def _resign(self) -> None:
        if not self._ways:
            return
        async with self._mqtt.busy, self._redis.busy:
            await self._close_ways()
        await self._mqtt.take_rest()
        await self._lease.release()

    async def _close_ways(self) -> None:
        ways, self._ways = self._ways, []
        for way in ways:
            way.cancel()
        await asyncio.gather(*ways, return_exceptions=True)
