"""What a built flow still knows after a redeploy, and after a real restart with the broker away."""

import asyncio

import aiohttp
import aiomqtt
import pytest

from flowhand.flows.sketch.caveats import keeps_context
from flowhand.nodered.admin import NodeRed as Admin
from flowhand.settings import Settings
from tests.flows.test_built_flows import Site, flow
from tests.flows.test_steps_running import do
from tests.support.servers import Mosquitto, NodeRed

pytestmark = pytest.mark.slow

WAIT = {"amount": 2, "unit": "seconds"}


def say(topic, message=None):
    return do("publish", topic=f"out/{topic}", message=message)


def flows():
    return [
        flow("in/count", do("count"), say("count")),
        flow("in/toggle", do("toggle"), say("toggle", "ON"), do("else"), say("toggle", "OFF")),
        flow("in/same", do("only_changes"), say("same")),
        flow("in/ask", do("read", sources=[{"topic": "in/count"}]), say("ask")),
        flow("in/go", say("light", "ON"), do("timer", **WAIT), say("timer", "OFF")),
        flow("in/go", do("delay", **WAIT), say("delay")),
        flow("in/go", do("stays", is_="on", **WAIT), say("stays")),
        flow("in/go", do("silent_for", **WAIT), say("silent")),
        flow("in/go", do("ramp", first=0, last=1, **WAIT), do("if", is_="on"), say("ramp")),
        flow("in/go", do("run_time", is_="on", **WAIT), say("run", "LONG")),
    ]


async def begin(site):
    for topic in ("count", "toggle", "same", "go"):
        await site.send(f"in/{topic}", 1)
    assert dict(await site.heard(4)) == {"out/count": 1, "out/toggle": "ON", "out/same": 1, "out/light": "ON"}


async def carries_on(site):
    late = {
        "out/timer": "OFF",
        "out/delay": 1,
        "out/stays": 1,
        "out/silent": 1,
        "out/ramp": 1,
        "out/run": "LONG",
    }
    assert dict(await site.heard(6)) == late
    await site.send("in/ask", 0)
    assert await site.heard(1) == [("out/ask", 1)]
    await site.send("in/same", 1, 2)
    for topic in ("count", "toggle"):
        await site.send(f"in/{topic}", 1)
    assert sorted(await site.heard(3)) == [("out/count", 2), ("out/same", 2), ("out/toggle", "OFF")]


async def is_kept(red):
    async with Admin(Settings(nodered_url=red.url)) as admin:
        return await keeps_context(admin)


async def test_a_redeploy_loses_nothing_though_there_is_no_store(tmp_path):
    with Mosquitto(tmp_path / "broker") as broker, NodeRed(tmp_path / "red") as red:
        async with aiomqtt.Client("127.0.0.1", broker.port) as client, aiohttp.ClientSession() as http:
            site, nodes = Site(red, broker, client, http), flows()
            await site.deploy(*nodes)
            await begin(site)
            (
                await http.post(f"{red.url}/flows", headers={"Node-RED-Deployment-Type": "reload"}, json={})
            ).release()
            await carries_on(site)
        assert not await is_kept(red)


async def test_a_restart_loses_nothing_and_what_is_overdue_waits_for_the_broker(tmp_path):
    settings = {"contextStorage": {"default": {"module": "localfilesystem"}}, "mqttReconnectTime": 500}
    with Mosquitto(tmp_path / "broker") as broker, NodeRed(tmp_path / "red", **settings) as red:
        session = {"identifier": "test", "clean_session": False}
        async with aiohttp.ClientSession() as http:
            async with aiomqtt.Client("127.0.0.1", broker.port, **session) as client:
                site = Site(red, broker, client, http)
                await site.deploy(*flows())
                await begin(site)
                red.stop()
            broker.stop()
            red.start()
            assert await is_kept(red)
            await asyncio.sleep(4)  # All timers are overdue by then.
            broker.start()
            async with aiomqtt.Client("127.0.0.1", broker.port, **session) as client:
                await carries_on(Site(red, broker, client, http))
