"""One set of behaviours, through MQTT, the Redis stream, the Redis list and HTTP."""

import asyncio
import json

import pytest
import pytest_asyncio
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store
from tests.support.model import last_message, says
from tests.support.ways import way_in
from tests.support.worker import User

pytestmark = pytest.mark.asyncio(loop_scope="module")

WAITING = 20
# These know the conversation without reading the payload.
vouching = pytest.mark.parametrize("way", ["mqtt", "http"], indirect=True)


@pytest.fixture(scope="module")
def worker_settings():
    return {"max_waiting": WAITING}


@pytest_asyncio.fixture(loop_scope="module")
async def store(shared):
    async with Store(shared.settings) as opened:
        yield opened


@pytest_asyncio.fixture(params=["mqtt", "stream", "list", "http"], loop_scope="module")
async def way(request, shared, shared_gateway):
    async with way_in(request.param, shared.user, shared_gateway) as opened:
        yield opened


async def streamed(store, conversation, until="done"):
    key, events, last = store.keys.events(Conversation(*conversation.split("/"))), [], "0"
    while not any(event.get("type", "result") == until for event in events):
        for last, fields in (await store.redis.xread({key: last}, block=9000))[0][1]:  # noqa: B007, B020
            events.append(json.loads(fields[b"event"]))
    return events


async def test_a_turn_streams_numbered_events_and_ends_on_the_answer_topic(shared, way, store):
    user = shared.user
    shared.model.will(says("One", 0.1, " two", 0.1, " three"))
    await way.submit({"message": "count", "requestId": 7})
    done = await user.done(7)
    await user.event("accepted", 7)
    events = [event for event in user.events() if event["attempt"] == 1]

    assert [event["seq"] for event in events] == list(range(len(events)))
    assert (events[0]["type"], events[-1]) == ("start", done)
    assert "".join(event["content"] for event in events[1:-1]) == done["text"] == "One two three"
    assert (done["status"], done["sessionId"]) == ("ok", "home")
    assert done["usage"] == {"inputTokens": 11, "outputTokens": 7}
    key = store.keys.events(Conversation(*user.home.split("/")))
    if way.name == "mqtt":
        assert not await store.redis.exists(key)
    else:
        assert [event for event in await streamed(store, user.home) if event["attempt"]] == events
        assert await store.redis.ttl(key) > 0
    assert any(user.home in str(message.topic) for message in user.raw) == (way.name != "http")


async def test_a_conversation_is_answered_in_order(shared, way):
    for number in range(20):
        await way.submit({"message": f"question {number}", "requestId": number})
    topic = f"chat/{shared.user.home}/answer"
    await shared.user.until(lambda: len(shared.user.on(topic)) == 20)
    assert [last_message(each) for each in shared.model.requests] == [f"question {n}" for n in range(20)]
    if way.name != "http":  # There, each answer has a connection of its own.
        assert [done["requestId"] for done in shared.user.on(topic)] == list(range(20))


async def test_a_repeated_id_gets_the_same_done_and_no_second_turn(shared, way):
    user, gate = shared.user, asyncio.Event()
    shared.model.will(says("Once", gate))
    await way.submit({"message": "hi", "requestId": 1})
    await way.submit({"message": "hi", "requestId": "1"})
    await user.until(lambda: len(user.events(type="accepted")) == 2)
    gate.set()
    done = await user.done(1)
    await way.submit({"text": "hi", "requestId": 1, "unknown": "is ignored"})
    count = 3 if way.name == "http" else 2  # Each connection gets its own.
    await user.until(lambda: len(user.on(f"chat/{user.home}/answer")) == count)

    assert user.on(f"chat/{user.home}/answer") == [done] * count
    assert len(shared.model.requests) == 1


async def test_an_id_with_other_content_is_a_conflict_but_a_refused_one_stays_free(shared, way):
    user = shared.user
    for message in ("", "first", "second"):
        await way.submit({"message": message, "requestId": "r"})
    await user.until(lambda: len(user.on(f"chat/{user.home}/answer")) == 3)
    endings = {done.get("error", {}).get("code", "ok") for done in user.on(f"chat/{user.home}/answer")}
    assert endings == {"invalid_request", "ok", "conflict"}


