"""The servers as `up` configures them."""

import asyncio
import json
from dataclasses import dataclass

import aiohttp
import aiomqtt
import psutil
import pytest
import redis

from flowhand.errors import SetupError
from flowhand.local import programs, servers
from flowhand.local.data_folder import DataFolder, claim, is_claimed
from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from tests.support.servers import CACHE, free_port
from tests.support.stack import data_folder


@dataclass
class Broker:
    data: DataFolder
    port: int

    def login(self, user, password=None):
        password = password or self.data.password(f"mqtt-{user}")
        return Settings(mqtt_url=f"mqtt://{user}:{password}@127.0.0.1:{self.port}")


@pytest.fixture
def data():
    return DataFolder(data_folder())


@pytest.fixture
def local_broker(data):
    child, port = servers.mosquitto(programs.mosquitto(CACHE), data, "flowhand")
    with child:
        yield Broker(data, port)


async def test_the_broker_needs_a_valid_login(local_broker):
    anonymous = Settings(mqtt_url=f"mqtt://127.0.0.1:{local_broker.port}")
    for settings in (anonymous, local_broker.login("owner", "wrong")):
        with pytest.raises(aiomqtt.MqttError, match="Not authorized"):
            async with connect(settings):
                pass


@pytest.mark.parametrize("user", ["owner", "dashboard"])
async def test_the_owner_is_confined_to_its_own_tree_and_its_dashboards(local_broker, user):
    own, others = f"flowhand/chat/{user}/s/x", ["flowhand/chat/anna/s/request", "flowhand/workers/w"]
    async with (
        connect(local_broker.login("flowhand")) as worker,
        connect(local_broker.login("owner")) as owner,
    ):
        for sender, receiver in ((owner, worker), (worker, owner)):
            await receiver.listen(["#"])
            for topic in [*others, own]:
                await sender.publish(topic, "x", qos=1)
            assert (await asyncio.wait_for(anext(receiver.messages), 10)).topic.value == own


async def test_the_broker_queues_more_than_its_default_thousand(local_broker):
    login = {"username": "flowhand", "password": local_broker.data.password("mqtt-flowhand")}

    def reader():
        return aiomqtt.Client("127.0.0.1", local_broker.port, identifier="away", clean_session=False, **login)

    async with reader() as client:
        await client.subscribe("many", 1)
    async with connect(local_broker.login("flowhand")) as writer:
        for number in range(1100):
            await writer.publish("many", number, qos=1)
    async with reader() as client, asyncio.timeout(30):
        assert [int((await anext(client.messages)).payload) for _ in range(1100)] == list(range(1100))


def test_redis_has_a_password_and_keeps_a_write_through_a_kill(data):
    child, port = servers.redis(programs.redis(CACHE), data)
    with child, redis.Redis("127.0.0.1", port, password=data.password("redis")) as client:
        with redis.Redis.from_url(f"redis://127.0.0.1:{port}") as stranger, pytest.raises(redis.RedisError):
            stranger.ping()
        assert client.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
        client.set("accepted", "yes")
        child.process.kill()
    child, port = servers.redis(programs.redis(CACHE), DataFolder(data.path))
    with child, redis.Redis("127.0.0.1", port, password=data.password("redis")) as client:
        assert client.get("accepted") == b"yes"


async def test_node_red_needs_a_login_and_calls_nobody(data, local_broker):
    own = {"uiHost": "192.0.2.1", "adminAuth": None, "httpNodeRoot": "/mine", "nodesDir": "mine"}
    (data.folder("node-red") / "settings.local.js").write_text(f"module.exports = {json.dumps(own)}")
    command = programs.node_red(CACHE)
    child, port = servers.node_red(command, data, local_broker.login("owner"), "127.0.0.1", "open-sesame")
    with child:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:
            form = {"client_id": "node-red-admin", "grant_type": "password", "scope": "", "username": "owner"}
            async with http.get("/flows") as reply:
                assert reply.status == 401
            async with http.post("/auth/token", data=form | {"password": "wrong"}) as reply:
                assert reply.status == 403
            async with http.post("/auth/token", data=form | {"password": "open-sesame"}) as reply:
                token = (await reply.json())["access_token"]
            async with http.get("/settings", headers={"Authorization": f"Bearer {token}"}) as reply:
                shown = await reply.json()
            async with http.get("/resources/node-red-flowhand/sidebar.js") as reply:
                assert reply.status == 200
        peers = {
            found.raddr.ip for found in psutil.Process(child.process.pid).net_connections() if found.raddr
        }
    assert peers <= {"127.0.0.1"}
    assert shown["httpNodeRoot"] == "/mine/"
    assert shown["telemetryEnabled"] is False
    assert shown["editorTheme"]["palette"]["catalogues"] == []


def test_a_folder_serves_one_up_at_a_time(tmp_path):
    with claim(tmp_path / "stack"):
        assert is_claimed(tmp_path / "stack")
        with (
            pytest.raises(SetupError, match=r"already running .* \(process \d+\)"),
            claim(tmp_path / "stack"),
        ):
            pass
    assert not is_claimed(tmp_path / "stack")
    assert (tmp_path / "stack").stat().st_mode & 0o777 == 0o700


def test_an_address_of_another_machine_is_refused(data):
    data.keep_port("node-red", free_port())
    with pytest.raises(SetupError, match=r"Cannot listen on 192\.0\.2\.1"):
        servers.node_red(programs.node_red(CACHE), data, Settings(), "192.0.2.1", "password")
