"""Requests from the broker, acknowledged only once Redis has them."""

import asyncio
from collections import deque

import aiomqtt
import structlog
from paho.mqtt.client import MQTTMessage
from redis.exceptions import RedisError

from flowhand.backoff import Backoff
from flowhand.ingress.admission import Admission, Arrival
from flowhand.ingress.client_id import private_id, public_id
from flowhand.mqtt.client import Client, Session, connect
from flowhand.mqtt.topics import Topics
from flowhand.protocol.ids import new_id
from flowhand.queue.jobs import Route
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.store.lease import Lease

log = structlog.get_logger()

# The broker holds back QoS 1 messages until earlier ones are acknowledged. Nothing holds back QoS 0.
_MAX_BACKLOG_BYTES = 32 * 2**20
_MESSAGE_OVERHEAD_BYTES = 1000
_BATCH = 100
# The longest ending, `events`, is two bytes longer than `call`.
_MAX_TOPIC_BYTES = 65_000


class FromMqtt:
    def __init__(self, admission: Admission, lease: Lease, store: Store, settings: Settings) -> None:
        self._admission, self._lease, self._store = admission, lease, store
        # Held from storing a request to acknowledging it. To stop in between would have it delivered again.
        self.busy = asyncio.Lock()
        self._settings = settings
        self._topics = Topics(settings.topic_prefix)
        self._backlog: deque[tuple[Client, MQTTMessage]] = deque()
        self._arrived = asyncio.Event()
        self._backlog_bytes = 0
        self.subscribed = asyncio.Event()

    async def run(self) -> None:
        """Take requests until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._stay_connected())
            while True:
                await self._arrived.wait()
                async with self.busy:
                    await self._take_batch()
                await asyncio.sleep(0)  # A batch of refusals waits for nothing.

    async def take_rest(self) -> None:
        """After `run`: the broker sends no QoS 0 message again, so those that have arrived are stored now."""
        while self._backlog:
            await self._take_batch()

    async def _stay_connected(self) -> None:
        backoff = Backoff()
        while True:
            await self._lease.confirmed()  # Connecting takes the session away from whoever has it.
            try:
                # Every leader has the same id, and so inherits what its predecessor had not acknowledged.
                session = Session(await self._client_id(), self._receive)
                async with connect(self._settings, session=session) as client:
                    await client.listen(self._topics.incoming, retained=False)
                    self.subscribed.set()
                    backoff.reset()
                    await client.lost()
            except (aiomqtt.MqttError, RedisError, OSError) as error:
                if backoff.fresh:
                    log.warning("cannot take requests from the broker", cause=str(error))
            finally:
                self.subscribed.clear()
            await backoff.pause()

    async def _client_id(self) -> str:
        """Redis keeps the first private id, so that a new password does not strand the session."""
        redis, key = self._store.redis, self._store.keys.mqtt_client_id
        if isinstance(kept := await redis.get(key), bytes):
            return kept.decode()
        if not (private := private_id(self._settings)):
            return public_id(self._settings)
        await self._leave_public_session(private)
        await redis.set(key, private)
        return private

    async def _leave_public_session(self, private: str) -> None:
        """Take what waits under the public id. The private session subscribes first, so none is missed."""
        public, filters = Session(public_id(self._settings), self._receive), self._topics.incoming
        async with self.busy, connect(self._settings, session=public) as leaving:
            async with connect(self._settings, session=Session(private, lambda *_: None)) as joining:
                await joining.listen(filters, retained=False)
                await leaving.unsubscribe(filters)
            while self._backlog:
                await self.take_rest()
                # By the end of a round trip, the broker has sent what the acknowledgements made room for.
                await leaving.unsubscribe(filters)

    def _receive(self, client: Client, message: MQTTMessage) -> None:
        message.payload = message.payload[: self._settings.max_payload_bytes + 1]  # Enough to refuse it.
        if message.qos == 0 and self._backlog_bytes > _MAX_BACKLOG_BYTES:
            self._admission.drop("qos0_backlog")
            return
        self._backlog_bytes += _weight(message)
        self._backlog.append((client, message))
        self._arrived.set()

    async def _take_batch(self) -> None:
        batch = [self._backlog.popleft() for _ in range(min(_BATCH, len(self._backlog)))]
        if not self._backlog:
            self._arrived.clear()
        self._backlog_bytes -= sum(_weight(message) for _, message in batch)
        # What came with QoS 1 on a connection that has ended, the broker sends again.
        arrivals = (self._arrival(message) for client, message in batch if client.is_open or not message.qos)
        await self._admission.admit(filter(None, arrivals), self._lease)
        for client, message in batch:
            client.acknowledge(message)

    def _arrival(self, message: MQTTMessage) -> Arrival | None:
        # On 3.1.1 the flag marks a retained message that a subscribe brought back.
        if message.retain or len(message.topic.encode()) > _MAX_TOPIC_BYTES:
            return None
        if not (parts := self._topics.split(message.topic)):
            return None
        conversation, ending = parts
        correlation: bytes | None = getattr(message.properties, "CorrelationData", None)
        response_topic: str = getattr(message.properties, "ResponseTopic", "")
        route = Route(
            via="mqtt",
            correlation_hex=None if correlation is None else correlation.hex(),
            response_topic=response_topic
            if self._topics.may_respond_on(response_topic, conversation.user)
            else None,
        )
        return Arrival(
            bytes(message.payload), route, new_id(), conversation, "call" if ending == "call" else "turn"
        )


def _weight(message: MQTTMessage) -> int:
    return len(message.payload) + _MESSAGE_OVERHEAD_BYTES
