"""Properties that a type lacks, and types that are not installed."""

from pathlib import Path

import pytest

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.check import check
from flowhand.flows.check.stray_properties import stray_properties
from flowhand.flows.export import read_export
from flowhand.flows.palette import NodeType, Palette
from tests.flows.drafts import STOCK, TAB, edited, node

SHARED = Path(__file__).parents[3] / "shared" / "flows"
READ = {"name": "", "showErrors": False, "unitid": "", "dataType": "", "adr": "", "quantity": "1", "rate": ""}
CHANGED = {"version": 6, "entities": {"entity": [""]}, "ifState": ""}
PALETTE = Palette(
    [
        *STOCK,
        NodeType("modbus-read", "node-red-contrib-modbus", "modbus", 0, 2, READ, {}, {}, [*READ], ["adr"]),
        NodeType("changed", "ha", "ha", 0, 1, CHANGED, {}, {}, [*CHANGED, "entityId"], retired=["entityId"]),
        NodeType("unread", "obscure"),
    ]
)
SAVED = {"id": "0123456789abcdef", "x": 100, "y": 100, "wires": []}


def brief(findings):
    return [(each.severity, each.values["property"], each.values.get("meant")) for each in findings]


def created(*export, deployed=()):
    new = adopt(export, "New", deployed, PALETTE)
    return stray_properties(deployed, [*deployed, *new.nodes], PALETTE, new.exported)


@pytest.mark.parametrize(
    ("kind", "stray", "meant"),
    [
        ("modbus-read", "address", "adr"),
        ("modbus-read", "unit_id", "unitid"),
        ("modbus-read", "pollRate", "rate"),
        ("changed", "entityId", "entities"),
        ("function", "function", "func"),
        ("mqtt out", "retained", "retain"),
        ("http request", "URL", "url"),
        ("debug", "zzz", None),
        ("mqtt out", "delayOnStart", None),
    ],
)
def test_a_new_node_is_refused_with_the_nearest_property(kind, stray, meant):
    assert brief(created({"type": kind, stray: "5"}))[0] == ("error", stray, meant)


def test_the_message_names_the_nearest_or_lists_what_there_is(locales):
    near, far = created({"type": "modbus-read", "address": 5, "zzz": 1})
    assert 'no property "address"' in near.render(locales.get("en-US"))["message"]
    assert '"adr"' in near.render(locales.get("en-US"))["message"]
    assert "quantity" in far.render(locales.get("en-US"))["message"]


@pytest.mark.parametrize(
    "given",
    [
        {"type": "debug", "info": "Why", "l": False, "icon": "a.svg", "inputLabels": ["in"], "d": True},
        {"type": "debug", "topic": "", "rules": []},
        {"type": "mqtt-broker", "url": "mqtt://127.0.0.1"},
        {"type": "changed", "version": 5, "entityId": "light.hall"},
        {"type": "changed", "id": "1a2b3c4d.5e6f", "x": 1, "y": 1, "entityId": "from before versions"},
        {"type": "unread", "anything": 1},
    ],
)
def test_what_does_no_harm_or_is_read_is_no_finding(given):
    assert created(given) == []


def test_an_exports_old_property_is_a_warning_but_an_editors_id_hides_no_mistake():
    read = SAVED | {"type": "modbus-read"}
    assert brief(created(read | {"adr": "5", "showWarnings": True}))[0][:2] == ("warning", "showWarnings")
    assert brief(created(read | {"address": "5"})) == [("error", "address", "adr")]
    assert brief(created(read | {"adr": "5", "unitId": 2})) == [("error", "unitId", "unitid")]
    assert brief(created(SAVED | {"type": "changed", "entityId": "a"})) == [("error", "entityId", "entities")]


def test_a_node_of_an_earlier_version_has_the_retired_properties_and_no_others():
    older = {"type": "changed", "version": 5, "entityId": "light.hall", "zzz": 1}
    assert brief(created(older)) == [("error", "zzz", None)]
    assert created(SAVED | older) == []


def test_a_required_property_that_is_left_empty_is_pointed_out():
    assert brief(created({"type": "modbus-read"})) == [("warning", "adr", None)]


def test_an_edit_answers_only_for_what_it_sets_or_adds():
    deployed = [TAB, node("r", "modbus-read", adr="", showWarnings=True)]

    def found(change):
        return brief(stray_properties(deployed, edited(deployed, change, palette=PALETTE), PALETTE))

    assert found({"op": "set", "nodeId": "r", "properties": {"rate": "5"}}) == []
    assert found({"op": "set", "nodeId": "r", "properties": {"address": 5}}) == [("error", "address", "adr")]
    assert found({"op": "add", "node": {"type": "modbus-read", "address": 5}}) == [
        ("error", "address", "adr")
    ]
    copy = {"type": "modbus-read", "adr": 5, "showWarnings": True}
    assert [severity for severity, *_ in found({"op": "add", "node": copy})] == ["warning"]


@pytest.mark.skipif(not SHARED.is_dir(), reason="The collection of real flows is not on this machine.")
def test_real_exports_still_import():
    warned = 0
    for path in SHARED.rglob("*.json"):
        try:
            findings = created(*read_export(path.read_text("utf-8")))
        except Failure:
            continue
        assert [each for each in findings if each.severity == "error"] == [], path
        warned += len(findings)
    assert warned


def told(kind, locales, palette=PALETTE, *more):
    finding, *_ = check([node("n", kind), *more], palette)
    return finding.render(locales.get("en-US"))["message"]


@pytest.mark.parametrize(
    ("kind", "package"),
    [
        ("api-call-service", "node-red-contrib-home-assistant-websocket"),
        ("server-state-changed", "node-red-contrib-home-assistant-websocket"),
        ("ui-gauge", "@flowfuse/node-red-dashboard"),
        ("ui_gauge", "node-red-dashboard"),
        ("OpcUa-Client", "node-red-contrib-opcua"),
        ("telegram sender", "node-red-contrib-telegrambot"),
        ("sqlitedb", "node-red-node-sqlite"),
    ],
)
def test_a_missing_package_is_named_with_its_install_step(kind, package, locales):
    for palette in (PALETTE, STOCK):
        assert f"Manage palette, or run `npm install {package}`" in told(kind, locales, palette)


def test_a_misspelt_type_of_an_installed_package_is_not_a_missing_package(locales):
    message = told("modbus-reed", locales)
    assert "types: modbus-read" in message
    assert "npm" not in message


def test_an_export_names_its_own_packages_but_no_command(locales):
    def listing(*names):
        return {"id": "g", "type": "global-config", "modules": dict.fromkeys(names, "1.0.0")}

    needs = listing("node-red-contrib-modbus", "@home/node-red-kettle", "node-red-contrib-blinds")
    assert "`npm install @home/node-red-kettle`" in told("kettle", locales, PALETTE, needs)
    with pytest.raises(Failure) as refusal:
        created(node("n", "kettle"), needs)
    assert refusal.value.values["package"] == "@home/node-red-kettle"
    assert "npm" not in told("kettle", locales, PALETTE, listing("kettle; reboot", "--global", "kettle\n"))
