"""With the shipped access rules, users keep to their own conversations and producers to the public keys."""

import asyncio
import contextlib
import json
from types import SimpleNamespace

import aiomqtt
import pytest
import pytest_asyncio
from redis.asyncio import Redis
from redis.exceptions import AuthenticationError, NoPermissionError

from flowhand.local import checks
from flowhand.mqtt.client import Session, connect
from flowhand.settings import Settings
from tests.deploy.processes import Deploy
from tests.support.model import ScriptedModel, last_message
from tests.support.worker import PATIENCE, Pool, User

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    deploy = Deploy(folder := tmp_path_factory.mktemp("isolation"))
    mqtt = {"MQTT_WORKER_PASSWORD": "flowhand-pw", "MQTT_OWNER_PASSWORD": "owner-pw"}
    redis = {f"REDIS_{who}_PASSWORD": f"{who.lower()}-pw" for who in ("WORKER", "PRODUCER", "SCALER")}
    settings = Settings(
        mqtt_url=f"mqtt://flowhand:flowhand-pw@127.0.0.1:{deploy.ports[1884]}",
        redis_url=f"redis://flowhand:worker-pw@127.0.0.1:{deploy.ports[6379]}",
        embeddings="off",
    )

    def login(name, port=1883, **more):
        url = f"mqtt://{name and f'{name}:{name}-pw@'}127.0.0.1:{deploy.ports[port]}"
        return settings.model_copy(update={"mqtt_url": url, **more})

    with (
        deploy.server("mosquitto", 1884, MQTT_USERS="ann:ann-pw, bob:bob-pw", **mqtt) as broker,
        deploy.server("valkey", 6379, **redis) as valkey,
    ):
        async with ScriptedModel() as model, User(settings) as everything:
            with contextlib.closing(Pool(settings, model, everything, folder)) as pool:
                await pool.start()
                yield SimpleNamespace(
                    settings=settings, login=login, model=model, pool=pool, broker=broker, valkey=valkey
                )


def redis_as(site, name):
    return Redis(host="127.0.0.1", port=site.valkey.port, username=name, password=name and f"{name}-pw")


@pytest.mark.parametrize("version", ["5", "3.1.1"])
async def test_a_user_hears_nothing_of_anothers_conversation(site, version):
    async with User(site.login("ann")) as ann, User(site.login("bob", mqtt_version=version)) as bob:
        bob.home = "bob/home"
        for topics in ("#", "flowhand/chat/ann/home/events", "$share/all/flowhand/chat/+/+/answer"):
            await bob.client.subscribe(topics, 1)
        assert (await ann.ask("My alarm"))["status"] == "ok"
        await bob.ask("Mine")  # Anything of Ann's would have arrived before this answer.
        assert {topic.split("/")[1] for topic, _ in bob.seen if topic.startswith("chat/")} == {"bob"}


@pytest.mark.parametrize("version", ["5", "3.1.1"])
async def test_a_user_can_neither_ask_nor_answer_as_another(site, version):
    async with User(site.login("ann")) as ann, User(site.login("bob", mqtt_version=version)) as bob:
        await ann.ask("Keep this", "ann/private")
        site.model.reset()
        ann.seen.clear()
        await bob.publish("Forged", "ann/private")
        await bob.publish({"op": "forget", "requestId": "x"}, "ann/private", "call")
        for ending in ("events", "answer", "result"):
            await bob.publish({"type": "done", "requestId": "x"}, "ann/private", ending)
        await bob.ask("Named in the payload", "bob/home", userId="ann", sessionId="private")
        theirs = await bob.call("history", "bob/private", userId="ann")
        hers = await ann.call("history", "ann/private", limit=2)
    assert [last_message(request) for request in site.model.requests] == ["Named in the payload"]
    assert theirs["history"] == []
    assert hers["history"][0]["content"] == "Keep this"
    assert [payload for topic, payload in ann.seen if topic.startswith("chat/")] == [hers]


