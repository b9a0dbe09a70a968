"""The queue's scripts, on a real Redis."""

import asyncio

import pytest
from redis.exceptions import OutOfMemoryError

from flowhand.errors import Failure, SetupError
from flowhand.protocol.events import Usage
from flowhand.protocol.ids import Conversation
from flowhand.queue.backlog import Backlog, read_backlog
from flowhand.queue.budget import spend
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line, Route
from flowhand.queue.tickets import Tickets
from flowhand.store.client import FORMAT_VERSION, Store, Write
from tests.support.servers import Redis

ANN, BOB = Line(Conversation("ann", "home")), Line(Conversation("bob", "home"))


def job(request_id, message="hi", via="mqtt"):
    return Job(request_id=request_id, route=Route(via=via), body={"message": message})


@pytest.fixture
def inboxes(store, settings):
    return Inboxes(store, settings)


@pytest.fixture
async def workers(store, settings):
    pair = [Tickets(store, settings, "turn", name) for name in "ab"]
    await pair[0].lanes.join()
    return pair


async def take(worker):
    (ticket,) = await worker.lanes.read(worker.lanes.both, 10)
    return await worker.claim(ticket)


async def steal(worker):
    (ticket,), _ = await worker.lanes.take_over(10, idle_seconds=0)
    return await worker.claim(ticket)


async def finish(worker, claim, writes=()):
    await worker.commit(claim, b"done", writes)
    await worker.release(claim)


async def test_a_line_has_one_ticket_and_gives_its_requests_in_order(inboxes, workers):
    for number in range(3):
        await inboxes.enqueue(ANN, job(number))
    for number in range(3):
        claim = await take(workers[number % 2])
        assert (claim.job.request_id, claim.attempt) == (number, 1)
        assert await workers[1].lanes.read(workers[1].lanes.both, 10) == []
        await finish(workers[number % 2], claim)


async def test_a_takeover_fences_every_write_of_the_old_attempt(inboxes, workers, store):
    old, new = workers
    await inboxes.enqueue(ANN, job(1))
    stale, fresh = await take(old), await steal(new)
    mark = f"{store.keys.prefix}:mark"

    assert (fresh.attempt, fresh.crashes) == (2, 1)
    assert await old.renew([stale.ticket]) == ["lost"]
    assert await old.commit(stale, b"stale", [Write("SET", mark, (1,))]) is None
    await old.release(stale)
    await old.hand_back(stale.ticket)
    assert await old.claim(stale.ticket) is None
    assert not await store.redis.exists(mark)
    assert (await new.commit(fresh, b"fresh")).payload == b"fresh"


async def test_a_takeover_after_the_commit_gets_the_stored_outcome(inboxes, workers):
    await inboxes.enqueue(ANN, job(1))
    await workers[0].commit(await take(workers[0]), b"first")
    claim = await steal(workers[1])
    assert claim.committed and (await workers[1].commit(claim, b"second")).payload == b"first"


async def test_every_script_is_safe_to_send_twice(inboxes, workers, store):
    worker, count = workers[0], f"{store.keys.prefix}:count"
    for number in (1, 1, 2, 2):
        await inboxes.enqueue(ANN, job(number))
    claim = await take(worker)
    assert (await worker.claim(claim.ticket)).attempt == 1
    for _ in range(2):
        await worker.commit(claim, b"done", [Write("INCR", count)])
    for _ in range(2):
        await worker.release(claim)
    assert await store.redis.get(count) == b"1"
    assert (await take(worker)).job.request_id == 2


async def test_handing_back_is_no_crash(inboxes, workers):
    await inboxes.enqueue(ANN, job(1))
    await workers[0].hand_back((await take(workers[0])).ticket)
    claim = await take(workers[1])
    assert (claim.attempt, claim.crashes) == (2, 0)


async def test_a_repeat_from_another_way_in_gets_the_outcome_too(inboxes, workers):
    await inboxes.enqueue(ANN, job(1))
    await inboxes.enqueue(ANN, job(1, via="redis"))
    outcome = await workers[0].commit(await take(workers[0]), b"done")
    assert {route.via for route in outcome.routes} == {"mqtt", "redis"}


