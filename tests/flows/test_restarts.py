"""A deploy restarts as little as does the job."""

import pytest

from flowhand.flows.effects import effects
from flowhand.flows.palette import stock_palette
from flowhand.flows.restarts import deploy_type, restarts
from tests.changes.site import function, inject, node, tab

COUNTS = "context.set('n', 1); return msg;"
PLAIN = "return msg;"
ONCE = inject("in", "first", once=True)
PRESSED = inject("in", "first")
RETAINED = node("in", "mqtt in", wires=[["first"]], topic="setpoint")


def chain(source, first, second):
    return [
        tab("t1", "Boiler"),
        source,
        function("first", first, wires=[["second"]]),
        function("second", second, wires=[["out"]]),
        node("out", "mqtt out", topic="heat"),
        node("spare", "mqtt out", topic="cool"),
        node("done", "complete", scope=["first"]),
    ]


def edited(nodes, key, properties):
    return [each | properties if each["id"] == key else each for each in nodes]


@pytest.mark.parametrize(
    ("nodes", "key", "properties", "kind", "restarted"),
    [
        (chain(PRESSED, PLAIN, PLAIN), "second", {"func": "return null;"}, "nodes", "second"),
        (chain(ONCE, COUNTS, PLAIN), "t1", {"label": "Heating"}, "nodes", ""),
        (chain(ONCE, PLAIN, PLAIN), "second", {"name": "Renamed"}, "nodes", "second"),
        (chain(PRESSED, COUNTS, COUNTS), "first", {"wires": [["spare"]]}, "nodes", ""),
        (chain(ONCE, PLAIN, PLAIN), "second", {"func": "return null;"}, "flows", "in first second out"),
        (chain(ONCE, COUNTS, PLAIN), "second", {"func": "return null;"}, "nodes", "second"),
        (chain(RETAINED, PLAIN, PLAIN), "second", {"func": "return null;"}, "nodes", "second"),
        (chain(RETAINED, PLAIN, COUNTS), "second", {"name": "Renamed"}, "flows", "in first second out"),
        (chain(RETAINED, COUNTS, COUNTS), "second", {"name": "Renamed"}, "nodes", "second"),
        (chain(PRESSED, PLAIN, PLAIN), "done", {"wires": [["spare"]]}, "flows", "spare done"),
    ],
)
def test_neighbours_restart_only_where_their_start_is_needed(nodes, key, properties, kind, restarted):
    after = edited(nodes, key, properties)
    assert deploy_type(nodes, after) == kind
    assert [each["id"] for each in restarts(nodes, after)] == restarted.split()


def test_a_new_wire_has_its_effects_though_nothing_restarts():
    nodes = chain(PRESSED, PLAIN, PLAIN)
    after = edited(nodes, "first", {"wires": [["second", "spare"]]})
    assert effects(nodes, after, stock_palette())["topics"] == ["cool"]
