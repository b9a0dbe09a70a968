from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.flows.check import check, check_change
from flowhand.flows.export import read_export
from flowhand.flows.palette import stock_palette
from tests.flows.drafts import BROKER, TAB, function, node, relay
from tests.flows.stock import as_json, palette_of
from tests.support.servers import NodeRed

STOCK = stock_palette()
SHARED = Path(__file__).parents[3] / "shared" / "flows"
FAULTS = [
    ("bad_wires", [node("a", "inject", wires=["d"]), node("d", "debug")]),
    ("duplicate_id", [node("a", "inject"), node("a", "debug")]),
    ("missing_subflow", [node("a", "subflow:gone")]),
    ("missing_position", [node("a", "inject"), {"id": "d", "type": "debug", "z": "t"}]),
    ("placed_config", [BROKER | {"x": 1, "y": 1}]),
    ("circular_config", [BROKER | {"name": "b"}]),
    ("bad_config", [node("o", "mqtt out", broker="localhost")]),
    ("extra_wires", [function("return msg") | {"wires": [[], ["d"]]}, node("d", "debug")]),
    ("missing_code", [node("f", "function", code="return msg")]),
    ("javascript_syntax", [function("const a = 1; const a = 2")]),
    ("javascript_syntax", [function("return msg") | {"finalize": "await x"}]),
    ("bare_return", [function("const f = msg.payload * 2; return f")]),
    ("not_in_sandbox", [function("const fs = require('fs'); return msg")]),
    ("not_in_sandbox", [function("await fetch(msg.url); return msg")]),
    ("endless_loop", [function("while (true) { msg.n++ }")]),
    ("masked_secret", [function("msg.key = '[REDACTED]'; return msg")]),
    (
        "jsonata_syntax",
        [node("c", "change", rules=[{"t": "set", "p": "a", "to": "$sum(", "tot": "jsonata"}])],
    ),
    ("cron_syntax", [node("a", "inject", crontab="61 * * * *")]),
    ("payload_not_sent", [node("a", "inject", props=[], payload="on")]),
    ("bad_operator", [node("s", "switch", rules=[{"t": ">", "v": "1"}])]),
    ("broken_group", [node("g", "group", g="g")]),
    ("mqtt_loop", relay("a/#", "a/b", function("msg.payload++; return msg", "o"))),
    ("mqtt_loop", relay("a/+", "", node("c", "change", "o"))),
    ("mqtt_loop", [*relay("a", "a", node("l", "link out")), node("k", "link in", "o", links=["l"])]),
    ("wire_loop", [function("return msg", "f")]),
]


def errors(nodes, **options):
    return [finding.code for finding in check(nodes, STOCK, **options) if finding.severity == "error"]


@pytest.mark.parametrize(("code", "nodes"), FAULTS)
def test_a_fault_is_an_error_that_names_its_node(code, nodes, locales):
    assert errors([TAB, *nodes]) == [code]
    shown = check([TAB, *nodes], STOCK)[0].render(locales.english)
    assert f"({shown['nodeId']})" in shown["message"]
    assert "{{" not in shown["message"]


@pytest.mark.parametrize(
    "nodes",
    [
        [function("msg.a = await msg.b?.c ?? 1n; return [msg] // end")],
        [function("const require = global.get('r'); require('fs'); return false")],
        [function("function f() { return 1 } while (true) { if (f()) break } return msg")],
        relay("a/#", "a/b", function("if (msg.payload) return msg", "o")),
        relay("a/+", "a/b/c", node("c", "change", "o")),
        relay("a", "", node("c", "change", "o", rules=[{"t": "set", "p": "topic", "to": "b", "tot": "str"}])),
        [BROKER, BROKER],
    ],
)
def test_what_works_is_no_error(nodes):
    assert errors([TAB, *nodes]) == []


@pytest.mark.parametrize(
    ("code", "loose"),
    [
        ("missing_target", node("a", "inject", "gone")),
        ("missing_config", node("o", "mqtt out", broker="")),
        ("missing_tab", node("a", "inject", z="gone")),
        ("function_module", function("return msg") | {"libs": [{"var": "x", "module": "left-pad"}]}),
    ],
)
def test_a_loose_end_is_an_error_only_when_deploying(code, loose):
    assert [(found.severity, found.code) for found in check([TAB, loose], STOCK)] == [("warning", code)]
    assert errors([TAB, loose], deployed=[]) == [code]


def test_deployed_config_nodes_resolve_and_clash():
    deployed = [BROKER | {"clientid": "pi"}]
    assert errors([node("o", "mqtt out", broker="b")], deployed=deployed) == []
    assert errors([deployed[0] | {"id": "c"}], deployed=deployed) == ["duplicate_client_id"]


def test_a_change_is_blamed_only_for_what_it_adds():
    before = [TAB, function("(")]
    added, old = check_change(before, [TAB, function("\n("), node("a", "inject", "gone")], STOCK)
    assert [finding.code for finding in (*added, *old)] == ["missing_target", "javascript_syntax"]


def test_a_long_chain_needs_no_recursion():
    assert errors([node(str(at), "junction", str((at + 1) % 3000)) for at in range(3000)]) == ["wire_loop"]


JUNK = st.recursive(
    st.sampled_from([None, True, 1, -1.5, "", "b", "f", "jsonata", "(", "\0\ud800", "#"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["t", "p", "vt", "id"]), inner)
    ),
    max_leaves=4,
)
NODES = [found for _, nodes in FAULTS for found in nodes]
NAMES = sorted({name for found in NODES for name in found} | {"env", "libs", "repeat", "scope", "nodes"})


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(NODES), st.dictionaries(st.sampled_from(NAMES), JUNK, max_size=3))))
def test_no_junk_crashes_the_checker(locales, pairs):
    for finding in check([TAB, *(base | junk for base, junk in pairs)], STOCK, deployed=[BROKER]):
        assert finding.render(locales.english)["message"]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the collection of real flows")
def test_real_flows_have_no_errors():
    found = {path.name: errors(read_export(path.read_text("utf-8"))) for path in SHARED.rglob("*.json")}
    assert found
    assert {name: codes for name, codes in found.items() if codes} == {}


def test_every_export_shape_gives_the_same_nodes():
    one = node("a", "inject")
    assert read_export({"flows": [one]}) == read_export(one) == [one]
    assert read_export({"id": "t", "label": "Garage", "nodes": [one]}) == [TAB, one]
    with pytest.raises(Failure) as refusal:
        read_export("\ufeff```json\n[\n{,}]\n```")
    assert refusal.value.values["line"] == 3


def test_the_stock_palette_is_that_of_node_red(tmp_path):
    with NodeRed(tmp_path) as server:
        assert as_json(palette_of(server)) == as_json(STOCK)
