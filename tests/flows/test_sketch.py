"""Sketches and revisions, without a server. tests/assistant/test_building.py runs what they make."""

import pytest
from pydantic import TypeAdapter, ValidationError

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.changes import Change
from flowhand.flows.check import check
from flowhand.flows.edits import apply_changes
from flowhand.flows.graph import Graph
from flowhand.flows.layout import is_tidy
from flowhand.flows.palette import NodeType, Palette, Reference, stock_palette
from flowhand.flows.sketch.addresses import Known, Mentions, Unnamed
from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.fields import field_at
from flowhand.flows.sketch.guided_edits import Edit, Revision
from flowhand.flows.sketch.insertable import FILTERS, TAKES
from flowhand.flows.sketch.mending import lost_wire, mends, renamings
from flowhand.flows.sketch.packages import missing_packages
from flowhand.flows.sketch.steps import Sketch
from tests.eval.task import BROKER, TAB, change, function, listen, node, on_tab, publish, switch

HOME = {"id": BROKER, "type": "mqtt-broker", "name": "Home", "broker": "localhost", "port": "1883"}
HEAR, SAY = {"do": "on_mqtt", "topic": "a/in"}, {"do": "publish", "topic": "b/out"}
SAMPLES = {"topic": "a/in", "method": "post", "path": "hook", "time": "7:05", "days": "weekends"}
SAMPLES |= {"field": "temp", "is": ">", "value": 3, "amount": 2, "unit": "minutes"}
SAMPLES |= {"formula": "value * 2", "code": "msg.payload++", "from": "kelvin", "to": "fahrenheit"}
PALETTE = Palette(
    [
        *stock_palette(),
        NodeType("bot", "bots", "config", credentials={"token": "password"}),
        NodeType("chat", "bots", "io", 1, 0, {"retries": 3}, references={"bot": Reference("bot", True)}),
    ]
)


def built(*steps, deployed=(HOME,), **more):
    sketch = Sketch.model_validate({"label": "New", "steps": steps, **more})
    return adopt(compile_sketch(sketch, Graph(deployed), PALETTE), "New", deployed, PALETTE)


def of_type(nodes, kind):
    return [each for each in nodes if each["type"] == kind]


def wiring(nodes):
    graph = Graph(nodes)
    wires = (wire for key in graph.by_id for wire in graph.outgoing(key))
    return [f"{graph.by_id[w.source]['type']}:{w.port}>{graph.by_id[w.target]['type']}" for w in wires]


STARTS = {"on_mqtt": ("topic",), "on_http": ("method", "path"), "every": ("amount", "unit"), "at": ("time",)}


@pytest.mark.parametrize("name", [*STARTS, *FILTERS])
def test_every_step_gives_a_tidy_flow_with_no_error(name):
    step = {"do": name} | {part: SAMPLES[part] for part in (STARTS | TAKES)[name]}
    nodes = built(*([] if name in STARTS else [HEAR]), step, SAY).nodes
    assert [found for found in check(nodes, PALETTE, deployed=[HOME]) if found.severity == "error"] == []
    graph = Graph(nodes)
    assert is_tidy(nodes[1:], PALETTE, graph)
    assert all(each["x"] < graph.by_id[w.target]["x"] for each in nodes for w in graph.outgoing(each["id"]))


def test_else_and_a_second_if_are_further_cases():
    test = {"do": "if", "is": ">", "value": 1}
    assert wiring(built(HEAR, test, SAY, {"do": "else"}, {"do": "debug"}).nodes)[1:] == [
        "switch:0>mqtt out",
        "switch:1>debug",
    ]
    assert wiring(built(HEAR, test, SAY, test, SAY).nodes)[:2] == ["mqtt in:0>switch"] * 2
    assert wiring(built(HEAR, test, test, SAY).nodes)[:2] == ["mqtt in:0>switch", "switch:0>switch"]


