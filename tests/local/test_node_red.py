"""The Node-RED of `up`, on a folder that an earlier one has used: with no login and no node Devices."""

import asyncio
import contextlib
import json
from types import SimpleNamespace

import aiohttp
import pytest
import pytest_asyncio

from flowhand.local import programs, servers
from flowhand.local.chat_flow import BROKER_NODE, chat_flow
from flowhand.local.data_folder import DataFolder
from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from tests.changes.site import function, node, tab
from tests.support.editor import Editor
from tests.support.servers import CACHE, NodeRed, free_port

pytestmark = pytest.mark.asyncio(loop_scope="module")

COUNT = """msg.payload = [context, flow, global].map((store) => {
    store.set("n", (store.get("n") ?? 0) + 1);
    return store.get("n");
});
return msg;"""
COUNTER = [
    tab("t1", "Counter"),
    node("in", "http in", url="/count", method="post", wires=[["count"]]),
    function("count", COUNT, wires=[["out"]]),
    node("out", "http response"),
    {"id": "listener", "type": "websocket-listener", "path": "/ws"},
    node("ws", "websocket in", server="listener"),
]
OTHER_SITES = [
    {"Origin": "https://evil.example"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Referer": "https://evil.example/page"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Host": "evil.example", "Origin": "http://evil.example", "Sec-Fetch-Site": "same-origin"},
    {"Host": "127.0.0.1.evil.example"},
]


async def leave_an_earlier_folder(folder, major, password):
    """Its Node-RED has encrypted the credentials, with a key of its own making."""
    flows = json.loads(chat_flow(Settings(), address=("${FLOWHAND_BROKER_HOST}", "${FLOWHAND_BROKER_PORT}")))
    earlier = NodeRed(folder, major, credentialSecret=None)
    body = {"flows": flows + COUNTER, "credentials": {BROKER_NODE: {"user": "owner", "password": password}}}
    with earlier:
        headers = {"Node-RED-API-Version": "v2"}
        async with aiohttp.request("POST", f"{earlier.url}/flows", json=body, headers=headers) as reply:
            assert reply.status == 200
    assert list(json.loads((folder / "flows_cred.json").read_text())) == ["$"]
    (folder / "settings.local.js").write_text('module.exports = {flowhand: {hosts: ["Plant.Example:1880"]}}')
    return body["flows"]


@pytest_asyncio.fixture(
    scope="module", loop_scope="module", params=[5, pytest.param(4, marks=pytest.mark.slow)]
)
async def site(request, tmp_path_factory):
    data = DataFolder(tmp_path_factory.mktemp("data"))
    for server in ("mosquitto", "node-red"):
        data.keep_port(server, free_port())
    flows = await leave_an_earlier_folder(data.folder("node-red"), request.param, data.password("mqtt-owner"))
    with contextlib.ExitStack() as children:
        broker, port = servers.mosquitto(programs.mosquitto(CACHE), data, "flowhand")
        children.enter_context(broker)
        owner, devices = (
            f"mqtt://{user}:{data.password(f'mqtt-{user}')}@127.0.0.1:{port}" for user in ("owner", "devices")
        )
        token = servers.editors_token(data)
        site = SimpleNamespace(flows=flows, devices=devices, token=token, folder=data.folder("node-red"))

        def start():
            logins, command = (
                Settings(mqtt_url=owner, devices_mqtt_url=devices),
                programs.node_red(CACHE, request.param),
            )
            site.child, port = servers.node_red(command, data, logins, "127.0.0.1", "open-sesame")
            children.enter_context(site.child)
            site.url = f"http://127.0.0.1:{port}"

        site.start = start
        start()
        async with Editor(site.url, token):  # It waits until the chat flow has logged in to the broker.
            pass
        yield site


def client(site, **headers):
    return aiohttp.ClientSession(site.url, headers=headers)


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer constructor"}, *OTHER_SITES])
async def test_the_editor_refuses_strangers(site, headers):
    routes = ["POST /flow", "POST /flows", "POST /nodes", "POST /inject/in", "POST /flowhand/api/approve"]
    routes += ["GET /flows", "GET /settings", "GET /context/global", "GET /flowhand/api/status"]
    async with client(site, **headers) as stranger:
        for route in routes:
            assert (await stranger.request(*route.split(), data={"label": "Theirs"})).status == 401, route
        try:
            comms = await stranger.ws_connect("/comms")
        except aiohttp.WSServerHandshakeError as refusal:
            assert refusal.status == 403
        else:
            await comms.send_json({"subscribe": "status/#"})
            assert await comms.receive_json() == {"auth": "fail"}
            await comms.close()


async def test_a_login_that_is_not_text_stops_nothing(site):
    odd = {"toString": 1}
    login = {"client_id": "node-red-admin", "grant_type": "password", "username": "owner", "password": odd}
    async with client(site) as stranger:
        assert not (await stranger.get("/flows", params={"access_token[toString]": "1"})).ok
        assert not (await stranger.post("/flows", data={"access_token[toString]": "1"})).ok
        for fields in (login, login | {"client_id": odd}, login | {"username": odd, "password": "x"}):
            assert not (await stranger.post("/auth/token", json=fields)).ok
        for path in ("/comms", "/comms?again"):
            async with stranger.ws_connect(path) as comms:
                await comms.send_str(" null\n")
                await comms.send_json({"auth": odd})
                assert await comms.receive_json() == {"auth": "fail"}
        assert (await stranger.post("/count")).ok


@pytest.mark.parametrize("headers", OTHER_SITES)
async def test_what_flows_serve_is_closed_to_other_sites(site, headers):
    async with client(site, **headers) as page:
        for path in ("/count", "/dashboard/socket.io/?transport=polling"):
            reply = await page.post(path, data={"open": "door"})
            assert reply.status == 403 and "flowhand.hosts" in await reply.text()
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await page.ws_connect("/ws")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "file://"},
        {"Host": "[::1]:1880", "Sec-Fetch-Site": "none"},
        {"Host": "Pi.local:1880", "Origin": "http://pi.local:1880"},
        {"Host": "plant.example"},
        {"Origin": "https://plant.example", "Sec-Fetch-Site": "cross-site"},
    ],
)
async def test_programs_and_its_own_pages_reach_what_flows_serve(site, headers):
    async with client(site, **headers) as http, http.ws_connect("/ws"):
        assert (await http.post("/count")).status == 200


