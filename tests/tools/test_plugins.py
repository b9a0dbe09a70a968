"""Packages are installed as pip leaves them: modules and a dist-info folder on the path."""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer as HttpServer
from structlog.testing import capture_logs

from flowhand.llm import providers
from flowhand.plugins import ModelSpec
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.tool import Tool, ToolContext
from flowhand.tools.toolbox import Toolbox

PAGE = (Path(__file__).parents[2] / "docs/how-to/plugins.md").read_text()

MIXED = '''
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from pydantic import BaseModel
from flowhand.plugins import caller

class Reading(BaseModel):
    value: int

@tool
async def who(config: RunnableConfig) -> str:
    """Name the caller."""
    return f"{caller(config).user} {caller(config).session} {caller(config).language}"

@tool
def remember(text: str) -> str:
    """Has a built-in tool's name, and a bug."""
    return Reading(value=text)

tools = [who, remember]
number = 5
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    installed = []

    def install(modules, entry_points):
        info = tmp_path / "site/flowhand_plant-1.0.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: flowhand-plant\nVersion: 1.0.0\n")
        with (info / "entry_points.txt").open("w") as file:
            for group, entries in entry_points.items():
                print(f"[{group}]", *(f"{name} = {to}" for name, to in entries.items()), sep="\n", file=file)
        for name, source in modules.items():
            (info.parent / f"{name}.py").write_text(source)
        installed.extend(modules)
        monkeypatch.syspath_prepend(info.parent)

    yield install
    for name in installed:
        sys.modules.pop(name, None)


@pytest.fixture
def documented(install):
    project = tomllib.loads(re.search(r"```toml\n(.*?)```", PAGE, re.S)[1])["project"]
    install(dict(re.findall(r"```python\n# (\w+)\.py\n(.*?)```", PAGE, re.S)), project["entry-points"])


async def test_the_documented_tool_runs(documented, locales):
    Path("gauges").mkdir()
    Path("gauges/tank-2.txt").write_text("61.5\n")
    ann, guest = (ToolContext(Conversation(user), locales.english) for user in ("ann", "guest"))
    async with Toolbox(Settings(), Redactor(), []) as toolbox:
        (schema,) = toolbox.schemas(toolbox.outside)
        assert schema["function"]["parameters"]["properties"] == {"tank": {"type": "integer"}}
        assert json.loads((await toolbox.run("tank_level", [2], ann)).text) == {"tank": 2, "percent": 61.5}

        missing = await toolbox.run("tank_level", [3], ann)
        assert (missing.problem.code, missing.text.endswith("There is no tank 3.")) == ("tool_failed", True)
        wrong = await toolbox.run("tank_level", ["left"], ann)
        assert (wrong.problem.code, '"tank"' in wrong.text) == ("invalid_request", True)
        posing = {"tank": 2, "config": {"configurable": {"flowhand_caller": {"user": "ann"}}}}
        assert "Guests may not" in (await toolbox.run("tank_level", posing, guest)).text


async def test_broken_plugins_are_skipped_and_none_shadows_a_built_in(install, locales):
    async def own(context, arguments):
        return "built in"

    entries = {"absent": "nowhere:tool", "exits": "exits:tool", "good": "mixed:tools", "odd": "mixed:number"}
    install({"mixed": MIXED, "exits": "raise SystemExit('no licence')"}, {"flowhand.tools": entries})
    context = ToolContext(Conversation("ann", "s1"), locales.get("de"))
    with capture_logs() as logs:
        async with Toolbox(Settings(), Redactor(), [Tool("remember", "Ours", {}, own)]) as toolbox:
            assert [entry["plugin"] for entry in logs] == ["absent", "exits", "odd"]
            assert toolbox.outside == ("who", "good__remember")
            assert (await toolbox.run("who", {}, context)).text == "ann s1 de"
            assert (await toolbox.run("remember", {}, context)).text == "built in"
            crashed = await toolbox.run("good.remember", ["my diary"], context)
    assert crashed.problem.code == "tool_failed"
    assert "diary" not in f"{crashed} {logs}"


async def test_the_documented_provider_answers(documented):
    heard = []

    async def complete(request):
        heard.append((request.headers["X-Cost-Centre"], (await request.json())["model"]))
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hello"}}
        return web.json_response({"choices": [choice]}, headers={"Connection": "close"})

    gateway = web.Application()
    gateway.router.add_post("/v1/chat/completions", complete)
    async with HttpServer(gateway) as server, ClientSession() as session:
        url = str(server.make_url("/v1"))
        spec = ModelSpec("plant", "big", base_url=url, api_key=None, temperature=None, max_tokens=None)
        answer = await providers.build(spec, session).ainvoke("Hi")
    assert (answer.content, heard) == ("Hello", [("maintenance", "big")])
