"""The ways in which OpenAI-compatible servers differ."""

import asyncio
import json
import time

import pytest
from aiohttp import ClientSession, web
from langchain_core.messages import ToolMessage

from flowhand.llm import compatible, providers
from flowhand.llm.models import ToolsRejected
from flowhand.llm.profiles import ModelSpec
from tests.support.model import CUT, delta, ending, fails, says
from tests.support.provider_asking import PROMPT
from tests.support.provider_wires import WIRES, data

TOOLS = [
    {"type": "function", "function": {"name": "a", "description": "A", "parameters": {"type": "object"}}}
]
STREAM = b"".join(WIRES["openai"].reply("Grüße ", "你好 🙂"))
WHOLE = json.dumps(
    {"choices": [{"message": {"content": "Grüße 你好 🙂"}, "finish_reason": "stop"}]}, indent=1
)


def part(name=None, arguments=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.fixture
def slow_merging(monkeypatch):
    """Whatever waits to be merged now never arrives."""
    monkeypatch.setattr(compatible, "MERGE_SECONDS", 1000)


@pytest.mark.parametrize(
    "before",
    [[], [delta(reasoning="Hm"), delta(reasoning="m")], ["<think>Hm", "m</think>", "\n\n"], ["<"], ["\n"]],
    ids=["nothing", "reasoning", "tags", "held back", "white space"],
)
async def test_the_first_word_goes_at_once_and_the_rest_is_merged(ask, model, slow_merging, before):
    go_on = asyncio.Event()
    model.will(says(*(each for step in before for each in (step, 0.01)), "One", go_on, " 2", 0.01, " 3"))
    asked = asyncio.create_task(ask())
    await ask.hears("One")
    go_on.set()
    await asked
    assert ask.said()[-1] == " 2 3"


async def test_reasoning_is_merged_too(ask, model, slow_merging):
    go_on = asyncio.Event()
    model.will(says("<think>a", go_on, "b", 0.01, "c", 0.01, "</think>Yes"))
    asked = asyncio.create_task(ask())
    await ask.hears("a", "reasoning")
    go_on.set()
    assert ((await asked).text, ask.said("reasoning")) == ("Yes", ["a", "bc"])


async def test_merged_text_does_not_wait_for_the_next_token(ask, model):
    gates = [asyncio.Event() for _ in range(4)]
    model.will(
        says(delta(reasoning="a"), gates[0], delta(reasoning="b"), gates[1], "c", gates[2], "d", gates[3])
    )
    asked = asyncio.create_task(ask())
    for gate, heard in zip(gates, [("a", "reasoning"), ("b", "reasoning"), ("c",), ("d",)], strict=True):
        await ask.hears(*heard)
        gate.set()
    assert (await asked).text == "cd"


@pytest.mark.parametrize(
    ("body", "label"),
    [
        (STREAM.replace(b"\n", b"\r\n"), "text/event-stream"),
        (STREAM.replace(b"\n", b"\r"), "text/event-stream"),
        (STREAM.replace(b"data: ", b": busy\n\nid: 1\nretry: 5\nevent: message\nnoise\ndata:"), "text/plain"),
        (b"\xef\xbb\xbf" + STREAM, "text/event-stream"),
        (STREAM, "application/json"),
        (STREAM, "text/html"),
        (STREAM.removesuffix(b"data: [DONE]\n\n"), "text/event-stream"),
        (STREAM + b"data: junk after the end\n\n", "text/event-stream"),
        (data({"choices": [], "prompt_filter_results": []}) + data({"choices": [{}]}) + STREAM, "text/plain"),
        (WHOLE.encode(), "application/json"),
        (b"\n \n" + WHOLE.encode(), "text/event-stream"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_framing_and_labels_make_no_difference(ask, model, body, label):
    model.will(web.Response(body=body, content_type=label))
    assert (await ask()).text == "Grüße 你好 🙂"


async def test_a_character_may_be_split_between_reads(ask, model):
    at = STREAM.index("ü".encode()) + 1
    model.will([STREAM[:at], 0.02, STREAM[at:]])
    assert (await ask()).text == "Grüße 你好 🙂"


async def test_a_connection_lost_after_the_end_loses_nothing(ask, model):
    go_on = asyncio.Event()
    model.will([*says("One", go_on, " two"), CUT])
    asked = asyncio.create_task(ask())
    await ask.hears("One")
    go_on.set()
    assert ((await asked).text, ask.meter.usage.output_tokens) == ("One two", 7)


async def test_a_connection_held_open_after_the_end_is_not_waited_for(ask, model):
    model.will([*says("One"), asyncio.Event()])
    assert (await ask()).text == "One"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"data: {broken\n\n", "not valid JSON"),
        (b"data: \xff\xfe\n\n", "not valid JSON"),
        (b"data: 5\n\n", "5"),
        (data({"error": "out of memory"}), "out of memory"),
        (data({"object": "error", "message": "out of memory"}), "out of memory"),
        (data({"message": "out of memory"}, "error"), "out of memory"),
        (data([{"error": {"message": "out of memory"}}]), "out of memory"),
        (b'{"error": "out of memory"}\n', "out of memory"),
        (b'error: {"message": "out of memory"}\n', "out of memory"),
        (data(delta("error")), "finish_reason is error"),
        (data(delta("insufficient_system_resource")), "insufficient_system_resource"),
        (b"data: [DONE]\n\n", "ended before"),
    ],
)
async def test_junk_or_an_error_fails_the_reply_and_its_half_call(ask, model, bad, cause):
    model.respond = lambda _: [part("a", '{"id": "', index=0, id="x"), bad, *ending("tool_calls")]
    assert cause in (await ask.failure(tools=TOOLS)).values["cause"]
    assert all(reply.calls() == (None, []) for reply in ask.meter.replies)


async def test_an_endless_line_is_given_up(ask, model):
    model.respond = lambda _: [b"data: ", *[b"x" * 2**20] * 8, asyncio.Event()]
    assert "too large" in (await ask.failure()).values["cause"]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, "<!doctype html><title>Open WebUI</title>", "end in /v1?"),
        (404, "404 page not found", "end in /v1?"),
        (307, "", "end in /v1?"),
        (502, "upstream is down", "HTTP 502: upstream is down"),
        (200, '{"error": "Unexpected endpoint"}', "Unexpected endpoint"),
        (429, '{"error": {"message": "No credit", "code": "insufficient_quota"}}', "No credit"),
    ],
)
async def test_what_is_no_answer_names_its_cause(ask, model, status, body, cause):
    model.respond = lambda _: web.Response(status=status, text=body, headers={"Location": model.url})
    assert cause in (await ask.failure()).values["cause"]
    assert len(model.requests) <= 3


