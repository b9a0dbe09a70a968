"""Subscribes to the devices' topics whenever no other worker of the pool does."""

import asyncio

import aiomqtt
import structlog

from flowhand.backoff import Backoff
from flowhand.devices.recorder import Recorder, Replaced
from flowhand.devices.scope import Scope
from flowhand.mqtt.client import Client, Refused, connect
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.store.lease import Lease

log = structlog.get_logger()

_AFTER_A_CRASH_SECONDS = 5


class Watcher:
    def __init__(self, settings: Settings, store: Store, redactor: Redactor) -> None:
        self._settings, self._store, self._redactor = settings, store, redactor
        self._read = Scope(settings.device_read, settings.topic_prefix).filters
        discovery = () if settings.device_discovery == ("off",) else settings.device_discovery
        self._filters = Scope([*discovery, *self._read], settings.topic_prefix).filters

    async def run(self) -> None:
        seconds = self._settings.lease_seconds
        lease = Lease(self._store, self._store.keys.device_watcher, seconds)
        while True:
            try:
                async with lease.held(min(0.5, seconds / 4)), asyncio.TaskGroup() as tasks:
                    log.info("watching the devices for the pool")
                    recorder = Recorder(self._settings, self._store, self._redactor)
                    await recorder.begin()
                    tasks.create_task(self._stay_subscribed(recorder))
                    await recorder.run()
            except* Replaced:
                log.warning("no longer watching the devices")
            except* Exception:
                log.exception("watching the devices failed")
                await asyncio.sleep(_AFTER_A_CRASH_SECONDS)

    async def _stay_subscribed(self, recorder: Recorder) -> None:
        backoff = Backoff()
        while True:
            try:
                async with connect(self._settings) as client:
                    await recorder.expect_replay()
                    client.on_received = recorder.receive
                    await recorder.subscribed(await self._subscribe(client))
                    backoff.reset()
                    await client.lost()
            except aiomqtt.MqttError as error:
                if backoff.fresh:
                    log.warning("cannot watch the devices", cause=str(error))
            recorder.unsubscribed()
            await backoff.pause()

    async def _subscribe(self, client: Client) -> list[str]:
        """Returns the operator's filters that were refused. Discovery can be done without."""
        refused = []
        for each in self._filters:
            try:
                # With QoS 1, a stock Mosquitto would drop the retained messages past its queue of 1,000.
                await client.listen([each], qos=0)
            except Refused:
                log.warning("the broker refused a subscription; check its ACL", filter=each)
                refused.append(each)
        return [each for each in refused if each in self._read]
