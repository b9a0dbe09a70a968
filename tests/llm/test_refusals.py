"""Each provider's way of refusing a request, a model or an account."""

import pytest
from aiohttp import web
from langchain_core.messages import ToolMessage

from flowhand.default_models import DEFAULT_MODELS
from flowhand.llm.models import ToolsRejected
from flowhand.local import checks
from flowhand.settings import Settings
from tests.support.model import ScriptedModel, says
from tests.support.provider_asking import KEY, PROMPT
from tests.support.provider_rules import (
    Ollama,
    functions,
    reasoning_model,
    refused,
    response_events,
    responses_fault,
    serves,
)
from tests.support.provider_wires import GOOGLES_WARNING, WIRES

pytestmark = pytest.mark.filterwarnings(GOOGLES_WARNING)

FUNCTION = {"name": "a", "description": "A", "parameters": {"type": "object", "properties": {}}}
TOOLS = [{"type": "function", "function": FUNCTION}]


@pytest.fixture
def wire(request):
    return WIRES[getattr(request, "param", "openai")]


def needs_responses(request):
    if "input" in request:
        return responses_fault(request) or response_events("Hi")
    return reasoning_model(request, has_none=False) or says("Hi")


def doctor(model, name="openai:next-year", **more):
    return checks.model(Settings(**{"model": name, "model_base_url": model.url} | more))


@pytest.mark.parametrize("name", [DEFAULT_MODELS["openai"], "openai/gpt-5.6", "next-year"])
async def test_a_reasoning_model_gets_tools_a_temperature_and_a_limit(connect, model, name):
    model.respond = lambda request: reasoning_model(request) or says("Hi")
    ask = await connect(model=f"openai:{name}", temperature=0.2, max_tokens=50)
    assert (await ask(tools=TOOLS)).text == "Hi"
    learning = len(model.requests)
    await ask(tools=TOOLS)
    assert len(model.requests) == learning + 1 and (learning == 1 or name != DEFAULT_MODELS["openai"])
    assert (model.requests[-1]["temperature"], model.requests[-1]["max_completion_tokens"]) == (0.2, 50)


@pytest.mark.parametrize("name", ["gpt-6-astra", "next-year"])
async def test_a_model_that_always_reasons_calls_tools_through_responses(connect, model, name):
    model.respond = needs_responses
    ask = await connect(model=f"openai:{name}", temperature=0.2, max_tokens=50)
    assert (await ask(tools=TOOLS)).text == "Hi"
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}
    call = {"type": "function_call", "call_id": "c1", "name": "a", "arguments": '{"n": 1}'}
    model.will(response_events(items=[thought, call]))
    message, calls = (await ask(tools=TOOLS)).calls()
    assert [(each.name, each.arguments) for each in calls] == [("a", {"n": 1})]
    await ask([*PROMPT, message, ToolMessage("found", tool_call_id="c1")], tools=TOOLS)
    sent, result = model.requests[-1], {"type": "function_call_output", "call_id": "c1", "output": "found"}
    assert (model.paths[-1], sent["input"][2:]) == ("/v1/responses", [thought, call, result])
    assert (sent["store"], sent["max_output_tokens"], ask.meter.usage.output_tokens) == (False, 50, 7)


async def test_a_reply_through_responses_is_whole_or_says_that_it_is_not(ask, model):
    only = refused("This model is only supported in v1/responses and not in v1/chat/completions.", 404)
    model.will(only, response_events("So far", end="incomplete"), response_events("Half")[:-1])
    assert (await ask(schema={"type": "object"})).truncated
    assert model.requests[1]["text"]["format"]["schema"] == {"type": "object"}
    assert "ended before" in (await ask.failure()).values["cause"]


async def test_a_gateway_without_responses_leaves_guided_calls(ask, model):
    model.respond = lambda request: (
        web.Response(status=404) if "input" in request else needs_responses(request)
    )
    with pytest.raises(ToolsRejected):
        await ask(tools=TOOLS)
    assert (await ask()).text == "Hi"


async def test_a_refusal_that_no_change_cures_changes_nothing(connect, model):
    ask = await connect(temperature=0.2)
    model.respond = lambda _: refused("Unsupported: temperature, reasoning_effort, stream_options")
    assert "Unsupported" in (await ask.failure()).values["cause"]
    model.will(says("Hi"))
    await ask()
    assert model.requests[-1] == model.requests[0]


@pytest.mark.parametrize("wire", ["deepseek"], indirect=True)
async def test_deepseek_is_told_not_to_think(ask, model):
    await ask()
    assert model.requests[0]["thinking"] == {"type": "disabled"}


@pytest.mark.parametrize("wire", ["anthropic"], indirect=True)
@pytest.mark.parametrize("name", ["claude-haiku-5-5", "claude-opus-5-5", "next-year"])
async def test_a_claude_that_takes_no_temperature_gets_none(connect, model, wire, name):
    no = "`temperature` is deprecated for this model."
    model.respond = lambda request: wire.refusal(400, no) if "temperature" in request else wire.reply("Hi")
    assert (await (await connect(model=f"anthropic:{name}", temperature=0.2))()).text == "Hi"


@pytest.mark.parametrize("wire", ["google"], indirect=True)
async def test_gemini_gets_the_ids_of_its_calls_back(ask, model, wire):
    model.will(wire.reply(calls=[("a", {}), ("a", {"n": 1})]), wire.reply("Done"))
    message, calls = (await ask(tools=TOOLS)).calls()
    await ask([*PROMPT, message, *(ToolMessage("1", tool_call_id=call.id) for call in calls)], tools=TOOLS)
    parts = [part for content in model.requests[1]["contents"][1:] for part in content["parts"]]
    ids = [(part.get("functionCall") or part["functionResponse"])["id"] for part in parts]
    assert ids == ["fc0", "fc1", "fc0", "fc1"]