@pytest.mark.parametrize(
    "parts",
    [
        [part("a", '{"n": {"m": 1}}', id="x"), part("a", '{"n": 2}', id="y")],
        [part("a", '{"n": {"m": 1}}', id=""), part("a", '{"n": 2}', id="")],
        [part("a", '{"n": {"m": 1}}', index=0, id="x"), part("a", '{"n": 2}', index=0, id="y")],
        [part("a", {"n": {"m": 1}}, index=0, id="x"), part("a", {"n": 2}, index=0, id="x")],
        [part("a", piece, index=0, id="x") for piece in ('{"n": {"m": 1}', "}", "")]
        + [part("a", '{"n": 2}', index=1, id="y")],
        [
            part("a", '{"n": ', index=0),
            part("a", '{"n"', index=1),
            part(None, '{"m": 1}}', index=0),
            part(None, ": 2}", index=1),
        ],
    ],
    ids=["no index", "no index or id", "index 0", "objects and one id", "repeated name", "interleaved"],
)
async def test_calls_are_told_apart_though_the_turn_ends_with_stop(ask, model, parts):
    model.will(says(*parts))
    calls = (await ask(tools=TOOLS)).calls()[1]
    assert [(call.name, call.arguments) for call in calls] == [("a", {"n": {"m": 1}}), ("a", {"n": 2})]
    assert len({call.id for call in calls}) == 2


async def test_half_an_object_is_not_completed(ask, model):
    model.will(says(part("a", '{"id": "pum', id="x")))
    assert (await ask(tools=TOOLS)).calls()[1][0].arguments is None


async def test_a_thought_signature_and_empty_reasoning_go_back(ask, model):
    extra = {"google": {"thought_signature": "c2ln"}}
    model.will(says(delta(reasoning_content=""), part("a", "{}", id="x", extra_content=extra)))
    message, _ = (await ask(tools=TOOLS)).calls()
    await ask([*PROMPT, message, ToolMessage("1", tool_call_id="x")], tools=TOOLS)
    sent = model.requests[1]["messages"][2]
    assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("", extra)


async def test_a_server_that_refuses_stream_options_is_asked_without(ask, model):
    model.will(fails(400, "Unknown field stream_options"), ["Four words, no usage", delta("stop")])
    await ask()
    assert ask.meter.usage.input_tokens > 0 < ask.meter.usage.output_tokens
    await ask()
    assert ["stream_options" in request for request in model.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("status", "words"), [(400, "gemma3 does not support tools"), (500, "tools param requires --jinja flag")]
)
async def test_a_model_without_tools_is_remembered(ask, model, status, words):
    model.will(fails(status, words))
    assert ask.models.takes_tools(ask.profile)
    with pytest.raises(ToolsRejected):
        await ask(tools=TOOLS)
    assert not ask.models.takes_tools(ask.profile)


async def test_a_connection_is_used_again_and_a_stale_one_replaced(connect):
    served = []

    async def serve(reader, writer):
        """Answers twice on a connection, with the body's end a moment late, and hangs up the third time."""
        served.append(0)
        try:
            for answer in (True, True, False):
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0]))
                if answer:
                    served[-1] += 1
                    writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
                    writer.write(b"%x\r\n%s\r\n" % (len(STREAM), STREAM))
                    await asyncio.sleep(0.002)
                    writer.write(b"0\r\n\r\n")
        except (asyncio.IncompleteReadError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        ask = await connect(model_base_url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1")
        assert [(await ask()).text for _ in range(3)] == ["Grüße 你好 🙂"] * 3
        await ask.models.__aexit__()
    assert served == [2, 1]


async def test_retry_after_may_be_a_date(ask, model):
    later = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 3600))
    model.will(fails(429, **{"Retry-After": later}))
    assert "HTTP 429" in (await ask.failure()).values["cause"]


async def test_it_is_still_a_langchain_model(model):
    async with ClientSession() as session:
        chat = providers.build(ModelSpec("openai", "m", f"{model.url}/chat/completions/"), session)
        assert (await chat.ainvoke("Hi")).content == "You said: Hi"
        official = providers.build(ModelSpec("openai", "m", api_key="key", max_tokens=5), session)
        assert official._get_request_payload(PROMPT)["max_completion_tokens"] == 5
