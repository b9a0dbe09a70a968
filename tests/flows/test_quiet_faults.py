"""Flows that Node-RED runs without a word, and that do something else than they seem to."""

import pytest

from flowhand.flows.check import check, check_change
from tests.flows.drafts import BROKER, STOCK, TAB, function, node, relay
from tests.flows.test_rewiring import rules

OTHER_TAB = TAB | {"id": "u"}


def found(*nodes):
    findings, _ = check_change([], [TAB, OTHER_TAB, BROKER, *nodes], STOCK)
    return [(finding.severity, finding.code) for finding in findings]


def switch(words, checkall="true"):
    return node("s", "switch", rules=rules(words), checkall=checkall)


def publisher(topic):
    return node("o", "mqtt out", topic=topic, broker="b")


def setter(name, to, kind="str", *targets):
    return node("c", "change", *targets, rules=[{"t": "set", "p": name, "to": to, "tot": kind}])


CALLER = [setter("target", "pump", "str", "k"), node("k", "link call", linkType="dynamic")]


def link(key, home, **more):
    return node(key, "link in", name="pump", z=home, **more)


@pytest.mark.parametrize(
    ("code", "nodes"),
    [
        ("else_not_last", [switch("else heat")]),
        ("else_not_last", [switch("heat else cool")]),
        ("else_not_last", [switch("heat else cool else", "false")]),
        ("hidden_rule", [switch(">20 >30", "false")]),
        ("hidden_rule", [switch("on off on", "false")]),
        ("bad_rule", [switch(">30 >20", False)]),
        ("bad_number", [switch(">21,5")]),
        ("bad_number", [node("s", "switch", rules=[{"t": "gt", "v": "\uff12\uff15", "vt": "str"}])]),
        ("bad_number", [setter("payload", "21 °C", "num")]),
        *(
            ("stray_character", [publisher(topic)])
            for topic in ("a/b ", " a/b", "a/b\n", "\ufeffa", "a/\u200bb", "a/b\u00a0", "a\u3000", "a\u200db")
        ),
        ("stray_character", [node("i", "mqtt in", topic="a/b ", broker="b")]),
        ("stray_character", [BROKER | {"id": "c", "willTopic": "gone "}]),
        ("stray_action", [publisher("a"), setter("action", "on", "str", "o")]),
        ("stray_action", [publisher("a"), function("msg.action = 'on'; return msg", "o")]),
        ("unfilled_placeholder", [publisher("home/${ROOM}/set")]),
        ("unfilled_placeholder", [publisher("home/{{room}}/set")]),
        ("duplicate_link_name", [*CALLER, link("a", "u"), link("d", "u")]),
        ("duplicate_link_name", [*CALLER, link("a", "t"), link("d", "t")]),
        (
            "duplicate_link_name",
            [function("await node.linkcall('pump', msg)"), link("a", "u"), link("d", "u")],
        ),
    ],
)
def test_it_is_not_proposed(code, nodes, locales):
    assert found(*nodes) == [("error", code)]
    (finding,) = check([TAB, OTHER_TAB, BROKER, *nodes], STOCK)
    assert "{{" not in finding.render(locales.english)["message"]


@pytest.mark.parametrize(
    ("code", "nodes"),
    [
        ("else_not_last", [switch("heat else cool else")]),
        ("stray_character", [publisher("z2m/Lamp /set")]),
        ("stray_character", [publisher(""), setter("topic", "a/b ")]),
        ("stray_character", [publisher(""), function("msg.topic = `a/${msg.n} `; return msg")]),
        ("extra_messages", [function("return [msg, { payload: 2 }]")]),
        ("duplicate_link_name", [link("a", "t"), link("d", "u")]),
        ("duplicate_link_name", [*CALLER, link("a", "t"), link("d", "u")]),
    ],
)
def test_what_may_be_meant_is_a_warning(code, nodes):
    assert found(*nodes) == [("warning", code)]


@pytest.mark.parametrize(
    "nodes",
    [
        [switch(">30 >20 else", "false")],
        [switch(">20 ≥20", "false")],
        [switch(">20 >30")],
        [publisher("a"), setter("action", "connect", "str", "o")],
        [function("return [[msg, { payload: 2 }], null]")],
        [node("s", "switch", rules=[{"t": "gt", "v": "07:30", "vt": "str"}])],
        *([publisher(topic)] for topic in ("z2m/Living room/set", "${TOPIC}", "خانه/می\u200cرود", "家/温度")),
        [*CALLER, link("a", "u"), link("d", "u", d=True)],
        [*CALLER, link("a", "u"), link("d", "sub"), {"id": "sub", "type": "subflow"}],
    ],
)
def test_what_is_right_has_no_finding(nodes):
    assert found(*nodes) == []


