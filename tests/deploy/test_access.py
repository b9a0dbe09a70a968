"""The shipped access lists, on real servers, with a worker behind them."""

import asyncio
import contextlib
import json
import subprocess
import sys

import mcp
import pytest
from redis.asyncio import Redis as Client
from redis.exceptions import AuthenticationError, NoPermissionError

from flowhand.local import checks, programs
from flowhand.mqtt.client import Session, connect
from flowhand.settings import Settings
from tests.changes.site import eventually
from tests.deploy.processes import Deploy
from tests.support.model import says
from tests.support.servers import CACHE
from tests.support.worker import User, environment

MQTT = {"MQTT_WORKER_PASSWORD": "pw", "MQTT_OWNER_PASSWORD": "pw", "MQTT_USERS": "ann:pw,bob:pw"}
MQTT["MQTT_FLOWS_PASSWORD"] = "pw"
REDIS = {f"REDIS_{login}_PASSWORD": "pw" for login in ("WORKER", "PRODUCER", "SCALER", "BACKUP")}
OLDEST = programs.Package(
    "Redis", "redis-server 7.0.*", "redis-7.0", "bin/redis-server", "skip the slow tests"
)
also_on_the_oldest_redis = pytest.mark.parametrize(
    "deploy", [None, pytest.param(OLDEST, marks=pytest.mark.slow)], ids=["valkey", "redis-7.0"], indirect=True
)


@pytest.fixture
def deploy(request, tmp_path):
    files = Deploy(tmp_path)
    if other := getattr(request, "param", None):
        script = files.folder / "compose/valkey.sh"
        script.write_text(script.read_text().replace("exec valkey-server", f"exec {other.fetch(CACHE)}"))
    with files.server("mosquitto", 1884, **MQTT), files.server("valkey", 6379, **REDIS) as files.valkey:
        yield files


def mqtt_url(deploy, login, port=1883):
    return f"mqtt://{login}:pw@127.0.0.1:{deploy.ports[port]}"


def redis_url(deploy, login):
    return f"redis://{login}:pw@127.0.0.1:{deploy.ports[6379]}"


@pytest.fixture
def settings(deploy):
    """The workers' logins, so `user` sees all that the broker lets through."""
    urls = {"mqtt_url": mqtt_url(deploy, "flowhand", 1884), "redis_url": redis_url(deploy, "flowhand")}
    return Settings(**urls, owner_mqtt_url=mqtt_url(deploy, "owner"), embeddings="off")


@contextlib.asynccontextmanager
async def person(deploy, name, version="5"):
    async with User(Settings(mqtt_url=mqtt_url(deploy, name), mqtt_version=version)) as connected:
        connected.home = f"{name}/home"
        yield connected


async def test_a_user_neither_reads_nor_writes_anothers_conversation(deploy, pool, user, model):
    worker = await pool.start()
    async with person(deploy, "ann") as ann, person(deploy, "bob", "3.1.1") as bob:
        await bob.state(worker, "ready")
        await ann.ask("The safe is behind the boiler")
        await bob.publish({"message": "As ann", "requestId": "foreign"}, "ann/home")
        await bob.publish({"op": "forget", "requestId": "foreign"}, "ann/home", "call")
        await bob.publish({"type": "done", "requestId": "foreign"}, "ann/home", "answer")
        await bob.client.publish(f"flowhand/workers/{worker.id}", '{"state": "foreign"}', qos=1)
        # The broker keeps a client's order, so by this answer it has dealt with all of the above.
        await bob.ask("Where is the safe?", userId="ann")
        assert len((await ann.call("history"))["history"]) == 2
        assert (await bob.call("search", query="boiler", userId="ann"))["results"] == []
    assert "foreign" not in str(user.seen) and "boiler" not in str(model.requests[1:])
    assert {topic.split("/")[1] for topic, _ in bob.seen} == {"bob", worker.id}


@pytest.mark.slow
async def test_node_red_speaks_for_its_dashboard_and_an_agent_needs_only_its_own_login(
    deploy, pool, settings
):
    await pool.start()
    async with person(deploy, "owner") as owner:
        assert (await owner.ask("Hello", "dashboard/web"))["status"] == "ok"
    command = ["-m", "flowhand", "mcp", "--user", "ann"]
    variables = environment(settings, mqtt_url=mqtt_url(deploy, "ann"), redis_url="redis://127.0.0.1:9")
    child = mcp.StdioServerParameters(command=sys.executable, args=command, env=variables)
    async with mcp.Client(mcp.stdio_client(child, errlog=sys.__stderr__)) as agent:
        asked = [agent.call_tool("get_flow_templates", {"query": "door"}) for _ in range(5)]
        assert [answer.is_error for answer in await asyncio.gather(*asked)] == [False] * 5


