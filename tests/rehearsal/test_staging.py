"""What is prepared for the scratch instance. Nothing is deployed here."""

from pathlib import Path

import pytest
from _quickjs import Context

from flowhand.changes.rehearsal.examples import MOST_CASES, Material, choose
from flowhand.changes.rehearsal.guards import guarded, may_run
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.changes.rehearsal.staging import stage
from flowhand.flows.check.engine import Engine
from flowhand.flows.export import read_export
from flowhand.flows.graph import Graph, home_of, is_placed, ports_of
from flowhand.flows.palette import stock_palette
from flowhand.flows.sketch.fields import reference
from tests.changes.site import tab
from tests.rehearsal.flows import DEBUG, above, code, flow, hears, injects, row

SHARED = Path(__file__).parents[3] / "shared" / "flows"
NOTHING = Material({}, (), "")
OUTSIDE = ("network", "storage", "config")


def run(source, budget):
    over = f"let left = {budget}; const __over = () => --left < 0, __watch = (result) => result;"
    return Context().eval(f"{over} JSON.stringify((function () {{ {source}\n }})())")


@pytest.mark.parametrize(
    "source",
    [
        "let n = 0; for (let a = 0; a < 3; a++) for (const b of [1, 2]) n += b; return n",
        "let n = 0; do n++; while (n < 5); while (n < 9) n++\nreturn n",
        "let n = 0; outer: for (;;) { for (;;) { if (++n < 4) continue outer; break outer } } return n",
        "let n = 0; if (n) while (n) n--; else n = 7; return n",
        "const add = (a) => (b) => ({ sum: a + b }); return add(1)(2) // é ✓",
        "let f; for (const a of [1]) f = (b) => a + b\nreturn f(2)",
        "class A { constructor() {this.é = 1} get two() {return 2} } return [new A(), new A().two]",
        "function* g() {for (const k in {a: 1}) yield k} return [...g(), (() => {})()]",
    ],
)
def test_guarded_code_gives_the_same_result_on_the_same_lines(source):
    assert run(guarded(source), 1000) == run(source, 1000) is not None
    assert guarded(source).count("\n") == source.count("\n")
    assert may_run(code(source))


@pytest.mark.parametrize(
    "source",
    ["while (true);", "for (;;) try { for (;;) {} } finally { continue }", "const f = () => (f(), f()); f()"],
)
def test_guarded_code_ends(source):
    assert run(guarded(f"{source}\nreturn 'ended'"), 50) == '"ended"'


@pytest.mark.parametrize(
    ("node", "runs"),
    [
        (code("return msg.payload.constructor.name === 'Array' || msg.constructor === Object;"), True),
        (code("eval(msg.payload)"), False),
        (code("new Function(msg.payload)()"), False),
        (code("const { constructor } = node.log;"), False),
        (code("node.log['constructor']('x')"), False),
        (code("return msg;", initialize="await import('fs')"), False),
        (
            {"type": "change", "rules": [{"to": "($f := function($x){ $f($x) }; $f(1))", "tot": "jsonata"}]},
            False,
        ),
        ({"type": "change", "rules": [{"to": "$map(payload, function($x){ $x })", "tot": "jsonata"}]}, True),
    ],
)
def test_code_that_no_guard_could_stop_does_not_run(node, runs):
    assert may_run(node) is runs


def guesses(*parts, topic="in"):
    cases, _ = choose(
        RehearsedTab(Graph([tab("t1", "T"), *flow(hears(topic), *parts, DEBUG)]), "t1"), set(), NOTHING
    )
    return [case.message for case in cases]