def test_the_newcomer_is_blamed_for_a_name_in_use():
    (finding,) = check([link("new", "u")], STOCK, deployed=[TAB, OTHER_TAB, *CALLER, link("old", "u")])
    assert (finding.severity, finding.node_id) == ("error", "new")


def subflow(key, inner, **more):
    """Its input, `inner` and its output in a row."""
    ends = {"in": [{"wires": [{"id": inner["id"]}]}], "out": [{"wires": [{"id": inner["id"], "port": 0}]}]}
    return [{"id": key, "type": "subflow"} | ends | more, inner | {"z": key}]


PASSING = subflow("pass", function("return msg"))
SENDING = subflow(
    "send", publisher("${TO}") | {"id": "p"}, env=[{"name": "TO", "type": "str", "value": "out"}], out=[]
)


def sender(**env):
    variables = [{"name": name, "type": "str", "value": value} for name, value in env.items()]
    return node("n", "subflow:send", env=variables)


def code(text):
    return function(text, "o")


@pytest.mark.parametrize(
    "nodes",
    [
        [*PASSING, *relay("a", "a", node("n", "subflow:pass", "o"))],
        [
            *PASSING,
            *subflow("outer", node("m", "subflow:pass")),
            *relay("a", "", node("n", "subflow:outer", "o")),
        ],
        [*PASSING, node("n", "subflow:pass", "n")],
        [*SENDING, *relay("a", "x", sender(TO="a"))],
        [
            TAB | {"id": "e", "type": "global-config", "env": [{"name": "T", "type": "str", "value": "a"}]},
            *relay("a", "${T}", code("return msg")),
        ],
        relay("a/#", "", code("msg.topic += '/set'; return msg")),
        relay("a/#", "", code("msg.topic = `a/${msg.payload.id}/set`; return msg")),
        relay("a/#", "", code("return { topic: 'a/' + msg.room, payload: 1 }")),
        relay("a/#", "", setter("topic", 'topic & "/set"', "jsonata", "o")),
        relay("a/#", "", node("m", "template", "o", field="topic", template="a/{{payload}}")),
        relay("a", "a", code("node.send(msg)")),
        relay("a", "a", function("return [null, msg]") | {"outputs": 2, "wires": [[], ["o"]]}),
        [
            *relay("a", "a", node("k", "link call", "o", links=["l"])),
            *(node("l", "link in", "r"), node("r", "link out", mode="return")),
        ],
        [node("w", "complete", "c", scope=["c"]), setter("payload", "1")],
    ],
)
def test_a_loop_is_found_wherever_it_leads(nodes):
    assert found(*nodes) in ([("error", "mqtt_loop")], [("error", "wire_loop")])


@pytest.mark.parametrize(
    "nodes",
    [
        [*PASSING, *relay("a", "b", node("n", "subflow:pass", "m")), node("m", "subflow:pass", "o")],
        [*SENDING, *relay("a", "x", sender())],
        [*SENDING, *relay("out", "x", sender(TO="a"))],
        relay("a/+", "", code("msg.topic += '/set'; return msg")),
        relay("a/#", "", code("msg.topic = 'b/' + msg.topic; return msg")),
        relay("a/#", "", code("msg.topic = msg.topic.replace('a/', 'b/'); return msg")),
        relay("#", "", code("msg.topic = undefined; return msg")),
    ],
)
def test_no_loop_is_made_up(nodes):
    assert found(*nodes) == []


def test_a_loop_that_depends_on_a_value_is_a_warning():
    nodes = relay("a/+/set", "", code("msg.topic = `a/${msg.room}/set`; return msg"))
    assert found(*nodes) == [("warning", "mqtt_loop")]


@pytest.mark.slow
def test_instances_that_multiply_are_cut_short():
    levels = [{"id": f"s{at}", "type": "subflow"} for at in range(41)]
    inner = [node(f"{at}{twin}", f"subflow:s{at + 1}", z=f"s{at}") for at in range(40) for twin in "ab"]
    assert found(*levels, *inner, node("top", "subflow:s0")) == []
