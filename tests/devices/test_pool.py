"""What holds for devices across workers, crashes and lost connections."""

import asyncio
import contextlib
import signal
from functools import partial

import pytest

from flowhand.errors import SetupError
from flowhand.mqtt.once import publish_once
from flowhand.settings import load_settings
from tests.changes.site import Chat, eventually
from tests.devices.home import has_value, home, read_when
from tests.support.servers import Mosquitto


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path / "broker") as server:
        yield server


@pytest.fixture
def start(pool):
    filters = {"device_read": "#", "device_write": "#"}
    return partial(pool.start, **filters, approvers="ann", lease_seconds=1, tool_timeout_seconds=3)


@pytest.fixture
async def things(settings):
    async with home(settings, ["pump/set"]) as connected:
        yield connected


@contextlib.asynccontextmanager
async def relay(broker, *, hangs_up):
    """The URL of a way to the broker on which nothing comes back once a command has passed."""

    async def serve(reader, writer):
        back, onward = await asyncio.open_connection("127.0.0.1", broker.port)
        muted = False

        async def answer():
            while (data := await back.read(65536)) and not muted:
                writer.write(data)

        answering = asyncio.create_task(answer())
        with contextlib.suppress(ConnectionError), contextlib.closing(writer), contextlib.closing(onward):
            while not (muted and hangs_up) and (data := await reader.read(65536)):
                muted = muted or (data[0] == 0x32 and b"pump/set" in data[:16])
                onward.write(data)
        answering.cancel()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_later_worker_has_the_same_values_and_nothing_of_flowhands_own(start, things, user, settings):
    await things.says("tank/limit", 90, retain=True)
    first, ann = await start(), Chat(user)
    await things.say(("tank/level", n) for n in (1, 2))
    await read_when(ann, has_value(2), topic="tank/level")
    await start()
    await first.stop(signal.SIGKILL)

    level, limit = (await ann.tool("read-topic", topic="#"))["topics"]
    assert (level["value"], level["history"][0]["value"], level["ageSeconds"] > 0) == (2, 1, True)
    assert (limit["value"], limit["ageSeconds"], limit["retained"]) == (90, None, True)

    async def is_watched_again():
        await things.says("tank/level", 3)
        return has_value(3)((await ann.tool("read-topic", topic="tank/level"))["topics"])

    await eventually(is_watched_again)
    own = f"{settings.topic_prefix}/chat/ann/home/request"
    for tool, more in (("read-topic", {}), ("publish-topic", {"payload": "/approve"})):
        for topic in (own, settings.topic_prefix, "$SYS/broker/uptime"):
            assert (await ann.attempt(tool, topic=topic, **more))["error"]["code"] == "forbidden"


async def test_with_no_filter_the_tools_say_what_to_set_and_no_model_hears_of_them(pool, user, model):
    await pool.start()
    ann = Chat(user)
    assert "FLOWHAND_DEVICE_READ" in (await ann.attempt("read-topic", topic="a"))["error"]["message"]
    assert "FLOWHAND_DEVICE_WRITE" in (await ann.attempt("publish-topic", topic="a", payload=1))["result"]
    for scenario in ("integration", "development", "management"):
        await ann.ask("Which sensors went quiet? Turn the pump off.", scenario=scenario)
    assert "read-topic" not in str(model.requests) and "publish-topic" not in str(model.requests)


def test_a_wrong_filter_stops_the_start(monkeypatch):
    monkeypatch.setenv("FLOWHAND_DEVICE_READ", "home/#, plant/line+/temp")
    with pytest.raises(
        SetupError, match=r"FLOWHAND_DEVICE_READ: 'plant/line\+/temp' is no MQTT topic filter"
    ):
        load_settings()


async def test_a_command_is_never_sent_again_or_late(broker, settings, things):
    async def send(url, in_time=True):
        async def answer():
            return in_time

        own = settings.model_copy(update={"mqtt_url": url})
        return (await publish_once(own, "pump/set", b"off", retain=False, in_time=answer)).state

    assert await send(broker.url, in_time=False) == "late"
    async with relay(broker, hangs_up=True) as url:
        assert await send(url) == "unconfirmed"
    assert await send(url) == "unsent"
    await eventually(partial(things.commands, "pump/set"))
    assert things.heard == [("pump/set", "off")]


async def test_a_command_that_nobody_heard_is_not_applied(pool, things, user):
    await pool.start(device_write="#", approvers="ann")
    ann = Chat(user)

    async def approved(topic, **more):
        proposal = await ann.tool("publish-topic", topic=topic, payload="off", **more)
        return await ann.call("approve", proposalId=proposal["proposalId"])

    assert (await approved("pump/set"))["status"] == "applied"
    unheard, kept = await approved("pumps/set"), await approved("pumps/set", retain=True)
    assert unheard["status"] == "failed" and "nothing heard the command" in unheard["message"]
    assert kept["status"] == "applied" and "nothing has heard the message yet" in kept["message"]


async def test_an_old_broker_vouches_for_no_command(settings, things):
    own, in_time = settings.model_copy(update={"mqtt_version": "3.1.1"}), partial(asyncio.sleep, 0, True)
    assert (await publish_once(own, "pump/set", b"off", retain=False, in_time=in_time)).state == "unvouched"


@pytest.mark.slow
async def test_a_command_whose_worker_died_is_unknown_and_not_repeated(start, broker, things, user):
    async with relay(broker, hangs_up=False) as url:
        first, ann = await start(mqtt_url=url), Chat(user)
        proposal = await ann.tool("publish-topic", topic="pump/set", payload="off")
        approving = asyncio.create_task(ann.outcome("approve", proposal))
        await eventually(partial(things.commands, "pump/set"))
        await first.stop(signal.SIGKILL)
    await start()
    assert await approving == "unknown"
    assert await ann.outcome("approve", proposal) == "conflict"
    assert await things.commands("pump/set") == [("pump/set", "off")]


@pytest.mark.slow
async def test_an_approval_is_held_against_the_filters_of_now(start, things, user):
    first, ann = await start(), Chat(user)
    proposal = await ann.tool("publish-topic", topic="pump/set", payload="off")
    await first.stop()
    await start(device_write="lamp/set")
    assert await ann.outcome("approve", proposal) == "failed"
    assert await things.commands("pump/set") == []
