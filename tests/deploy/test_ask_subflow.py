"""The subflow "ask Flowhand" on a real Node-RED, between an http in and an http response node."""

import asyncio
import contextlib
import json
import runpy

import pytest

from flowhand import shipped
from flowhand.flows.check import check
from flowhand.flows.palette import stock_palette
from flowhand.mqtt.client import connect
from tests.changes.site import Admin, eventually, function, node, tab
from tests.support.flows import shipped_flow
from tests.support.model import fails, last_message, says
from tests.support.servers import NodeRed

pytestmark = pytest.mark.asyncio(loop_scope="module")

SUBFLOW = "f10a11d0a0000000"
FOLDER = shipped.DEPLOY / "node-red"
RESPOND = (
    "msg.payload = {...msg, req: null, res: null, chunks: flow.get(msg.requestId || 'none')}; return msg;"
)
KEEP = "flow.set(msg.requestId, [...(flow.get(msg.requestId) || []), [msg.payload, msg.text]]);"


def endpoint(name, **settings):
    env = [{"name": key, "type": kind, "value": value} for key, (kind, value) in settings.items()]
    return [
        node(f"{name}-in", "http in", url=f"/{name}", method="post", wires=[[f"{name}-msg"]]),
        function(f"{name}-msg", "return {...msg, payload: null, ...msg.payload};", wires=[[name]]),
        node(name, f"subflow:{SUBFLOW}", env=env, wires=[["keep"], ["respond"], ["respond"]]),
    ]


@pytest.fixture(scope="module", params=[5, pytest.param(4, marks=pytest.mark.slow)])
def node_red(request, _site, broker, tmp_path_factory):
    prefix = _site.settings.topic_prefix
    flows = [
        tab("t1", "Users"),
        *shipped_flow("ask.json", broker, prefix),
        *endpoint("plain"),
        *endpoint("obeying", COMMANDS=("bool", "true"), FLOWHAND_TOPIC=("str", f"{prefix}/chat/ann")),
        *endpoint("typed", SCHEMA=("str", '{"type": ["boolean", "null"]}')),
        *endpoint("hasty", TIMEOUT=("num", "3")),
        *endpoint("unheard", FLOWHAND_TOPIC=("str", f"{prefix}-no-worker/chat/ann")),
        function("keep", KEEP),
        function("respond", RESPOND, wires=[["out"]]),
        node("out", "http response", wires=()),
    ]
    with NodeRed(tmp_path_factory.mktemp("node-red"), request.param, flows) as server:
        yield server


async def post(node_red, path, **msg):
    async def connected():
        return "Connected to broker" in node_red.log

    await eventually(connected)
    return await Admin(node_red).request("POST", f"/{path}", msg)


async def test_chunks_and_the_answer_come_back_in_the_message_that_asked(shared, node_red):
    shared.model.will(says("One", 0.2, " two"))
    msg = await post(node_red, "plain", payload="Count", topic="mine", retain=True, action="x")
    assert (msg["payload"], msg["topic"], msg["done"]["status"]) == ("One two", "mine", "ok")
    assert msg["chunks"] == [["One", "One"], [" two", "One two"]]
    assert shared.user.events(msg["requestId"], "owner/automation")
    asked = [post(node_red, "plain", payload={"n": n}, sessionId=n) for n in range(5)]
    answers = [each["payload"][-7:] for each in await asyncio.gather(*asked)]
    assert answers == [f'{{"n":{n}}}' for n in range(5)]


async def test_a_payload_is_a_command_only_where_the_author_allows_it(shared, node_red):
    for payload in ("/approve", {"message": "/approve", "literal": False}):
        assert (await post(node_red, "plain", payload=payload))["done"]["status"] == "ok"
        assert "/approve" in last_message(shared.model.requests[-1])
    msg = await post(node_red, "obeying", payload="/approve", flowhand={"language": "de"})
    assert msg["error"]["code"] == "forbidden" and "Benutzer ann" in msg["payload"]


async def test_each_failure_leaves_by_the_error_output(shared, node_red):
    shared.model.will(fails(401))
    assert (await post(node_red, "plain", payload="Hello"))["error"]["code"] == "model_auth"
    for faulty, cause in [
        ({"payload": " "}, "empty"),
        ({"sessionId": "a/#"}, "session"),
        ({"flowhand": 1}, "object"),
    ]:
        msg = await post(node_red, "plain", **{"payload": "Hello"} | faulty)
        assert msg["error"]["code"] == "invalid_request" and cause in msg["payload"]


