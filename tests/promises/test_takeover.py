"""No accepted request is lost when a worker goes away, and each has one outcome."""

import asyncio
import json
import signal

import pytest

from flowhand.protocol.ids import Conversation
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line, Route
from flowhand.queue.tickets import Tickets
from tests.support.model import says


async def history(user):
    return [message["content"] for message in (await user.call("history"))["history"]]


async def test_a_killed_workers_turn_is_taken_over_and_its_conversation_stays_in_order(pool, user, model):
    first = await pool.start(lease_seconds=2)
    model.will(says("Lost", asyncio.Event()))
    one, two = await user.send("one"), await user.send("two")
    await user.event("token", one)
    await user.event("accepted", two)
    await first.stop(signal.SIGKILL)
    await user.state(first, None)
    three = await user.send("three")

    await pool.start(lease_seconds=2)
    await user.done(three)
    answers = [(done["requestId"], done["attempt"]) for done in user.on("chat/ann/home/answer")]
    assert answers == [(one, 2), (two, 1), (three, 1)]
    assert await history(user) == [
        text for word in ("one", "two", "three") for text in (word, f"You said: {word}")
    ]


async def test_a_worker_that_wakes_after_a_takeover_publishes_and_stores_nothing(pool, user, model):
    frozen, gate = await pool.start(lease_seconds=2), asyncio.Event()
    model.will(says("Stale", gate, " words"))
    request = await user.send("one")
    await user.event("token", request)
    frozen.send(signal.SIGSTOP)
    await pool.start(lease_seconds=2)
    done = await user.done(request)
    gate.set()
    frozen.send(signal.SIGCONT)

    assert (await user.ask("two"))["status"] == "ok"
    assert await frozen.stop() == 0
    assert user.on("chat/ann/home/answer", request) == [done]
    assert [event["content"] for event in user.events(request, type="token") if event["attempt"] == 1] == [
        "Stale"
    ]
    assert await history(user) == ["one", "You said: one", "two", "You said: two"]


async def test_a_shutdown_finishes_what_runs_and_leaves_the_rest_to_the_next_worker(pool, user, model):
    worker, gate = await pool.start(), asyncio.Event()
    model.will(says("Slow", gate, "ly"))
    one, two = await user.send("one"), await user.send("two")
    await user.event("token", one)
    worker.send(signal.SIGTERM)
    await user.state(worker, "draining")
    gate.set()
    assert (await user.done(one))["text"] == "Slowly"
    assert await worker.exited() == 0
    await user.state(worker, None)

    await user.publish("no id", retain=True)
    await pool.start()
    assert (await user.done(two))["attempt"] == 1
    await user.ask("last")
    assert (await history(user))[::2] == ["one", "two", "no id", "last"]


@pytest.mark.slow
async def test_a_turn_that_outlasts_the_drain_is_handed_back_without_waiting_for_its_lease(pool, user, model):
    worker = await pool.start(drain_seconds=0.1, lease_seconds=600)
    model.will(says("Endless", asyncio.Event()))
    request = await user.send("one")
    await user.event("token", request)
    assert await worker.stop() == 0
    await pool.start(lease_seconds=600)
    done = await user.done(request)
    assert (done["attempt"], done["text"]) == (2, "You said: one")


async def test_what_dead_workers_left_is_given_up_or_sent_as_stored(pool, user, model, store, settings):
    inboxes = Inboxes(store, settings)
    for name, request_id in [("poison", 1), ("poison", 2), ("stored", 3)]:
        job = Job(request_id=request_id, route=Route(via="mqtt"), body={"message": "hi"})
        await inboxes.enqueue(Line(Conversation(name, "home")), job)
    dying = Tickets(store, settings, "turn", "dying")
    await dying.lanes.join()
    await dying.lanes.read(dying.lanes.both, 2)
    for _ in range(3):
        claims = [await dying.claim(ticket, begin=True) for ticket in (await dying.lanes.take_over(2, 0))[0]]
    stored = {"type": "done", "requestId": 3, "text": "as stored"}
    await dying.commit(claims[1], json.dumps(stored).encode())

    await pool.start(lease_seconds=1)
    assert (await user.done(1, "poison/home"))["error"]["code"] == "gave_up"
    assert (await user.done(2, "poison/home"))["status"] == "ok"
    assert await user.done(3, "stored/home") == stored
    assert await store.redis.xlen(store.keys.dead_letters) == len(model.requests) == 1


@pytest.mark.slow
async def test_a_request_that_waited_too_long_ends_in_a_timeout(pool, user, model):
    await pool.start(max_wait_seconds=1)
    model.will(says(1.5, "Done"))
    await user.send("one")
    assert (await user.ask("two"))["error"]["code"] == "timeout"
