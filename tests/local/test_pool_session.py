"""The pool's session on the broker of `up`, which other logins share."""

import contextlib
import json

import pytest
from redis.asyncio import Redis

from flowhand.local import programs, servers
from flowhand.local.data_folder import DataFolder
from flowhand.mqtt.client import Session, connect
from flowhand.mqtt.topics import Topics
from flowhand.settings import Settings
from tests.support.servers import CACHE
from tests.support.stack import data_folder
from tests.support.worker import User


class Broker:
    def __init__(self, prefix):
        self.data, self.prefix = DataFolder(data_folder()), prefix
        self.public = Session(f"{prefix}-ingress", lambda client, message: client.acknowledge(message))

    def start(self):
        self.child, self.port = servers.mosquitto(programs.mosquitto(CACHE), self.data, self.prefix)

    def login(self, user, **more):
        password = self.data.password(f"mqtt-{user}")
        return Settings(mqtt_url=f"mqtt://{user}:{password}@127.0.0.1:{self.port}", **more)


@pytest.fixture
def local_broker():
    broker = Broker("flowhand")
    broker.start()
    yield broker
    broker.child.stop()


@pytest.fixture
def settings(local_broker, settings):
    own = {"mqtt_url": local_broker.login("flowhand").mqtt_url, "topic_prefix": "flowhand"}
    return settings.model_copy(update=own)


async def test_other_logins_neither_take_the_session_nor_clear_it(local_broker, pool, user):
    worker = await pool.start()
    async with contextlib.AsyncExitStack() as stack:
        for login in ("devices", "devices", "owner", "owner"):
            await stack.enter_async_context(connect(local_broker.login(login)))
        squatter = await stack.enter_async_context(
            connect(local_broker.login("devices"), session=local_broker.public)
        )
        assert (await user.ask("Hello"))["status"] == "ok" and squatter.is_open
    assert "already connected" not in local_broker.child.tail()

    await worker.stop()
    waiting = await user.send("Kept for the pool")
    async with connect(local_broker.login("owner"), session=Session("flowhand-ingress", print, 0)):
        pass
    await pool.start()
    assert (await user.done(waiting))["status"] == "ok"


@pytest.mark.parametrize("version", ["5", pytest.param("3.1.1", marks=pytest.mark.slow)])
async def test_what_waits_under_the_public_id_runs_once_and_in_order(local_broker, pool, user, version):
    async with connect(
        local_broker.login("flowhand", mqtt_version=version), session=local_broker.public
    ) as old:
        await old.listen(Topics("flowhand").incoming)
    # More than the broker sends before an acknowledgement.
    asked = [f"Question {number}" for number in range(25)]
    sent = [await user.send(question) for question in asked]
    await pool.start(mqtt_version=version)
    await user.done(sent[-1])
    await user.ask("The last")
    history = (await user.call("history", limit=100))["history"]
    assert [each["content"] for each in history[::2]] == [*asked, "The last"]


@pytest.mark.slow
async def test_the_session_outlasts_an_emptied_redis_and_a_new_password(local_broker, pool, user, settings):
    await (await pool.start()).stop()
    async with Redis.from_url(settings.redis_url) as redis:
        await redis.delete(*await redis.keys(f"{settings.key_prefix}:*"))
    waiting = await user.send("Sent while Redis was empty")
    worker = await pool.start()
    assert (await user.done(waiting))["status"] == "ok"
    await worker.stop()

    waiting = await user.send("Sent before the password changed")
    local_broker.child.stop()
    (local_broker.data.path / "stack.json").write_text(
        json.dumps({"ports": {"mosquitto": local_broker.port}})
    )
    local_broker.data = DataFolder(local_broker.data.path)
    local_broker.start()
    pool.settings = settings.model_copy(update={"mqtt_url": local_broker.login("flowhand").mqtt_url})
    async with User(pool.settings) as pool.user:
        await pool.start()
        assert (await pool.user.done(waiting))["status"] == "ok"
