"""An import does what its export did."""

import json
import time

import pytest

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.check import check_change
from flowhand.flows.graph import Graph
from tests.flows.drafts import BROKER, STOCK, TAB, function, node
from tests.support.servers import NodeRed

EXPORTED = BROKER | {"usetls": False, "protocolVersion": "4", "cleansession": True, "keepalive": "60"}
TLS = {"id": "tls", "type": "tls-config", "name": "", "ca": "/ca.pem", "verifyservercert": True}
SECURE = {"usetls": True, "tls": "tls"}
WILL = {"willTopic": "gone", "willPayload": "1"}


def imported(export, deployed=()):
    """Each node of the export as it became, by its old id."""
    adoption = adopt(export, "", deployed, STOCK)
    nodes = Graph([*deployed, *adoption.nodes]).by_id
    return {old: nodes[new] for old, new in adoption.ids.items()}


def variable(name, value, kind="str", **more):
    return {"name": name, "type": kind, "value": value} | more


def shared(*variables):
    return {"id": "globals", "type": "global-config", "env": list(variables)}


@pytest.mark.parametrize("key", ["b", "other"])
@pytest.mark.parametrize(
    ("deployed", "wanted", "reused"),
    [
        ({}, {"port": 1883, "keepalive": 60, "name": "Mine"}, True),
        ({"protocolVersion": 5}, {"protocolVersion": "5"}, True),
        ({"protocolVersion": 5, "clientid": "pi", "keepalive": 15} | WILL, {}, True),
        (WILL | {"willQos": "0", "willRetain": "false"}, WILL, True),
        (SECURE, SECURE, True),
        ({}, {"protocolVersion": "5"}, False),
        ({}, {"compatmode": True}, False),
        ({"protocolVersion": 3}, {}, False),
        ({}, {"clientid": "pi"}, False),
        ({"clientid": "pi"}, {"clientid": "pi", "cleansession": False}, False),
        ({"clientid": "pi", "cleansession": False}, {}, False),
        ({}, {"keepalive": "5"}, False),
        ({"autoConnect": False}, {}, False),
        ({"d": True}, {}, False),
        ({"protocolVersion": 5}, {"protocolVersion": 5, "sessionExpiry": "600"}, False),
        (WILL, WILL | {"willPayload": "0"}, False),
        (WILL, WILL | {"willRetain": "true"}, False),
        ({}, SECURE, False),
        (SECURE, {}, False),
        ({"usetls": True}, SECURE, False),
        ({"usetls": True}, {"usetls": True, "verifyservercert": True}, False),
        ({"broker": "ws://pi:9001/a"}, {"broker": "ws://pi:9001/b"}, False),
        ({"broker": "ws://pi:9001"}, {"broker": "wss://pi:9001"}, False),
    ],
)
def test_a_deployed_broker_stands_in_only_for_its_like(deployed, wanted, reused, key):
    export = [EXPORTED | wanted | {"id": key}, TLS, node("o", "mqtt out", broker=key)]
    nodes = imported(export, [EXPORTED | deployed, TLS])
    assert nodes["o"]["broker"] == nodes[key]["id"]
    assert (nodes[key]["id"] == "b") == reused


def test_mqtt_5_does_not_wake_an_idle_option():
    export = [EXPORTED, node("i", "mqtt in", broker="b", topic="a", nl=True)]
    assert imported(export, [EXPORTED | {"protocolVersion": 5}])["b"]["id"] != "b"


def test_a_config_with_a_deployed_id_keeps_its_own_settings():
    export = [EXPORTED | SECURE, TLS | {"ca": "/mine.pem"}, node("o", "mqtt out", broker="b")]
    nodes = imported(export, [EXPORTED | SECURE, TLS])
    assert (nodes["tls"]["ca"], nodes["b"]["tls"]) == ("/mine.pem", nodes["tls"]["id"])


def test_a_second_connection_is_said_to_lack_the_login():
    export = [EXPORTED | {"protocolVersion": 5}, node("o", "mqtt out", broker="b")]
    added, _ = check_change([EXPORTED], [EXPORTED, *adopt(export, "", [EXPORTED], STOCK).nodes], STOCK)
    assert [finding.code for finding in added] == ["second_connection"]


def test_a_broker_that_does_not_carry_the_chat_is_preferred():
    deployed = [
        BROKER,
        node("chat", "mqtt in", broker="b", topic="flowhand/chat/x"),
        BROKER | {"id": "devices"},
    ]
    export = [BROKER | {"id": "mine"}, node("o", "mqtt out", broker="mine")]
    assert imported(export, deployed)["o"]["broker"] == "devices"


TABS = [
    shared(variable("ROOM", "hall"), variable("HOST", "pi")),
    TAB,
    TAB | {"id": "u", "env": [variable("ROOM", "attic"), variable("HOST", "HOST", "env")]},
    node("o", "mqtt out", broker="b"),
    BROKER | {"broker": "${HOST}"},
]


