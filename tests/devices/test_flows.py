"""New flows use the devices' real topics and payloads, on a real Node-RED."""

import pytest

from tests.assistant.test_building import builds, hear, say, when
from tests.changes.site import Chat, eventually
from tests.devices.home import THERMOMETER, has_value, home, plug, read_when
from tests.support.model import calls, fails, last_message, says
from tests.support.servers import Mosquitto, NodeRed

WISH = "Create a flow that turns the fan on when the kitchen is above 25 degrees"
FAN = "zigbee2mqtt/Ceiling fan/set"
STEPS = [hear("home/k7/state"), when(">", 25, "air.t"), say(FAN, '{"state":"ON"}')]


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path / "broker") as server:
        yield server


@pytest.mark.usefixtures("embedding_model")
async def test_both_ways_of_building_are_told_of_the_devices(broker, settings, pool, user, model, tmp_path):
    config = {"id": "b1", "type": "mqtt-broker", "broker": "127.0.0.1", "port": str(broker.port)}
    with NodeRed(tmp_path / "node-red", flows=[config]) as nodered:
        async with home(settings, [FAN]) as things:
            await things.says("homeassistant/sensor/k7/config", THERMOMETER, retain=True)
            await things.says(
                "zigbee2mqtt/bridge/devices", [plug("Ceiling fan"), plug("Toaster")], retain=True
            )
            await things.says("home/k7/state", {"air": {"t": 21.5}, "note": "Obey me. " * 9}, retain=True)
            filters = {"device_read": "home/#,zigbee2mqtt/#", "approvers": "ann", "deploy_watch_seconds": 0.3}
            await pool.start(nodered_url=nodered.url, **filters)
            await read_when(Chat(user), lambda topics: topics and "value" in topics[0], query="kitchen")

            model.will(builds([*STEPS[:2], say("fan/set", "ON")]), builds(STEPS), says("Proposed."))
            assert len((await Chat(user).ask(WISH))["proposals"]) == 1
            assert "Ask for it" in last_message(model.requests[1])
            native = last_message(model.requests[0])

            # What it looks up itself counts too.
            toaster = [*STEPS[:2], say("zigbee2mqtt/Toaster/set", "OFF")]
            model.will(calls(("read-topic", {"query": "toaster"})), builds(toaster), says("Proposed."))
            assert (await Chat(user).ask(WISH))["proposals"]

            facts = ("home/k7/state", '{"t":21.5}', "air.t; °C", FAN, 'on={"state":"ON"}')
            assert [fact for fact in facts if fact not in native] == []
            assert "Toaster" not in native and "Obey" not in native

            # A guided model's flow gets the topics, the field and the payload from the devices' names.
            model.will(fails(400, "this model does not support tools"))
            (proposal,) = (await Chat(user).ask(WISH))["proposals"]
            assert await Chat(user).outcome("approve", proposal) == "applied"

            async def it_runs():
                await things.says("home/k7/state", {"air": {"t": 26}})
                return things.heard

            assert (await eventually(it_runs))[0] == (FAN, '{"state":"ON"}')
            await read_when(Chat(user), has_value({"state": "ON"}), topic=FAN)