def test_after_joins_any_steps_and_ports():
    fork = {"do": "if", "is": "==", "value": True, "id": "t"}
    nodes = built(HEAR | {"id": "h"}, fork, {"do": "debug", "after": ["h", "t:1"]}).nodes
    assert wiring(nodes) == ["mqtt in:0>switch", "mqtt in:0>debug", "switch:1>debug"]
    assert of_type(nodes, "switch")[0]["rules"] == [{"t": "true"}, {"t": "nnull"}]


def test_the_broker_is_the_one_that_carries_such_topics_and_is_asked_for_when_there_is_none():
    barn = HOME | {"id": "barn", "name": "Barn", "broker": "barn.lan"}
    deployed = [
        HOME,
        barn,
        listen("x", "c/1", ""),
        listen("y", "c/2", ""),
        listen("z", "a/1", "") | {"broker": "barn"},
    ]
    assert built(HEAR, SAY, deployed=deployed).nodes[1]["broker"] == "barn"
    assert built(HEAR, SAY, deployed=deployed, broker="home").nodes[1]["broker"] == BROKER
    assert built(HEAR, SAY, deployed=deployed, broker="127.0.0.1").nodes[1]["broker"] == BROKER
    chat = [HOME, listen("e", "flowhand/chat/owner/+/events", ""), publish("r", "")]
    assert built(HEAR, SAY, deployed=[*chat, barn]).nodes[1]["broker"] == "barn"
    assert built(HEAR, SAY, deployed=[*chat, barn, listen("x", "c/1", "")]).nodes[1]["broker"] == BROKER
    own = [HOME | {"id": key} for key in ("f10a11d000000002", "f10a11d0000000d1")]
    stack = [*own, listen("x", "a/1", "") | {"broker": own[0]["id"]}]
    assert built(HEAR, SAY, deployed=stack).nodes[1]["broker"] == own[1]["id"]
    (new,) = of_type(built(HEAR, SAY, deployed=[], broker="mqtts://pi.lan").nodes, "mqtt-broker")
    assert (new["broker"], new["port"], new["usetls"]) == ("pi.lan", "8883", True)
    with pytest.raises(Unnamed, match="broker"):
        built(HEAR, SAY, deployed=[])


def test_a_contributed_node_gets_its_defaults_and_waits_for_its_credentials():
    bot = {"do": "node", "type": "bot", "id": "b", "properties": {"credentials": {"token": "made up"}}}
    new = built(HEAR, bot, {"do": "node", "type": "chat", "properties": {"bot": "b"}})
    (chat,), (config,) = of_type(new.nodes, "chat"), of_type(new.nodes, "bot")
    assert (chat["retries"], chat["bot"], chat["d"]) == (3, config["id"], True)
    assert [need.credentials for need in new.needs] == [("token",)]
    assert wiring(new.nodes) == ["mqtt in:0>chat"]
    assert "made up" not in str(new.nodes)


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([HEAR, {"do": "node", "type": "telegram sender"}], "node-red-contrib-telegrambot"),
        ([HEAR, {"do": "node", "type": "warp"}], '"warp" is not installed'),
        ([SAY], "Nothing feeds"),
        ([HEAR, {"do": "else"}], "needs an if"),
        ([HEAR, SAY | {"after": "x"}], 'the id "x"'),
    ],
)
def test_a_refusal_names_the_remedy(steps, said, locales):
    with pytest.raises(Failure) as refusal:
        built(*steps)
    assert said in locales.get("en").problem(refusal.value).message


