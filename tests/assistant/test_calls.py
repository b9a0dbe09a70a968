"""The calls, over MQTT, Redis and HTTP."""

import asyncio
import json
import uuid

import pytest
import pytest_asyncio

from flowhand.store.client import Store
from tests.support.model import says
from tests.support.ways import way_in

pytestmark = pytest.mark.asyncio(loop_scope="module")

FLOW = [{"id": "a", "type": "inject", "x": 1, "y": 1, "wires": [[]]}]


@pytest_asyncio.fixture(loop_scope="module")
async def store(shared):
    async with Store(shared.settings) as opened:
        yield opened


@pytest_asyncio.fixture(params=["mqtt", "stream", "http"], loop_scope="module")
async def call(request, shared, shared_gateway):
    async with way_in(request.param, shared.user, shared_gateway) as way:
        yield way.call


async def test_scenarios_come_in_the_language_asked_for(call):
    scenarios = (await call("scenarios", lang="zh_cn"))["scenarios"]
    assert len(scenarios) == 7
    assert "当前流程" in scenarios["development"]["keywords"][0]["key"]


async def test_execute_tool_gives_json_text_or_the_reason(call):
    await call("execute-tool", toolName="set_user_preference", parameters={"key": "units", "value": "bar"})
    result = await call("execute-tool", toolName="get_user_preferences")
    assert result["ok"] and result["success"] and "bar" in json.dumps(json.loads(result["result"]))
    refused = await call("execute-tool", toolName="nonesuch")
    assert (refused["ok"], refused["success"], refused["error"]["code"]) == (False, False, "not_found")


async def test_memory_can_be_searched_counted_and_forgotten(shared, call, store):
    word = f"quince{uuid.uuid4().hex[:6]}"
    await shared.user.ask(f"the {word} tree needs water")
    assert word in (await call("search", query=word))["results"][0]["content"]
    assert (await call("memory-stats"))["stats"]["messages"] == 2
    (session,) = (await call("sessions"))["sessions"]
    assert (session["sessionId"], session["title"]) == ("home", f"the {word} tree needs water")

    assert (await call("forget", scope="all"))["forgotten"] == 2
    assert (await call("history"))["history"] == (await call("search", query="tree"))["results"] == []
    async for key in store.redis.scan_iter(f"{shared.settings.key_prefix}:*"):
        assert word.encode() not in (await store.redis.dump(key) or b""), key


async def test_a_saved_template_is_found_beside_the_shipped_ones(call):
    assert (await call("save-template", name="Quarry siren", flow=json.dumps(FLOW)))["ok"]
    assert (await call("templates", query="quarry siren"))["templates"][0]["name"] == "Quarry siren"
    assert len((await call("templates"))["templates"]) == 50


@pytest.mark.parametrize(
    ("op", "fields", "cause"),
    [("search", {}, '"query"'), ("history", {"limit": "many"}, '"limit"')],
)
async def test_a_bad_call_names_the_cause(call, op, fields, cause):
    error = (await call(op, **fields))["error"]
    assert error["code"] == "invalid_request" and cause in error["message"]


@pytest.mark.parametrize("call", ["mqtt", "stream"], indirect=True)
async def test_an_unknown_op_is_told_the_known_ones(call):
    error = (await call("dance"))["error"]
    assert error["code"] == "invalid_request" and "history" in error["message"]


async def test_a_title_is_the_start_of_the_first_message_on_one_line(shared):
    for message in ("Pump\n\n" + "stalls " * 30, "And now?"):
        await shared.user.ask(message)
    title = (await shared.user.call("sessions"))["sessions"][0]["title"]
    assert (title[:12], title[-1], len(title)) == ("Pump stalls ", "…", 80)


async def test_a_call_runs_once_for_its_id(shared, call):
    first = await call("history", requestId="same")
    await shared.user.ask("hello")
    assert await call("history", requestId="same") == first
    assert (await call("sessions", requestId="same"))["error"]["code"] == "conflict"


async def test_a_call_does_not_wait_behind_a_turn(shared, call):
    gate = asyncio.Event()
    shared.model.will(says("Busy", gate))
    await shared.user.event("token", await shared.user.send("hello"))
    assert (await call("history"))["history"] == []
    gate.set()