async def test_a_user_sees_presence_and_cannot_forge_or_clear_it(site):
    worker, ready = site.pool.workers[0].id, json.dumps({"state": "ready"})
    will = aiomqtt.Will("flowhand/workers/by-will", ready, 1, retain=True)
    async with connect(site.login("bob"), will=will) as bob:
        await bob.publish("flowhand/workers/forged", ready, 1, retain=True)
        await bob.publish(f"flowhand/workers/{worker}", b"", 1, retain=True)
        bob.close()
    async with User(site.login("ann")) as ann:
        await ann.ask("Hello")
    assert {topic for topic, _ in ann.seen if topic.startswith("workers/")} == {f"workers/{worker}"}


@pytest.mark.parametrize(("name", "port"), [("", 1883), ("", 1884), ("eve", 1883), ("eve", 1884)])
async def test_strangers_stay_out(site, name, port):
    with pytest.raises(aiomqtt.MqttError, match="Not authorized"):
        async with connect(site.login(name, port)):
            pass


async def test_doctor_finds_nothing_to_warn_of(site):
    settings = site.settings.model_copy(update={"owner_mqtt_url": site.login("owner").mqtt_url})
    results = [await check(settings) for check in (checks.broker, checks.access, checks.redis)]
    assert [result.state for result in results] == ["ok"] * 3, results


async def test_a_producer_is_answered_through_the_stream_and_the_list(site):
    async with redis_as(site, "producer") as producer, asyncio.timeout(PATIENCE):
        await producer.xadd("flowhand:requests", {"request": '{"message": "One", "userId": "plc"}'})
        await producer.rpush("flowhand:queue", '{"message": "Two", "userId": "plc"}')
        answers, position = set(), "0"
        while len(answers) < 2:
            [(_, [(position, fields)])] = await producer.xread(
                {"flowhand:events:plc/default": position}, count=1, block=0
            )
            if (event := json.loads(fields[b"event"]))["type"] == "done":
                answers.add(event["text"])
    assert answers == {"You said: One", "You said: Two"}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("producer", "XRANGE flowhand:requests - +"),
        ("producer", "LPOP flowhand:queue"),
        ("producer", "DEL flowhand:queue"),
        ("producer", "RPUSH flowhand:requests wrong-type"),
        ("producer", "XRANGE flowhand:history:ann/home - +"),
        ("producer", "XADD flowhand:events:ann/home * event forged"),
        ("producer", "XADD flowhand:tickets * line ann/home"),
        ("producer", "GET flowhand:nodered:token"),
        ("producer", "SCAN 0"),
        ("producer", "EVAL return 0"),
        ("scaler", "XRANGE flowhand:tickets - +"),
        ("worker", "GET other:key"),
        ("worker", "FLUSHALL"),
        ("worker", "CONFIG GET dir"),
    ],
)
async def test_a_redis_login_is_refused_what_it_does_not_need(site, name, command):
    async with Redis.from_url(site.settings.redis_url) if name == "worker" else redis_as(site, name) as redis:
        assert await redis.ping()
        with pytest.raises(NoPermissionError):
            await redis.execute_command(*command.split())


async def test_the_scaler_reads_the_backlog_and_nobody_gets_in_without_a_login(site):
    async with redis_as(site, "scaler") as scaler, redis_as(site, None) as stranger:
        assert await scaler.xlen("flowhand:tickets:crowd") == 0
        with pytest.raises(AuthenticationError):
            await stranger.ping()


async def test_waiting_requests_survive_a_user_with_the_pools_client_id_and_a_broker_restart(site):
    """Last in the file: it stops the module's worker and restarts its broker."""
    assert await site.pool.workers[0].stop() == 0
    async with User(site.login("ann")) as ann:
        before = await ann.send("Before")
    async with connect(site.login("bob"), session=Session("flowhand-ingress", print, expiry_seconds=0)):
        pass
    site.broker.stop()
    site.broker.start()
    async with User(site.login("ann")) as ann:
        after = await ann.send("After")
        site.pool.launch()
        await ann.done(after)
        assert [done["requestId"] for done in ann.on("chat/ann/home/answer")] == [before, after]
