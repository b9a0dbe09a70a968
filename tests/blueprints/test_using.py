"""Blueprints as a user, a program and a model meet them: through a real worker and a real Node-RED."""

import asyncio
import csv
import json

import aiomqtt
import pytest

from flowhand.flows.blueprints.origin import origin_of
from flowhand.flows.graph import Graph
from flowhand.flows.palette import stock_palette
from flowhand.local.programs import sandbox_programs
from tests.blueprints.blanks import SHIPPED, at, holds, minutes, on, sends, switching
from tests.blueprints.own import BROKEN, OWN
from tests.changes.site import Admin, Chat, eventually
from tests.support.model import calls, last_message, says
from tests.support.servers import CACHE, NodeRed

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]

MOTION = {
    "when": on("hall/pir", "==", "ON"),
    "for": minutes(2),
    "only_if": holds("hall/lux", "<", 30),
} | switching("hall/lamp")


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    with NodeRed(tmp_path_factory.mktemp("production")) as server:
        yield server


@pytest.fixture(scope="module")
def worker_settings(red, tmp_path_factory):
    sandbox_programs(CACHE)
    folder = tmp_path_factory.mktemp("blueprints")
    for name, text in {"stairs": OWN, "broken": BROKEN, "bad": "["}.items():
        (folder / f"{name}.toml").write_text(text)
    own = {"nodered_url": red.url, "rehearsal": True, "cache_dir": CACHE, "blueprints_dir": folder}
    return own | {"approvers": "ann", "deploy_watch_seconds": 0.2}


def using(*automations, **more):
    return {
        "automations": [{"blueprint": name, "blanks": blanks} for name, blanks in automations],
        "broker": "localhost",
    } | more


async def test_the_proposal_shows_the_scenarios_of_each_automation_with_the_users_own_blanks(shared):
    night = {"at": at("23:00"), "then": sends("hall/lamp", "OFF")}
    proposal = await Chat(shared.user).tool(
        "use-blueprint", **using(("motion_light", MOTION), ("at_time", night), zone="Asia/Tokyo")
    )
    rehearsal = proposal["rehearsal"]
    assert (rehearsal["status"], rehearsal["cases"]) == ("passed", [])
    assert [each["blueprint"] for each in rehearsal["timelines"][:2]] == ["motion_light", "at_time"]
    last = rehearsal["timelines"][0]["events"][-1]
    assert (last["seconds"], last["sent"][0]["topic"], last["sent"][0]["payload"]) == (
        180,
        "hall/lamp",
        "OFF",
    )
    in_order = (
        proposal["words"]["does"][0],
        "Motion light with timer – The usual case:",
        '• 1 min: "ON" on hall/pir → "ON" to hall/lamp',
        '• 3 min: → "OFF" to hall/lamp',
        '• Mon 2025-02-03 23:00: → "OFF" to hall/lamp',
        "Motion light with timer – When the condition does not hold:",
        "Publishes to: hall/lamp",
        "    initialize:",
    )
    places = list(map(proposal["summary"].splitlines().index, in_order))
    assert (places, proposal["effects"]["atStart"]) == (sorted(places), [])


async def test_a_tab_is_built_anew_with_its_count_until_someone_edits_it(shared, red, broker):
    ann, admin = Chat(shared.user), Admin(red)
    counting = {"when": on("line/part"), "then": sends("line/count")}

    async def next_count(topic):
        async with aiomqtt.Client("127.0.0.1", broker.port) as client, asyncio.timeout(30):
            await client.subscribe(topic)
            await client.publish("line/part", "1", qos=1)
            return int((await anext(client.messages)).payload)

    first = await ann.tool("use-blueprint", **using(("counter", counting), broker=f"127.0.0.1:{broker.port}"))
    assert await ann.outcome("approve", first) == "applied"
    await eventually(lambda: asyncio.to_thread(lambda: "Connected to broker" in red.log))
    assert await next_count("line/count") == 1
    built, tab = await admin.flows(), first["flowId"]

    def as_the_editor_saves(node):
        kind = stock_palette().of(node)
        kept = (*kind.properties, "id", "type", "z", "wires") if kind and "x" in node else node
        return {name: node[name] for name in kept if name in node} | (
            {"x": node["x"] + 20, "y": node["y"]} if "x" in node else {}
        )

    await admin.deploy(moved := list(map(as_the_editor_saves, built)))
    assert [each.blanks for each in origin_of(tab, Graph(await admin.flows()))] == [counting]
    changed = counting | {"then": sends("line/total")}
    again = await ann.tool("use-blueprint", **using(("counter", changed), id=tab, broker=""))
    assert (again["diff"]["added"], again["diff"]["removed"], again["contextLost"]) == ([], [], [])
    assert await ann.outcome("approve", again) == "applied"
    assert await next_count("line/total") == 2
    assert [each.blanks for each in origin_of(tab, Graph(await admin.flows()))] == [changed]
    assert await ann.outcome("undo", again) == "undone"
    assert await admin.flows() == moved

    await admin.edit(next(node["id"] for node in built if node["type"] == "mqtt out"), qos="2")
    refusal = await ann.attempt("use-blueprint", **using(("counter", changed), id=tab))
    assert "has been edited since" in refusal["error"]["message"]
    await admin.deploy([], "full")


