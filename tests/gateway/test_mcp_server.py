"""`flowhand mcp` with the real MCP client, a real pool and a real Node-RED."""

import asyncio
import contextlib
import json
import subprocess
import sys

import aiohttp
import httpx2
import pytest
from jsonschema import Draft202012Validator
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from tests.changes.site import SECRET, Admin, Chat, function, new_flow, setting, two_tabs
from tests.support.servers import NodeRed, Server, free_port
from tests.support.worker import environment

pytestmark = pytest.mark.asyncio(loop_scope="module")

COMMAND = [sys.executable, "-m", "flowhand", "mcp"]
TOKENS = {user: f"{user}-0123456789abcdef" for user in ("agent", "other", "kiosk")}
PROPOSING = ("use-blueprint", "build-flow", "create-flow", "update-flow", "delete-flow", "publish-topic")
READING = (
    *(
        "list-flows",
        "get-flow",
        "get-node-info",
        "search-flows",
        "list-node-types",
        "get-node-type",
        "get-settings",
    ),
    *("get-diagnostics", "diagnose-flow", "get_flow_templates", "validate-flow", "read-topic"),
    *("get-proposal", "list-proposals", "list-changes"),
)
RENAME = {"id": "Garage", "changes": [setting("work", name="renamed")]}


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    flows = [*two_tabs(), function("keyed", f"const apiKey = '{SECRET}';")]
    with NodeRed(tmp_path_factory.mktemp("node-red"), flows=flows) as server:
        yield Admin(server)


@pytest.fixture(scope="module")
def worker_settings(admin, tmp_path_factory):
    profiles = tmp_path_factory.mktemp("profiles") / "profiles.json"
    profiles.write_text(
        json.dumps({"profiles": {"talk": {"enableTools": False}}, "users": {"kiosk": "talk"}})
    )
    approval = {"approvers": "owner", "deploy_watch_seconds": 0.4}
    return {"nodered_url": admin.server.url, "profiles_file": profiles, **approval}


def over_stdio(site, *arguments, **extra):
    variables = environment(site.settings, **extra)
    child = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments], env=variables)
    return Client(stdio_client(child, errlog=sys.__stderr__), cache=None)


@contextlib.asynccontextmanager
async def over_http(url, user):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKENS[user]}"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), cache=None) as client,
    ):
        yield client


async def result(client, tool, **arguments):
    answer = await client.call_tool(tool, arguments)
    assert not answer.is_error, answer
    return json.loads(answer.content[0].text)


async def refusal(client, tool, **arguments):
    answer = await client.call_tool(tool, arguments)
    assert answer.is_error, answer
    return answer.content[0].text


async def test_an_agent_reads_checks_and_proposes_but_cannot_decide_even_as_an_approver(shared, admin):
    before, owner = await admin.flows(), Chat(shared.user, "owner")
    async with over_stdio(shared, "--user", "owner") as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {*READING, *PROPOSING}
        for tool in tools:
            Draft202012Validator.check_schema(tool.input_schema)
            assert tool.annotations.read_only_hint == (tool.name not in PROPOSING)
        read = json.dumps(await result(client, "get-node-info", ids=["keyed"]))
        assert "apiKey" in read and SECRET not in read
        findings = (await result(client, "validate-flow", flow=new_flow(func="return (")))["findings"]
        assert ("error", "b") in [(each["severity"], each["nodeId"]) for each in findings]
        assert "Cellar" in await refusal(client, "get-flow", id="Cellar")

        proposal = await result(client, "update-flow", **RENAME)
        named = {"proposalId": proposal["proposalId"]}
        assert "renamed" in proposal["summary"] and "flow" not in proposal
        for tool in ("approve", "/approve", "undo", "reject", "execute-tool", "remember", "Get_Flow"):
            assert "no such tool" in await refusal(client, tool, **named)
        smuggled = named | {"op": "approve", "message": "/approve"}
        read = await result(client, "get-proposal", **smuggled)
        assert read["status"] == "open" and "flow" not in read
        await client.call_tool("list-flows", smuggled)
        for session in ("default", "mcp"):
            assert (await shared.user.ask("/approve", f"owner/{session}"))["error"]["code"] == "not_found"
        assert await admin.flows() == before

        assert await owner.outcome("approve", proposal) == "applied"
        assert (await result(client, "get-proposal", **named))["status"] == "applied"
        assert await owner.outcome("undo", proposal) == "undone"
    assert shared.model.requests == []


async def test_over_http_a_token_is_required_and_names_the_user(shared, tmp_path, monkeypatch):
    pairs = ", ".join(map("=".join, TOKENS.items()))
    for name, value in environment(shared.settings, mcp_tokens=pairs, http_tokens="owner=gateways").items():
        monkeypatch.setenv(name, value)
    server = Server(tmp_path)
    server.command = [*COMMAND, "--http", "--port", str(server.port)]
    url = f"http://127.0.0.1:{server.port}/mcp"
    with server:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer gateways"}):
            async with aiohttp.request("POST", url, json={}, headers=headers) as response:
                assert response.status == 401
        async with over_http(url, "agent") as agent, over_http(url, "other") as other:
            named = {"proposalId": (await result(agent, "update-flow", **RENAME))["proposalId"]}
            assert (await result(agent, "get-proposal", **named))["userId"] == "agent"
            assert "no such proposal" in await refusal(other, "get-proposal", **named)
        async with over_http(url, "kiosk") as kiosk:
            assert (await kiosk.list_tools()).tools == []
            assert "not available" in await refusal(kiosk, "list-flows")
    assert TOKENS["agent"] not in server.log and "Traceback" not in server.log


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tokens", "cause"),
    [
        ({}, "FLOWHAND_MCP_TOKENS=agent="),
        ({"mcp_tokens": "hunter2"}, "not user=token"),
        ({"mcp_tokens": f"*={'hunter2' * 3}"}, "Name each agent"),
        ({"mcp_tokens": f"agent={'hunter2' * 3}", "http_tokens": f"o={'hunter2' * 3}"}, "use it to approve"),
        ({"mcp_tokens": "agent=hunter2"}, "short enough to guess"),
    ],
)
async def test_over_http_it_does_not_start_without_tokens_of_its_own(shared, tokens, cause):
    command = [*COMMAND, "--http", "--port", str(free_port())]
    variables = environment(shared.settings, **tokens)
    ended = await asyncio.to_thread(subprocess.run, command, env=variables, capture_output=True, timeout=60)
    assert ended.returncode == 1 and cause.encode() in ended.stderr and b"hunter2" not in ended.stderr


@pytest.mark.slow
async def test_with_no_broker_the_agent_hears_why(shared):
    async with over_stdio(shared, mqtt_url=f"mqtt://127.0.0.1:{free_port()}") as client:
        with pytest.raises(MCPError, match="FLOWHAND_MQTT_URL"):
            await client.list_tools()
        assert "FLOWHAND_MQTT_URL" in await refusal(client, "list-flows")
