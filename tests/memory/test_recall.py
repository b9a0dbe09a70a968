import asyncio

import pytest
from redis.asyncio import Connection

from flowhand.llm.embeddings import Embedder
from tests.memory.relevance import measure
from tests.memory.support import HERE, OTHER_USER, THERE, contents, messages, say

BOILER = ("My boiler sensor is called TT-4711.", "Noted, I will use that.")


async def recalled(memory, text, conversation=HERE, only=False):
    return contents(await memory.recall(conversation, text, conversation_only=only))


async def test_an_exchange_from_another_conversation_comes_whole_and_once(store, memory):
    await say(store, memory, THERE, "Which port has the PLC?", "Port 502.", *BOILER, "Fine", "The end.")
    assert await recalled(memory, "What was the name of my boiler sensor?") == list(BOILER)
    assert await recalled(memory, "what is on port 502") == ["Which port has the PLC?", "Port 502."]


async def test_nothing_comes_when_nothing_is_relevant(store, memory):
    await say(store, memory, THERE, *BOILER, "How do I use the switch node?", "Add a rule for each output.")
    await memory.remember(THERE, "facts", "garage door", "it is on the topic home/garage")
    for text in ("Hello, how are you?", "What is the capital of Peru?", "How do I install a dashboard?", ""):
        assert await recalled(memory, text) == []


@pytest.mark.parametrize("embeddings", ["off", pytest.param("local", marks=pytest.mark.slow)])
async def test_recall_keeps_its_measured_quality_on_held_out_conversations(
    store, settings, open_memory, embeddings
):
    await (embedder := Embedder(settings.model_copy(update={"embeddings": embeddings}))).load()
    if embeddings == "local" and not embedder.ready:
        pytest.skip("the embedding model cannot be had")
    score = await measure(store, await open_memory(embedder=embedder), "held_out")
    assert score.both / score.recalled >= {"off": 0.8, "local": 0.68}[embeddings], str(score)
    assert score.both / score.relevant >= 0.85, str(score)
    assert score.disturbed / score.unrelated <= 0.16, str(score)


@pytest.mark.parametrize("status", ["error", "cancelled"])
async def test_a_failed_or_stopped_turn_is_kept_but_neither_recalled_nor_found(store, memory, status):
    failed = [
        each.model_copy(update={"status": status}) for each in messages("Drain the boiler", "The boiler")
    ]
    await say(store, memory, THERE, BOILER[0])
    for conversation in (THERE, HERE, THERE):
        await store.apply(memory.history.writes(conversation, failed))
        assert await recalled(memory, "boiler") == [BOILER[0]]
        assert contents(await memory.search(HERE, "boiler", 10)) == [BOILER[0]]
    assert await memory.history.recent(HERE, 10) == failed


async def test_the_last_ten_messages_are_left_to_the_prompt(store, memory):
    await say(store, memory, HERE, *BOILER, *["chatter"] * 8)
    assert await recalled(memory, "boiler sensor") == []
    await say(store, memory, HERE, "chatter", "chatter")
    assert await recalled(memory, "boiler sensor") == list(BOILER)


async def test_preferences_always_come_and_facts_when_they_matter(memory):
    await memory.remember(THERE, "preferences", "units", "Celsius")
    await memory.remember(THERE, "facts", "boiler_room", "cellar, second door")
    assert await recalled(memory, "Hello") == ["units: Celsius"]
    assert await recalled(memory, "Which units? Where is the boiler?") == [
        "units: Celsius",
        "boiler_room: cellar, second door",
    ]
    assert await recalled(memory, "Where is the boiler?", OTHER_USER) == []


async def test_what_is_recalled_is_bounded(store, memory):
    for number in range(40):
        await memory.remember(THERE, "preferences", f"style {number}", "long " * 150)
        await memory.remember(THERE, "facts", f"other {number}", "nothing")
    await say(store, memory, THERE, "filler " * 900 + "the valve V-17 leaks", "word " * 2000)
    found = await recalled(memory, "Does V-17 leak?")
    assert sum(map(len, found)) < 3100
    assert any("V-17 leaks" in text for text in found)


async def test_a_profile_can_keep_conversations_apart(store, memory):
    await say(store, memory, THERE, *BOILER)
    await memory.remember(THERE, "preferences", "name", "Ann", conversation_only=True)
    await memory.remember(THERE, "facts", "boiler", "cellar", conversation_only=True)
    assert await recalled(memory, "boiler sensor", only=True) == []
    await memory.remember(HERE, "preferences", "name", "Ben", conversation_only=True)
    await say(store, memory, THERE, "more on the boiler sensor", "yes")
    assert await recalled(memory, "boiler sensor", only=True) == ["name: Ben"]
    assert await recalled(memory, "boiler", THERE, only=True) == ["name: Ann", "boiler: cellar"]


async def test_the_next_turn_of_a_conversation_costs_one_round_trip(store, memory, monkeypatch):
    await say(store, memory, THERE, *BOILER)
    await memory.remember(HERE, "preferences", "units", "Celsius")
    await recalled(memory, "first")
    await say(store, memory, HERE, "first", "answer")
    trips, send = [], Connection.send_packed_command
    monkeypatch.setattr(Connection, "send_packed_command", lambda *given: trips.append(1) or send(*given))
    assert await recalled(memory, "second") == ["units: Celsius"]
    assert len(trips) == 1
    await asyncio.gather(*(recalled(memory, "third") for _ in range(50)))
    assert len(trips) == 2
