import asyncio

import numpy as np
import pytest

from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from tests.memory.support import HERE, THERE, contents, everything, say

MEANINGS = [("boiler", "heizung"), ("door", "tür")]


class Dictionary:
    """An embedder that knows two things in two languages, and says what it was asked."""

    def __init__(self, name="first", dimensions=8):
        self.name, self.dimensions = name, dimensions
        self.ready, self.broken = True, False
        self.asked = []
        self.started, self.may_finish = asyncio.Event(), asyncio.Event()
        self.may_finish.set()

    async def embed(self, texts):
        if self.broken:
            raise EmbeddingsUnavailable
        self.asked += texts
        if any("slow" in text for text in texts):
            self.started.set()
            await self.may_finish.wait()
        rows = np.zeros((len(texts), self.dimensions), np.float32)
        for row, text in zip(rows, texts, strict=True):
            row[next((n for n, words in enumerate(MEANINGS) if any(w in text for w in words)), -1)] = 1
        return rows


async def test_a_turn_whose_worker_died_is_found_by_meaning_and_embedded_once(store, open_memory):
    first, second = Dictionary(), Dictionary()
    one, other = await open_memory(embedder=first), await open_memory(embedder=second)
    await say(store, one, THERE, "the boiler", "the door")
    for memory in (one, other):
        assert contents(await memory.search(HERE, "heizung", 5)) == ["the boiler"]
    assert (first.asked + second.asked).count("the boiler") == 1
    assert await store.redis.pexpiretime(store.keys.history_vectors(THERE)) == await store.redis.pexpiretime(
        store.keys.history(THERE)
    )


@pytest.mark.parametrize("changed", [("second", 8), ("first", 16)])
async def test_vectors_are_rebuilt_when_the_model_changes(store, open_memory, changed):
    old = await open_memory(embedder=Dictionary())
    await old.remember(HERE, "facts", "boiler", "cellar")
    await old.search(HERE, "heizung", 5)
    new = await open_memory(embedder=(embedder := Dictionary(*changed)))
    assert contents(await new.search(HERE, "heizung", 5)) == ["boiler: cellar"]
    assert "boiler: cellar" in embedder.asked
    (stored,) = await store.redis.hvals(store.keys.note_vectors("ann", "facts"))
    assert stored == f"{changed[0]}\n".encode() + np.eye(changed[1], dtype="<f2")[0].tobytes()


async def test_a_replaced_fact_loses_its_old_meaning(open_memory):
    memory = await open_memory(embedder=Dictionary())
    await memory.remember(HERE, "facts", "broken", "boiler")
    assert await memory.search(HERE, "heizung", 5)
    await memory.remember(HERE, "facts", "broken", "door")
    assert await memory.search(HERE, "heizung", 5) == []
    assert contents(await memory.search(HERE, "tür", 5)) == ["broken: door"]


async def test_words_serve_until_the_embedder_works(store, open_memory):
    memory = await open_memory(embedder=(embedder := Dictionary()))
    await say(store, memory, THERE, "the boiler")
    for embedder.ready, embedder.broken in [(False, False), (True, True)]:
        assert contents(await memory.search(HERE, "boiler", 5)) == ["the boiler"]
        assert contents(await memory.recall(HERE, "boiler", conversation_only=False)) == ["the boiler"]
        assert await memory.search(HERE, "heizung", 5) == []
    embedder.broken = False
    assert contents(await memory.search(HERE, "heizung", 5)) == ["the boiler"]


async def test_what_is_forgotten_while_it_is_embedded_leaves_no_vector(store, open_memory):
    memory = await open_memory(embedder=(embedder := Dictionary()))
    embedder.may_finish.clear()
    await say(store, memory, HERE, "slow boiler")
    await (await open_memory()).remember(HERE, "facts", "slow", "door")
    search = asyncio.create_task(memory.search(HERE, "heizung", 5))
    await embedder.started.wait()
    await memory.forget(HERE, "all")
    embedder.may_finish.set()
    assert await search == []
    assert list(await everything(store)) == [store.keys.memory_changes("ann")]


async def test_vectors_go_with_their_messages(store, open_memory):
    memory = await open_memory(embedder=Dictionary())
    await say(store, memory, HERE, "the boiler")
    await memory.search(HERE, "heizung", 5)
    assert await store.redis.hlen(store.keys.history_vectors(HERE)) == 1
    await say(store, memory, HERE, *["chatter"] * 1000)
    await memory.sweep()
    assert await store.redis.hlen(store.keys.history_vectors(HERE)) == 0


@pytest.mark.slow
async def test_the_real_model_finds_across_languages_and_exact_identifiers_win(store, settings, open_memory):
    embedder = Embedder(settings.model_copy(update={"embeddings": "local"}))
    await embedder.load()
    if not embedder.ready:
        pytest.skip("the embedding model cannot be had")
    memory = await open_memory(embedder=embedder)
    found_by = {
        "The greenhouse is watered every morning at six": [
            "Wann wird das Gewächshaus bewässert?",
            "温室什么时候浇水",
        ],
        "Die Batterie des Rauchmelders ist fast leer": ["smoke detector battery", "연기 감지기 배터리"],
        "車庫のドアが開いたままです": ["la porte du garage est ouverte", "дверь гаража открыта"],
        "Where is the sensor TT-4712 installed?": [],
        "We ordered TT-4711 for the new tank last spring": ["Where is TT-4711 installed?", "TT-4711"],
    }
    for number, text in enumerate(found_by):
        await memory.remember(THERE, "facts", f"note {number}", text)
    for text, queries in found_by.items():
        for query in queries:
            assert (await memory.search(HERE, query, 1))[0].content.endswith(text), query
            assert text in str(await memory.recall(HERE, query, conversation_only=False)), query
    for unrelated in (
        "Hello!",
        "What is the capital of Peru?",
        "Wie schreibe ich eine Schleife in JavaScript?",
    ):
        assert await memory.recall(HERE, unrelated, conversation_only=False) == []
    assert (await memory.templates(HERE, "有人经过时开灯", 1))[0].name == "Motion light with timer"
