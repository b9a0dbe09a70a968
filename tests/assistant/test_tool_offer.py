"""Turns with many MCP tools, and with an Ollama whose context is small."""

import json
import sys

import pytest

from flowhand.assistant.tool_offer import MORE_TOOLS
from flowhand.llm.ollama import prompt_room
from flowhand.local.stack import model_tuning
from flowhand.settings import Settings
from tests.support.model import calls, fails, last_message, says
from tests.support.provider_rules import Ollama, functions, refused, schema_fault

pytestmark = pytest.mark.asyncio(loop_scope="module")

# It checks no arguments itself.
SERVER = r"""
import anyio, json
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

pump = {"properties": {"pump": {"$ref": "#/$defs/Id"}}, "required": ["pump"]}
schemas = {f"meter_{n}": {"type": "object"} for n in range(140)} | {
    "stop.pump": {
        "type": "object",
        "oneOf": [pump, {"required": ["$filter"]}],
        "properties": {"$filter": {"type": "string", "maxLength": 5000}},
        "$defs": {"Id": {"type": "string", "pattern": r"^P\d+$"}},
    }
}

async def listing(*_):
    return types.ListToolsResult(tools=[types.Tool(name=n, input_schema=s) for n, s in schemas.items()])

async def call(_, given):
    return types.CallToolResult(content=[types.TextContent(type="text", text=json.dumps(given.arguments))])

async def main():
    server = Server("plant", on_list_tools=listing, on_call_tool=call)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


@pytest.fixture(scope="module")
def worker_settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    profiles = {
        "own": {"model": "openai:small"},
        "guided": {"model": "openai:small", "toolCalls": "guided"},
        "hosted": {"model": "openai:large:cloud", "fallback": "own"},
    }
    (folder / "profiles.json").write_text(json.dumps(profiles))
    server = {"command": sys.executable, "args": ["-c", SERVER]}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": {"plant": server}}))
    return {
        "profiles_file": folder / "profiles.json",
        "mcp_config": folder / "mcp.json",
        "mcp_allow": "plant.*",
    }


def strict(*replies):
    waiting = list(replies)
    return lambda request: refused(fault) if (fault := schema_fault(functions(request))) else waiting.pop(0)


async def test_a_tool_beyond_the_limit_is_named_and_can_be_asked_for(shared):
    shared.model.respond = strict(calls((MORE_TOOLS, {"query": "stop_pump"})), says("There."))
    assert (await shared.user.ask("hello"))["text"] == "There."
    first, second = shared.model.requests
    assert (
        "stop_pump" not in functions(first) and "stop_pump" in first["tools"][-1]["function"]["description"]
    )
    assert {"stop_pump", "remember"} <= functions(second).keys() and "stop_pump" in last_message(second)
    assert "not every tool fits" in shared.worker.log


async def test_arguments_are_checked_against_the_whole_schema(shared):
    async def result(arguments):
        shared.model.respond = strict(calls(("stop_pump", arguments)), says("Done."))
        done = await shared.user.ask("Could you stop the pump?")
        return shared.user.events(done["requestId"], type="tool_result")[-1]

    assert (await result({"pump": "P1"}))["ok"]
    renamed, _ = functions(shared.model.requests[0])["stop_pump"]["properties"]
    assert json.loads((await result({renamed: "all"}))["result"]) == {"$filter": "all"}
    for wrong in ({"pump": "one"}, {}, {"pump": "P1", renamed: "all"}):
        assert not (await result(wrong))["ok"]


@pytest.mark.parametrize("profile", ["own", "guided", "hosted"])
async def test_no_prompt_exceeds_the_context_of_an_ollama(shared, profile):
    ollama = Ollama(shared.model, "small", 4096)
    shared.model.respond = lambda request: (
        ollama.answer(request) if request["model"] == "small" else fails(401)
    )
    for message in [*["Note this: " + "word " * 900] * 3, "Create a flow that logs the boiler's temperature"]:
        assert (await shared.user.ask(message, nodeId=profile))["status"] == "ok"
    assert ollama.loaded and ollama.cut == []


async def test_a_message_beyond_the_context_says_what_to_change(shared):
    ollama = Ollama(shared.model, "small", 4096)
    error = (await shared.user.ask("word " * 1900, nodeId="own"))["error"]
    assert error["code"] == "too_large" and "OLLAMA_CONTEXT_LENGTH" in error["message"]
    ollama.context = 32_768
    assert (await shared.user.ask("word " * 1900, nodeId="own"))["status"] == "ok"
    assert "remember" in functions(shared.model.requests[-1])


@pytest.mark.parametrize("own", [{}, {"prompt_tokens": 9001}, {"max_tokens": 4000}])
async def test_the_local_model_of_up_keeps_its_budget(own):
    _, context = model_tuning(Settings(**own))
    assert prompt_room(context, own.get("max_tokens", 768)) >= own.get("prompt_tokens", 2400)
