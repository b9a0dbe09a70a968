import pytest

from flowhand.errors import Failure
from flowhand.memory import notes
from tests.memory.support import HERE, OTHER_USER, THERE, contents, everything, say

FLOW = [{"id": "a", "type": "inject"}]


async def fill(store, memory, conversation):
    await say(store, memory, conversation, "zebra talk", "zebra answer")
    await memory.remember(conversation, "facts", f"fact {conversation.session}", "zebra")
    await memory.remember(conversation, "preferences", f"taste {conversation.session}", "zebra")
    await memory.save_template(conversation, f"zebra {conversation.session}", FLOW)


@pytest.mark.parametrize(
    ("scope", "key", "count"),
    [
        ("conversation", None, 2),
        ("conversation", "there", 2),
        ("conversation", "", 0),
        ("history", None, 4),
        ("history", "*", 0),
        ("facts", None, 2),
        ("facts", " Fact_Here ", 1),
        ("preferences", "fact here", 0),
        ("preferences", None, 2),
        ("flow_templates", "zebra there", 1),
        ("all", "taste here", 1),
        ("all", None, 10),
    ],
)
async def test_forgetting_takes_its_scope_and_no_more_on_every_worker(store, open_memory, scope, key, count):
    one, other = await open_memory(), await open_memory()
    for conversation in (HERE, THERE, OTHER_USER):
        await fill(store, one, conversation)
    assert len(await other.search(HERE, "zebra", 100)) == 10
    assert await one.forget(HERE, scope, key) == count
    assert len(await other.search(HERE, "zebra", 100)) == 10 - count
    assert len(await other.search(OTHER_USER, "zebra", 100)) == 5


async def test_nothing_is_left_of_what_was_forgotten(store, open_memory):
    one, other = await open_memory(), await open_memory()
    await fill(store, one, HERE)
    assert await other.recall(THERE, "zebra", conversation_only=False)
    await one.forget(HERE, "all")
    assert await other.recall(THERE, "zebra", conversation_only=False) == []
    left = await everything(store)
    assert list(left) == [store.keys.memory_changes("ann")]
    assert "zebra" not in str(left)
    assert await store.redis.ttl(store.keys.memory_changes("ann")) > 0


async def test_a_conversation_kept_apart_forgets_only_its_own(store, memory):
    await fill(store, memory, HERE)
    await fill(store, memory, THERE)
    assert await memory.forget(HERE, "history", "there", conversation_only=True) == 0
    assert await memory.forget(HERE, "all", conversation_only=True) == 5
    assert len(await memory.search(THERE, "zebra", 100, conversation_only=True)) == 5


async def test_secrets_are_masked_before_they_are_stored(store, memory):
    await memory.remember(HERE, "facts", "wifi password", "hunter2-zebra")
    await memory.remember(HERE, "preferences", "broker", "mqtt://ann:hunter2-zebra@broker.example")
    flow = [{"id": "a", "type": "mqtt-broker", "credentials": {"password": "hunter2-zebra"}}]
    await memory.save_template(HERE, "broker", flow, "for https://ann:hunter2-zebra@broker.example")
    stored = str(await everything(store))
    assert "hunter2" not in stored
    assert "broker.example" in stored


async def test_a_full_category_refuses_new_keys_but_takes_updates(memory, monkeypatch):
    monkeypatch.setitem(notes.MAX_NOTES, "facts", 2)
    for key in ("a", "b", "A"):
        await memory.remember(HERE, "facts", key, "value")
    with pytest.raises(Failure) as refusal:
        await memory.remember(HERE, "facts", "c", "value")
    assert (refusal.value.code, refusal.value.values) == ("too_large", {"limit": 2})
    await memory.remember(OTHER_USER, "facts", "c", "value")


@pytest.mark.parametrize(
    ("given", "key"),
    [
        ((" _ ", FLOW), "memory.no_name"),
        (("n" * 257, FLOW), "memory.name_too_long"),
        (("name", FLOW, "d" * 4001), "memory.text_too_long"),
        (("name", FLOW, "", ["tag"] * 33), "memory.too_many_tags"),
        (("name", []), "memory.empty_template"),
        (("name", {"some": "thing"}), "flows.export.unknown_object"),
        (("name", [{"type": "comment", "info": "x" * 2**18}]), "memory.template_too_large"),
    ],
)
async def test_a_bad_template_is_refused_with_its_reason(store, memory, given, key):
    with pytest.raises(Failure) as refusal:
        await memory.save_template(HERE, *given)
    assert refusal.value.key == key
    assert await everything(store) == {}


async def test_own_templates_are_listed_first_and_found_by_their_tags(memory):
    await memory.save_template(HERE, "Mine", FLOW, "old")
    await memory.save_template(HERE, "mine", FLOW, "Feeds the fish", ["aquarium"])
    listed = await memory.templates(HERE, "", 50)
    assert [each.shipped for each in listed] == [False] + [True] * 49
    assert (listed[0].description, listed[0].flow) == ("Feeds the fish", FLOW)
    assert await memory.templates(HERE, "Aquarium", 50) == listed[:1]
    assert await memory.templates(OTHER_USER, "aquarium", 50) == []
    assert await memory.templates(THERE, "aquarium", 50, conversation_only=True) == []
    assert contents(await memory.search(HERE, "fish", 5, "flow_templates")) == ["mine: Feeds the fish"]


async def test_shipped_templates_are_found_by_what_people_ask_for(memory):
    wanted = {
        "tell me when the garage stays open": "Door left open alert",
        "thermostat": "Threshold with hysteresis",
        "turn on the lamp when there is movement": "Motion light with timer",
        "a device stops reporting": "Sensor watchdog",
        "every morning": "Weekday schedule",
        "webhook": "HTTP endpoint for readings",
        "fetch the weather": "Poll a JSON API",
        "smoothing noisy values": "Moving average",
        "throttle notifications": "Rate-limited alarm",
        "save data to a file": "Log readings to CSV",
        "error handling": "Error catcher",
        "Fahrenheit to Celsius": "MQTT bridge with unit conversion",
    }
    assert {query: (await memory.templates(HERE, query, 1))[0].name for query in wanted} == wanted
