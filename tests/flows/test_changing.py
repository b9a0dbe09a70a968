import json

import pytest

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.check import check
from flowhand.flows.diff import Patch
from flowhand.flows.edits import remove_tab
from flowhand.flows.effects import effects
from flowhand.flows.graph import Graph
from flowhand.flows.layout import is_tidy, lay_out
from flowhand.flows.mqtt import address_of
from flowhand.flows.restarts import restarts
from tests.flows.drafts import BROKER, STOCK, TAB, edited, function, node

DEPLOYED = [
    TAB,
    BROKER,
    node("a", "inject", "f", repeat="5", once=True),
    function("const password = 'hunter2-Xy77';\nreturn msg", "o") | {"x": 300, "custom": 1},
    node("o", "mqtt out", topic="door", broker="b", x=500),
    node("c", "catch", scope=["f"], y=300),
    TAB | {"id": "u"},
    node("other", "debug", z="u"),
]


def edit(*changes):
    return edited(DEPLOYED, *changes)


def test_a_draft_becomes_a_tidy_tab_on_the_users_broker():
    draft = [
        {"id": "in", "type": "mqtt in", "topic": "x", "broker": "mine", "wires": [["get", "payload"]]},
        {"id": "get", "type": "http request", "authType": "basic", "credentials": {"password": "[REDACTED]"}},
        {"id": "payload", "type": "json", "property": "payload"},
        {"id": "mine", "type": "mqtt-broker", "broker": "127.0.0.1"},
    ]
    adoption = adopt(draft, "New", DEPLOYED, STOCK)
    tab, source, request, parser = adoption.nodes
    assert (tab["label"], source["broker"], parser["property"]) == ("New", "b", "payload")
    assert source["wires"] == [[request["id"], parser["id"]]]
    assert (request["d"], "credentials" in request, adoption.needs[0].node["id"]) == (
        True,
        False,
        request["id"],
    )
    assert source["x"] < parser["x"]
    assert is_tidy(adoption.nodes[1:], STOCK, Graph([]))
    assert check(adoption.nodes, STOCK, deployed=DEPLOYED) == []


def test_an_edit_keeps_secrets_and_every_other_byte():
    code = "const password = '[REDACTED]';\nreturn null"
    after = edit({"op": "set", "nodeId": "f", "properties": {"func": code}})
    assert json.dumps(after) == json.dumps(DEPLOYED).replace("return msg", "return null")


def test_an_added_node_covers_nothing():
    after = edit(
        {"op": "add", "node": {"id": "n", "type": "debug"}}, {"op": "connect", "from": "f", "to": "n"}
    )
    assert after[3]["wires"] == [["o", "n"]]
    assert is_tidy(Graph(after).members("t"), STOCK, Graph(after))


def test_a_removal_cleans_wires_and_scopes():
    after = Graph(edit({"op": "remove", "nodeId": "f"})).by_id
    assert (after["a"]["wires"], after["c"]["scope"]) == ([[]], [])


@pytest.mark.parametrize(
    ("case", "change"),
    [
        ("fixed", {"op": "set", "nodeId": "f", "properties": {"z": "u"}}),
        ("credentials", {"op": "set", "nodeId": "b", "properties": {"credentials": {}}}),
        ("outside", {"op": "remove", "nodeId": "other"}),
        ("in_use", {"op": "remove", "nodeId": "b"}),
        ("no_port", {"op": "connect", "from": "f", "port": 1, "to": "o"}),
    ],
)
def test_a_refusal_names_its_cause(case, change):
    with pytest.raises(Failure, match=f"flows.edit.{case}"):
        edit(change)


def test_undo_keeps_order_and_others_edits():
    after = remove_tab(DEPLOYED, "t")
    patch = Patch.from_json(json.loads(json.dumps(Patch.between(DEPLOYED, after).to_json())))
    newcomer = node("new", "debug", z="u")
    assert patch.apply(DEPLOYED) == after
    assert patch.invert().apply([*after, newcomer]) == [*DEPLOYED, newcomer]
    for meanwhile in (
        edit({"op": "set", "nodeId": "f", "properties": {"custom": True}}),
        [*DEPLOYED, node("n", "debug")],
    ):
        with pytest.raises(Failure, match="conflict"):
            patch.apply(meanwhile)


def test_a_change_restarts_what_is_wired_to_it():
    after = edit({"op": "set", "nodeId": "o", "properties": {"topic": "gate"}})
    assert {found["id"]: found["losesTimers"] for found in restarts(DEPLOYED, after)} == {
        "a": True,
        "f": False,
        "o": False,
    }
    found = effects(DEPLOYED, after, STOCK)
    assert (found["topics"], found["hosts"], found["atStart"][0]["id"]) == (["gate"], ["localhost:1883"], "a")


@pytest.mark.parametrize("wires", [[["end"], ["between"]], [["between"], ["end"]], [["between", "end"]]])
def test_a_wire_that_skips_a_node_does_not_run_behind_it(wires):
    nodes = [
        {"id": "fork", "type": "switch", "outputs": len(wires), "wires": wires},
        {"id": "between", "type": "change", "wires": [["end"]]},
        {"id": "end", "type": "debug", "wires": []},
    ]
    fork, between, end = lay_out(nodes, STOCK)
    assert fork["x"] < between["x"] < end["x"]
    assert between["y"] - max(fork["y"], end["y"]) >= 40


@pytest.mark.parametrize(
    ("broker", "address"),
    [
        ({"broker": "Pi.Local"}, "pi.local:1883"),
        ({"broker": "${MQTT_HOST}", "port": "${MQTT_PORT}"}, "${MQTT_HOST}:${MQTT_PORT}"),
        ({"broker": "MQTTS://${MQTT_HOST}"}, "${MQTT_HOST}:8883"),
    ],
)
def test_a_brokers_address_keeps_the_case_of_a_variable(broker, address):
    assert address_of(broker) == address
