import asyncio
import time

import pytest

from flowhand.memory.history import Message
from flowhand.protocol.ids import Conversation
from tests.memory.support import HERE, OTHER_USER, THERE, contents, everything, messages, say

DAY_MS = 86_400_000


async def say_long_ago(store, conversation, days, text):
    id_ = f"{int(time.time() * 1000 - days * DAY_MS)}-0"
    await store.redis.xadd(
        store.keys.history(conversation), {"message": messages(text)[0].model_dump_json()}, id_
    )


async def test_a_message_comes_back_with_all_its_fields(store, memory):
    message = Message(
        role="user",
        content="Was macht 这个?",
        timestamp="2026-01-02T03:04:05.000Z",
        request_id="7",
        scenario="development",
        language="de",
        flow_id="tab",
        node_ids=("a", "b"),
        tools=("get-flow",),
    )
    await store.apply(memory.history.writes(HERE, [message]))
    assert await memory.history.recent(HERE, 10) == [message]
    assert await memory.history.recent(HERE, 0) == await memory.history.recent(THERE, 10) == []


async def test_a_conversation_keeps_its_newest_thousand(store, memory):
    await say(store, memory, HERE, "aardvark", "hm")
    assert contents(await memory.search(HERE, "aardvark", 5)) == ["aardvark"]
    await say(store, memory, HERE, *map(str, range(1000)))
    assert contents(await memory.history.recent(HERE, 10**30)) == list(map(str, range(1000)))
    assert contents(await memory.history.recent(HERE, 2)) == ["998", "999"]
    assert await memory.search(HERE, "aardvark", 5) == []


async def test_old_messages_of_an_active_conversation_expire(store, memory):
    await say_long_ago(store, HERE, 31, "stale pump")
    await say_long_ago(store, HERE, 29, "fresh pump")
    await say(store, memory, HERE, "today")
    assert contents(await memory.history.recent(HERE, 10)) == ["fresh pump", "today"]
    assert contents(await memory.search(HERE, "pump", 10)) == ["fresh pump"]
    assert (await memory.stats("ann")).messages == 2
    await memory.sweep()
    assert "stale" not in str(await everything(store))
    assert "fresh" in str(await everything(store))


async def test_only_history_expires(store, open_memory):
    memory = await open_memory(retention_days=0.5 / 86_400)
    await memory.remember(HERE, "facts", "pump", "in the cellar")
    await say(store, memory, HERE, "pump talk")
    await memory.search(HERE, "pump", 10)
    async with asyncio.timeout(10):
        while await store.redis.exists(store.keys.history(HERE), store.keys.sessions("ann")):
            await asyncio.sleep(0.05)
    assert contents(await memory.search(HERE, "pump", 10)) == ["pump: in the cellar"]
    assert await memory.history.titled("ann", 10) == []
    lasting = [key for key in await everything(store) if await store.redis.ttl(key) == -1]
    assert lasting == [store.keys.notes("ann", "facts")]


async def test_a_sweep_applies_a_changed_retention(store, open_memory):
    keys = [store.keys.history(HERE), store.keys.sessions("ann")]
    await say(store, await open_memory(0), HERE, "hello")
    assert [await store.redis.ttl(key) for key in keys] == [-1, -1]
    await (await open_memory(2)).sweep()
    assert [await store.redis.pttl(key) for key in keys] == [pytest.approx(2 * DAY_MS, abs=60_000)] * 2
    await (await open_memory(0)).sweep()
    assert [await store.redis.ttl(key) for key in keys] == [-1, -1]


@pytest.mark.parametrize("days", [1e12, float("inf")])
async def test_an_absurd_retention_does_not_fail_a_turn(store, open_memory, days):
    memory = await open_memory(days)
    await say(store, memory, HERE, "hello")
    await memory.sweep()
    assert contents(await memory.history.recent(HERE, 1)) == ["hello"]


async def test_sessions_and_stats_are_the_users_own(store, memory):
    await say(store, memory, HERE, "a", "b")
    await say(store, memory, THERE, "c", "d", "e", "f")
    await say(store, memory, OTHER_USER, "g")
    await memory.remember(HERE, "preferences", "units", "metric")
    listed = [(each.session_id, each.messages) for each in await memory.history.titled("ann", 10)]
    assert listed == [("there", 4), ("here", 2)]
    assert len(await memory.history.titled("ann", 1)) == 1
    assert (await memory.stats("ann")).model_dump() == {
        "conversations": 2,
        "messages": 6,
        "preferences": 1,
        "facts": 0,
        "flowTemplates": 0,
        "retentionDays": 30,
        "embeddings": None,
    }
    alone = await memory.stats("ann", only_session="there")
    assert (alone.conversations, alone.messages, alone.preferences) == (1, 4, 0)


async def test_ids_stay_text(store, memory):
    names = [("a", "b:c"), ("a:b", "c"), ("*", "*"), ("a*", "b c"), ("[a]", "?"), ("facts:a", "\\")]
    conversations = [Conversation(*name) for name in names]
    for each in conversations:
        await say(store, memory, each, f"pump of {each}")
        await memory.remember(each, "facts", "pump", str(each))
    await memory.sweep()
    for each in reversed(conversations):
        assert set(contents(await memory.search(each, "pump", 10))) == {f"pump of {each}", f"pump: {each}"}
        assert await memory.forget(each, "all") == 2
