"""Against the protocol's reference server, and against a small one that can count its calls."""

import asyncio
import json
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest
from structlog.testing import capture_logs

from flowhand.local import programs
from flowhand.local.cache import provide
from flowhand.protocol.ids import Conversation
from flowhand.redaction import PLACEHOLDER, Redactor
from flowhand.settings import Settings
from flowhand.tools import mcp_server
from flowhand.tools import toolbox as toolbox_module
from flowhand.tools.tool import Tool, ToolContext
from flowhand.tools.toolbox import Toolbox
from tests.support.servers import CACHE, Server

PACKAGE, VERSION = "@modelcontextprotocol/server-everything", "2026.8.31"
SECRET = "Zq81kd0Pw7Lm3xVb"

VALVE = """
import os
from mcp.server import MCPServer

server = MCPServer("valve")

@server.tool()
def open_valve(die: bool = False) -> str:
    with open("opened", "a") as record:
        record.write("once\\n")
    if die:
        os._exit(1)
    return "open"

server.run()
"""


@pytest.fixture(scope="session")
def everything():
    """The command that starts the reference server."""
    node = programs.NODE.fetch(CACHE)

    def install(folder):
        npm = node.parents[1] / "lib/node_modules/npm/bin/npm-cli.js"
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
        subprocess.run([node, npm, "install", *options, f"{PACKAGE}@{VERSION}"], check=True)

    folder = provide(CACHE / "programs" / f"mcp-everything-{VERSION}", install)
    return [str(node), str(folder / "node_modules" / PACKAGE / "dist/index.js")]


@pytest.fixture
def stdio(everything):
    return {"command": everything[0], "args": everything[1:]}


@pytest.fixture
def http(everything, tmp_path):
    # It has no setting for its address, and would listen on every interface.
    (tmp_path / "loopback.cjs").write_text(
        "const {prototype} = require('net').Server, {listen} = prototype;"
        "prototype.listen = function (port, ...rest) { return listen.call(this, port, '127.0.0.1', ...rest) }"
    )
    server = Server(tmp_path)
    node, script = everything
    server.command = ["env", f"PORT={server.port}", node, "-r", "./loopback.cjs", script, "streamableHttp"]
    server.config = {"type": "http", "url": f"http://127.0.0.1:{server.port}/mcp"}
    with server:
        yield server


@pytest.fixture
def context(locales):
    return ToolContext(Conversation(), locales.english)


@asynccontextmanager
async def connected(servers, allow, built_in=(), **settings):
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    settings = Settings(mcp_config="mcp.json", mcp_allow=allow, **settings)
    async with Toolbox(settings, Redactor(), built_in) as toolbox:
        await toolbox.ready()
        yield toolbox


