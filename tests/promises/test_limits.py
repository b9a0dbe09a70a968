"""Limits hold, and one user's excess is that user's problem."""

import asyncio
import json

import psutil
import pytest

from tests.support.model import fails, last_message, says


async def test_a_flood_leaves_a_slot_for_another_user_and_its_refusals_are_throttled(pool, user, model):
    await pool.start(concurrency=8, rate_limit=40)
    model.respond = lambda request: says(asyncio.Event() if last_message(request) == "flood" else "Here.")
    for number in range(1500):
        await user.send("flood", to=f"noisy/s{number % 30}")
    await model.until(lambda: model.open == 7)
    assert (await user.ask("hello"))["text"] == "Here."

    refusals = [
        done for topic, done in user.seen if topic.startswith("chat/noisy/") and topic.endswith("answer")
    ]
    assert {done["error"]["code"] for done in refusals} == {"rate_limited"}
    assert 200 <= len(refusals) < 1000
    assert (await user.call("cancel", to="noisy/s0"))["ok"]


async def test_the_daily_budget_stops_a_flow_that_feeds_answers_back_in(pool, user, model):
    await pool.start(daily_tokens=50, pool_daily_tokens=70)
    done = await user.ask("go")
    while done["status"] == "ok":
        done = await user.ask(done["text"])
    assert (done["error"]["code"], len(model.requests)) == ("rate_limited", 3)

    assert (await user.ask("hello", to="bob/home"))["status"] == "ok"
    assert "installation" in (await user.ask("hello", to="eve/home"))["error"]["message"]
    assert (await user.call("history"))["ok"]


async def test_a_models_429_slows_turns_and_fails_none(pool, user, model):
    await pool.start()
    model.will(*(fails(429, "slow down", **{"Retry-After": "0.2"}) for _ in range(25)))
    sent = [(await user.send("hello", to=f"ann/s{n}"), f"ann/s{n}") for n in range(5)]
    assert [(await user.done(*each))["status"] for each in sent] == ["ok"] * 5


@pytest.mark.slow
async def test_oversized_input_is_refused_without_piling_up_in_memory(pool, user, store):
    worker = psutil.Process((await pool.start()).process.pid)
    before = peak = worker.memory_info().rss
    huge = json.dumps({"message": "hi", "flowData": ["x" * 6_000_000]})
    for _ in range(40):
        await user.publish(huge)
        await store.redis.rpush(store.keys.queue, huge)
        peak = max(peak, worker.memory_info().rss)
    answers = await user.until(
        lambda: (
            (found := user.on("chat/ann/home/answer") + user.on("chat/default/default/answer"))[79:] and found
        )
    )
    assert {done["error"]["code"] for done in answers} == {"too_large"}
    assert max(peak, worker.memory_info().rss) - before < 150e6