@pytest.mark.parametrize(
    "step", [{"do": "publish"}, {"do": "fly"}, {"do": "delay", "amount": 999, "unit": "hours"}]
)
def test_an_incomplete_or_impossible_step_is_refused(step):
    with pytest.raises(ValidationError):
        built(HEAR, step)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        *(({"do": "if", "is": ">", "value": each}, "needs a number") for each in ("warm", "30 °C", "", True)),
        (SAY | {"field": "temp"}, "takes no field"),
        (SAY | {"properties": {"retain": True}}, "takes no properties"),
        ({"do": "if", "is": "==", "value": 1, "amount": 5}, "takes no amount"),
        ({"do": "request", "url": "http://pi.lan/", "message": "ON"}, "sends no message"),
        ({"do": "request", "url": "http://{{value}}/x"}, "not in its host"),
        ({"do": "request", "url": "http://pi.lan{{value}}"}, "not in its host"),
        ({"do": "node", "type": "debug", "properties": {"wires": [["x"]]}}, "takes no wires"),
        ({"do": "average", "amount": 2.5}, "whole"),
        ({"do": "set"}, "needs message"),
        (HEAR | {"topic": "a/{{value}}"}, "goes in a message"),
        (SAY | {"message": '{"a": "{{value}}"'}, "no valid JSON"),
        *(
            (SAY | {"message": each}, "in a compute step first")
            for each in ('{"t":{{value}}.0}', '{"t":-{{value}}}', "[1, -{{a}}]")
        ),
        (SAY | {"message": '{"a":{{a}}}\n{"b":{{b}}}'}, "JSON lines in a code step"),
        ({"do": "compute", "formula": "'{{value}} W'"}, "quotes"),
        ({"do": "respond", "message": "<script>go({{value}})</script>"}, "between tags"),
        ({"do": "respond", "message": "<p><{{value}}</p>"}, "between tags"),
    ],
)
def test_what_would_be_ignored_or_misread_is_refused(step, said):
    with pytest.raises(ValidationError, match=said):
        built(HEAR, step, SAY)


@pytest.mark.parametrize(
    "step",
    [
        {"do": "if", "is": ">", "value": "2.000"},
        {"do": "if", "is": "==", "value": "2.000"},
        {"do": "stays", "is": "<=", "value": "2,000", "amount": 1, "unit": "hours"},
        {"do": "delay", "amount": "2.000", "unit": "seconds"},
    ],
)
def test_a_number_with_two_readings_is_asked_about(step, locales):
    with pytest.raises(Failure) as refusal:
        built(HEAR, step, SAY)
    assert "2000 or 2." in locales.get("en").problem(refusal.value).message


def test_a_property_that_says_nothing_is_no_fault():
    assert built(HEAR | {"field": "", "message": None, "amount": 1, "days": [], "method": "GET"}, SAY).nodes


def test_else_may_name_its_condition():
    first, second = ({"do": "if", "is": ">", "value": each, "id": f"t{each}"} for each in (1, 2))
    nodes = built(HEAR, first, second, SAY, {"do": "else", "after": "t1"}, {"do": "debug"}).nodes
    assert [len(each["rules"]) for each in of_type(nodes, "switch")] == [2, 1]


def test_a_package_is_named_only_when_its_nodes_are_missing():
    assert missing_packages("Send me a Telegram about modbus/tank", PALETTE) == [
        "node-red-contrib-telegrambot"
    ]
    assert missing_packages("Send me a Telegram", Palette([NodeType("telegram sender")])) == []


@pytest.mark.parametrize(
    ("said", "field", "found"),
    [
        ("Von küche/licht an a/+/b, on/off bei 1/2.", "topics", ["küche/licht", "a/+/b"]),
        ("往pump/beat发到「x/y」。", "topics", ["pump/beat", "x/y"]),
        ("Publish on the topic alarms.", "topics", ["alarms"]),
        ("POST /in to http://pi.lan:81/a?b=1.", "urls", ["http://pi.lan:81/a?b=1"]),
        ("POST /in to http://pi.lan:81/a", "paths", ["/in"]),
        ("The broker is 10.0.0.2:1884.", "brokers", ["10.0.0.2:1884"]),
        ('{"a": {"b": 1}, "c": 2} or payload.d.', "fields", ["a.b", "c", "d"]),
        (
            '{"S": {"PM2.5": 1}, "t": "1:2", "Außen °C": 2, "value": 3}',
            "fields",
            ["S.PM2.5", "t", "Außen °C", "value.value"],
        ),
        (
            "Call http://pi.lan/set?ids=1,2&v={{value}}, then stop.",
            "urls",
            ["http://pi.lan/set?ids=1,2&v={{value}}"],
        ),
        ("From a/b to out/{{room}}/t.", "topics", ["a/b", "out/{{room}}/t"]),
    ],
)
def test_addresses_are_found_as_users_type_them(said, field, found):
    assert getattr(Mentions.of(said, ["topic"]), field) == found