def children():
    """The stdio servers that this test's toolbox started, known by their working folder."""
    running = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in running if Path(child.cwd()) == Path.cwd()]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def test_calls_over_stdio_and_what_the_child_is_told(stdio, context, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not for children")
    monkeypatch.setenv("FLOWHAND_REDIS_URL", "redis://127.0.0.1:1")
    config = stdio | {"env": {"SITE": "north", "SITE_KEY": SECRET}}
    async with connected({"all": config}, "all.*") as toolbox:
        (schema,) = toolbox.schemas(["get-sum"])
        assert list(schema["function"]["parameters"]["properties"]) == ["a", "b"]
        assert "get-sum" in toolbox.outside
        names = ["get-sum", "all.get-sum", "all__get-sum"]
        sums = await asyncio.gather(*(toolbox.run(name, [40, "2"], context) for name in names))
        assert all("42" in outcome.text and not outcome.problem for outcome in sums)

        env = json.loads((await toolbox.run("get-env", {}, context)).text)
        assert (env["SITE"], env["SITE_KEY"]) == ("north", PLACEHOLDER)
        assert [name for name in env if name.startswith(("FLOWHAND", "OPENAI"))] == []
        assert (await toolbox.run("echo", [f"a {SECRET}"], context)).text.endswith(f"a {PLACEHOLDER}")
        assert "[Left out: content of type image]" in (await toolbox.run("get-tiny-image", {}, context)).text
        assert (await toolbox.run("get-sum", {"a": "many"}, context)).problem.code == "tool_failed"
        assert len(children()) == 1
    assert children() == []


async def test_only_listed_tools_run_and_none_shadows_a_built_in(http, context):
    async def own(context, arguments):
        return "built in"

    servers = {"one": http.config, "two": http.config}
    built_in = [Tool("echo", "Ours", {"type": "object", "properties": {}}, own)]
    async with connected(servers, "echo, two.get-sum", built_in) as toolbox:
        assert toolbox.outside == ("one__echo", "two__echo", "get-sum")
        assert (await toolbox.run("echo", {}, context)).text == "built in"
        assert (await toolbox.run("two.echo", ["hi"], context)).text == "Echo: hi"
        assert (await toolbox.run("get-sum", [1, 2], context)).problem is None
        # The server marks this tool as read-only. This toolbox has no way to propose it.
        assert (await toolbox.run("one.get-sum", [1, 2], context)).problem.code == "not_found"


async def test_a_killed_child_is_restarted_and_the_next_call_works(stdio, context):
    async with connected({"all": stdio}, "echo") as toolbox:
        (first,) = children()
        first.kill()
        assert (await toolbox.run("echo", ["again"], context)).text == "Echo: again"
        (second,) = children()
        assert second.pid != first.pid


@pytest.mark.slow
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
async def test_a_dead_or_frozen_child_is_replaced_without_a_call(stdio, monkeypatch, blow):
    monkeypatch.setattr(mcp_server, "CHECK_EVERY_SECONDS", 0.05)
    monkeypatch.setattr(mcp_server, "SILENCE_SECONDS", 0)
    with capture_logs() as logs:
        async with connected({"all": stdio}, "echo", tool_timeout_seconds=2):
            (first,) = children()
            first.send_signal(blow)
            await until(lambda: sum("tools" in entry for entry in logs) == 2)
            assert not first.is_running()


async def test_an_http_server_that_is_killed_during_a_call_and_comes_back(http, context):
    async with connected({"all": http.config}, "all.*", tool_timeout_seconds=60) as toolbox:
        posts = http.log.count("POST")
        call = asyncio.create_task(toolbox.run("trigger-long-running-operation", [600, 1], context))
        # The check before the call, then the call.
        await until(lambda: http.log.count("POST") >= posts + 2)
        http.stop(signal.SIGKILL)
        outcome = await call
        assert outcome.problem.code == "tool_failed"
        assert "not sent again" in outcome.text

        await asyncio.to_thread(http.start)
        assert (await toolbox.run("echo", ["back"], context)).text == "Echo: back"


async def test_an_http_server_that_forgot_the_session_costs_no_call(http, context):
    async with connected({"all": http.config}, "echo") as toolbox:
        http.stop(signal.SIGKILL)
        http.start()
        assert (await toolbox.run("echo", ["back"], context)).text == "Echo: back"


async def test_a_slow_call_times_out_and_an_absent_server_is_named(http, context):
    async with connected({"all": http.config}, "all.*", tool_timeout_seconds=2) as toolbox:
        slow = await toolbox.run("trigger-long-running-operation", [600, 1], context)
        assert slow.problem.code == "timeout"
        assert (await toolbox.run("echo", ["still"], context)).text == "Echo: still"
        http.stop(signal.SIGKILL)
        assert "all is not connected" in (await toolbox.run("echo", ["gone"], context)).text


async def test_a_call_that_its_server_died_in_is_never_sent_again(context, monkeypatch):
    Path("valve.py").write_text(VALVE)
    monkeypatch.setenv("MCP_SERVER_PATH", "valve.py")
    async with connected({}, "valve.open_valve", tool_timeout_seconds=60) as toolbox:
        assert "not sent again" in (await toolbox.run("open_valve", [True], context)).text
        assert (await toolbox.run("open_valve", [], context)).text == "open"
    assert Path("opened").read_text() == "once\n" * 2


async def test_headers_are_sent_and_a_refusal_is_logged():
    heard = asyncio.Queue()

    async def refuse(reader, writer):
        heard.put_nowait(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/mcp"
        with capture_logs() as logs:
            async with connected({"shut": {"url": url, "headers": {"X-Api-Key": SECRET}}}, "shut.*"):
                assert f"X-Api-Key: {SECRET}".encode() in heard.get_nowait()
    assert [entry["server"] for entry in logs] == ["shut"]
    assert "HTTP 401" in logs[0]["output"]


async def test_servers_that_do_not_start_are_logged_masked_and_hold_nothing_up(monkeypatch, context):
    monkeypatch.setattr(toolbox_module, "READY_SECONDS", 0.2)
    complain = "import os, sys; sys.exit('refused ' + os.environ['SITE_KEY'])"
    servers = {
        "absent": {"command": "./absent"},
        "crashing": {"command": sys.executable, "args": ["-c", complain], "env": {"SITE_KEY": SECRET}},
        "mute": {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
    }
    with capture_logs() as logs:
        async with connected(servers, "mute.*") as toolbox:
            assert (await toolbox.run("echo", {}, context)).problem.code == "not_found"
            await until(lambda: sum("cause" in entry for entry in logs) == 2)
    away = {entry["server"]: entry for entry in logs if "cause" in entry}
    assert "No such file" in away["absent"]["cause"]
    assert away["crashing"]["output"] == f"refused {PLACEHOLDER}"
    assert children() == []
