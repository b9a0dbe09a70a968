import asyncio
import dataclasses
import json
import re
import subprocess
import sys
from datetime import date
from types import SimpleNamespace
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel
from structlog.testing import capture_logs

from flowhand.errors import Failure
from flowhand.protocol.ids import Conversation
from flowhand.redaction import PLACEHOLDER, Redactor
from flowhand.settings import Settings
from flowhand.tools import tool_cache
from flowhand.tools.declaration import Declaration
from flowhand.tools.tool import Tool, ToolContext
from flowhand.tools.toolbox import Toolbox

SECRET = "Zq81kd0Pw7Lm3xVb"


class Note(BaseModel):
    """Not for the model."""

    title: str
    copies: int | None = None
    tags: list[str] = []


class Ids(BaseModel):
    ids: list[str] = []


class Flow(BaseModel):
    flow: list[Any] | dict[str, Any] | str
    label: str = ""


class Nothing(BaseModel):
    pass


async def echo(_worker, context, parameters):
    return parameters


WORKER = SimpleNamespace(settings=Settings())
TYPED = [
    Declaration(model.__name__.lower(), "Echo", model, echo).tool(WORKER)
    for model in (Note, Ids, Flow, Nothing)
]


def box(*tools, **settings):
    return Toolbox(Settings(**settings), Redactor([SECRET]), tools)


def doing(action, name="probe", cacheable=False):
    async def run(context, arguments):
        result = action()
        return await result if hasattr(result, "__await__") else result

    return Tool(name, "A probe", {"type": "object", "properties": {}}, run, cacheable)


def raising(error):
    def action():
        raise error

    return doing(action)


def counter():
    return doing(iter(range(10_000)).__next__, "count", cacheable=True)


@pytest.fixture
def context(locales):
    return ToolContext(Conversation("ann", "s1"), locales.english)


def test_a_typed_tool_s_schema_has_no_titles_but_keeps_a_parameter_of_that_name():
    assert TYPED[0].parameters == {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "copies": {"type": "integer"},
            "tags": {"type": "array", "items": {"type": "string"}, "default": []},
        },
        "required": ["title"],
    }


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        ("note", ["a", 2], {"title": "a", "copies": 2}),
        ("note", ["a", None, ["x"]], {"title": "a", "tags": ["x"]}),
        (
            "note",
            {"Title ": "[1]", "copies": "2", "tags": '["x"]'},
            {"title": "[1]", "copies": 2, "tags": ["x"]},
        ),
        ("ids", ["a", "b"], {"ids": ["a", "b"]}),
        ("ids", ["a"], {"ids": ["a"]}),
        ("ids", [["a", "b"]], {"ids": ["a", "b"]}),
        ("ids", [], {}),
        ("flow", [{"id": "a"}, {"id": "b"}], {"flow": [{"id": "a"}, {"id": "b"}]}),
        ("flow", [[{"id": "a"}], "Pump"], {"flow": [{"id": "a"}], "label": "Pump"}),
        ("flow", ["[]"], {"flow": "[]"}),
    ],
)
def test_arguments_are_matched_to_parameters(name, written, expected):
    assert box(*TYPED).arguments(name, written) == expected


@pytest.mark.parametrize(
    ("name", "written", "named"),
    [
        ("note", {}, '"title"'),
        ("note", ["a", "hunter"], '"copies"'),
        ("note", {"title": "a", "tags": ["x", 5]}, '"tags.1"'),
        ("note", ["a", 1, [], "hunter"], "title, copies, tags"),
        ("nothing", ["hunter"], "no parameters"),
    ],
)
async def test_bad_arguments_are_refused_by_name_and_not_quoted(context, name, written, named):
    outcome = await box(*TYPED).run(name, written, context)
    assert outcome.problem.code == "invalid_request"
    assert named in outcome.text
    assert "hunter" not in outcome.text


def test_schemas_keep_one_order_and_skip_unknown_names():
    schemas = box(*TYPED).schemas(["flow", "install-node", "NOTE", "flow"])
    assert [schema["function"]["name"] for schema in schemas] == ["note", "flow"]
    assert schemas[0] == {
        "type": "function",
        "function": {"name": "note", "description": "Echo", "parameters": TYPED[0].parameters},
    }


def test_a_name_is_found_as_prompts_misspell_it():
    toolbox = box(doing(str, "get-settings"))
    assert toolbox.tool(" Get_Settings").name == "get-settings"
    assert "getsettings" not in toolbox


@given(st.text(max_size=100))
def test_any_name_becomes_one_that_providers_accept(name):
    toolbox = box(doing(str, name))
    (schema,) = toolbox.schemas([name])
    assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", schema["function"]["name"])
    assert toolbox.tool(schema["function"]["name"]) is toolbox.tool(name)


async def test_a_result_is_compact_masked_json_in_its_own_script(context):
    result = {
        "名": "温度",
        "password": "pw",
        "note": f"is {SECRET}",
        "day": date(2026, 1, 2),
        "n": float("nan"),
    }
    outcome = await box(doing(lambda: result)).run("probe", {}, context)
    assert outcome.problem is None
    assert outcome.text == (
        f'{{"名":"温度","password":"{PLACEHOLDER}","note":"is {PLACEHOLDER}","day":"2026-01-02","n":null}}'
    )


