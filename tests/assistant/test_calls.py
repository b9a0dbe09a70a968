"""The calls, over MQTT and over Redis."""

import asyncio
import json
import uuid

import pytest
import pytest_asyncio

from flowhand.store.client import Store
from tests.support.model import says

pytestmark = pytest.mark.asyncio(loop_scope="module")

FLOW = [{"id": "a", "type": "inject", "x": 1, "y": 1, "wires": [[]]}]


@pytest_asyncio.fixture(loop_scope="module")
async def store(shared):
    async with Store(shared.settings) as opened:
        yield opened


@pytest.fixture(params=["mqtt", "redis"])
def call(request, shared, store):
    user = shared.user

    async def over_redis(op, **fields):
        name, session = user.home.split("/")
        request_id = uuid.uuid4().hex
        payload = {"op": op, "requestId": request_id, "userId": name, "sessionId": session, **fields}
        await store.redis.xadd(store.keys.requests, {"request": json.dumps(payload)})
        return (await user.until(lambda: user.on(f"chat/{user.home}/result", request_id)))[0]

    return user.call if request.param == "mqtt" else over_redis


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
    assert [each["sessionId"] for each in (await call("sessions"))["sessions"]] == ["home"]

    assert (await call("forget", scope="all"))["forgotten"] == 2
    assert (await call("history"))["history"] == (await call("search", query="tree"))["results"] == []
    async for key in store.redis.scan_iter(f"{shared.settings.key_prefix}:*"):
        assert word.encode() not in (await store.redis.dump(key) or b""), key


async def test_a_saved_template_is_found_beside_the_shipped_ones(call):
    assert (await call("save-template", name="Quarry siren", flow=json.dumps(FLOW)))["ok"]
    assert (await call("templates", query="quarry siren"))["templates"][0]["name"] == "Quarry siren"
    assert len((await call("templates"))["templates"]) == 13


@pytest.mark.parametrize(
    ("op", "fields", "cause"),
    [("dance", {}, "history"), ("search", {}, '"query"'), ("history", {"limit": "many"}, '"limit"')],
)
async def test_a_bad_call_names_the_cause(call, op, fields, cause):
    error = (await call(op, **fields))["error"]
    assert error["code"] == "invalid_request" and cause in error["message"]


async def test_a_call_runs_once_for_its_id(shared):
    user = shared.user
    first = await user.call("history", requestId="same")
    await user.ask("hello")
    assert await user.call("history", requestId="same") == first
    assert (await user.call("sessions", requestId="same"))["error"]["code"] == "conflict"


async def test_a_call_does_not_wait_behind_a_turn(shared, call):
    gate = asyncio.Event()
    shared.model.will(says("Busy", gate))
    await shared.user.event("token", await shared.user.send("hello"))
    assert (await call("history"))["history"] == []
    gate.set()
