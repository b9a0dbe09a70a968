"""Home Assistant Core with its demo devices, behind the user's own config node."""

import asyncio
import contextlib
import json
import urllib.request

from tests.connectors.world import Case, eventually, world_with
from tests.support import npm
from tests.support.home_assistant import HomeAssistant

PACKAGE = "node-red-contrib-home-assistant-websocket"
SERVER = "b20ce20000000002"
MOTION, BED, OUTSIDE = "binary_sensor.movement_backyard", "light.bed_light", "sensor.outside_temperature"


def packages():
    return {PACKAGE: npm.installed(PACKAGE, "0.80.3")}


@contextlib.asynccontextmanager
async def running(folder):
    with HomeAssistant(folder / "home-assistant") as home:
        server = {"id": SERVER, "type": "server", "name": "Home Assistant", "version": 6, "addon": False}
        server["credentials"] = {"host": home.url, "access_token": home.token}
        async with world_with(folder, packages(), [server]) as world:
            world.home = home
            await eventually(lambda: "Started flows" in world.nodered.log)
            await world.clear()  # Only a deploy takes the credentials in.
            await connected(world)
            yield world


async def connected(world):
    def asked(route):
        with (
            contextlib.suppress(OSError),
            urllib.request.urlopen(f"{world.nodered.url}/homeassistant/{route}") as reply,
        ):
            return json.load(reply)
        return {}

    def is_connected():
        return asked(f"deviceTriggers/{SERVER}?deviceId=none").get("success") is False and asked(
            f"services/{SERVER}"
        )

    await eventually(lambda: asyncio.to_thread(is_connected))


async def becomes(world, entity, state, attribute=None):
    async def has_it():
        return await world.home.state(entity, attribute) == state

    await eventually(has_it)


async def moves(world, state):
    await world.home.set(MOTION, state, friendly_name="Movement Backyard", device_class="motion")


async def reads(world, degrees):
    named = {"friendly_name": "Outside Temperature", "device_class": "temperature"}
    await world.home.set(OUTSIDE, str(degrees), unit_of_measurement="°C", **named)


async def _motion_lights_the_bed(world):
    await moves(world, "off")
    await asyncio.sleep(0.5)
    await world.home.call("light.turn_off", BED)
    await asyncio.sleep(0.5)
    assert await world.home.state(BED) == "off"
    await moves(world, "on")
    await becomes(world, BED, "on")


async def _heat_starts_the_fan(world):
    await reads(world, 20)
    await world.home.call("fan.turn_off", "fan.ceiling_fan")
    await reads(world, 24.5)
    await asyncio.sleep(0.5)
    assert await world.home.state("fan.ceiling_fan") == "off"
    await reads(world, 26)
    await becomes(world, "fan.ceiling_fan", "on")
    await reads(world, 15.6)


async def _the_button_opens_the_garage(world):
    await world.home.call("cover.close_cover", "cover.garage_door")
    await becomes(world, "cover.garage_door", "closed")
    await world.publish("car/arrived", "1")
    await becomes(world, "cover.garage_door", "open")


def when(trigger, topic, message):
    send = {"do": "publish", "topic": topic, "message": message}
    return [{"blueprint": "on_event", "blanks": {"when": [{"do": "on_mqtt"} | trigger], "then": [send]}}]


CASES = [
    Case(
        "ha-entity-ids",
        "en-US",
        "When binary_sensor.movement_backyard turns on, turn on light.bed_light",
        when({"topic": f"ha://{MOTION}", "is": "==", "value": "on"}, f"ha://{BED}", "ON"),
        _motion_lights_the_bed,
    ),
    Case(
        "ha-names",
        "en-US",
        "Turn on the ceiling fan when the outside temperature goes above 25",
        when({"topic": f"ha://{OUTSIDE}", "is": ">", "value": 25}, "ha://fan.ceiling_fan", "ON"),
        _heat_starts_the_fan,
    ),
    Case(
        "ha-german-names",
        "de",
        "Wenn auf car/arrived eine Nachricht kommt, öffne das Garagentor",
        when({"topic": "car/arrived"}, "ha://cover.garage_door", "open"),
        _the_button_opens_the_garage,
    ),
]