@pytest.mark.parametrize(
    ("parts", "payloads"),
    [
        ([], [21, 100]),
        ([above("payload", 0.5)], [0.6, 0.4]),
        ([above("payload.a[1]", -5)], [{"a": [0, -4]}, {"a": [0, -6]}]),
        (
            [
                {"type": "change", "rules": [{"t": "set", "p": "payload", "to": "payload.t", "tot": "msg"}]},
                above("payload", 9),
            ],
            [{"t": 10}, {"t": 8}],
        ),
        (
            [code("msg.payload = msg.payload.air; return msg;"), above("payload.t", 9)],
            [{"air": {"t": 10}}, {"air": {"t": 8}}],
        ),
        ([code("msg.payload = { t: 1 }; return msg;"), above("payload.t", 9)], [21, 100]),
        (
            [
                code(
                    "const { door, lux: l } = msg.payload; if (door === 'open' && 50 > Number(l)) return msg;"
                )
            ],
            [{"door": "open", "lux": 49}, {"door": "other", "lux": 49}, {"door": "open", "lux": 51}],
        ),
        ([code("switch (msg.payload) { case 'up': case 'down': return msg; }")], ["up", "down"]),
        ([code("msg.payload = msg.payload.toUpperCase(); return msg;")], ["on", "off"]),
    ],
)
def test_guesses_follow_what_the_flow_reads(parts, payloads):
    assert [message["payload"] for message in guesses(*parts)] == payloads


def test_a_dashboards_switch_sends_its_own_values():
    widget = {
        "type": "ui-switch",
        "onvalue": "ON",
        "onvalueType": "str",
        "offvalue": "0",
        "offvalueType": "num",
    }
    rehearsed = RehearsedTab(Graph([tab("t1", "T"), *row(injects(), widget, DEBUG)]), "t1")
    cases, _ = choose(rehearsed, set(), NOTHING)
    assert [case.message["payload"] for case in cases if case.source == "n1"] == ["ON", 0]
    assert not rehearsed.answers("n1")


def test_a_guessed_topic_is_one_that_the_node_would_hear():
    rules = [{"t": "eq", "v": topic, "vt": "str"} for topic in ("home/hall/t", "elsewhere")]
    found = guesses({"type": "switch", "property": "topic", "rules": rules}, topic="home/+/t")
    assert {message["topic"] for message in found} == {"home/example/t", "home/hall/t"}


def test_in_a_large_tab_the_source_that_leads_to_the_change_is_fed():
    nodes = [each for at in range(30) for each in row(injects(), DEBUG, prefix=f"r{at}n")]
    cases, _ = choose(RehearsedTab(Graph([tab("t1", "T"), *nodes]), "t1"), {"r29n1"}, NOTHING)
    assert (len(cases), cases[0].source) == (MOST_CASES, "r29n0")


def assert_harmless(nodes, engine):
    homes = dict.fromkeys(home_of(node) for node in nodes if is_placed(node))
    graph = Graph([*(tab(home, "T") for home in homes), *nodes])
    for home in graph.tabs:
        rehearsed = RehearsedTab(graph, home)
        staged = Graph(stage(rehearsed, choose(rehearsed, set(), NOTHING)[0]).flow)
        for key, node in staged.by_id.items():
            kind = stock_palette().of(node)
            assert node["type"].startswith(("tab", "group", "subflow")) or kind.category not in OUTSIDE
            assert node["type"] != "exec"
            assert not {"credentials", "libs"} & {name for name in node if node[name]}
            assert all(target in staged.by_id for port in ports_of(node) for target in port)
            if node["type"] == "function" and not engine.javascript_fault(
                graph.by_id.get(key, {}).get("func", ""), "func"
            ):
                assert not engine.javascript_fault(node["func"], "func")


def test_every_stock_node_is_staged_harmlessly():
    for kind in stock_palette():
        if not kind.is_config:
            part = dict(kind.defaults) | {"type": kind.name, "credentials": {"password": "x"}}
            assert_harmless(row(injects(), part, DEBUG), Engine())


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the collection of real flows")
def test_real_flows_are_staged_harmlessly():
    paths = list(SHARED.rglob("*.json"))
    assert paths
    for path in paths:
        assert_harmless(read_export(path.read_text("utf-8")), Engine())


def test_guesses_reach_a_field_with_a_dot_in_its_name():
    def payloads(switch):
        rehearsed = RehearsedTab(Graph([tab("t1", "T"), *flow(hears("air"), switch, DEBUG)]), "t1")
        return [case.message["payload"] for case in choose(rehearsed, set(), NOTHING)[0]]

    expression, kind = reference("air.t")
    assert {"air": {"t": 31}} in payloads(above(expression, 30) | {"propertyType": kind})
    assert {"PM2.5": 31} in payloads(above('payload["PM2.5"]', 30))
