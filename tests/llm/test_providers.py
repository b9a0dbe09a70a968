"""What holds for every provider, each through its real client."""

import asyncio
import json
import time

import pytest
from aiohttp import web
from langchain_core.messages import ToolMessage

from flowhand.llm import models
from flowhand.protocol.events import Usage
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.toolbox import Toolbox
from tests.support.model import CUT, ScriptedModel
from tests.support.provider_asking import KEY, PROMPT, asking, profiles_file
from tests.support.provider_wires import GOOGLES_WARNING, WIRES, data
from tests.support.tools import built_in

pytestmark = pytest.mark.filterwarnings(GOOGLES_WARNING)

CALLS = [("get-flow", {"id": "Küche"}), ("get-settings", {}), ("get-node-info", {"ids": ["a", "b"]})]
ANSWERED = [(name, arguments, f"found by {name}") for name, arguments in CALLS]
SCHEMA = {"type": "object", "properties": {"level": {"type": "integer", "minimum": 1}}, "required": ["level"]}


def only(*names):
    return pytest.mark.parametrize("wire", names, indirect=True)


@pytest.fixture(params=WIRES)
def wire(request):
    return WIRES[request.param]


@pytest.fixture
async def tools():
    plain = [tool for tool in built_in().values() if tool.effect != "proposes" and tool.name != "read-topic"]
    async with Toolbox(Settings(), Redactor(), plain) as toolbox:
        return toolbox.schemas(toolbox.names)


def with_results(reply):
    message, calls = reply.calls()
    return [*PROMPT, message, *(ToolMessage(f"found by {call.name}", tool_call_id=call.id) for call in calls)]


async def test_streams_an_answer_and_counts_its_tokens(connect, model, wire):
    ask = await connect(max_tokens=50)
    events, go_on = wire.reply("Grü", "ße 你好"), asyncio.Event()
    first = next(n for n, event in enumerate(events) if "Grü".encode() in event) + 1
    model.will([*events[:first], go_on, *events[first:]])
    asked = asyncio.create_task(ask())
    await ask.hears("Grü")
    go_on.set()
    reply = await asked
    assert (reply.text, ask.said(), reply.truncated) == ("Grüße 你好", ["Grü", "ße 你好"], False)
    assert ask.meter.usage == Usage(input_tokens=11, output_tokens=7)
    assert model.headers[0][wire.key_header].removeprefix("Bearer ") == KEY
    assert wire.max_tokens(model.requests[0]) == 50


async def test_reasoning_is_no_part_of_the_answer(ask, model, wire):
    model.will(wire.reply("Yes", thought="Let me see"), wire.reply("<thi", "nk>Hm</th", "ink>\n\nNo <"))
    assert ((await ask()).text, ask.said("reasoning")) == ("Yes", ["Let me see"])
    assert ((await ask()).text, "".join(ask.said("reasoning"))) == ("No <", "Hm")


@pytest.mark.parametrize("thought", [None, "I need three things"])
async def test_parallel_calls_go_back_as_the_provider_demands(ask, model, wire, tools, thought):
    model.will(wire.reply("Looking.", thought=thought, calls=CALLS), wire.reply("Done"))
    reply = await ask(tools=tools)
    calls = reply.calls()[1]
    assert [(call.name, call.arguments) for call in calls] == CALLS
    assert len({call.id for call in calls}) == 3
    assert (await ask(with_results(reply), tools=tools)).text == "Done"
    assert wire.sent_back(model.requests[1], thought) == ANSWERED


async def test_the_tools_schemas_arrive_unchanged(ask, model, wire, tools):
    model.will(wire.reply("Hello"))
    await ask(tools=tools)
    assert wire.tools(model.requests[0]) == WIRES["openai"].tools({"tools": tools})