async def test_an_operators_blueprint_is_found_and_a_broken_one_is_refused(shared):
    ann = Chat(shared.user)
    best = (await ann.tool("get_flow_templates", query="blink"))["templates"]
    example = next(each for each in best if each["blueprint"] == "stairs")["example"]
    error = (await ann.attempt("use-blueprint", **using(("broken", example))))["error"]
    assert (error["code"], 'expects "BLINK"' in error["message"]) == ("invalid_flow", True)


async def test_a_secret_in_a_blank_is_shown_nowhere(shared):
    then = [
        {"do": "request", "method": "POST", "url": "http://hub.test/in", "message": {"password": "hunter2-x"}}
    ]
    proposal = await Chat(shared.user).tool(
        "use-blueprint", **using(("on_event", {"when": on("a/b"), "then": then}))
    )
    assert "hunter2" not in json.dumps(proposal)


@pytest.mark.parametrize(
    ("blanks", "told"),
    [
        ({"only_if": holds("hall/brightness", "<", 2000)}, "Ask"),
        ({"else": [{"do": "request", "url": "http://made.test/up"}]}, "Ask"),
        ({"only_if": holds("hall/lux", "<", 2)}, "2.000"),
    ],
)
async def test_a_model_may_make_up_no_address_and_settle_no_unclear_number(shared, blanks, told):
    given = using(("motion_light", MOTION | {"for": minutes(5), "only_if": None} | blanks))
    shared.model.will(
        calls(("use-blueprint", given | {"automations": json.dumps(given["automations"])})), says("Which?")
    )
    limit = "2.000" if told == "2.000" else "2000"
    done = await shared.user.ask(
        "Create a flow on broker localhost: hall/pir ON sends ON to hall/lamp for 5 minutes "
        f"if hall/lux is under {limit}"
    )
    assert told in last_message(shared.model.requests[-1])
    assert shared.user.events(done["requestId"], type="proposal") == []


async def test_every_template_starts_and_the_csv_log_holds_no_formula(shared, red, broker):
    templates = (await Chat(shared.user).call("templates", limit=100))["templates"]
    flows = [each["flow"] for each in templates if each["blueprint"] in SHIPPED]
    assert (len(flows), all(flows)) == (len(SHIPPED), True)
    own = {"broker": "127.0.0.1", "port": broker.port}
    nodes = [node | own if node["type"] == "mqtt-broker" else node for flow in flows for node in flow]
    before, connections = len(red.log), len([node for node in nodes if node["type"] == "mqtt-broker"])
    await Admin(red).deploy(nodes, "full")
    await eventually(
        lambda: asyncio.to_thread(lambda: red.log[before:].count("Connected to broker") >= connections)
    )
    kept, formulas = (
        ["21.5", 'a, "b"', "-3.5", "-3,5", "a-b=c"],
        ["=1+1", "@SUM(1,1)", "-2+3", " =1", "\uff1d1"],
    )
    async with aiomqtt.Client("127.0.0.1", broker.port) as client:
        for payload in (*kept, *formulas, "a;=1"):
            await client.publish("plant/log/line1", payload, qos=1)
    cells = [*kept, *(f"'{each}" for each in formulas), "a;'=1"]

    def rows():
        return [
            row[1:]
            for file in red.folder.glob("logs/20*.csv")
            for row in csv.reader(file.read_text().splitlines())
        ]

    await eventually(lambda: asyncio.to_thread(lambda: len(rows()) == len(cells)))
    assert rows() == [["plant/log/line1", cell] for cell in cells]
    assert [line for line in red.log[before:].splitlines() if "[error]" in line or "[warn]" in line] == []
    await Admin(red).deploy([], "full")