@pytest.mark.parametrize("result", ["a\ud800", {"a": "\ud800"}])
async def test_half_a_character_in_a_result_can_still_be_published(context, result):
    outcome = await box(doing(lambda: result)).run("probe", {}, context)
    assert outcome.problem is None
    assert b"?" in outcome.text.encode()


async def test_a_long_result_is_cut_after_masking_and_a_huge_one_is_refused(context):
    tool = doing(lambda: f"{'. ' * 46}{SECRET}{' .' * 500}")
    cut = await box(tool, tool_result_chars=100).run("probe", {}, context)
    assert SECRET[:4] not in cut.text
    assert re.fullmatch(r".{100}\n\[Cut here: \d+ more .*", cut.text)
    huge = await box(tool, max_payload_bytes=1000).run("probe", {}, context)
    assert huge.problem.code == "too_large"


@pytest.mark.parametrize(
    ("tool", "code"),
    [
        (doing(str, "other"), "not_found"),
        (doing(lambda: asyncio.Event().wait()), "timeout"),
        (doing(object), "tool_failed"),
        (raising(RuntimeError(f"my diary, {SECRET}")), "tool_failed"),
        (raising(asyncio.CancelledError()), "tool_failed"),
        (raising(Failure("conflict", "tools.failed", tool="probe", reason=SECRET)), "conflict"),
        (raising(Failure("conflict", *["no such key"])), "tool_failed"),
    ],
)
async def test_a_failure_is_an_outcome_and_leaks_nothing(context, tool, code):
    with capture_logs() as logs:
        outcome = await box(tool, tool_timeout_seconds=0.05).run("probe", {}, context)
    assert (outcome.problem.code, outcome.problem.message) == (code, outcome.text)
    assert "probe" in outcome.text
    assert not re.search(f"{SECRET}|diary", f"{outcome} {logs}")


async def test_the_caller_s_cancellation_goes_through(context):
    started = asyncio.Event()
    tool = doing(lambda: started.set() or asyncio.Event().wait())
    running = asyncio.create_task(box(tool).run("probe", {}, context))
    await started.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running


@pytest.mark.parametrize("debug", [True, False])
async def test_tool_debug_logs_masked_calls(context, monkeypatch, debug):
    monkeypatch.setenv("TOOL_DEBUG", str(debug))
    with capture_logs() as logs:
        await box(*TYPED).run("note", [f"a {SECRET}"], context)
    seen = [(entry["arguments"], json.loads(entry["result"])["title"], "ms" in entry) for entry in logs]
    assert seen == [([f"a {PLACEHOLDER}"], f"a {PLACEHOLDER}", True)] * debug


async def test_the_cache_serves_only_the_same_question_from_the_same_caller(context, locales):
    toolbox = box(counter(), tool_cache_seconds=600)
    changes = [
        {},
        {"conversation": Conversation("bob", "s1")},
        {"conversation": Conversation("ann", "s2")},
        {"locale": locales.get("de")},
        {"flow_id": "tab"},
        {"node_ids": ("n",)},
        {"conversation_only": True},
        {"flow_data": []},
        {"flow_data": [{"id": "n"}]},
    ]
    texts = [(await toolbox.run("count", {}, dataclasses.replace(context, **one))).text for one in changes]
    assert len(set(texts)) == len(changes)
    assert (await toolbox.run("count", {"a": 1}, context)).text not in texts
    assert (await toolbox.run("count", {}, context)).text == texts[0]


async def test_the_cache_is_off_at_zero_seconds_and_bounded(context):
    toolbox = box(counter(), tool_cache_seconds=0)
    assert [(await toolbox.run("count", {}, context)).text for _ in range(2)] == ["0", "1"]
    toolbox = box(counter(), tool_cache_seconds=600)
    for number in range(tool_cache.MAX_ENTRIES + 1):
        await toolbox.run("count", {"n": number}, context)
    assert (await toolbox.run("count", {"n": 1}, context)).text == "1"
    assert (await toolbox.run("count", {"n": 0}, context)).text != "0"


async def test_a_tool_that_may_write_empties_the_cache(context):
    toolbox = box(counter(), doing(str, "write"), tool_cache_seconds=600)
    texts = [(await toolbox.run(name, {}, context)).text for name in ("count", "count", "write", "count")]
    assert texts == ["0", "0", "", "1"]


async def test_a_read_that_straddles_an_invalidation_is_not_kept(context):
    numbers = iter(range(9))
    toolbox = box(
        doing(lambda: toolbox.invalidate() or next(numbers), cacheable=True), tool_cache_seconds=600
    )
    assert [(await toolbox.run("probe", {}, context)).text for _ in range(2)] == ["0", "1"]


def test_mcp_is_not_imported_unless_it_is_configured():
    program = """
import asyncio, sys
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.toolbox import Toolbox

async def main():
    async with Toolbox(Settings(), Redactor(), []) as toolbox:
        await toolbox.ready()

asyncio.run(main())
sys.exit("mcp" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
