import asyncio

import pytest
from redis.exceptions import ResponseError


@pytest.mark.parametrize("command", ["GET", "HGET"], ids=["pooled", "batched"])
async def test_a_cancellation_is_never_swallowed_whenever_it_arrives(store, command):
    key = f"{store.keys.prefix}:absent"

    async def forever():
        while True:
            assert await store.redis.execute_command(command, *[key] * (1 + (command == "HGET"))) is None

    for passes in range(30):
        await store.redis.ping()
        task = asyncio.create_task(forever())
        for _ in range(passes):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task], timeout=5)
        assert task.cancelled(), passes


async def test_each_caller_in_a_batch_gets_its_own_reply_or_error(store):
    key, wrong = f"{store.keys.prefix}:hash", f"{store.keys.prefix}:text"
    await store.redis.hset(key, mapping={number: number for number in range(50)})
    await store.redis.set(wrong, "x")
    reads = [asyncio.ensure_future(store.redis.hget(wrong if n == 7 else key, n)) for n in range(50)]
    await asyncio.sleep(0)
    reads[3].cancel()
    replies = await asyncio.gather(*reads, return_exceptions=True)
    assert isinstance(replies[7], ResponseError)
    assert [int(reply) for reply in replies if isinstance(reply, bytes)] == [
        n for n in range(50) if n not in (3, 7)
    ]


async def test_a_wait_for_tickets_holds_up_no_batch_and_takes_none_once_cancelled(store):
    redis, lane = store.redis, f"{store.keys.prefix}:lane"
    await redis.xgroup_create(lane, "workers", mkstream=True)

    async def wait(name):
        return await redis.xreadgroup("workers", name, {lane: ">"}, block=5000)

    given_up, kept = asyncio.create_task(wait("first")), asyncio.create_task(wait("second"))
    await asyncio.sleep(0.1)
    assert await redis.xrange(lane) == []
    given_up.cancel()
    await asyncio.sleep(0.1)
    entry = await redis.xadd(lane, {"line": "one"})
    assert await kept == [[lane.encode(), [(entry, {b"line": b"one"})]]]
    entry = await redis.xadd(lane, {"line": "two"})
    assert await wait("third") == [[lane.encode(), [(entry, {b"line": b"two"})]]]
