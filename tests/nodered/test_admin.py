"""The Admin API and /comms, on real Node-RED 4 and 5 under adminAuth and an httpAdminRoot."""

import asyncio
import subprocess
from contextlib import AsyncExitStack
from urllib.parse import urlencode

import pytest
from aiohttp import encode_basic_auth, web
from aiohttp.test_utils import TestServer as Stub

from flowhand.errors import Failure
from flowhand.local import programs
from flowhand.nodered.admin import DeployUnknown, NodeRed
from flowhand.nodered.notices import DebugOutput, Deployed, NodeError
from flowhand.settings import Settings
from tests.support import servers

TAB = {"id": "tab1", "type": "tab", "label": "Garage"}
CODE = "flow.set('n', 7); node.status({fill: 'red', text: 5}); node.send(msg); throw new Error('jammed');"
RUNNING = [
    TAB,
    {"id": "i", "type": "inject", "once": True, "payload": "hi", "payloadType": "str", "wires": [["f"]]},
    {"id": "f", "type": "function", "func": CODE, "outputs": 1, "wires": [["d"]]},
    {"id": "d", "type": "debug", "active": True, "wires": []},
]
RUNNING[1:] = [node | {"z": "tab1", "x": 1, "y": 1} for node in RUNNING[1:]]


@pytest.fixture(scope="module", params=[5, pytest.param(4, marks=pytest.mark.slow)])
def server(request, tmp_path_factory):
    *node, script = programs.node_red(servers.CACHE, request.param)
    source = "require('module').createRequire(process.argv[1])('bcryptjs').hashSync('right', 4)"
    hashed = subprocess.check_output([node[0], "-p", source, script], text=True).strip()
    users = [
        {"username": name, "password": hashed, "permissions": permissions}
        for name, permissions in {"admin": "*", "reader": "read", "clumsy": "*"}.items()
    ]
    with servers.NodeRed(
        tmp_path_factory.mktemp("nodered"),
        request.param,
        [TAB],
        httpAdminRoot="/red",
        apiMaxLength="100kb",
        adminAuth={"type": "credentials", "users": users},
        logging={"console": {"level": "info", "audit": True}},
    ) as started:
        yield started


@pytest.fixture
async def connect(store):
    async with AsyncExitStack() as stack:

        async def open_client(url, username="admin", password="right", **more):
            settings = Settings(nodered_url=url, nodered_username=username, nodered_password=password, **more)
            return await stack.enter_async_context(NodeRed(settings, store))

        yield open_client


async def failure_of(call):
    with pytest.raises(Failure) as caught:
        await call
    return caught.value


def logins(server):
    return server.log.count('"event":"auth.login') - server.log.count("auth.login.revoke")


async def test_it_reads_with_a_url_pasted_from_the_editor(server, connect):
    nodered = await connect(f"{server.url}/#flow/tab1")
    assert TAB in (await nodered.flows()).nodes
    assert await nodered.graph() is await nodered.graph()
    assert (await nodered.settings())["version"] == (await nodered.diagnostics())["runtime"]["version"]
    assert any("mqtt in" in found.types and found.usable for found in await nodered.node_sets())
    assert await nodered.help_texts("de") is await nodered.help_texts("de")
    english, german = [(await nodered.help_texts(tag))["mqtt in"] for tag in ("en-US", "de")]
    assert english.startswith("Connects to a MQTT broker") and "<" not in english
    assert "Nachrichten" in german


async def test_the_pool_logs_in_once_and_once_more_when_its_token_is_revoked(server, connect):
    before = logins(server)
    pool = [await connect(server.url) for _ in range(8)]
    await asyncio.gather(*(worker.flows() for worker in pool * 2))
    connection = pool[0]._connection
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    await connection.request("POST", "/auth/revoke", form, urlencode({"token": connection.token}).encode())
    assert logins(server) == before + 1
    await asyncio.gather(*(worker.flows() for worker in pool * 2))
    assert logins(server) == before + 2
    assert await (await connect(server.url, None, None, nodered_token=connection.token)).flows()


async def test_a_proxys_login_leaves_room_for_the_token(server, connect):
    nodered = await connect(server.url.replace("://", "://ha:proxy@"))
    assert TAB in (await nodered.flows()).nodes