def test_a_global_variable_reaches_every_tab_and_config_node():
    nodes = imported(TABS)
    assert nodes["t"]["env"] == TABS[0]["env"]
    assert nodes["u"]["env"] == [variable("ROOM", "attic"), variable("HOST", "pi")]
    assert nodes["b"]["broker"] == "pi"


def test_one_that_node_red_has_stays_global():
    nodes = imported(TABS, [shared(variable("HOST", "pi"), variable("ROOM", "shed"))])
    assert (nodes["t"]["env"], nodes["b"]["broker"]) == ([variable("ROOM", "hall")], "${HOST}")


def test_one_that_cannot_reach_a_config_node_is_refused():
    with pytest.raises(Failure, match="global_variable"):
        imported([shared({"name": "HOST", "type": "cred"}), *TABS[1:]])


DEFAULT = variable("B", "b", "mqtt-broker", ui={"type": "conf-types"})


def sender(*variables):
    return [
        {"id": "sub", "type": "subflow", "env": list(variables)},
        node("o", "mqtt out", broker="${B}", z="sub"),
        node("n", "subflow:sub"),
        BROKER,
    ]


@pytest.mark.parametrize("deployed", [[], [BROKER | {"id": "running"}]])
@pytest.mark.parametrize("given", [DEFAULT, variable("B", "b", "conf-type"), variable("B", "b")])
def test_a_config_node_in_a_variable_is_followed(given, deployed):
    env = {"env": [given, variable("WORD", "b")]}
    nodes = imported(
        [*sender(*env["env"]), node("m", "subflow:sub") | env, TAB | env, node("g", "group") | env], deployed
    )
    for key in ("sub", "m", "t", "g"):
        assert [each["value"] for each in nodes[key]["env"]] == [nodes["b"]["id"], "b"]


def test_a_config_inside_a_subflow_keeps_its_variables():
    export = [*sender(variable("HOST", "pi"))[:-1], BROKER | {"broker": "${HOST}", "z": "sub"}]
    nodes = imported(export, [BROKER | {"broker": "${HOST}"}])
    assert nodes["b"]["z"] == nodes["sub"]["id"]


def test_no_old_id_is_left_in_rules_code_or_nested_settings():
    old = "0123456789abcdef"
    export = [
        node(old, "link in"),
        node("word", "link in"),
        node(
            "s", "switch", property="error.source.id", rules=[{"t": "eq", "v": old}, {"t": "eq", "v": "word"}]
        ),
        node("c", "change", rules=[{"t": "set", "p": "target", "to": "word", "tot": "str"}]),
        function(f"if (msg.from == '{old}') msg.target = 'word'; return msg"),
        node("x", "contributed", targets=[{"node": old}], byId={old: 1}),
    ]
    nodes = imported(export)
    assert old not in json.dumps(list(nodes.values()))
    assert nodes["s"]["rules"] == [{"t": "eq", "v": nodes[old]["id"]}, {"t": "eq", "v": "word"}]
    assert nodes["c"]["rules"][0]["to"] == nodes["word"]["id"]
    assert f"target = '{nodes['word']['id']}'" in nodes["f"]["func"]


@pytest.mark.parametrize(
    ("export", "names", "user"),
    [
        ([TLS | {"certname": "me.crt"}, node("n", "http request", tls="tls")], ("certdata",), "n"),
        (sender({"name": "KEY", "type": "cred"}), ("KEY",), "n"),
        ([*sender(DEFAULT)[:-1], BROKER | {"credentials": {"user": "ann"}}], ("user",), "n"),
    ],
)
def test_a_secret_that_an_export_cannot_carry_is_asked_for(export, names, user):
    assert [need.credentials for need in adopt(export, "", [], STOCK).needs] == [names]
    assert imported(export)[user]["d"] is True


@pytest.mark.slow
def test_node_red_finds_the_variables_and_the_default_config(tmp_path):
    say = "node.warn(`said ${env.get('ROOM')} ${env.get('B')}`)"
    export = [
        shared(variable("ROOM", "hall")),
        *(TAB | {"id": "first"}, TAB, TLS),
        {"id": "sub", "type": "subflow", "env": [DEFAULT | {"type": "tls-config", "value": "tls"}]},
        function("return msg") | {"initialize": say, "z": "sub"},
        node("n", "subflow:sub"),
    ]
    adoption = adopt(export, "", [], STOCK)
    with NodeRed(tmp_path, flows=adoption.nodes) as server:
        deadline = time.monotonic() + 60
        while "said" not in server.log and time.monotonic() < deadline:
            time.sleep(0.05)
    assert f"said hall {adoption.ids['tls']}" in server.log