async def test_the_login_of_built_flows_reaches_devices_and_no_conversation(deploy, user):
    async with connect(Settings(mqtt_url=mqtt_url(deploy, "flowhand-flows"))) as flows, asyncio.timeout(20):
        await flows.listen(["#"])
        await user.publish("An answer", "flowhand-flows/home", "request")
        for topic in ("flowhand/chat/owner/home/answer", "flowhand/chat/flowhand-flows/home/answer", "lamp"):
            await flows.publish(topic, "{}", qos=1)
        assert (await anext(flows.messages)).topic.value == "lamp"
    await user.publish({}, ending="result")
    assert await user.until(lambda: user.seen) == [("chat/ann/home/result", {})]


@pytest.mark.slow
@pytest.mark.parametrize("port", [1883, 1884])
async def test_a_user_with_the_pools_client_id_does_not_get_its_session(deploy, pool, user, port):
    await (await pool.start()).stop()
    request_id = await user.send("Kept for the pool")
    same_id = Session("flowhand-ingress", lambda client, message: client.acknowledge(message), 0)
    async with connect(Settings(mqtt_url=mqtt_url(deploy, "bob", port)), session=same_id):
        pass
    await pool.start()
    assert (await user.done(request_id))["status"] == "ok"


async def test_doctor_finds_nothing_to_note(settings):
    results = await asyncio.gather(
        *(check(settings) for check in (checks.broker, checks.access, checks.redis))
    )
    assert [str(result) for result in results if result.state != "ok"] == []


@also_on_the_oldest_redis
async def test_a_producer_is_answered(deploy, pool):
    await pool.start()
    async with Client.from_url(redis_url(deploy, "producer")) as producer:
        await producer.xadd("flowhand:requests", {"request": json.dumps({"message": "One"})})
        await producer.rpush("flowhand:queue", json.dumps({"op": "sessions"}))

        async def both_replies():
            replies = str(await producer.xrange("flowhand:events:default/default"))
            return '"type":"done"' in replies and '"sessions"' in replies

        await eventually(both_replies)


REFUSED = {
    "producer": [
        "XRANGE flowhand:requests - +",
        "LPOP flowhand:queue",
        "XRANGE flowhand:history:ann/home - +",
        "HGETALL flowhand:notes:facts:ann",
        "XADD flowhand:events:ann/home * event {}",
        "XADD flowhand:tickets * line ann/home",
        "RPUSH flowhand:inbox:ann/home 1",
        "GET flowhand:nodered:token",
        "SCAN 0",
    ],
    "scaler": ["XRANGE flowhand:tickets - +", "XLEN flowhand:audit", "RPUSH flowhand:queue Hello"],
    "backup": ["RPUSH flowhand:queue Hello", "DEL flowhand:audit"],
    "flowhand": ["GET other:key", "CONFIG GET dir", "KEYS *"],
}


@also_on_the_oldest_redis
async def test_each_redis_login_is_kept_to_its_job(deploy):
    for login, commands in REFUSED.items():
        async with Client.from_url(redis_url(deploy, login)) as client:
            for command in commands:
                with pytest.raises(NoPermissionError):
                    await client.execute_command(*command.split())
    async with Client.from_url(redis_url(deploy, "scaler")) as scaler:
        assert [await scaler.xlen(f"flowhand:tickets{lane}") for lane in ("", ":crowd")] == [0, 0]
    async with Client(host="127.0.0.1", port=deploy.ports[6379]) as stranger:
        with pytest.raises(AuthenticationError):
            await stranger.ping()


@pytest.mark.slow
@also_on_the_oldest_redis
async def test_a_backup_of_a_running_pool_is_restored_as_the_manual_says(deploy, pool, user, model, tmp_path):
    worker = await pool.start(lease_seconds=2)
    await user.ask("Before the backup")
    model.will(says(asyncio.Event()))
    running = await user.send("During the backup")
    await model.asked(2)
    cli = programs.VALKEY.fetch(CACHE).with_name("valkey-cli")
    subprocess.run([cli, "-u", redis_url(deploy, "backup"), "--rdb", "flowhand.rdb"], check=True)
    await user.call("forget", scope="all")
    worker.process.kill()
    deploy.valkey.stop()

    (deploy.valkey.folder / "appendonlydir").rename(tmp_path / "before")
    (tmp_path / "flowhand.rdb").rename(deploy.valkey.folder / "appendonly.aof")
    for _ in range(2):  # What it has loaded must also outlast its next restart.
        deploy.valkey.start()
        deploy.valkey.stop()
    deploy.valkey.start()
    await pool.start(lease_seconds=2)
    await user.done(running)
    asked = [one["content"] for one in (await user.call("history"))["history"][::2]]
    assert asked == ["Before the backup", "During the backup"]