async def test_a_wrong_password_is_tried_once_and_a_corrected_one_at_once(server, connect):
    before = logins(server)
    pool = [await connect(server.url, "clumsy", "wrong") for _ in range(6)]
    for _ in range(2):
        failures = await asyncio.gather(*(failure_of(worker.flows()) for worker in pool))
        assert {failure.key for failure in failures} == {"nodered.login_refused"}
    assert await (await connect(server.url, "clumsy")).flows()
    assert logins(server) == before + 2


async def test_each_fault_names_its_remedy(server, connect, locales):
    for nodered, remedy in [
        (await connect(None), "Set FLOWHAND_NODERED_URL"),
        (await connect(server.url.removesuffix("/red")), "httpAdminRoot"),
        (await connect(server.url, None, None), "asks for a login"),
        (await connect(server.url, None, None, nodered_token="old"), "refused FLOWHAND_NODERED_TOKEN"),
        (await connect(server.url.replace("http:", "https:")), "TLS"),
    ]:
        assert remedy in locales.get("en-US").problem(await failure_of(nodered.flows())).message


async def test_a_refused_deploy_says_why_and_changes_nothing(server, connect):
    nodered, reader = await connect(server.url), await connect(server.url, "reader")
    flows = await nodered.flows()
    assert (await failure_of(nodered.deploy([], "stale"))).code == "conflict"
    assert (await failure_of(nodered.deploy([TAB | {"info": "x" * 200_000}], flows.rev))).code == "too_large"
    before = logins(server)
    for _ in range(3):
        assert (await failure_of(reader.deploy([], flows.rev))).key == "nodered.not_permitted"
    assert await nodered.flows() == flows
    assert logins(server) == before + 1


async def test_comms_tells_of_a_start_its_output_and_missing_types(server, connect):
    nodered = await connect(server.url)
    async with nodered.comms() as comms:
        rev = await nodered.deploy(RUNNING, (await nodered.flows()).rev)
        seen = {}
        while not {DebugOutput, NodeError, Deployed} <= seen.keys():
            notice = await anext(comms)
            seen[type(notice)] = notice
    assert (seen[DebugOutput].node_id, seen[DebugOutput].text, seen[Deployed].rev) == ("d", "hi", rev)
    assert (seen[NodeError].node_id, seen[NodeError].text) == ("f", "Error: jammed")
    assert (await nodered.context("flow", "tab1"))["memory"]["n"]["msg"] == "7"
    async with nodered.comms() as comms:
        assert comms.state.running and comms.statuses["f"].text == "5"
        await nodered.deploy([TAB, RUNNING[3] | {"type": "absent"}], rev)
        while not comms.state.error:
            await anext(comms)
        assert comms.state.missing_types == ("absent",)


@pytest.mark.slow
async def test_safe_mode_no_diagnostics_and_a_stop_on_an_open_node_red(tmp_path, connect):
    with servers.NodeRed(tmp_path, flows=[TAB], safeMode=True, diagnostics={"enabled": False}) as server:
        nodered = await connect(server.url, nodered_token="unneeded")
        assert (await failure_of(nodered.diagnostics())).key == "nodered.diagnostics_off"
        async with nodered.comms() as comms:
            while not comms.state.safe_mode:
                await anext(comms)
            server.stop(9)
            assert (await failure_of(anext(comms))).key == "nodered.comms_closed"
        assert (await failure_of((await connect(server.url)).deploy([], "r"))).key == "nodered.unreachable"


async def test_behind_a_proxy(connect):
    async def proxy(request):
        if request.headers.get("Authorization") != encode_basic_auth("ha", "p@ss"):
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
        if request.path == "/comms":
            socket = web.WebSocketResponse()
            await socket.prepare(request)
            await socket.send_json([{"topic": "notification/runtime-state", "data": {"state": "start"}}])
            async for _ in socket:
                pass
            return socket
        if request.method == "POST":
            request.transport.close()
        if request.path == "/settings":
            return web.Response(status=302, headers={"Location": "/moved"})
        return web.json_response({})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", proxy)
    async with Stub(app) as stub:
        bare = await connect(f"http://127.0.0.1:{stub.port}")
        assert (await failure_of(bare.flows())).key == "nodered.basic_needed"
        nodered = await connect(f"http://ha:p%40ss@127.0.0.1:{stub.port}/")
        async with nodered.comms() as comms:
            assert comms.state.running
        redirect = await failure_of(nodered.settings())
        assert redirect.key == "nodered.redirected" and "ha:" not in str(redirect.values)
        assert isinstance(await failure_of(nodered.deploy([], "r")), DeployUnknown)