def quota(period):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    return {
        "message": "You exceeded your current quota, please check your plan and billing details.",
        "details": [{"violations": [violation]}],
    }


@pytest.mark.parametrize(
    ("wire", "status", "error"),
    [
        ("openai", 429, {"type": "insufficient_quota", "code": "a_new_code"}),
        ("openai", 429, {"code": "credit_balance_exhausted"}),
        ("openai", 429, {"code": "organization_usage_limit_exceeded"}),
        ("openai", 429, {"code": "project_spend_limit_exceeded"}),
        ("openai", 400, {"type": "budget_exceeded"}),
        ("deepseek", 402, {"message": "Insufficient Balance"}),
        ("anthropic", 400, {"message": "Your credit balance is too low to access the Anthropic API."}),
        ("anthropic", 400, {"message": "You have reached your specified API usage limits."}),
        ("anthropic", 429, {"details": {"error_code": "enforced_spend_limit_reached"}}),
        ("google", 429, {"message": "Your prepayment credits are depleted."}),
        ("google", 429, quota("Day")),
    ],
    indirect=["wire"],
)
async def test_a_spent_account_fails_at_once_and_says_so(ask, model, wire, locales, status, error):
    body = wire.error(status, "No.")
    model.respond = lambda _: web.json_response(body | {"error": body["error"] | error}, status=status)
    failure = await ask.failure(schema={"type": "object", "properties": {}})
    assert "used up its credit" in locales.english.problem(failure).message
    assert len(model.requests) == 1


@pytest.mark.parametrize("wire", ["google"], indirect=True)
async def test_a_quota_for_one_minute_is_waited_out(ask, model, wire):
    model.will(web.json_response({"error": {"code": 429} | quota("Minute")}, status=429), wire.reply("Hi"))
    assert (await ask()).text == "Hi"


@pytest.mark.parametrize(
    ("wire", "status", "words"),
    [
        ("openai", 404, "The model `old` does not exist or you do not have access to it."),
        ("openai", 404, "model 'old' not found"),
        ("openai", 400, "old is not a valid model ID"),
        ("deepseek", 400, "The supported API model names are others, but you passed old."),
        ("deepseek", 400, "Model Not Exist"),
        ("anthropic", 404, "model: old"),
        ("google", 404, "models/old is not found for API version v1beta"),
    ],
    indirect=["wire"],
)
async def test_a_model_that_has_ended_is_named_with_those_there_are(
    connect, model, wire, locales, status, words
):
    names = ["new-a", "new-b", "text-embedding-9"]
    listing = {"models": [{"name": f"models/{name}"} for name in names]}
    model.routes = {"/v1beta/models": serves(listing)}
    if wire.name != "google":
        model.routes = {"/v1/models": serves({"data": [{"id": name} for name in names]})}
    model.respond = lambda _: wire.refusal(status, words)
    failure = await (await connect(model=f"{wire.name}:old")).failure()
    result = await doctor(model, f"{wire.name}:old", **{f"{wire.name.upper()}_API_KEY": KEY})
    assert result.state == "failed"
    for said in (locales.english.problem(failure).message, result.detail):
        assert "does not know the model old" in said and "It has: new-a, new-b." in said


async def test_a_server_that_is_down_names_the_setting(connect, locales):
    ask = await connect(model_base_url=ScriptedModel().url)
    assert "FLOWHAND_MODEL_BASE_URL" in locales.english.problem(await ask.failure()).message


async def test_doctor_asks_with_the_real_tools(model):
    model.respond = lambda request: reasoning_model(request) or says("OK")
    assert (await doctor(model, temperature=0.2, rehearsal_url=model.url)).state == "ok"
    assert {"build-flow", "remember", "publish-topic"} <= functions(model.requests[-1]).keys()
    model.respond = lambda request: refused("No way") if "tools" in request else says("OK")
    assert "No way" in (await doctor(model)).detail
    assert (await doctor(model, model_tool_calls="guided")).state == "ok"


async def test_doctor_tries_the_fallback_too(model):
    model.respond = lambda request: refused("Unknown model") if request["model"] == "old" else says("OK")
    assert "does not know the model old" in (await doctor(model, fallback_model="openai:old")).detail


async def test_doctor_notes_a_last_day_a_small_context_and_a_lack_of_tools(model):
    Ollama(model, "next-year", 4096)
    model.routes["/v1/models"] = serves({"data": [{"id": "next-year", "shutdown_date": "2027-01-14"}]})
    model.will(refused("next-year does not support tools"))
    result = await doctor(model)
    assert result.state == "note"
    assert all(words in result.detail for words in ("2027-01-14", "OLLAMA_CONTEXT_LENGTH", "guided"))


async def test_doctor_names_the_setting_for_its_timeout(model):
    model.will([60])
    assert "FLOWHAND_TURN_TIMEOUT_SECONDS" in (await doctor(model, turn_timeout_seconds=0.05)).detail


@pytest.mark.parametrize(("settings", "budget"), [({}, 2458), ({"prompt_tokens": 9000}, 9000)])
async def test_an_ollama_that_does_not_tell_its_context_is_taken_to_be_small(
    connect, model, settings, budget
):
    model.routes["/api/ps"] = serves({"models": []})
    ask = await connect(**settings)
    assert (await ask.models.fitted(ask.profile))[0].prompt_tokens == budget