def test_only_addresses_that_somebody_named_get_through():
    known = Known(["Use hall/light/set and My Room/x."], [listen("a", "old/topic", "")])
    topics = ["hall/light/set", "My Room/x", "old/topic", "hall/light", "new/one"]
    steps = [*({"do": "publish", "topic": topic} for topic in topics), {"properties": {"host": "plc.lan"}}]
    vetted = known.vetted({"steps": steps, "broker": "pi.lan"})
    assert [step["topic"] for step in vetted["steps"][:-1]] == [*topics[:3], "?", "?"]
    assert (vetted["steps"][-1]["properties"]["host"], vetted["broker"]) == ("?", "?")


def deployed_tab(*nodes):
    return [HOME, {"id": TAB, "type": "tab"}, *on_tab(nodes)]


def changed(deployed, changes):
    return apply_changes(deployed, TAB, TypeAdapter(list[Change]).validate_python(changes), PALETTE).nodes


ALARM = deployed_tab(
    listen("a", "a/in", "b"),
    switch("b", "gt", 5, "c", odd=[1]),
    change("c", "HOT", "d"),
    publish("d", "b/out"),
)


def revised(*edits, flow=ALARM):
    revision = Revision(flow[2:], Graph(flow), PALETTE)
    for edit in edits:
        revision.apply(Edit.model_validate(edit), Known(["c/new c/{{room}} http://pi.lan/set"], flow))
    return changed(flow, revision.changes())


def test_turning_dials_leaves_everything_else_alone():
    nodes = revised(
        {"op": "set", "what": "switch.limit", "to": 9}, {"op": "set", "what": "switch.is", "to": "<"}
    )
    assert nodes == [*ALARM[:3], ALARM[3] | {"rules": [{"t": "lt", "v": "9", "vt": "num"}]}, *ALARM[4:]]


def sets(what, to):
    return {"op": "set", "what": what, "to": to}


def test_an_edited_body_loses_the_content_type_of_the_old_one():
    old = [
        HOME,
        *built(HEAR, {"do": "request", "method": "PUT", "url": "http://pi.lan/", "message": "a=1"}).nodes,
    ]
    revision = Revision(old[2:], Graph(old), PALETTE)
    revision.apply(Edit(**sets("change.message", "ON")), Known([], old))
    assert [rule["to"] for rule in revision.handles["change"]["rules"]] == ["ON"]


def test_an_edit_reads_numbers_as_a_step_does():
    assert revised(sets("switch.limit", "21,5"))[3]["rules"] == [{"t": "gt", "v": "21.5", "vt": "num"}]
    words = deployed_tab(listen("a", "a/in", "b"), switch("b", "eq", "on", ""))
    for edit, flow in [
        (sets("switch.limit", "2.000"), ALARM),
        (sets("switch.limit", "hot"), ALARM),
        (sets("switch.is", ">"), words),
    ]:
        with pytest.raises(Failure):
            revised(edit, flow=flow)


