"""The Compose broker, once its start script is given the filters."""

import pytest

from flowhand.settings import Settings
from tests.changes.site import Chat
from tests.deploy.processes import Deploy
from tests.deploy.test_access import MQTT, mqtt_url
from tests.devices.home import THERMOMETER, has_value, home, read_when

DEVICES = {"FLOWHAND_DEVICE_READ": "home/+/state , lab/a b", "FLOWHAND_DEVICE_WRITE": "home/+/set"}


@pytest.fixture
def deploy(tmp_path):
    files = Deploy(tmp_path)
    with files.server("mosquitto", 1884, **MQTT, **DEVICES, MQTT_DEVICES="bridge:pw"):
        yield files


@pytest.fixture
def settings(deploy, settings):
    return settings.model_copy(
        update={"mqtt_url": mqtt_url(deploy, "flowhand", 1884), "topic_prefix": "flowhand"}
    )


async def test_workers_and_devices_reach_each_other_and_no_further(deploy, pool, user):
    await pool.start(**DEVICES | {"FLOWHAND_DEVICE_WRITE": "#"}, approvers="ann")
    ann = Chat(user)
    async with home(Settings(mqtt_url=mqtt_url(deploy, "bridge")), ["#"]) as things:
        await things.says("flowhand/chat/ann/home/request", "As ann")
        await things.says("homeassistant/sensor/k7/config", THERMOMETER, retain=True)
        await things.say([("lab/a b", 1), ("home/k7/state", 21)])
        await read_when(ann, has_value(21), query="kitchen")
        await read_when(ann, has_value(1), topic="lab/a b")
        for topic, outcome in (("home/r2/set", "applied"), ("bank/vault", "failed")):
            assert (
                await ann.outcome("approve", await ann.tool("publish-topic", topic=topic, payload=1))
                == outcome
            )
        heard = {topic for topic, _ in await things.commands("lab/mark")}
    assert heard == {"homeassistant/sensor/k7/config", "lab/a b", "home/k7/state", "home/r2/set"}
    assert "As ann" not in str(user.seen)
    rules = (deploy.folder.parent / "mosquitto/flowhand.acl").read_text()
    assert all(f"topic read {each}\n" in rules for each in Settings().device_discovery)
