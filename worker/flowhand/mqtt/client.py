"""One connection to the broker. Only this module and `lean` reach into aiomqtt and paho."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import aiomqtt
import paho.mqtt.client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from flowhand.mqtt.lean import Acknowledged, LeanPaho
from flowhand.protocol.ids import new_id
from flowhand.settings import Settings
from flowhand.urls import PORTS

T = TypeVar("T")

_KEEPALIVE_SECONDS = 15
_UNSUPPORTED_VERSION = 132
_MAX_UNACKNOWLEDGED = 1000


@dataclass(frozen=True)
class Session:
    """A session that outlives its connections. The broker keeps each message until `Client.acknowledge`."""

    client_id: str
    receive: Callable[["Client", paho.MQTTMessage], None]
    expiry_seconds: int = 7 * 86_400
    # How many messages the broker may send before one is acknowledged.
    window: int = 20


class Client(aiomqtt.Client):
    """Adds what aiomqtt lacks: acknowledging late, and publishing without a task that waits."""

    _client: LeanPaho
    # With no session, it takes each message in place of `messages`, whose queue has no bound.
    on_received: Callable[[paho.MQTTMessage], None] | None = None

    def __init__(self, *, session: Session | None, **options: Any) -> None:
        super().__init__(**options)
        self._client.__class__ = LeanPaho  # aiomqtt cannot be told which class to use.
        self._session = session
        self._client.manual_ack_set(session is not None)
        self._client.disable_logger()
        self.speaks_5 = options["protocol"] == aiomqtt.ProtocolVersion.V5
        # What the broker says that it takes.
        self.window = _MAX_UNACKNOWLEDGED
        self.max_packet_bytes = 2**28

    @property
    def is_open(self) -> bool:
        return not self._disconnected.done()

    async def lost(self) -> None:
        """Wait for the connection to end, and raise `MqttError` then."""
        await asyncio.wait([self._disconnected])
        raise aiomqtt.MqttError(str(self._disconnected.exception() or "Disconnected"))

    def send(self, topic: str, payload: bytes, retain: bool, properties: dict[str, object]) -> int:
        """Publish with QoS 1. The returned id comes back to `on_acknowledged`."""
        packed = _properties(PacketTypes.PUBLISH, properties) if properties and self.speaks_5 else None
        return self._client.send(topic.encode(), payload, retain, packed)

    def on_acknowledged(self, listener: Acknowledged | None) -> None:
        """While there is a listener, it takes every acknowledgement, so only `send` may publish."""
        self._client.on_acknowledged = listener

    def acknowledge(self, message: paho.MQTTMessage) -> None:
        if self.is_open:
            self._client.ack(message.mid, message.qos)

    async def listen(self, filters: list[str], *, retained: bool = True, qos: int = 1) -> None:
        """Unlike `subscribe`, it raises `Refused` when the broker says no."""
        options = SubscribeOptions(qos=qos, retainHandling=0 if retained else 2)
        for topic in filters:
            granted = await (
                self.subscribe(topic, options=options) if self.speaks_5 else self.subscribe(topic, qos)
            )
            if any(isinstance(code, ReasonCode) and code.is_failure for code in granted):
                raise Refused(f"The broker does not let this login subscribe to {topic}")

    async def _wait_for(self, fut: Awaitable[T], timeout: float | None) -> T:
        """aiomqtt's own is `asyncio.wait_for`, which in Python 3.11 can swallow a cancellation."""
        try:
            async with asyncio.timeout(timeout or self.timeout):
                return await (asyncio.shield(fut) if fut is self._disconnected else fut)
        except TimeoutError:
            raise aiomqtt.MqttError("The broker does not answer") from None

    def _on_connect(self, client: paho.Client, userdata: Any, flags: Any, *rest: Any) -> None:
        self.window = min(getattr(rest[1], "ReceiveMaximum", self.window), self.window)
        self.max_packet_bytes = getattr(rest[1], "MaximumPacketSize", self.max_packet_bytes)
        super()._on_connect(client, userdata, flags, *rest)

    def _on_disconnect(self, *arguments: Any) -> None:
        # aiomqtt would sit out its timeout when the broker hangs up without a CONNACK.
        if not self._connected.done():
            self._connected.set_exception(_HungUp("The broker closed the connection without an answer"))
        super()._on_disconnect(*arguments)

    def _on_message(self, client: paho.Client, userdata: Any, message: paho.MQTTMessage) -> None:
        if self._session:
            self._session.receive(self, message)
        elif self.on_received:
            self.on_received(message)
        else:
            super()._on_message(client, userdata, message)

    def _on_socket_open(self, client: paho.Client, userdata: Any, sock: Any) -> None:
        # Without this a round trip takes tens of milliseconds. aiomqtt's own option skips websockets.
        getattr(sock, "_socket", sock).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super()._on_socket_open(client, userdata, sock)

    def _on_socket_register_write(self, client: paho.Client, userdata: Any, sock: Any) -> None:
        """Write on the loop's next pass. aiomqtt first asks whether it may, for four system calls."""
        if self._connected.done():
            self._loop.call_soon(self._merge_and_write)
        else:  # paho connects on a thread.
            self._loop.call_soon_threadsafe(self._write)

    def _merge_and_write(self) -> None:
        """Only before the first try: TLS and websockets want a write that is half done repeated as it was."""
        self._client.merge_packets()
        self._write()

    def _write(self) -> None:
        self._client.loop_write()
        if self._client.want_write() and (sock := self._client.socket()):
            self._loop.add_writer(sock.fileno(), self._write)

    def close(self) -> None:
        """aiomqtt leaves the socket open after a timeout or a cancellation."""
        self._client._sock_close()
        # paho may still be connecting on its thread, and would call a loop that has ended by then.
        self._client.on_socket_open = self._client.on_socket_close = None
        self._client.on_socket_register_write = self._client.on_socket_unregister_write = None
        if not self._disconnected.done():
            self._disconnected.set_result(None)
        self._disconnected.exception()


