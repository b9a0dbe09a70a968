"""Typed answers from a real worker, over the wire."""

import asyncio
import json

import psutil
import pytest

from flowhand.client import ask
from flowhand.protocol.ids import Conversation
from tests.changes.site import SECRET, eventually, two_tabs
from tests.support.model import CUT, calls, delta, ending, fails, last_message, says
from tests.support.ways import way_in
from tests.support.worker import site

pytestmark = pytest.mark.asyncio(loop_scope="module")


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


ALARM = record(severity={"type": "string", "enum": ["low", "high"]})
HIGH = '{"severity": "high"}'
BACKTRACKS = {"type": "string", "pattern": "^(a+)+$"}


async def answered(shared, schema, *replies, **fields):
    """The last reply is given again and again."""
    *first, last = (says(reply) if isinstance(reply, str) else reply for reply in replies)
    shared.model.will(*first)
    shared.model.respond = lambda _: last
    return await shared.user.ask("Boiler at 130 °C", responseSchema=schema, **fields)


def tokens(shared, done):
    return [event["content"] for event in shared.user.events(done["requestId"], type="token")]


def validators(shared):
    children = psutil.Process(shared.worker.process.pid).children()
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("name", ["mqtt", "stream", "list", "http"])
async def test_each_way_in_refuses_a_bad_schema_gives_data_and_repeats_it(shared, shared_gateway, name):
    user, request = shared.user, {"message": "/approve", "requestId": 1}

    async def done(count, schema):
        await way.submit(request | {"responseSchema": schema})
        return (await user.until(lambda: user.on(f"chat/{user.home}/answer")[count:]))[0]

    shared.model.will(says("null"))
    async with way_in(name, user, shared_gateway) as way:
        refused = await done(0, {"$ref": f"{shared.model.url}/schema.json"})
        assert refused["error"]["code"] == "invalid_request" and not shared.model.requests
        first = await done(1, {"type": "null"})
        assert (first["status"], first["data"], first["text"]) == ("ok", None, "null")
        assert await done(2, '{"type": "null"}') == first
        assert (await done(3, ALARM))["error"]["code"] == "conflict"
    assert [last_message(each) for each in shared.model.requests] == ["/approve"]


async def test_the_python_client_gets_the_data(shared):
    shared.model.will(says(HIGH))
    request = {"message": "Fire", "responseSchema": ALARM}
    events = [
        event async for event in ask(shared.settings, Conversation(*shared.user.home.split("/")), request)
    ]
    assert events[-1]["data"] == {"severity": "high"}


@pytest.mark.parametrize(
    ("schema", "reply", "data"),
    [
        ({"type": "boolean"}, '{"answer": false}', False),
        ({"type": "integer"}, "0", 0),
        ({"type": "string"}, '{"answer": ""}', ""),
        ({"enum": ["low", "high"]}, "high", "high"),
        ({"type": "array", "items": {"$ref": "#"}}, '{"answer": [[], [[]]]}', [[], [[]]]),
        (
            {"$ref": "#/$defs/a", "$defs": {"a": record(answer={"type": "integer"})}},
            '{"answer": 1}',
            {"answer": 1},
        ),
        (
            ALARM,
            f'<think>{{"severity": "low"}}?</think>As in [1]:\n```json\n{HIGH}\n```',
            {"severity": "high"},
        ),
        ({"$id": "urn:a", "$ref": "#n", "$defs": {"a": {"$anchor": "n", "type": "number"}}}, "2.5", 2.5),
        ({"multipleOf": 0.1}, "21.3", 21.3),
        ({"pattern": r"^\p{Lu}\p{Ll}+$"}, '"Küche"', "Küche"),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"const": 1}]}, "[1, 2]", [1, 2]),
    ],
)
async def test_any_kind_of_value_is_an_answer(shared, schema, reply, data):
    done = await answered(shared, schema, reply)
    assert (done["data"], type(done["data"]), len(shared.model.requests)) == (data, type(data), 1)
    assert tokens(shared, done) == [done["text"]] and json.loads(done["text"]) == data


async def test_a_repair_says_what_was_wrong_and_only_its_result_is_seen_and_kept(shared):
    done = await answered(shared, ALARM, '{"severity": "dire"}', "It is bad.", HIGH)
    first, second, third = shared.model.requests
    assert '"enum":["low","high"]' in first["messages"][0]["content"]
    assert second["messages"][-2]["content"] == '{"severity": "dire"}'
    assert "$.severity: 'dire' is not one of ['low', 'high']" in last_message(second)
    assert "not one valid JSON value" in last_message(third)
    assert (tokens(shared, done), done["usage"]) == ([HIGH], {"inputTokens": 33, "outputTokens": 21})
    history = (await shared.user.call("history"))["history"]
    assert [each["content"] for each in history] == ["Boiler at 130 °C", HIGH]