async def test_it_keeps_its_flows_and_gains_a_broker_node_that_reaches_devices(site):
    async with client(site, Authorization=f"Bearer {site.token}") as http:
        *kept, devices = flows = await (await http.get("/flows")).json()
        assert (kept, devices["name"]) == (site.flows, "Devices")
        topic = {"topic": "lamp/set", "retain": "true", "broker": devices["id"]}
        tick = {"payload": "on", "payloadType": "str", "props": [{"p": "payload"}], "once": True}
        flows += [
            node("tick", "inject", **tick, repeat="0.2", wires=[["lamp"]]),
            node("lamp", "mqtt out", **topic),
        ]
        assert (await http.post("/flows", json=flows, headers={"Node-RED-Deployment-Type": "nodes"})).ok
    async with connect(Settings(mqtt_url=site.devices)) as lamp, asyncio.timeout(30):
        await lamp.listen(["lamp/set"])
        assert (await anext(lamp.messages)).payload == b"on"


async def test_context_outlasts_a_restart_and_holds_no_question(site):
    async with Editor(site.url, site.token) as editor, client(site) as http:
        await editor.ask("The safe is behind the boiler")
        before = await (await http.post("/count")).json()
    site.child.stop()
    assert not [file for file in site.folder.glob("context/*/*") if "boiler" in file.read_text()]
    site.start()
    async with Editor(site.url, site.token), client(site) as http:
        assert await (await http.post("/count")).json() == [count + 1 for count in before]
    assert (site.folder / "flows.json").read_text().count('"Devices"') == 1
