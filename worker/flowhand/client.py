"""The commands' view of a pool: through the public ways in, as a flow has it."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator, Mapping
from typing import Any, Literal

import aiomqtt

from flowhand.backoff import Backoff
from flowhand.errors import SetupError
from flowhand.mqtt.client import connect
from flowhand.mqtt.topics import Topics
from flowhand.protocol.ids import Conversation, new_id
from flowhand.settings import Settings
from flowhand.userjson import json_or_none

Event = dict[str, Any]
Ending = Literal["request", "call"]

# MQTT does not say when the retained messages are over, so this much silence stands for it.
_RETAINED_SECONDS = 0.5
_BLOCK_MS = 2000
# What a way in yields first, once it has taken the request.
_SENT = b""


class Unreachable(SetupError):
    """The broker or Redis is away."""


class Refused(SetupError):
    """A call's error, in the worker's words."""


class Reader:
    """Delivery is at least once, so this keeps the highest attempt and drops what it has seen."""

    def __init__(self) -> None:
        self._position = (0, -1)

    def is_new(self, event: Event) -> bool:
        position = (event["attempt"], event["seq"])
        if event["type"] == "done" or event["attempt"] == 0:
            return True
        is_new, self._position = position > self._position, max(position, self._position)
        return is_new


async def ask(
    settings: Settings, conversation: Conversation, request: Mapping[str, Any]
) -> AsyncGenerator[Event, None]:
    """The events of one turn, up to its `done`."""
    reader, patience = Reader(), _takeover_seconds(settings)
    async with contextlib.aclosing(_replies(settings, conversation, "request", request)) as replies:
        while True:
            event = await _next(replies, patience)
            patience = settings.max_wait_seconds + settings.turn_timeout_seconds
            if event.keys() >= {"type", "attempt", "seq"} and reader.is_new(event):
                yield event
                if event["type"] == "done":
                    return


async def call(settings: Settings, conversation: Conversation, op: str, /, **fields: Any) -> dict[str, Any]:
    patience = _takeover_seconds(settings) + (settings.tool_timeout_seconds if op == "execute-tool" else 0)
    async with contextlib.aclosing(_replies(settings, conversation, "call", {"op": op, **fields})) as replies:
        result = await _next(replies, patience)
    if not result["ok"]:
        raise Refused(result["error"]["message"])
    return result


async def workers(settings: Settings) -> dict[str, dict[str, Any]]:
    """What each worker says of itself, by its id."""
    found = {}
    try:
        async with connect(settings) as client:
            await client.listen([Topics(settings.topic_prefix).worker("+")])
            with contextlib.suppress(TimeoutError):
                while message := await asyncio.wait_for(anext(client.messages), _RETAINED_SECONDS):
                    with contextlib.suppress(ValueError, TypeError):
                        found[message.topic.value.rpartition("/")[2]] = dict(json.loads(message.payload))
    except aiomqtt.MqttError as error:
        raise _no_broker(error) from None
    return found


def _takeover_seconds(settings: Settings) -> float:
    """Long enough for another worker to take the ways in over from one that died."""
    return settings.lease_seconds + 5


async def _next(replies: AsyncGenerator[Event, None], patience: float) -> Event:
    try:
        async with asyncio.timeout(patience):
            return await anext(replies)
    except TimeoutError:
        raise SetupError(
            "No worker answers. Start `flowhand up` or `flowhand worker`; the broker may keep the "
            "question until then. If one is running, see `flowhand doctor`."
        ) from None


def _goes_by_redis(settings: Settings) -> bool:
    """Where the broker cannot vouch for users they approve over Redis, unless they have only the broker."""
    configured = settings.model_fields_set & {"mqtt_url", "redis_url", "approvers", "approve_via"}
    return (
        configured != {"mqtt_url"} and "mqtt" not in settings.approve_via and "redis" in settings.approve_via
    )


async def _replies(
    settings: Settings, conversation: Conversation, ending: Ending, fields: Mapping[str, Any]
) -> AsyncGenerator[Event, None]:
    """After an outage the request is sent again: under the same id it runs once, and repeats its outcome."""
    request = {"requestId": new_id(), **fields}
    way, sent, backoff = _over_redis if _goes_by_redis(settings) else _over_mqtt, False, Backoff()
    while True:
        try:
            async with contextlib.aclosing(way(settings, conversation, ending, request)) as payloads:
                async for payload in payloads:
                    sent = True
                    if reply := _reply_to(request["requestId"], payload):
                        yield reply
        except Unreachable:
            if not sent:
                raise
            await backoff.pause()


def _reply_to(request_id: object, payload: bytes) -> Event | None:
    reply = json_or_none(payload)  # The user's other clients may publish here too.
    return reply if isinstance(reply, dict) and reply.get("requestId") == request_id else None


async def _over_mqtt(
    settings: Settings, conversation: Conversation, ending: Ending, request: Mapping[str, Any]
) -> AsyncGenerator[bytes, None]:
    topics = Topics(settings.topic_prefix)
    try:
        async with connect(settings) as client:
            await client.listen([topics.of(conversation, "result" if ending == "call" else "events")])
            await client.publish(topics.of(conversation, ending), json.dumps(request), qos=1)
            yield _SENT
            async for message in client.messages:
                yield message.payload
    except aiomqtt.MqttError as error:
        raise _no_broker(error) from None


async def _over_redis(
    settings: Settings, conversation: Conversation, _: Ending, request: Mapping[str, Any]
) -> AsyncGenerator[bytes, None]:
    from redis.exceptions import RedisError  # Most commands never need it, and start sooner without.

    from flowhand.store.client import Store, describe

    named = {**request, "userId": conversation.user, "sessionId": conversation.session}
    try:
        async with Store(settings) as store:
            stream = store.keys.events(conversation)
            newest: Any = await store.redis.xrevrange(stream, count=1)
            position = newest[0][0] if newest else "0"
            await store.redis.xadd(store.keys.requests, {"request": json.dumps(named)})
            yield _SENT
            while True:
                read: Any = await store.redis.xread({stream: position}, block=_BLOCK_MS)
                for entry_id, entry in read[0][1] if read else ():
                    position = entry_id
                    yield entry[b"event"]
    except RedisError as error:
        raise Unreachable(f"Redis failed ({describe(error)}). Check FLOWHAND_REDIS_URL.") from None


def _no_broker(error: aiomqtt.MqttError) -> Unreachable:
    return Unreachable(
        f"The broker cannot be used: {error}. Start `flowhand up`, or check FLOWHAND_MQTT_URL with "
        "`flowhand doctor`."
    )
