"""Watchers and readers in one process, on a real broker and Redis."""

import contextlib
import json

import pytest

from flowhand.devices.backlog import Arrival, Backlog
from flowhand.devices.devices import Devices
from flowhand.devices.home_assistant.home import Home
from flowhand.devices.report import entry
from flowhand.devices.watcher import Watcher
from flowhand.redaction import Redactor
from flowhand.tasks import running
from tests.changes.site import SECRET, eventually
from tests.devices.home import PUMP, home, plug
from tests.support.servers import Mosquitto


@pytest.fixture
def broker(tmp_path):
    """With the limits of a stock Mosquitto, and no other test's retained messages."""
    with Mosquitto(tmp_path / "broker", "max_queued_messages 1000\nmax_inflight_messages 20") as server:
        yield server


@pytest.fixture
async def things(settings):
    async with home(settings) as connected:
        yield connected


class Reader:
    def __init__(self, devices, locale):
        self.devices, self.locale = devices, locale

    async def topics(self, topic="#", query=""):
        return (await self.devices.find(topic, query, self.locale)).topics

    async def one(self, topic):
        found = await self.devices.find(topic, "", self.locale)
        known = await self.devices.known(found.topics, history=True)
        return entry(known[0], found.watch, entities=9, history=True, query="") if known else {}

    async def sees(self, topic, value):
        async def look():
            return found if (found := await self.one(topic)).get("value") == value else None

        return await eventually(look, 30)


@pytest.fixture
def watching(settings, store, locales):
    @contextlib.asynccontextmanager
    async def start(*read, **more):
        own = settings.model_copy(update={"device_read": read, "lease_seconds": 1} | more)
        async with running(Watcher(own, store, Redactor()).run()):
            await (devices := Devices(own, store, Redactor(), Home(None, None, (), ()))).ready()
            yield Reader(devices, locales.english)

    return start


async def test_a_new_watcher_keeps_true_ages_and_catches_up(watching, things):
    retained = {"a/same": 1, "a/moved": 1, "a/changed": 1, "a/cleared": 1, "b/narrowed": 1}
    await things.say([*retained.items(), ("homeassistant/switch/r2/config", PUMP)], retain=True)
    async with watching("a/#", "b/#", "home/#") as reader:
        await things.says("a/echoed", 5, retain=True)
        await things.says("a/moved", 2)
        await reader.sees("a/moved", 2)
        assert "home/r2/state" in await reader.topics()
    await things.say(
        [("a/changed", 3), ("a/cleared", ""), ("homeassistant/switch/r2/config", "")], retain=True
    )

    async with watching("a/#", "home/#") as reader:

        async def settled():
            return await reader.topics() == ["a/changed", "a/echoed", "a/moved", "a/same"]

        await eventually(settled, 30)
        same, changed, echoed, moved = [
            await reader.one(f"a/{n}") for n in ("same", "changed", "echoed", "moved")
        ]
    assert (same["ageSeconds"], changed["ageSeconds"], changed["value"]) == (None, None, 3)
    assert same["silentSeconds"] > changed["silentSeconds"]
    assert echoed["ageSeconds"] is not None and "history" not in echoed
    assert (moved["value"], moved["alsoRetained"]) == (2, {"value": 1})


async def test_it_goes_on_after_the_broker_restarts_and_redis_loses_its_data(
    watching, settings, broker, store
):
    async with watching("a/#") as reader:
        broker.stop()

        async def says_so():
            return not (await reader.devices.find("#", "", reader.locale)).watch.is_live

        await eventually(says_so, 30)
        broker.start()
        async with home(settings) as things:
            await things.says("a/kept", 1, retain=True)
        await reader.sees("a/kept", 1)
        await store.redis.delete(*await store.redis.keys(f"{settings.key_prefix}:*"))
        await reader.sees("a/kept", 1)


async def test_topics_and_history_are_capped_and_every_key_expires(watching, things, store, settings):
    async with watching("a/#", "+/last", device_max_topics=50) as reader:
        await things.say((f"a/{n % 400}", n) for n in range(800))

        async def is_past_the_burst():
            """Times within a burst can be milliseconds out of order, and evict a later topic."""
            await things.says("a/end", 1)
            return (await reader.one("a/end")).get("history")

        await eventually(is_past_the_burst, 30)
        await things.say(("a/wide", "x" * 1500 + str(n)) for n in range(9))
        await things.say(("a/last", n) for n in range(30))
        last = await reader.sees("a/last", 29)

        async def trimmed():
            return len(await reader.topics()) == 50

        await eventually(trimmed, 30)
        assert [each["value"] for each in last["history"]] == list(range(28, 18, -1))
        assert len((await reader.one("a/wide"))["history"]) == 2
        assert (await reader.devices.find("#", "", reader.locale)).watch.has_overflowed
    keys = await store.redis.keys(f"{settings.key_prefix}:*")
    assert len(keys) <= 55 and all([await store.redis.ttl(key) > 0 for key in keys])


async def test_thousands_of_retained_topics_and_a_long_device_list(watching, things):
    listed = [plug(f"plug {n}") | {"endpoints": "x" * 1000} for n in range(400)]
    await things.says("zigbee2mqtt/bridge/devices", listed, retain=True)
    await things.say(((f"a/{n}", n) for n in range(3000)), retain=True)
    async with watching("a/#", "zigbee2mqtt/+", device_write=("zigbee2mqtt/+/set",)) as reader:

        async def complete():
            return len(await reader.topics()) == 3400

        await eventually(complete, 30)
        assert (await reader.topics(query="Plug 399"))[0] == "zigbee2mqtt/plug 399"
        assert (await reader.one("zigbee2mqtt/plug 7"))["entities"][0]["commandTopic"].endswith("7/set")


async def test_samples_are_whole_masked_and_spread_over_the_topics(watching, things, store, settings):
    await things.says("a/old", "kept", retain=True)
    async with watching("a/#") as reader:
        odd = [("a/key", {"token": SECRET}), ("a/photo", b"\xff\xd8"), ("a/long", "x" * 5000), ("b/out", 1)]
        await things.say([*odd, *(("a/busy", n) for n in range(9))])
        await reader.sees("a/busy", 8)
        samples = reader.devices.samples
        key = ("a/key", json.dumps({"token": "[REDACTED]"}))
        found = await samples("#", 4)
        assert sorted(found[:3]) == [("a/busy", "7"), ("a/busy", "8"), key] and found[3] == ("a/old", "kept")
        assert await samples("a/busy", 2) == [("a/busy", "8"), ("a/busy", "7")]
        assert [await samples(each, 5) for each in ("b/#", "a/#/x", "", "$SYS/#")] == [[]] * 4
    assert await Devices(settings, store, Redactor(), Home(None, None, (), ())).samples("a/#", 5) == []
    assert SECRET not in str(await store.redis.hgetall(store.keys.device_live))


def test_the_backlog_gives_up_history_first_and_then_the_oldest_topics():
    backlog = Backlog(room_bytes=100_000, depth=11)
    for n in range(5000):
        backlog.add(f"t{n % 40}", Arrival(n, b"x" * 700, 700, False))
    assert (len(backlog), backlog.dropped, backlog.newest("t39").at) == (40, 0, 4999)
    for n in range(5000):
        backlog.add(f"u{n}", Arrival(n, b"x" * 700, 700, False))
    assert len(backlog) < 100 and backlog.dropped > 4900 and backlog.newest("u4999")
