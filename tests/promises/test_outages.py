"""A worker rides out a broker or a Redis that is away, and acknowledges nothing that it could not store."""

import asyncio
import json
import signal

import pytest

from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store
from tests.support.model import says
from tests.support.worker import User


async def test_requests_wait_at_the_broker_while_redis_is_away_even_if_their_worker_dies(
    pool, user, redis_server
):
    worker = await pool.start(lease_seconds=2)
    redis_server.stop(signal.SIGKILL)
    await user.state(worker, None)
    sent = [await user.send(f"question {number}") for number in range(30)]
    await worker.stop(signal.SIGKILL)
    assert user.events() == []

    pool.launch(lease_seconds=2)
    redis_server.start()
    await user.done(sent[-1])
    assert [done["requestId"] for done in user.on("chat/ann/home/answer")] == sent


async def test_a_running_turn_outlives_a_restart_of_redis(pool, user, model, redis_server):
    worker, gate = await pool.start(), asyncio.Event()
    model.will(says("Before", gate, " and after"))
    request = await user.send("one")
    await user.event("token", request)
    redis_server.stop()
    gate.set()
    await user.state(worker, None)
    redis_server.start()
    await user.state(worker, "ready")
    assert (await user.done(request))["text"] == "Before and after"
    assert len((await user.call("history"))["history"]) == 2

    async with Store(user.settings) as store:
        await store.redis.flushall()
    assert (await user.ask("and with no data at all?"))["status"] == "ok"


async def test_a_broker_that_is_away_stops_no_redis_request_and_is_found_again(pool, broker, settings):
    worker = await pool.start(lease_seconds=1)
    broker.stop(signal.SIGKILL)
    async with Store(settings) as store:
        for number in range(2):
            await store.redis.rpush(store.keys.queue, json.dumps({"message": "hi", "requestId": number}))
        last, event = "0", {}
        while (event.get("type"), event.get("requestId")) != ("done", 1):
            ((last, fields),) = (await store.redis.xread({store.keys.events(Conversation()): last}, 1, 9000))[
                0
            ][1]
            event = json.loads(fields[b"event"])

    broker.start()
    async with User(settings) as user:
        await user.state(worker, "ready")
        assert (await user.ask("back?"))["status"] == "ok"


@pytest.mark.slow
async def test_a_worker_with_neither_server_waits_and_stops_cleanly(pool, broker, redis_server):
    broker.stop()
    redis_server.stop()
    worker = pool.launch()
    while not ("waiting for Redis" in worker.log and "waiting for the broker" in worker.log):
        await asyncio.sleep(0.1)
    assert await worker.stop() == 0


async def test_with_redis_full_nothing_is_acknowledged_and_dropped(pool, user, store):
    worker = await pool.start(lease_seconds=2)
    await store.redis.config_set("maxmemory", 1)
    sent = [await user.send(f"question {number}") for number in range(30)]
    while "OutOfMemoryError" not in worker.log:
        await asyncio.sleep(0.1)
    await worker.stop(signal.SIGKILL)
    assert user.events() == []

    await store.redis.config_set("maxmemory", 0)
    pool.launch(lease_seconds=2)
    await user.done(sent[-1])
    assert [done["requestId"] for done in user.on("chat/ann/home/answer")] == sent