async def test_equal_messages_without_ids_are_two_turns(shared, way):
    user = shared.user
    for _ in range(2):
        await way.submit({"message": "again"})
    await user.until(lambda: len(user.events(type="done")) == 2)
    assert len({done["requestId"] for done in user.events(type="done")}) == len(shared.model.requests) == 2


async def test_a_call_is_answered_on_result(shared, way, store):
    user = shared.user
    await user.ask("hello")
    await way.submit({"op": "history", "requestId": "h", "limit": 1})
    (result,) = await user.until(lambda: user.on(f"chat/{user.home}/result"))
    assert (result["ok"], [each["content"] for each in result["history"]]) == (True, ["You said: hello"])
    if way.name != "mqtt":
        assert await streamed(store, user.home, until="result") == [result]


async def test_a_cancel_ends_the_running_turn_and_a_waiting_one(shared, way):
    user = shared.user
    shared.model.will(says("So far", asyncio.Event()))
    for name in ("running", "waiting"):
        await way.submit({"message": name, "requestId": name})
    await user.event("token", "running")
    await user.event("accepted", "waiting")
    assert (await way.call("cancel", target="waiting"))["cancelled"]
    assert (await way.call("cancel"))["target"] == "running"
    endings = [await user.done(name) for name in ("running", "waiting")]
    assert [(done["status"], done["text"]) for done in endings] == [
        ("cancelled", "So far"),
        ("cancelled", ""),
    ]


async def test_a_full_conversation_refuses_in_the_requests_language(shared, way):
    user = shared.user
    shared.model.will(says(asyncio.Event()))
    for number in range(WAITING + 2):
        await way.submit({"message": "Hallo", "requestId": number, "language": "de"})
    error = (await user.done(WAITING + 1))["error"]
    assert error["code"] == "rate_limited" and f"{WAITING} Anfragen" in error["message"]
    await shared.model.asked()
    for number in range(WAITING, -1, -1):
        await way.call("cancel", target=number)
    await shared.model.until(lambda: not shared.model.open)


@vouching
async def test_plain_text_is_a_request(shared, way):
    await way.submit("what is 6 × 7?")
    assert (await shared.user.done())["text"] == "You said: what is 6 × 7?"


async def test_plain_text_in_the_list_is_a_request_of_the_default_conversation(shared, store):
    await store.redis.rpush(store.keys.queue, "from a list")
    assert (await shared.user.done(to="default/default"))["text"] == "You said: from a list"


@pytest.mark.parametrize(
    ("payload", "code", "cause"),
    [
        (b"", "invalid_request", "empty"),
        (b"caf\xe9", "invalid_request", "UTF-8"),
        ({"message": 5}, "invalid_request", '"message"'),
        ({"message": "x" * 10_001}, "too_large", "10000"),
        ("x" * 5_000_000, "too_large", "bytes"),
        ('{"message":"x","a":' + "[" * 100_000, "too_large", "64"),
        ({"message": "x", "requestId": "a/b"}, "invalid_request", "requestId"),
    ],
    ids=["empty", "latin-1", "number", "long", "huge", "deep", "id"],
)
@vouching
async def test_bad_input_gets_error_and_done_and_the_worker_carries_on(shared, way, payload, code, cause):
    user = shared.user
    await way.submit(payload)
    done = await user.done()
    error, last = user.events()
    assert (error["type"], error["code"], error["attempt"], last) == ("error", code, 0, done)
    assert done["status"] == "error" and cause in done["error"]["message"]
    assert (await user.ask("still there?"))["status"] == "ok"


async def test_an_id_that_would_break_a_topic_is_refused_on_the_default_conversation(shared, store):
    request = {"message": "hi", "userId": "a/#", "requestId": "bad-user"}
    await store.redis.xadd(store.keys.requests, {"request": json.dumps(request)})
    done = await shared.user.done("bad-user", "default/default")
    assert "userId" in done["error"]["message"]


