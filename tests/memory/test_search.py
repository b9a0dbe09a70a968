import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.memory import changes, indexes
from flowhand.memory.postings import Postings
from flowhand.memory.words import query_terms, terms
from flowhand.protocol.ids import Conversation
from tests.memory.support import HERE, OTHER_USER, THERE, contents, say

FOUND_BY = {
    "The batteries of both sensors are low": ["BATTERY", "sensor"],
    "Die Kühlschränke stehen in der Straße": ["kuhlschrank", "STRASSE"],
    "La chaudière est éteinte": ["chaudiere", "Où est l'éteinte ?"],
    "A irrigação começa cedo": ["irrigacao"],
    "¿Está encendida la calefacción?": ["calefaccion"],
    "Температура в теплице растёт": ["теплица", "температуру", "растет"],
    "我家客厅的灯坏了": ["客厅", "灯", "客厅的灯怎么了？"],
    "倉庫のセンサーが故障しました": ["ｾﾝｻｰ", "倉庫はどこですか"],
    "보일러가 지하실에 있습니다": ["보일러", "보일러는 어디에 있나요?", "지하실에서"],
    "문이 열렸어요": ["문", "문을"],
    "网关使用MQTT协议": ["mqtt", "ＭＱＴＴ"],
    "Valve TT-4711 reports on plant/line3/state": ["tt-4711", "TT4711", "4711", "plant/line3/state"],
    "Valve TT-4712 has the address 10.0.0.17": ["TT-4712", "10.0.0.17"],
    "The address 10.0.17.0 is free": ["10.0.17.0"],
}


async def test_words_are_found_however_they_are_typed(store, memory):
    await say(store, memory, THERE, *FOUND_BY)
    best = {
        query: contents(await memory.search(HERE, query, 1)) for each in FOUND_BY.values() for query in each
    }
    assert best == {query: [text] for text, queries in FOUND_BY.items() for query in queries}


@pytest.mark.parametrize("query", ["", "  ", "zebra", "*", "the", "a-" * 5000, "\x00"])
async def test_a_query_that_matches_nothing_finds_nothing(store, memory, query):
    await say(store, memory, THERE, *FOUND_BY)
    assert await memory.search(HERE, query, 10) == []


async def test_a_category_narrows_the_search_and_a_user_sees_only_their_own(store, memory):
    await say(store, memory, THERE, "the pump is loud")
    await memory.remember(HERE, "facts", "pump", "Grundfos")
    await memory.remember(HERE, "preferences", "pump speed", "low")
    await memory.save_template(HERE, "Pump guard", [{"id": "a", "type": "inject"}])
    hits = await memory.search(HERE, "pump", 10)
    assert len(hits) == 4
    for hit in hits:
        assert (await memory.search(HERE, "pump", 10, hit.category))[0] == hit
    assert (hits[0].role, hits[0].session_id) == ("user", "there")
    assert await memory.search(OTHER_USER, "pump", 10) == await memory.search(HERE, "pump", 0) == []
    assert "the pump is loud" not in contents(await memory.search(HERE, "pump", 10, conversation_only=True))


async def test_a_warm_worker_sees_what_another_stored(store, open_memory):
    one, other = await open_memory(), await open_memory()
    assert await one.search(HERE, "pump", 10) == []
    await say(store, other, THERE, "pump one")
    await other.remember(THERE, "facts", "Spare_Part", "pump two")
    assert set(contents(await one.search(HERE, "pump", 10))) == {"pump one", "Spare_Part: pump two"}
    await other.remember(THERE, "facts", "spare part", "a valve")
    assert contents(await one.search(HERE, "pump", 10)) == ["pump one"]
    assert contents(await one.search(HERE, "valve", 10)) == ["spare part: a valve"]


@pytest.mark.parametrize("seen_before", [True, False])
async def test_a_worker_that_fell_behind_the_log_misses_nothing(store, memory, monkeypatch, seen_before):
    monkeypatch.setattr(changes, "KEPT", 5)
    if seen_before:
        await say(store, memory, HERE, "hello")
    await memory.search(HERE, "pump", 10)
    await say(store, memory, THERE, "pump")
    for _ in range(150):
        await say(store, memory, Conversation("ann", "busy"), "chatter")
    assert contents(await memory.search(HERE, "pump", 10)) == ["pump"]


async def test_the_cache_is_bounded_and_what_left_it_is_still_found(store, memory, monkeypatch):
    monkeypatch.setattr(indexes, "MAX_CACHE_BYTES", 10_000)
    users = [Conversation(f"user{number}") for number in range(30)]
    for each in users:
        await say(store, memory, each, f"pump of {each.user}")
    for each in users * 2:
        assert contents(await memory.search(each, "pump", 10)) == [f"pump of {each.user}"]
        assert 0 < memory._indexes.word_bytes <= 10_000


async def test_an_oversized_memory_is_searched_in_its_newest_conversations(store, memory, monkeypatch):
    monkeypatch.setattr(indexes, "MAX_INDEX_BYTES", 3000)
    for number in range(10, 40):
        await say(store, memory, Conversation("ann", str(number)), f"pump{number}")
    assert contents(await memory.search(HERE, "pump39", 10)) == ["pump39"]
    assert await memory.search(HERE, "pump10", 10) == []
    assert contents(await memory.search(Conversation("ann", "10"), "pump10", 10)) == ["pump10"]


@given(st.text())
def test_any_text_holds_its_own_query_terms(text):
    assert all(terms(chunk) >= query_terms(chunk, 64).keys() for chunk in text.split())


def test_postings_find_exactly_the_entries_with_a_term_as_they_grow():
    postings = Postings()
    for entry in range(3000):
        postings.add(entry, {f"own{entry}", f"seventh{entry % 7}", f"hundredth{entry % 100}"})
    assert all(postings.match({f"own{entry}": 1}, 0.5).keys() == {entry} for entry in range(3000))
    assert postings.match({"seventh3": 1}, 0.5).keys() == set(range(3, 3000, 7))
    assert postings.match({"own10": 1, "seventh3": 1}, 0.99, effort=8).keys() == {10}
    assert len(postings.match({"hundredth3": 1}, 0.5, effort=8)) == 8
    assert postings.match({"seventh3": 1}, 0.5, effort=8) == {}