@pytest.mark.parametrize("second", ["openai", "anthropic", "google"])
async def test_another_provider_takes_over_amid_tool_calls(model, wire, tools, second):
    other = WIRES[second]
    async with ScriptedModel() as spare:
        file = {
            "default": {"model": f"{wire.name}:{wire.model}", "baseUrl": model.url, "fallback": "spare"},
            "spare": {"model": f"{second}:{other.model}-spare", "baseUrl": spare.url},
        }
        model.will(wire.reply("Looking.", thought="Hm", calls=CALLS), wire.refusal(404))
        spare.will(other.reply("Done"))
        async with asking(profiles_file=profiles_file(file)) as ask:
            assert (await ask(with_results(await ask(tools=tools)), tools=tools)).text == "Done"
    assert other.sent_back(spare.requests[0]) == ANSWERED


async def test_a_truncated_reply_runs_no_call(ask, model, wire, tools):
    model.will(wire.reply("So far", calls=CALLS, truncated=True))
    reply = await ask(tools=tools)
    assert (reply.text, reply.truncated, reply.calls()) == ("So far", True, (None, []))


async def test_a_refused_key_is_reported_after_one_request(ask, model, wire):
    model.will(wire.wrong_key(KEY))
    failure = await ask.failure()
    assert (failure.code, len(model.requests)) == ("model_auth", 1)
    assert KEY not in str(failure.values)


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (503, 3), (529, 3), (400, 1), (404, 1)])
async def test_only_flowhand_retries_and_no_key_is_quoted(ask, model, wire, status, requests):
    model.respond = lambda _: wire.refusal(status, f"no luck with {KEY} today")
    failure = await ask.failure()
    assert (failure.code, len(model.requests)) == ("model_unavailable", requests)
    assert f"HTTP {status}" in failure.values["cause"]
    assert "no luck" in failure.values["cause"]
    assert KEY not in failure.values["cause"]


async def test_a_rate_limit_is_waited_out(ask, model, wire):
    model.will(
        *(wire.refusal(429) for _ in range(4)), wire.refusal(429, **{"Retry-After": "0.3"}), wire.reply("Hi")
    )
    started = time.monotonic()
    assert (await ask()).text == "Hi"
    assert time.monotonic() - started >= 0.3


async def test_a_wait_past_half_the_turn_is_not_begun(ask, model, wire):
    model.will(wire.refusal(429, **{"Retry-After": "61"}))
    assert ((await ask.failure()).code, len(model.requests)) == ("model_unavailable", 1)


@only("openai", "google")
async def test_googles_retry_delay_counts_as_retry_after(ask, model):
    body = WIRES["google"].error(429, "quota")
    body["error"]["details"] = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "61s"}]
    model.will(web.json_response(body, status=429))
    assert ((await ask.failure()).code, len(model.requests)) == ("model_unavailable", 1)


async def test_an_error_in_the_stream_is_retried_only_before_the_first_token(ask, model, wire):
    events, go_on = wire.reply("Half", " more"), asyncio.Event()
    first = next(n for n, event in enumerate(events) if b"Half" in event) + 1
    model.will(
        [wire.error_event("early")], [*events[:first], go_on, wire.error_event("late"), *events[first:]]
    )
    asked = asyncio.create_task(ask.failure())
    await ask.hears("Half")
    go_on.set()
    assert "late" in (await asked).values["cause"]
    assert (ask.said(), len(model.requests)) == (["Half"], 2)
    assert ask.meter.usage.output_tokens > 0


@pytest.mark.parametrize("ending", [[], [CUT]], ids=["cleanly", "abruptly"])
@pytest.mark.parametrize("step", [None, pytest.param(7, marks=pytest.mark.slow)], ids=["events", "bytes"])
async def test_a_cut_stream_never_ends_well(ask, model, wire, tools, monkeypatch, ending, step):
    monkeypatch.setattr(models, "_TRIES", 1)
    events = wire.reply("One", thought="Hm", calls=CALLS[:2])
    body = b"".join(events[: wire.whole(events)]).rstrip()
    edges = [len(b"".join(events[:n])) for n in range(wire.whole(events))]
    for end in range(0, len(body), step) if step else [*edges, *(edge + 30 for edge in edges), len(body) - 1]:
        model.will([body[:end], *ending])
        assert (await ask.failure(tools=tools[:2])).code == "model_unavailable"


