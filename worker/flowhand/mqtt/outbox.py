"""What a worker publishes: in order, with QoS 1, and again after a reconnect until the broker has it."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field

import aiomqtt
import structlog
from paho.mqtt.reasoncodes import ReasonCode

from flowhand.backoff import Backoff
from flowhand.mqtt.client import Client, connect
from flowhand.settings import Settings

log = structlog.get_logger()

_MAX_BACKLOG_BYTES = 16 * 2**20
# Some brokers hang up on a message that they dislike. Sending it forever would silence the worker.
_MAX_HANG_UPS = 5
_HEADER_BYTES = 32


@dataclass(slots=True)
class _Letter:
    topic: str
    payload: bytes
    retain: bool
    properties: dict[str, object]
    hang_ups: int = 0
    waiters: list[asyncio.Future[None]] = field(default_factory=list)


class Outbox:
    def __init__(self, settings: Settings, will: aiomqtt.Will | None = None) -> None:
        self._settings = settings
        self._will = will
        self._client: Client | None = None
        self._waiting: deque[_Letter] = deque()
        self._sent: dict[int, _Letter] = {}
        self._backlog_bytes = 0
        self._away_since = time.monotonic()
        # Counts the connections, so that others can tell one from the next. 0 while there is none.
        self.connection = 0

    @property
    def away_seconds(self) -> float:
        return 0 if self._client else time.monotonic() - self._away_since

    @property
    def is_full(self) -> bool:
        """The broker is away or slow, and what can be done without should not be posted."""
        return self._backlog_bytes > _MAX_BACKLOG_BYTES

    def post(self, topic: str, payload: bytes, *, retain: bool = False, **properties: object) -> None:
        """`properties` have MQTT 5's names, and are left out on 3.1.1."""
        self._waiting.append(_Letter(topic, payload, retain, properties))
        self._backlog_bytes += len(payload)
        self._send()

    async def flushed(self) -> None:
        """Wait until the broker has all that was posted so far. It acknowledges in order."""
        if last := self._waiting[-1] if self._waiting else next(reversed(self._sent.values()), None):
            last.waiters.append(waiter := asyncio.get_running_loop().create_future())
            await waiter

    async def run(self) -> None:
        backoff, connections = Backoff(), 0
        while True:
            try:
                async with connect(self._settings, will=self._will) as client:
                    log.info("connected to the broker")
                    backoff.reset()
                    self.connection = connections = connections + 1
                    await self._use(client)
            except aiomqtt.MqttError as error:
                if backoff.fresh:
                    log.warning("waiting for the broker", cause=str(error))
            await backoff.pause()

    async def _use(self, client: Client) -> None:
        self._client = client
        client.on_acknowledged(self._acknowledged)
        try:
            self._send()
            await client.lost()
        finally:
            self._client = None
            client.on_acknowledged(None)
            self.connection, self._away_since = 0, time.monotonic()
            if oldest := next(iter(self._sent.values()), None):
                oldest.hang_ups += 1
            self._waiting.extendleft(reversed(self._sent.values()))
            self._sent.clear()
            # A retained "ready" held for this connection only. Sent late, it clears its topic instead.
            for letter in self._waiting:
                if letter.retain:
                    self._backlog_bytes -= len(letter.payload)
                    letter.payload = b""

    def _send(self) -> None:
        while (client := self._client) and self._waiting and len(self._sent) < client.window:
            letter = self._waiting.popleft()
            size = len(letter.payload) + len(letter.topic.encode()) + _HEADER_BYTES
            if size > client.max_packet_bytes or letter.hang_ups >= _MAX_HANG_UPS:
                log.error(
                    "the broker does not take a reply; raise its packet size", topic=letter.topic, size=size
                )
                self._settle(letter)
            else:
                mid = client.send(letter.topic, letter.payload, letter.retain, letter.properties)
                self._sent[mid] = letter

    def _acknowledged(self, mid: int, reason: ReasonCode | None) -> None:
        if letter := self._sent.pop(mid, None):
            if reason and reason.is_failure:
                log.error("the broker refused a reply; check its ACL", topic=letter.topic, cause=str(reason))
            self._settle(letter)
        if self._waiting:  # Not from inside paho's callback, which holds its locks.
            asyncio.get_running_loop().call_soon(self._send)

    def _settle(self, letter: _Letter) -> None:
        self._backlog_bytes -= len(letter.payload)
        for waiter in letter.waiters:
            if not waiter.done():
                waiter.set_result(None)
