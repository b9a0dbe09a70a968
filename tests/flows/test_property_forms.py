"""A contributed node's properties, as a model writes them and as its runtime needs them."""

import pytest

from flowhand.flows.adopt import adopt
from flowhand.flows.palette import NodeType, Palette
from tests.flows.drafts import STOCK, TAB, edited, node

CALL = {
    "version": 7,
    "action": "",
    "entityId": [],
    "data": "",
    "dataType": "jsonata",
    "domain": "",
    "service": "",
}
CHANGED = {"version": 6, "entities": {"entity": [""], "substring": [""], "regex": []}}
PALETTE = Palette(
    [
        *STOCK,
        NodeType("api-call-service", "ha", "ha", 1, 1, CALL),
        NodeType("server-state-changed", "ha", "ha", 0, 1, CHANGED),
    ]
)
ENTITIES = {"entities": {"entity": ["light.a"], "substring": [], "regex": []}}


def created(kind, **given):
    return adopt([{"id": "n", "type": kind} | given], "New", [], PALETTE).nodes[1]


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("server-state-changed", {"entities": {"entity": ["light.a"]}}, ENTITIES),
        ("server-state-changed", {"entities": {"entity": "light.a"}}, ENTITIES),
        ("server-state-changed", {"entities": "light.a"}, ENTITIES),
        ("api-call-service", {"entityId": "light.a, light.b"}, {"entityId": ["light.a", "light.b"]}),
        ("api-call-service", {"entityId": "{{a,b}}"}, {"entityId": ["{{a,b}}"]}),
        ("api-call-service", {"entityId": ""}, {"entityId": []}),
        ("api-call-service", {"data": {"name": "Küche"}}, {"data": '{"name": "Küche"}'}),
        ("api-call-service", {"domain": "light", "service": "toggle"}, {"action": "light.toggle"}),
        ("api-call-service", {"action": "fan.toggle", "service": "turn_on"}, {"action": "fan.toggle"}),
        ("api-call-service", {"version": 3, "entityId": "light.a"}, {"entityId": "light.a"}),
    ],
)
def test_a_new_node_gets_the_form_that_its_editor_saves(kind, given, expected):
    assert created(kind, **given).items() >= expected.items()


def test_an_export_from_before_versions_is_left_to_its_migration():
    old = created("api-call-service", id="a1.b2", x=100, y=100, wires=[[]], entityId="light.a")
    assert (old["entityId"], "version" in old) == ("light.a", False)


def test_what_an_edit_sets_takes_effect():
    deployed = [TAB, node("c", "api-call-service", **CALL | {"action": "light.turn_on"})]
    change = {"op": "set", "nodeId": "c", "properties": {"service": "turn_off", "entityId": "light.b"}}
    call = edited(deployed, change, palette=PALETTE)[1]
    assert (call["action"], call["entityId"]) == ("light.turn_off", ["light.b"])