async def test_cancelling_the_only_request_leaves_one_ticket_for_the_next(inboxes, workers):
    await inboxes.enqueue(ANN, job(1))
    assert (await inboxes.cancel(ANN.conversation, None)).outcome
    await inboxes.enqueue(ANN, job(2))
    assert (await take(workers[0])).job.request_id == 2


async def test_a_finished_queue_leaves_only_keys_that_expire(inboxes, workers, store):
    await inboxes.enqueue(ANN, job(1))
    await finish(workers[0], await take(workers[0]), spend(store.keys, "ann", Usage(input_tokens=1)))
    await inboxes.enqueue(BOB, job(1))
    await inboxes.cancel(BOB.conversation, 1)
    assert await take(workers[0]) is None
    keys = [key async for key in store.redis.scan_iter(f"{store.keys.prefix}:*")]
    assert {key.decode() for key in keys if await store.redis.ttl(key) < 0} == set(store.keys.lanes("turn"))
    assert await read_backlog(store) == Backlog(0, 0, 0, 0, 0)


@pytest.mark.parametrize(
    ("limit", "key", "others_too"),
    [
        ({"rate_limit": 3}, "limit.rate", False),
        ({"max_waiting": 2}, "limit.waiting", False),
        ({"max_user_queued_bytes": 200}, "limit.user_bytes", False),
        ({"max_pool_queued_bytes": 200}, "limit.pool_bytes", True),
    ],
)
async def test_a_limit_refuses_new_requests_but_no_repeat(store, settings, limit, key, others_too):
    inboxes = Inboxes(store, settings.model_copy(update=limit))
    for number in (1, 2, 3, 3):
        await inboxes.enqueue(ANN, job(number))
    with pytest.raises(Failure, match=f"rate_limited: {key}"):
        await inboxes.enqueue(ANN, job(4))
    (other,) = await asyncio.gather(inboxes.enqueue(BOB, job(1)), return_exceptions=True)
    assert isinstance(other, Failure) == others_too


async def test_a_spent_budget_also_stops_what_was_waiting(inboxes, workers, store, settings):
    for number in (1, 2):
        await inboxes.enqueue(ANN, job(number))
    spent = spend(store.keys, "ann", Usage(output_tokens=settings.daily_tokens))
    await finish(workers[0], await take(workers[0]), spent)
    assert (await take(workers[0])).overspent == "user_tokens"
    with pytest.raises(Failure, match="user_tokens"):
        await inboxes.enqueue(ANN, job(3))
    await inboxes.enqueue(BOB, job(1))


async def test_a_full_redis_accepts_nothing_and_still_drains(settings, tmp_path):
    with Redis(tmp_path) as server:
        async with Store(settings.model_copy(update={"redis_url": server.url})) as store:
            inboxes, worker = Inboxes(store, settings), Tickets(store, settings, "turn", "a")
            await worker.lanes.join()
            await inboxes.enqueue(ANN, job(1))
            await store.redis.config_set("maxmemory", 1)
            with pytest.raises(OutOfMemoryError):
                await inboxes.enqueue(ANN, job(2))
            await finish(worker, await take(worker))
            assert not await store.redis.exists(store.keys.inbox(str(ANN)))


async def test_data_from_a_later_release_is_refused(store):
    await store.check_format()
    assert int(await store.redis.getset(store.keys.format, FORMAT_VERSION + 1)) == FORMAT_VERSION
    with pytest.raises(SetupError, match="Upgrade Flowhand"):
        await store.check_format()


async def test_a_suspect_is_not_blamed_for_a_crash_before_it_began(inboxes, workers):
    await inboxes.enqueue(ANN, job(1))
    await take(workers[0])
    await steal(workers[1])
    assert (await steal(workers[0])).is_suspect
    claim = await steal(workers[1])
    assert claim.crashes == 2
    await workers[1].claim(claim.ticket, begin=True)
    assert (await steal(workers[0])).crashes == 3


async def test_a_users_third_conversation_goes_to_the_crowd_lane(inboxes, workers, store):
    for session in "abcd":
        await inboxes.enqueue(Line(Conversation("ann", session)), job(1))
    await inboxes.enqueue(BOB, job(1))
    front = await workers[0].lanes.read([workers[0].lanes.front], 10)
    assert [str(ticket.line) for ticket in front] == ["ann/a", "ann/b", "bob/home"]
    backlog = await read_backlog(store)
    assert (backlog.requests, backlog.conversations, backlog.running) == (5, 5, 3)