async def test_with_a_schema_the_payload_is_data_or_there_is_an_error(shared, node_red):
    shared.model.will(says("false"), says("null"), says("0"), says(asyncio.Event()))
    assert (await post(node_red, "typed", payload="Too hot?"))["payload"] is False
    assert (await post(node_red, "typed", payload="Too hot?"))["payload"] is None
    own = {"responseSchema": {"type": "integer"}}
    assert (await post(node_red, "typed", payload="How many?", flowhand=own))["payload"] == 0
    asking = asyncio.create_task(post(node_red, "typed", payload="Too hot?"))
    await shared.model.asked(4)
    await shared.user.call("cancel", "owner/automation")
    assert (await asking)["error"] == {"code": "invalid_answer", "message": "The turn was cancelled"}


@pytest.mark.slow
async def test_a_question_that_takes_too_long_is_an_error_and_is_cancelled(shared, node_red):
    shared.model.will(says("Slow", asyncio.Event()))
    msg = await post(node_red, "hasty", payload="Hello")
    assert msg["error"]["code"] == "timeout"
    assert (await shared.user.done(msg["requestId"], "owner/automation"))["status"] == "cancelled"


@pytest.mark.slow
async def test_a_lost_question_is_sent_again_and_a_retry_starts_the_text_over(shared, node_red):
    home = f"{shared.settings.topic_prefix}-no-worker/chat/ann/automation"
    async with connect(shared.settings) as wire:
        await wire.listen([f"{home}/request"])
        asking = asyncio.create_task(post(node_red, "unheard", payload="Hello"))
        lost, again = [json.loads((await anext(wire.messages)).payload) for _ in range(2)]
        tokens = [(1, 1, "old"), (1, 1, "old"), (2, 1, "new"), (1, 2, "late")]
        events = [{"type": "token", "attempt": a, "seq": s, "content": text} for a, s, text in tokens]
        for event in [*events, {"type": "done", "status": "ok", "text": "new!"}]:
            await wire.publish(f"{home}/events", json.dumps(event | {"requestId": lost["requestId"]}), qos=1)
        msg = await asking
    assert (lost, msg["chunks"], msg["payload"]) == (again, [["old", "old"], ["new", "new"]], "new!")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["deploy", "restart"])
async def test_a_question_that_waits_outlasts_the_flow(shared, broker, tmp_path, how):
    flows = [
        tab("t1", "Alarms"),
        *shipped_flow("ask.json", broker, shared.settings.topic_prefix),
        *endpoint("alarm"),
        function("keep", ""),
        function(
            "respond", "global.set('ended', [...(global.get('ended') ?? []), [msg.topic, msg.payload]]);"
        ),
        node("alarm-out", "http response", wires=()),
        node("read", "http in", url="/ended", method="get", wires=[["list"]]),
        function("list", "msg.payload = global.get('ended') ?? []; return msg;", wires=[["alarm-out"]]),
    ]
    unpack = next(each for each in flows if each["id"] == "alarm-msg")
    unpack |= {"func": "return [msg.payload, msg];", "outputs": 2, "wires": [["alarm"], ["alarm-out"]]}
    store = {"contextStorage": {"default": {"module": "localfilesystem"}}} if how == "restart" else {}
    shared.model.will(says(rated := asyncio.Event(), "Critical"))
    with NodeRed(tmp_path, flows=flows, **store) as server:
        await post(server, "alarm", payload="Smoke", topic="boiler")
        await shared.model.asked(1)
        if how == "restart":
            await asyncio.to_thread(server.stop)
            rated.set()
            await asyncio.to_thread(server.start)
        else:
            await Admin(server).deploy(flows, "full")
            rated.set()

        async def ended():
            with contextlib.suppress(AssertionError):  # Node-RED answers before its flows have started.
                return await Admin(server).request("GET", "/ended")

        await eventually(ended)
        assert (await ended(), len(shared.model.requests)) == ([["boiler", "Critical"]], 1)
        await asyncio.to_thread(server.stop)
    assert not [file for file in tmp_path.glob("context/*/*") if "Smoke" in file.read_text()]


async def test_the_subflow_has_stock_nodes_only_and_no_finding():
    assert check(json.loads((FOLDER / "ask.json").read_bytes()), stock_palette()) == []


async def test_the_shipped_flows_are_built_from_their_source():
    for name, text in runpy.run_path(str(FOLDER / "source/build.py"))["files"]().items():
        assert (FOLDER / name).read_text("utf-8") == text, "Run deploy/node-red/source/build.py"