@pytest.mark.parametrize(
    ("schema", "reply", "cause"),
    [
        (ALARM, "{}", "'severity' is a required property"),
        (ALARM, [*ending()], "not one valid JSON"),
        (ALARM, f'Not {{"severity": "low"}} but {HIGH}', "several different"),
        ({"type": "number"}, "NaN", "not one valid JSON"),
        ({"not": {"type": "string"}}, '{"answer": "eight"}', "should not be valid"),
        ({"type": "integer"}, "true", "not of type"),
        ({"type": "integer"}, ["12", *ending("length")], "cut off"),
        ({"pattern": r"^\d+$"}, '"12\\n"', "does not match"),
        ({"format": "date-time"}, '"2026-02-30T10:00:00Z"', "date-time"),
        (ALARM, calls(("remember", {"key": "a", "value": "b"})), "not one valid JSON"),
    ],
)
async def test_a_schema_that_is_never_met_ends_in_an_error_without_data(shared, schema, reply, cause):
    done = await answered(shared, schema, reply)
    assert (done["status"], done["error"]["code"], done["text"]) == ("error", "invalid_answer", "")
    assert cause in done["error"]["message"] and "data" not in done
    assert (len(shared.model.requests), done["usage"]["outputTokens"]) == (3, 21)
    seen = {event["type"] for event in shared.user.events(done["requestId"])}
    assert seen <= {"accepted", "start", "error", "done"}
    kept = (await shared.user.call("history"))["history"]
    assert [(each["status"], each["content"]) for each in kept[1:]] == [("error", "")]


@pytest.mark.parametrize("refusal", [(400, "unknown field"), (500, "invalid JSON schema in format")])
async def test_a_server_that_refuses_the_schema_is_not_sent_it_again_in_the_turn(shared, refusal):
    assert "data" in await answered(shared, ALARM, fails(*refusal), "No idea", HIGH)
    assert ["response_format" in each for each in shared.model.requests] == [True, False, False]


async def test_a_broken_stream_is_asked_again_and_a_failing_model_keeps_its_own_error(shared):
    assert tokens(shared, await answered(shared, ALARM, ['{"sever', CUT], HIGH)) == [HIGH]
    assert (await answered(shared, ALARM, "No", fails(401)))["error"]["code"] == "model_auth"


async def test_a_cancelled_turn_has_no_data(shared):
    shared.model.will([delta(content=HIGH), asyncio.Event()])
    asked = await shared.user.send("Fire", responseSchema=ALARM)
    await shared.model.asked()
    await shared.user.call("cancel")
    done = await shared.user.done(asked)
    assert (done["status"], done["text"], "data" in done) == ("cancelled", "", False)


async def test_secrets_reach_neither_the_model_nor_the_data(shared):
    text = {"type": "string"}
    schema = record(
        note=text | {"description": f"As with {SECRET}"},
        password=text | {"default": "tulip-meadow"},
        token={"enum": ["valid", "expired"]},
    )
    wrong = json.dumps({"note": [SECRET], "password": "tulip-meadow"})
    right = json.dumps({"note": f"Use {SECRET}", "password": "tulip-meadow", "token": "expired"})
    done = await answered(shared, schema, wrong, right)
    assert done["data"] == {"note": "Use [REDACTED]", "password": "[REDACTED]", "token": "expired"}
    everything = json.dumps([shared.model.requests, shared.user.events()])
    assert SECRET not in everything and "tulip" not in everything


async def test_an_answer_that_only_a_secret_satisfies_is_not_delivered(shared):
    done = await answered(shared, {"type": "string", "pattern": "^sk-"}, json.dumps(SECRET))
    assert "looked like a secret" in done["error"]["message"] and SECRET not in json.dumps(done)


async def test_the_model_gets_no_tools_but_sees_the_flow_that_the_request_names(shared):
    done = await answered(shared, ALARM, HIGH, scenario="development", flowData=two_tabs()[:4])
    assert [event["tool"] for event in shared.user.events(done["requestId"], type="tool_call")] == [
        "get-flow"
    ]
    (request,) = shared.model.requests
    assert "tools" not in request and "Garage" in last_message(request)


async def test_a_pattern_that_backtracks_is_stopped_while_the_worker_goes_on(shared):
    shared.model.will(says(json.dumps("a" * 60 + "!")), says('"aaa"'))
    done = await shared.user.ask("Go", responseSchema=BACKTRACKS)
    assert done["data"] == "aaa" and "took too long" in last_message(shared.model.requests[1])


async def test_the_validator_comes_back_when_it_was_killed(shared):
    await answered(shared, ALARM, HIGH)
    (validator,) = validators(shared)
    validator.kill()
    assert "data" in await answered(shared, ALARM, HIGH) and len(shared.model.requests) == 2


@pytest.mark.slow
async def test_the_validator_starts_with_the_first_typed_turn_and_ends_with_its_worker(
    broker, redis_server, tmp_path
):
    async with site(broker, redis_server, tmp_path) as own:
        await own.user.ask("Hello")
        assert validators(own) == []
        await answered(own, ALARM, HIGH)
        (validator,) = validators(own)

    async def ended():
        return not validator.is_running() or validator.status() == psutil.STATUS_ZOMBIE

    await eventually(ended)
