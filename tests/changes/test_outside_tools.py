"""MCP tools: an unlisted one waits for approval, and none is run twice by a retry."""

import asyncio
import json
import signal
from functools import partial
from pathlib import Path

import pytest

from tests.changes.site import SECRET, Chat, eventually
from tests.support.model import calls, says

VALVE = """
import time
from mcp.server import MCPServer

server = MCPServer("valve")

@server.tool()
def open_valve(api_key: str = "", seconds: float = 0) -> str:
    with open("opened", "a") as record:
        record.write(api_key + "\\n")
    time.sleep(seconds)
    return "now open"

server.run()
"""


@pytest.fixture
def start(pool):
    Path("valve.py").write_text(VALVE)
    return partial(
        pool.start, MCP_SERVER_PATH="valve.py", approvers="ann", lease_seconds=2, tool_timeout_seconds=8
    )


async def openings():
    return Path("opened").read_text().splitlines() if Path("opened").exists() else []


async def test_an_unlisted_tool_is_offered_and_runs_once_when_approved(start, user, model):
    worker, ann = await start(), Chat(user)
    call = ("open_valve", {"api_key": SECRET})
    model.will(calls(call, call), says("Shall I?"))
    (proposal,) = (await ann.ask("Open the valve, please"))["proposals"]
    assert "open_valve" in [tool["function"]["name"] for tool in model.requests[0]["tools"]]
    assert not proposal["reversible"] and proposal["call"]["tool"] == "open_valve"
    assert await openings() == []

    done = await ann.ask("/approve")
    assert done["decision"]["status"] == "applied" and "now open" in done["text"]
    assert [await ann.outcome(verb, proposal) for verb in ("approve", "undo")] == ["conflict", "conflict"]
    assert await openings() == [SECRET]
    assert await ann.outcome("approve", await ann.tool("open_valve", seconds="many")) == "failed"
    assert (await ann.attempt("open_valve", **proposal["call"]["arguments"]))["error"][
        "code"
    ] == "invalid_request"
    await ann.call("audit")
    assert SECRET not in json.dumps(user.seen) + worker.log


@pytest.mark.slow
async def test_an_approved_call_whose_worker_died_is_unknown(start, user):
    first, ann = await start(), Chat(user)
    approving = asyncio.create_task(ann.outcome("approve", await ann.tool("open_valve", seconds=2)))
    await eventually(openings)
    await first.stop(signal.SIGKILL)
    await start()
    assert await approving == "unknown"
    assert len(await openings()) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("seconds", "result"), [(0, "now open"), (2, "not known whether")])
async def test_a_retry_does_not_repeat_a_listed_tool(start, user, model, seconds, result):
    first = await start(mcp_allow="valve.*")
    model.respond = lambda _: says(asyncio.Event())
    request = await user.send(f'@tools:open_valve|{{"seconds": {seconds}}}')
    await (eventually(openings) if seconds else model.asked())
    await first.stop(signal.SIGKILL)
    model.respond = lambda _: says("Done.")
    await start(mcp_allow="valve.*")
    assert (await user.done(request))["attempt"] == 2
    assert result in user.events(request, type="tool_result")[-1]["result"]
    assert len(await openings()) == 1
