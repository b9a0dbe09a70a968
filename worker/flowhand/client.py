"""The commands' view of a pool: through the broker, as a flow has it."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Mapping
from typing import Any

import aiomqtt

from flowhand.errors import SetupError
from flowhand.mqtt.client import Client, connect
from flowhand.mqtt.topics import Topics
from flowhand.protocol.ids import Conversation, new_id
from flowhand.settings import Settings

Event = dict[str, Any]

# MQTT does not say when the retained messages are over, so this much silence stands for it.
_RETAINED_SECONDS = 0.5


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
) -> AsyncIterator[Event]:
    """The events of one turn, up to its `done`."""
    topics, request = Topics(settings.topic_prefix), {"requestId": new_id(), **request}
    async with _connected(settings) as client:
        await client.listen([topics.of(conversation, "events")])
        await client.publish(topics.of(conversation, "request"), json.dumps(request), qos=1)
        async for event in _events(client, request["requestId"], settings):
            yield event


async def workers(settings: Settings) -> dict[str, dict[str, Any]]:
    """What each worker says of itself, by its id."""
    found = {}
    async with _connected(settings) as client:
        await client.listen([Topics(settings.topic_prefix).worker("+")])
        with contextlib.suppress(TimeoutError):
            while message := await asyncio.wait_for(anext(client.messages), _RETAINED_SECONDS):
                with contextlib.suppress(ValueError, TypeError):
                    found[message.topic.value.rpartition("/")[2]] = dict(json.loads(message.payload))
    return found


@contextlib.asynccontextmanager
async def _connected(settings: Settings) -> AsyncIterator[Client]:
    try:
        async with connect(settings) as client:
            yield client
    except aiomqtt.MqttError as error:
        raise SetupError(
            f"The broker cannot be used: {error}. Start `flowhand up`, or check FLOWHAND_MQTT_URL with "
            "`flowhand doctor`."
        ) from None


async def _events(client: Client, request_id: object, settings: Settings) -> AsyncIterator[Event]:
    # Long enough for another worker to take the ways in over from one that died.
    reader, patience = Reader(), settings.lease_seconds + 5
    while True:
        try:
            message = await asyncio.wait_for(anext(client.messages), patience)
        except TimeoutError:
            raise SetupError(
                "No worker answers. Start `flowhand up` or `flowhand worker`; the broker may keep the "
                "question until then. If one is running, see `flowhand doctor`."
            ) from None
        try:
            event = json.loads(message.payload)
            if event["requestId"] != request_id or not reader.is_new(event):
                continue
        except (ValueError, TypeError, KeyError):
            continue  # The user's other clients may publish here too.
        patience = settings.max_wait_seconds + settings.turn_timeout_seconds
        yield event
        if event["type"] == "done":
            return
