"""The shipped chat flow on a real Node-RED. Its debug nodes are read as the editor reads them."""

import asyncio
import json

import aiohttp
import pytest

from flowhand import shipped
from flowhand.local.chat_flow import BROKER_NODE, chat_flow
from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from tests.support.editor import ASK_NODE, Editor
from tests.support.servers import NodeRed

PREFIX = "plant/ai"
TREE = f"{PREFIX}/chat/owner"


@pytest.fixture(scope="module", params=[5, pytest.param(4, marks=pytest.mark.slow)])
def node_red(request, broker, tmp_path_factory):
    flows = json.loads(chat_flow(Settings(mqtt_url=broker.url, topic_prefix=PREFIX)))
    with NodeRed(tmp_path_factory.mktemp("node-red"), request.param, flows) as server:
        yield server


@pytest.fixture
async def editor(node_red):
    async with Editor(node_red.url) as opened:
        yield opened


@pytest.fixture
async def wire(settings):
    """Stands where the worker would."""
    async with connect(settings) as client:
        await client.listen([f"{TREE}/+/request"])
        yield client


async def next_request(wire):
    return json.loads((await asyncio.wait_for(anext(wire.messages), 30)).payload)


async def play(editor, wire, *events):
    """Ask, answer with these events, and return what the debug nodes show."""
    await editor.ask("Hello")
    request_id = (await next_request(wire))["requestId"]
    for kind, attempt, seq, fields in events:
        event = {"type": kind, "requestId": request_id, "attempt": attempt, "seq": seq} | fields
        await wire.publish(f"{TREE}/node-red/events", json.dumps(event), qos=1)
    # A second turn marks the end of what the first one shows.
    await editor.ask("Again")
    end = {
        "type": "done",
        "requestId": (await next_request(wire))["requestId"],
        "status": "ok",
        "text": "END",
    }
    await wire.publish(f"{TREE}/node-red/events", json.dumps(end), qos=1)
    shown = []
    while (line := await editor.debug()) != ("Answer", "END"):
        shown.append(line)
    return shown


def token(attempt, seq, content):
    return "token", attempt, seq, {"content": content}


def done(attempt, seq, text, **fields):
    return "done", attempt, seq, {"status": "ok", "text": text} | fields


async def test_the_answer_grows_and_a_repeated_token_is_dropped(editor, wire):
    events = token(1, 1, "A"), ("accepted", 0, 0, {}), token(1, 1, "A"), token(1, 2, "B"), done(1, 3, "AB")
    shown = await play(editor, wire, *events)
    assert shown == [("Answer so far", "A"), ("Answer so far", "AB"), ("Answer", "AB")]
    assert "A" in editor.statuses


async def test_a_retry_starts_over_and_the_old_attempt_is_ignored(editor, wire):
    events = token(1, 1, "old"), token(2, 1, "new"), token(1, 2, "late"), done(2, 2, "new")
    assert [text for _, text in await play(editor, wire, *events)] == ["old", "", "new", "new"]


async def test_done_is_trusted_and_only_the_first_counts(editor, wire):
    events = token(1, 1, "A"), done(1, 3, "A lost B"), done(1, 3, "A lost B"), token(1, 2, "late")
    assert await play(editor, wire, *events) == [("Answer so far", "A"), ("Answer", "A lost B")]


@pytest.mark.parametrize("attempt", [0, 1])
async def test_an_error_is_shown_once(editor, wire, attempt):
    problem = {"code": "model_auth", "message": "The key was refused."}
    events = ("error", attempt, 0, problem), done(attempt, 1, "", status="error", error=problem)
    assert await play(editor, wire, *events) == [("Error", "The key was refused.")]


async def test_a_failed_tool_does_not_end_the_turn(editor, wire):
    events = ("error", 1, 1, {"code": "tool_failed", "message": "No tab."}), done(1, 2, "Sorry")
    assert await play(editor, wire, *events) == [("Error", "No tab."), ("Answer", "Sorry")]


async def test_the_answers_to_other_clients_are_ignored(editor, wire):
    events = [done(1, 1, "Not mine", requestId=other) for other in ("other", "__proto__", "constructor")]
    assert await play(editor, wire, *events) == []


async def test_a_request_has_qos_1_and_is_never_retained(editor, wire, settings):
    await editor.ask("  ")
    await editor.ask("42", sessionId="line 3", retain="true", action="x", topic="elsewhere")
    message = await asyncio.wait_for(anext(wire.messages), 30)
    assert (message.topic.value, message.qos) == (f"{TREE}/line 3/request", 1)
    assert json.loads(message.payload)["message"] == "42"
    async with connect(settings) as late:
        await late.listen([f"{TREE}/line 3/#"])
        await late.publish(f"{TREE}/line 3/marker", "first", qos=1)
        assert (await anext(late.messages)).payload == b"first"


async def test_a_session_id_that_would_drop_the_connection_is_refused(editor):
    await editor.ask("Hello", sessionId="a/#")
    assert await editor.debug() == ("Not sent", "msg.sessionId needs 1 to 128 characters, without / + or #")


async def test_the_shipped_file_has_stock_nodes_only(node_red):
    headers = {"Accept": "application/json"}
    async with aiohttp.ClientSession() as http, http.get(f"{node_red.url}/nodes", headers=headers) as reply:
        stock = {kind for module in await reply.json() for kind in module["types"]}
    nodes = json.loads((shipped.DEPLOY / "node-red/chat.json").read_bytes())
    assert {node["type"] for node in nodes} - stock == {"tab"}
    assert ASK_NODE in {node["id"] for node in nodes}


@pytest.mark.parametrize(
    ("url", "server", "port", "has_tls"),
    [
        ("mqtt://me:hunter2@pi.example", "pi.example", "1883", False),
        ("mqtts://me:hunter2@pi.example", "pi.example", "8883", True),
        ("mqtt://[::1]:1884", "mqtt://[::1]:1884", "1884", False),
        ("ws://me:hunter2@pi.example:9001", "ws://pi.example:9001/mqtt", "9001", False),
        ("wss://pi.example/bus?token=hunter2", "wss://pi.example/bus", "443", True),
    ],
)
def test_the_flow_names_the_broker_without_its_login(url, server, port, has_tls):
    text = chat_flow(Settings(mqtt_url=url))
    nodes = {node["id"]: node for node in json.loads(text)}
    broker = nodes[BROKER_NODE]
    assert (broker["broker"], broker["port"], broker["usetls"]) == (server, port, has_tls)
    assert not has_tls or nodes[broker["tls"]]["verifyservercert"]
    assert "hunter2" not in text