@vouching
async def test_the_topic_or_the_token_names_the_user_whatever_the_payload_says(shared, way):
    user, vera = shared.user, f"vera-{way.name}"
    await user.ask("the gate is on the north side", to=f"{vera}/home")
    await way.submit({"message": "which side is the gate on?", "userId": vera, "sessionId": "home"})
    await user.done()
    assert "north" not in json.dumps(shared.model.requests[-1])
    assert (await way.call("search", query="north", userId=vera))["results"] == []
    assert len((await user.call("history", to=f"{vera}/home"))["history"]) == 2


async def test_a_reply_wired_back_in_is_dropped(shared):
    user = shared.user
    done = await user.ask("hello")
    await user.publish(done)
    await user.publish({"payload": done})
    await user.publish(await user.call("sessions"), ending="call")
    await user.ask("anything else?")
    assert len(user.events(type="done")) == len(shared.model.requests) == 2
    assert len(user.on(f"chat/{user.home}/result")) == 1


async def test_mqtt_5_gets_its_correlation_data_and_a_response_topic_in_its_own_tree(shared):
    user, prefix = shared.user, shared.settings.topic_prefix
    own = f"chat/{user.home}/mine"
    for number, topic in enumerate([f"chat/vera/x/mine{user.home}", f"chat/{user.home}2/request", own]):
        properties = Properties(PacketTypes.PUBLISH)
        properties.CorrelationData, properties.ResponseTopic = b"\xff\x00", f"{prefix}/{topic}"
        await user.publish({"message": "hi", "requestId": number}, properties=properties)
    assert await user.until(lambda: user.on(own)) == [await user.done(2)]

    replies = [message for message in user.raw if user.home in str(message.topic)]
    assert {str(message.topic).rpartition("/")[2] for message in replies} == {"events", "answer", "mine"}
    assert {(message.properties.CorrelationData, message.qos) for message in replies} == {(b"\xff\x00", 1)}
    assert len(shared.model.requests) == 3


async def test_a_client_on_3_1_1_is_answered(shared):
    async with User(shared.settings.model_copy(update={"mqtt_version": "3.1.1"})) as old:
        assert (await old.ask("hello", to="old/home"))["status"] == "ok"


async def test_conversations_run_side_by_side(shared):
    user, gate = shared.user, asyncio.Event()
    shared.model.respond = lambda request: says(gate, last_message(request))
    sent = [(await user.send(f"m{n}", to=f"many/s{n}"), f"many/s{n}") for n in range(120)]
    await shared.model.until(lambda: shared.model.open == 120)
    gate.set()
    assert [(await user.done(*each))["text"] for each in sent] == [f"m{n}" for n in range(120)]


async def test_a_misspelt_forget_erases_nothing(shared, way):
    await way.submit({"message": "keep this", "requestId": 1})
    await shared.user.done(1)
    error = (await way.call("forget", scope="all", kye="boiler"))["error"]
    assert error["code"] == "invalid_request" and '"kye"' in error["message"] and '"key"' in error["message"]
    assert len((await way.call("history"))["history"]) == 2


@vouching
async def test_a_broken_request_is_refused_with_its_place_and_not_stored(shared, way):
    await way.submit('{"message": "it is "Bertha"", "silent": true}')
    error = (await shared.user.done())["error"]
    assert error["code"] == "invalid_request" and "line 1, column 21" in error["message"]
    assert "Bertha" not in error["message"] and not shared.model.requests
    assert (await way.call("history"))["history"] == []


async def test_a_broken_request_from_redis_is_refused_to_the_default_conversation(shared, store):
    await store.redis.rpush(store.keys.queue, "{userId: 'ann', message: 'hi'}")

    def refusals():
        return [
            done for done in shared.user.on("chat/default/default/answer") if "line 1, column 2," in str(done)
        ]

    assert (await shared.user.until(refusals))[0]["status"] == "error" and not shared.model.requests