@pytest.mark.parametrize(
    ("values", "wired"),
    [(("cool", "heat"), {"heat": "c", "cool": "d"}), (("warm", "heat"), {"warm": "c", "heat": "d"})],
)
def test_wires_stay_with_their_rules(values, wired):
    rules = [{"t": "eq", "v": each, "vt": "str"} for each in ("heat", "cool")]
    modes = switch("b", "eq", "heat", "c", "d") | {"rules": rules}
    flow = deployed_tab(listen("a", "a/in", "b"), modes, publish("c", "heater"), publish("d", "cooler"))
    also = {"op": "insert", "step": {"do": "debug"}, "before": "mqtt_out"}
    after = revised(sets("switch.value", values[0]), sets("switch.value2", values[1]), also, flow=flow)[3]
    assert {rule["v"]: port[0] for rule, port in zip(after["rules"], after["wires"], strict=True)} == wired
    with pytest.raises(Failure, match="several_outputs"):
        revised({"op": "remove", "what": "switch"}, flow=flow)


def test_removing_joins_the_neighbours_and_inserting_parts_them():
    nodes = revised(
        {"op": "remove", "what": "switch"},
        {"op": "insert", "step": {"do": "only_changes"}, "before": "mqtt_out"},
        {"op": "insert", "step": {"do": "publish", "topic": "c/new"}, "before": "mqtt_out"},
    )
    assert wiring(nodes) == ["mqtt in:0>change", "change:0>function", *["function:0>mqtt out"] * 2]
    assert is_tidy(nodes[2:], PALETTE, Graph(nodes))


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "set", "what": "mqtt_out.topic", "to": "made/up"},
        {"op": "insert", "step": {"do": "publish", "topic": "made/up"}, "before": "mqtt_out"},
    ],
)
def test_an_edit_cannot_make_up_a_topic(edit):
    with pytest.raises(Unnamed):
        revised(edit)


@pytest.mark.parametrize(
    "faulty",
    [
        [listen("a", "a/in", "b"), switch("b", ">=", 5, "")],
        [function("a", "msg.payload = 1;", "b"), publish("b", "b/out")],
        [node("a", "function", "", code="return msg;")],
        [node("a", "http in", "b", url="/x", method="get"), change("b", "hi", "")],
        [node("a", "inject", "", props=[], payload="1", payloadType="str")],
        [listen("a", "a/in", "") | {"wires": ["b"]}, publish("b", "b/out")],
    ],
)
def test_a_fault_with_one_remedy_is_mended_in_code(faulty):
    def faults(nodes):
        return [found for found in check(nodes, PALETTE, deployed=()) if found.code != "open_endpoint"]

    before = deployed_tab(*faulty)
    assert faults(before)
    assert faults(changed(before, mends(faults(before), Graph(before)))) == []


@pytest.mark.parametrize(
    ("sample", "meant"),
    [
        (["air.Humidity", "rssi"], ["air.Humidity"]),
        (["hum", "humidity"], []),
        (["hum_in", "hum_out"], []),
        (["rssi"], []),
    ],
)
def test_a_switch_follows_a_renamed_field_only_when_there_is_no_doubt(sample, meant):
    deployed = deployed_tab(listen("a", "a/in", "b"), switch("b", "gt", 5, "", on="payload.hum"))
    found = [each["properties"] for each in renamings(deployed, sample, Graph(deployed))]
    assert [field_at(each["property"], each["propertyType"]) for each in found] == meant


@pytest.mark.parametrize(
    ("nodes", "wires"),
    [
        ([listen("a", "a/in", "b"), switch("b", "gt", 5, ""), publish("c", "a/out")], [("b", "c")]),
        ([listen("a", "a/in", ""), publish("b", "a/out"), publish("c", "b/out")], []),
        ([listen("a", "a/in", "b"), switch("b", "gt", 5, "", ""), publish("c", "a/out")], []),
        ([switch("a", "gt", 5, "b"), switch("b", "lt", 9, "")], []),
    ],
)
def test_a_lost_wire_comes_back_only_where_one_fits(nodes, wires):
    deployed = deployed_tab(*nodes)
    found = lost_wire(deployed, Graph(deployed), stock_palette())
    assert [(each["from"], each["to"]) for each in found] == wires
