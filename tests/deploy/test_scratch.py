"""The scratch Node-RED's settings, on real Node-REDs with the variables that compose.yaml gives them."""

import asyncio
import contextlib
import signal
import subprocess

import aiohttp
import pytest

from flowhand.local import programs
from tests.support.scratch import SETTINGS, Scratch
from tests.support.servers import CACHE, NodeRed

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("major", [4, 5], scope="module")]

LEFT_OUT = {
    *("exec", "file", "file in", "watch", "tls-config", "mqtt-broker", "mqtt in", "mqtt out"),
    *("http in", "http response", "http request", "http proxy", "tcp in", "tcp out", "tcp request"),
    *("udp in", "udp out", "websocket in", "websocket out", "websocket-listener", "websocket-client"),
}


@pytest.fixture(scope="module")
def _scratch(major, tmp_path_factory):
    with Scratch(tmp_path_factory.mktemp("scratch"), major) as server:
        yield server


@pytest.fixture
def scratch(_scratch):
    if _scratch.process.poll() is not None:
        _scratch.start()
    return _scratch


def admin(server):
    headers = {"Node-RED-API-Version": "v2", "Accept": "application/json"}
    return aiohttp.ClientSession(server.url, headers=headers)


async def get(server, path):
    async with admin(server) as http, http.get(path) as reply:
        return await reply.json()


async def post(server, path, **body):
    async with admin(server) as http, http.post(path, json=body) as reply:
        return reply.status


def flow(code, **more):
    nodes = [
        {"id": "in", "type": "inject", "once": True, "onceDelay": 0.01, "wires": [["code"]]},
        {"id": "code", "type": "function", "func": code, **more},
    ]
    return [{"id": "tab", "type": "tab"}, *(node | {"z": "tab", "x": 0, "y": 0} for node in nodes)]


@contextlib.asynccontextmanager
async def running(scratch, nodes):
    """Yields `told(topic, field)`, which waits for that field in a notice on `/comms`."""

    waiting = []

    async def told(topic="debug", field="msg"):
        while True:
            if not waiting:
                waiting.extend(await comms.receive_json(timeout=60))
            notice = waiting.pop(0)
            if notice["topic"] == topic and field in notice["data"]:
                return notice["data"][field]

    async with admin(scratch) as http, http.ws_connect("/comms") as comms:
        assert await post(scratch, "/flows", flows=nodes) == 200
        yield told


async def test_a_functions_warnings_reach_comms_and_not_the_log(scratch):
    code = "global.set('runs', (global.get('runs') ?? 0) + 1);"
    code += "setTimeout(() => node.warn(`private ${global.get('runs')}`), 1);"
    async with running(scratch, flow(code)) as told:
        assert await told() == "private 1"
        assert await post(scratch, "/inject/in") == 200
        assert await told() == "private 2"
    assert "private" not in scratch.log


async def test_of_two_deploys_on_one_revision_the_second_is_refused(scratch):
    rev = (await get(scratch, "/flows"))["rev"]
    assert await post(scratch, "/flows", flows=flow("// first"), rev=rev) == 200
    assert await post(scratch, "/flows", flows=flow("// second"), rev=rev) == 409
    assert (await get(scratch, "/flows"))["flows"] == flow("// first")


async def test_it_has_every_core_node_but_those_that_reach_the_world(scratch, major, tmp_path):
    async def types(server):
        return {name for one in await get(server, "/nodes") if "err" not in one for name in one["types"]}

    with NodeRed(tmp_path / "ordinary", major) as ordinary:
        assert await types(ordinary) ^ await types(scratch) == LEFT_OUT


@pytest.mark.parametrize(
    ("change", "error"),
    [({"type": "exec"}, "missing-types"), ({"libs": [{"var": "os", "module": "os"}]}, "missing-modules")],
)
async def test_a_flow_that_needs_more_does_not_start_and_the_next_one_does(scratch, change, error):
    async with running(scratch, flow("", **change)) as told:
        assert await told("notification/runtime-state", "error") == error
    async with running(scratch, flow("node.warn('next')")) as told:
        assert await told() == "next"


async def test_it_installs_nothing_and_reports_to_nobody(scratch, tmp_path):
    assert await post(scratch, "/nodes", module=str(tmp_path)) == 404
    settings = await get(scratch, "/settings")
    assert settings["telemetryEnabled"] is False


async def test_the_watchdog_leaves_a_process_that_only_paused(scratch):
    async with running(
        scratch, flow("for (const end = Date.now() + 2000; Date.now() < end; ); node.warn('on')")
    ) as told:
        assert await told() == "on"
    await asyncio.sleep(6)  # Longer than the watchdog waits.
    assert (await get(scratch, "/flows"))["flows"]


async def test_a_timer_that_loops_ends_the_process_which_starts_again_empty(scratch):
    assert await post(scratch, "/flows", flows=flow("setTimeout(() => { while (true) {} }, 500)")) == 200
    assert await scratch.exit_code() == -signal.SIGKILL
    assert "A flow has blocked" in scratch.log
    await asyncio.to_thread(scratch.start)
    assert (await get(scratch, "/flows"))["flows"] == []
    assert [path.name for path in scratch.folder.iterdir()] == ["log"]


async def test_a_loop_in_the_start_code_of_the_very_first_deploy_ends_the_process(major, tmp_path):
    with Scratch(tmp_path, major) as fresh:
        with contextlib.suppress(aiohttp.ClientError):
            await post(fresh, "/flows", flows=flow("", initialize="while (true) {}"))
        assert await fresh.exit_code() == -signal.SIGKILL


async def test_a_flow_that_outgrows_the_heap_ends_the_process(scratch):
    # 400 MB in all, which Node.js would allow by default.
    code = "const kept = []; setInterval(() => kept.length < 50 && kept.push(new Array(1e6).fill(0.5)), 20);"
    assert await post(scratch, "/flows", flows=flow(code)) == 200
    assert await scratch.exit_code() == -signal.SIGABRT
    assert "heap out of memory" in scratch.log


async def test_an_unhandled_rejection_ends_the_process_as_it_would_in_production(scratch):
    code = "setTimeout(async () => { throw new Error('nobody waits') }, 500)"
    assert await post(scratch, "/flows", flows=flow(code)) == 200
    assert await scratch.exit_code() == 1
    assert "nobody waits" in scratch.log


def test_it_refuses_to_be_process_1(major):
    script = "Object.defineProperty(process, 'pid', {value: 1}); require(process.argv[1])"
    node, _ = programs.node_red(CACHE, major)
    result = subprocess.run([node, "-e", script, SETTINGS], capture_output=True, text=True)
    assert result.returncode and "with an init" in result.stderr