async def test_a_dropped_connection_is_tried_three_times(ask, model):
    model.respond = lambda _: [CUT]
    assert ((await ask.failure()).code, len(model.requests)) == ("model_unavailable", 3)


@pytest.mark.parametrize("during", ["silence", "reading", "publishing"])
async def test_cancelling_closes_the_connection(ask, model, wire, tools, during):
    events, never, heard = wire.reply("Half", " more"), asyncio.Event(), asyncio.Event()
    first = next(n for n, event in enumerate(events) if b"Half" in event) + 1
    model.will([never] if during == "silence" else [*events[:first], never])

    async def listen(_):
        heard.set()
        if during == "publishing":
            await never.wait()

    asked = asyncio.create_task(ask(listener=listen, tools=tools[:1]))
    await (model.asked() if during == "silence" else heard.wait())
    asked.cancel()
    async with asyncio.timeout(10):
        with pytest.raises(asyncio.CancelledError):
            await asked
        await model.until(lambda: model.open == 0)


async def test_more_than_a_hundred_streams_run_at_once(ask, model, wire):
    together = asyncio.Event()
    model.respond = lambda _: [together, *wire.reply("Hi")]
    asked = asyncio.gather(*(ask() for _ in range(110)))
    await model.until(lambda: model.open == 110)
    together.set()
    assert {reply.text for reply in await asked} == {"Hi"}


async def test_a_schema_is_enforced_and_left_out_if_the_server_refuses_it(ask, model, wire):
    model.will(wire.refusal(400, "unsupported"), wire.reply('{"level": 2}'))
    assert json.loads((await ask(schema=SCHEMA)).text) == {"level": 2}
    first, second = model.requests
    match wire.name:
        case "openai":
            assert first.pop("response_format")["json_schema"]["schema"] == SCHEMA
        case "deepseek":
            assert first.pop("response_format") == {"type": "json_object"}
        case "anthropic":
            assert first.pop("output_config")["format"]["schema"]["required"] == ["level"]
        case "google":
            assert first["generationConfig"].pop("responseJsonSchema") == SCHEMA
            assert first["generationConfig"].pop("responseMimeType") == "application/json"
    assert first == second


@only("anthropic")
@pytest.mark.parametrize("value", [{"type": "object"}, {}, True])
async def test_anthropic_gets_no_schema_that_it_would_narrow(ask, model, wire, value):
    model.will(wire.reply("{}"))
    await ask(schema={"type": "object", "properties": {"any": value}})
    assert "output_config" not in model.requests[0]


@only("google")
@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "LANGUAGE", "OTHER"])
async def test_googles_other_endings_are_failures(ask, model, wire, reason):
    model.will(wire.reply("Half", reason=reason))
    assert reason.lower() in (await ask.failure()).values["cause"]


@only("google")
async def test_a_blocked_prompt_says_so(ask, model):
    model.will([data({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})])
    assert "PROHIBITED_CONTENT" in (await ask.failure()).values["cause"]
    assert len(model.requests) == 1


async def test_the_probe_asks_for_a_few_tokens(ask, model, wire):
    model.will(wire.reply("OK", truncated=True))
    await ask.models.probe()
    assert wire.max_tokens(model.requests[0]) == 16


@only("anthropic", pytest.param("google", marks=pytest.mark.slow))
async def test_a_worker_runs_a_tool_turn(pool, model, user, wire):
    calls = [("remember", {"key": "pump", "value": "P-101"}), ("search_memory", {"query": "valve"})]
    model.will(wire.reply(thought="Two things", calls=calls), wire.reply("Noted."))
    await pool.start(FLOWHAND_MODEL=f"{wire.name}:{wire.model}")
    done = await user.ask("The pump is called P-101")
    assert (done["status"], done["text"]) == ("ok", "Noted.")
    assert done["usage"] == {"inputTokens": 22, "outputTokens": 14}
    assert [result[:2] for result in wire.sent_back(model.requests[1], "Two things")] == calls
