"""Writes what one watcher hears to Redis, in batches, until another watcher takes over."""

import asyncio
import contextlib
import time
from pathlib import Path
from typing import Literal, NamedTuple

from paho.mqtt.client import MQTTMessage

from flowhand.devices.backlog import Arrival, Backlog
from flowhand.devices.discovery import announcement
from flowhand.devices.entity import is_discovery
from flowhand.devices.reading import WHOLE_BYTES, content_of
from flowhand.devices.records import EARLIER, PULSE_SECONDS, Records
from flowhand.devices.scope import MAX_TOPIC_BYTES, Scope
from flowhand.protocol.ids import new_id
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Script, Store, Value, Write, persist

_RECORD = Script(Path(__file__).with_name("record.lua"))

_ROOM_BYTES = 24 * 2**20
# Redis does nothing else while it stores a batch.
_BATCH = 250
_GATHER_SECONDS = 0.1
_SLICE_SECONDS = 0.002
# A broker may send a message once for each filter that it matches.
_ECHO_SECONDS = 0.005


class Replaced(Exception):
    """Another worker watches now, or Redis has lost its data."""


class _Change(NamedTuple):
    kind: Literal["live", "retained", "announced", "unretained", "forgotten"]
    topic: str
    at: float = 0
    content: str | bytes = ""


class Recorder:
    def __init__(self, settings: Settings, store: Store, redactor: Redactor) -> None:
        self._settings, self._store, self._redactor = settings, store, redactor
        self._records, self._id = Records(store), new_id()
        self._read = Scope(settings.device_read, settings.topic_prefix)
        self._write = Scope(settings.device_write, settings.topic_prefix)
        self._values, self._discovery = Backlog(_ROOM_BYTES, EARLIER + 1), Backlog(_ROOM_BYTES, 1)
        self._news = asyncio.Event()
        self._subscribed_at: float | None = None
        # What came retained before this subscription, and has not come again.
        self._unconfirmed: set[str] = set()
        self._unannounced: set[str] = set()

    async def begin(self) -> None:
        """Fence off any earlier watcher, and drop what it kept under wider filters."""
        key = self._store.keys.device_watch
        claim = [Write("HSET", key, ("watcher", self._id)), Write("EXPIRE", key, (86_400,))]
        await persist(lambda: self._store.apply(claim))
        topics = await self._records.topics()
        await self._store_all([_Change("forgotten", topic) for topic in topics if topic not in self._read])

    async def expect_replay(self) -> None:
        self._unconfirmed = set(await self._records.retained_topics())
        announced = await self._records.announcements()
        self._unannounced = {topic for topic, content in announced.items() if content.startswith(b"r")}

    async def subscribed(self, refused: list[str]) -> None:
        self._subscribed_at = time.monotonic()
        self._news.set()
        write = Write("HSET", self._store.keys.device_watch, ("refused", ", ".join(refused)))
        await persist(lambda: self._store.apply([write]))

    def unsubscribed(self) -> None:
        self._subscribed_at = None
        self._news.set()

    def receive(self, message: MQTTMessage) -> None:
        """Runs for every message, so it only sets it aside."""
        topic, payload, now = message.topic, message.payload, time.monotonic()
        if self._read.is_reserved(topic) or len(topic.encode()) > MAX_TOPIC_BYTES:
            return
        if is_discovery(topic) and len(payload) <= self._settings.max_payload_bytes:
            self._unannounced.discard(topic)
            self._discovery.add(topic, Arrival(now, bytes(payload), len(payload), message.retain))
        if filters := self._read.matching(topic):
            arrival = Arrival(now, bytes(payload[:WHOLE_BYTES]), len(payload), message.retain)
            last = self._values.newest(topic) if len(filters) > 1 else None
            if not (last and last[1:] == arrival[1:] and now - last.at < _ECHO_SECONDS):
                self._values.add(topic, arrival)
            if message.retain:
                self._unconfirmed.discard(topic)
        self._news.set()

    async def run(self) -> None:
        """Raises `Replaced`."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(PULSE_SECONDS):
                    await self._news.wait()
            self._news.clear()
            await self._store_all(self._withdrawn())
            await self._store_batch([*await self._announcements(), *await self._readings()])
            if self._values or self._discovery:
                self._news.set()
            else:
                await asyncio.sleep(_GATHER_SECONDS)

    def _withdrawn(self) -> list[_Change]:
        """What was cleared while nobody watched. MQTT marks no end of a replay, so it gets a lease's time."""
        since = self._subscribed_at
        if since is None or time.monotonic() - since < self._settings.lease_seconds:
            return []
        changes = [_Change("unretained", topic) for topic in self._unconfirmed]
        changes += [_Change("announced", topic) for topic in self._unannounced]
        self._unconfirmed, self._unannounced = set(), set()
        return changes

    async def _announcements(self) -> list[_Change]:
        def read() -> list[_Change]:
            changes = []
            for topic, (arrival,) in taken:
                found = announcement(topic, arrival.payload, self._read, self._write, self._redactor)
                mark = b"r" if arrival.retained else b"l"
                changes.append(_Change("announced", topic, content=found and mark + found))
            return changes

        taken = [self._discovery.take() for _ in range(min(_BATCH, len(self._discovery)))]
        return await asyncio.to_thread(read) if taken else []

    async def _readings(self) -> list[_Change]:
        """Masking takes half the loop's time at most, in slices, so that turns go on beside it."""
        changes: list[_Change] = []
        began = time.monotonic()
        while self._values and len(changes) < _BATCH:
            topic, arrivals = self._values.take()
            for each in arrivals:
                content = content_of(topic, each.payload, each.size, self._redactor)
                kind: Literal["live", "retained"] = "retained" if each.retained else "live"
                changes.append(_Change(kind if each.size else "forgotten", topic, each.at, content))
                if (worked := time.monotonic() - began) > _SLICE_SECONDS:
                    await asyncio.sleep(min(worked, _GATHER_SECONDS))
                    began = time.monotonic()
        return changes

    async def _store_all(self, changes: list[_Change]) -> None:
        for start in range(0, len(changes), _BATCH):
            await self._send(changes[start : start + _BATCH], 0)

    async def _store_batch(self, changes: list[_Change]) -> None:
        dropped = self._values.dropped + self._discovery.dropped
        self._values.dropped = self._discovery.dropped = 0
        count = await self._send(changes, dropped)
        while (surplus := min(count - self._settings.device_max_topics, _BATCH)) > 0:
            oldest = await self._records.topics(surplus)
            count = await self._send([_Change("forgotten", topic) for topic in oldest], surplus)

    async def _send(self, changes: list[_Change], dropped: int) -> int:
        names, batch = self._store.keys, new_id()
        keys = [names.device_watch, names.device_topics, names.device_live, names.device_retained]
        keys += [names.device_announced, *(names.device_history(each.topic) for each in changes)]

        async def send() -> int:
            # Ages, and not times: every worker goes by Redis's clock.
            now, since = time.monotonic(), self._subscribed_at
            arguments: list[Value] = [self._id, batch, "" if since is None else int((now - since) * 1000)]
            arguments += [dropped, EARLIER, self._settings.device_max_topics]
            for each in changes:
                arguments += [each.kind, each.topic, int((now - each.at) * 1000), each.content]
            return int(await self._store.run(_RECORD, keys, arguments))

        if (count := await persist(send)) < 0:
            raise Replaced
        return count
