"""Devices on a real broker, and what they announce."""

import asyncio
import contextlib
import json

from flowhand.mqtt.client import connect
from tests.changes.site import eventually

THERMOMETER = {
    "~": "home/k7",
    "name": "Temperature",
    "stat_t": "~/state",
    "unit_of_meas": "°C",
    "val_tpl": "{{ value_json.air.t | float }}",
    "dev": {"ids": ["k7"], "name": "Kitchen climate"},
}
PUMP = {
    "name": "Garden pump",
    "state_topic": "home/r2/state",
    "command_topic": "home/r2/set",
    "payload_on": "RUN",
    "payload_off": "HALT",
}


def plug(name):
    state = {"type": "binary", "name": "state", "property": "state", "access": 7}
    power = {"type": "numeric", "name": "power", "property": "power", "unit": "W", "access": 5}
    exposes = [{"type": "switch", "features": [state | {"value_on": "ON", "value_off": "OFF"}]}, power]
    return {
        "friendly_name": name,
        "type": "Router",
        "definition": {"description": "Plug", "exposes": exposes},
    }


class Home:
    """Publishes as devices do, and hears what is sent under `listens`."""

    def __init__(self, client):
        self.client, self.heard = client, []
        client.on_received = lambda message: self.heard.append((message.topic, message.payload.decode()))
        client.pending_calls_threshold = 10_000

    async def says(self, topic, payload, retain=False):
        payload = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        await self.client.publish(topic, payload, qos=1, retain=retain)

    async def say(self, messages, retain=False):
        await asyncio.gather(*(self.says(topic, payload, retain) for topic, payload in messages))

    async def commands(self, mark):
        """All that it has heard, up to a message of its own, which the broker delivers in order."""
        await self.says(mark, "mark")

        async def arrived():
            return (mark, "mark") in self.heard

        await eventually(arrived)
        self.heard.remove((mark, "mark"))
        return self.heard


@contextlib.asynccontextmanager
async def home(settings, listens=()):
    async with connect(settings) as client:
        devices = Home(client)
        await client.listen(list(listens))
        yield devices


async def read_when(chat, condition, **parameters):
    """The result of `read-topic`, once its topics meet the condition."""

    async def look():
        result = await chat.tool("read-topic", **parameters)
        return result if condition(result["topics"]) else None

    return await eventually(look, 30)


def has_value(value):
    return lambda topics: any(each.get("value") == value for each in topics)
