"""Wires follow their rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.graph import Graph
from flowhand.flows.palette import NodeType, Palette
from tests.flows.drafts import STOCK, TAB, edited, node

OPERATORS = {">": "gt", "<": "lt", "≥": "gte"}


def rules(words):
    return [
        {"t": "else"}
        if word == "else"
        else {"t": OPERATORS[word[0]], "v": word[1:], "vt": "num"}
        if word[0] in OPERATORS
        else {"t": "eq", "v": word, "vt": "str"}
        for word in words.split()
    ]


def flow(words, **more):
    """Its rules are wired to the nodes a, b, c…"""
    ends = "abcdef"[: len(words.split())]
    switch = node("s", "switch", rules=rules(words), outputs=len(ends), wires=[[end] for end in ends])
    return [TAB, switch | more, *(node(end, "debug") for end in "abcdef")]


def put(words, **more):
    return {"op": "set", "nodeId": "s", "properties": {"rules": rules(words)} | more}


def wire(op, port, to):
    return {"op": op, "from": "s", "port": port, "to": to}


def wiring(nodes, key="s"):
    return " ".join("".join(port) or "-" for port in Graph(nodes).by_id[key]["wires"])


@pytest.mark.parametrize(
    ("old", "new", "wired"),
    [
        ("heat cool", "cool heat", "b a"),
        ("heat cool", "cool", "b"),
        ("heat cool", "heat", "a"),
        ("heat cool else", "off heat cool dry else", "- a b - c"),
        ("heat cool fan", "fan heat", "c a"),
        ("heat cool", "warm cool", "a b"),
        ("heat cool", "cool cool", "a b"),
        ("heat cool", "warm cold", "a b"),
        ("heat cool", "COOL Heat", "b a"),
        (">30 >20", ">40 >28", "a b"),
        (">30 <10", "<8 ≥32", "b a"),
        (">30 <10", ">10 <5", "a b"),
        (">30 <10", "<30 >10", "a b"),
        (">30 else", "<5 >32 else", "- a b"),
        ("on on off", "off on on", "c a b"),
        ("on off on", "off on", "b c"),
        ("on off", "off on on", "b a -"),
    ],
)
def test_wires_follow_their_rules(old, new, wired):
    after = edited(flow(old), put(new))
    assert (wiring(after), after[1]["outputs"]) == (wired, len(new.split()))


@given(st.permutations(["heat", "cool", ">3", "<1", "else", "new", "other"]), st.integers(0, 7))
def test_no_rule_ever_gets_the_wire_of_a_rule_that_stays(order, size):
    old, new = ["heat", "cool", ">3", "<1", "else"], order[:size]
    try:
        wired = wiring(edited(flow(" ".join(old)), put(" ".join(new)))).split()
    except Failure:
        assert set(old) - set(new)
        assert set(new) - set(old)
        return
    assert all(wired[new.index(word)] == end for word, end in zip(old, "abcde", strict=True) if word in new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("heat cool", "cool off"),
        ("heat cool", "cooling heating"),
        (">30 >20", ">40 >30"),
        (">30 >20", ">22 >32"),
        ("on on off", "on off"),
        ("heat cool fan", "warm fan"),
    ],
)
def test_what_cannot_be_told_is_refused_until_the_wires_are_stated(old, new, locales):
    with pytest.raises(Failure, match=r"which_output\.wire") as refusal:
        edited(flow(old), put(new))
    assert '"wires"' in locales.english.text(refusal.value.key, **refusal.value.values)
    wires = {"wires": [["a"], ["b"]]}
    assert wiring(edited(flow(old), put(new, **wires))) == "a b"
    assert wiring(edited(flow(old), put(new), {"op": "set", "nodeId": "s", "properties": wires})) == "a b"


CUT = [wire("disconnect", 0, "a"), wire("disconnect", 1, "b")]
JOIN = [wire("connect", 0, "b"), wire("connect", 1, "a")]


@pytest.mark.parametrize(
    ("changes", "wired"),
    [
        ([put("cool heat", wires=[["b"], ["a"]])], "b a"),
        ([put("cool heat", wires=[["a"], ["b"]])], "a b"),
        ([put("cool heat", wires=[["a"], ["b"]], type="switch", outputs=2)], "b a"),
        ([put("cool", outputs=2)], "b"),
        ([put("cool heat"), *CUT, *JOIN], "b a"),
        ([put("cool heat"), *JOIN, *CUT], "b a"),
        ([*CUT, *JOIN, put("cool heat")], "b a"),
        ([*JOIN, put("cool heat"), *CUT], "b a"),
        ([*CUT, put("cool heat"), *JOIN], "b a"),
        ([put("cool"), *CUT, JOIN[0]], "b"),
        ([wire("connect", 0, "c"), put("cool heat")], "b ac"),
        ([put("off heat cool"), wire("connect", 0, "c")], "c a b"),
        ([put("cool heat"), put("heat cool")], "a b"),
        ([put("cool off"), CUT[0]], "b -"),
        ([put("cool off"), {"op": "remove", "nodeId": "a"}], "b -"),
    ],
)
def test_wires_that_the_same_call_changes_move_once(changes, wired):
    assert wiring(edited(flow("heat cool"), *changes)) == wired


def test_labels_follow_and_the_diff_shows_it():
    before = flow("heat cool", outputLabels=["H", "C"])
    after = edited(before, put("cool heat"))
    assert after[1]["outputLabels"] == ["C", "H"]
    assert "wires" in Patch.between(before, after).listing()["changed"][0]["properties"]


def port(*numbers):
    return {"x": 1, "y": 1, "wires": [{"id": "s", "port": number} for number in numbers]}


SUBFLOW = [
    {"id": "t", "type": "subflow", "name": "Mode", "out": [port(0), port(1)], "status": port(0)},
    node("s", "switch", rules=rules("heat cool"), outputs=2, wires=[[], []]),
    TAB | {"id": "u"},
    node("i", "subflow:t", z="u", wires=[["a"], ["b"]]),
    *(node(end, "debug", z="u") for end in "ab"),
]


def test_a_subflows_ports_follow_the_rules_inside():
    swapped, cut = edited(SUBFLOW, put("cool heat")), edited(SUBFLOW, put("cool"))
    assert (swapped[0]["out"], swapped[0]["status"]) == ([port(1), port(0)], port(1))
    assert (cut[0]["out"], wiring(cut, "i")) == ([port(), port(0)], "a b")
    with pytest.raises(Failure, match="subflow_port"):
        edited(SUBFLOW, put("cool off"))


def ports(*out):
    return {"op": "set", "nodeId": "t", "properties": {"out": list(out)}}


@pytest.mark.parametrize(
    ("changes", "wired"),
    [
        ([ports(port(1), port(0))], "b a"),
        ([ports(port(1))], "b"),
        ([ports(port(0), port(1), port())], "a b -"),
        ([put("cool heat"), ports(port(1), port(0))], "a b"),
    ],
)
def test_an_instances_wires_follow_the_subflows_outputs(changes, wired):
    assert wiring(edited(SUBFLOW, *changes), "i") == wired


def test_outputs_and_rules_that_both_move_still_meet():
    after = edited(SUBFLOW, ports(port(1), port(0)), put("cool heat"))
    assert (after[0]["out"], wiring(after, "i")) == ([port(0), port(1)], "b a")


def test_a_contributed_nodes_list_is_not_reordered_under_its_wires():
    palette = Palette([*STOCK, NodeType("router", "contrib", "function", 1, 1, {"outputs": 1})])
    before = flow("heat cool", type="router")
    with pytest.raises(Failure, match="which_output"):
        edited(before, put("cool heat"), palette=palette)
    assert wiring(edited(before, put("warm cool"), palette=palette)) == "a b"
    assert wiring(edited(before, put("cool heat", wires=[["b"], ["a"]]), palette=palette)) == "b a"


def test_a_path_into_the_rules_is_refused():
    with pytest.raises(Failure, match=r"flows\.edit\.path"):
        edited(flow("heat cool"), {"op": "set", "nodeId": "s", "properties": {"rules[0].v": "warm"}})


@pytest.mark.parametrize("end", ["out", "in"])
def test_a_link_that_either_end_drops_is_cut(end):
    before = [TAB, node("out", "link out", links=["in"]), node("in", "link in", links=["out"])]
    after = edited(before, {"op": "set", "nodeId": end, "properties": {"links": []}})
    assert Graph(after).outgoing("out") == []