class Refused(aiomqtt.MqttError):
    pass


class _HungUp(aiomqtt.MqttError):
    pass


@contextlib.asynccontextmanager
async def connect(
    settings: Settings, *, session: Session | None = None, will: aiomqtt.Will | None = None
) -> AsyncIterator[Client]:
    """Connect with a new client, since a reused one can report success after a refused login."""
    async with AsyncExitStack() as stack:

        def speaking(version: aiomqtt.ProtocolVersion) -> AbstractAsyncContextManager[Client]:
            client = Client(session=session, will=will, **_options(settings, version, session))
            stack.callback(client.close)
            return client

        old, new = aiomqtt.ProtocolVersion.V311, aiomqtt.ProtocolVersion.V5
        try:
            client = await stack.enter_async_context(
                speaking(old if settings.mqtt_version == "3.1.1" else new)
            )
        except aiomqtt.MqttError as error:
            too_new = isinstance(error, _HungUp) or getattr(error, "rc", None) == _UNSUPPORTED_VERSION
            if settings.mqtt_version != "auto" or not too_new:
                raise
            client = await stack.enter_async_context(speaking(old))
        yield client


def _options(settings: Settings, version: aiomqtt.ProtocolVersion, session: Session | None) -> dict[str, Any]:
    url = urlsplit(settings.mqtt_url)
    options: dict[str, Any] = {
        "hostname": url.hostname,
        "port": url.port or PORTS[url.scheme],
        "username": unquote(url.username) if url.username else None,
        "password": unquote(url.password) if url.password else None,
        "identifier": session.client_id if session else f"flowhand-{new_id()[:14]}",
        "protocol": version,
        "keepalive": _KEEPALIVE_SECONDS,
        "timeout": 5,
        "max_inflight_messages": 0,  # No limit: the outbox keeps to the broker's own.
        "tls_context": settings.tls_context("mqtt") if url.scheme in ("mqtts", "wss") else None,
    }
    if url.scheme in ("ws", "wss"):
        path = (url.path or "/mqtt") + (f"?{url.query}" if url.query else "")
        options |= {"transport": "websockets", "websocket_path": path}
    if session and version == aiomqtt.ProtocolVersion.V5:
        limits: dict[str, object] = {
            "SessionExpiryInterval": session.expiry_seconds,
            "ReceiveMaximum": session.window,
        }
        options |= {"clean_start": False, "properties": _properties(PacketTypes.CONNECT, limits)}
    elif session:
        options["clean_session"] = False
    return options


def _properties(packet: int, values: dict[str, object]) -> Properties:
    properties = Properties(packet)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        setattr(properties, name, value)
    return properties
