"""Discovery messages as Home Assistant and zigbee2mqtt document them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.devices.discovery import announcement
from flowhand.devices.entity import Entity
from flowhand.devices.scope import Scope
from flowhand.redaction import Redactor
from tests.changes.site import SECRET
from tests.devices.home import PUMP, THERMOMETER, plug


def announced(topic, written, read="#", write="#"):
    payload = written if isinstance(written, bytes) else json.dumps(written).encode()
    stored = announcement(topic, payload, Scope([read], "flowhand"), Scope([write], "flowhand"), Redactor())
    return [Entity(**each) for each in json.loads(stored or "[]")]


def component(kind, **config):
    return announced(f"homeassistant/{kind}/node/x/config", config)


def test_abbreviations_and_the_base_topic():
    (found,) = announced("homeassistant/sensor/k7/config", b"\xef\xbb\xbf" + json.dumps(THERMOMETER).encode())
    assert found == Entity("home/k7/state", "Kitchen climate", name="Temperature", field="air.t", unit="°C")
    (found,) = component("switch", **{"~": "relay", "stat_t": "stat/~", "cmd_t": "~/do", "pl_on": 1})
    assert (found.topic, found.command_topic) == ("stat/relay", "relay/do")
    assert found.payloads == {"on": 1, "off": "OFF"}


def test_a_device_shares_its_topics_with_its_components():
    parts = {
        "t": {"p": "sensor", "dev_cla": "temperature", "val_tpl": "{{value_json.t}}"},
        "b": {"p": "button", "name": "Reset", "stat_t": "own/state", "cmd_t": "own/reset"},
        "removed": {"p": "sensor"},
    }
    config = {"dev": {"name": "Shed", "sa": "Garden"}, "state_topic": "shed/all", "cmps": parts}
    first, second = announced("homeassistant/device/shed/config", config)
    assert first == Entity("shed/all", "Shed", "Garden", kind="temperature", field="t")
    assert (second.topic, second.payloads) == ("own/state", {"press": "PRESS"})


@pytest.mark.parametrize(
    ("template", "field", "is_kept"),
    [
        ("{{ value_json['AM2301']['Dew Point'] | round(1) }}", "AM2301.Dew Point", False),
        ("{{value_json.ENERGY.Power[0]}}", "ENERGY.Power.0", False),
        ("{{ value_json.get('rssi', 0) }}", "rssi", False),
        ("{{ value }}", "", False),
        ("{{ value_json.mv / 1000 }}", "mv", True),
        ("{{ value_json.mode.lower() }}", "mode", True),
    ],
)
def test_a_template_gives_the_field_and_is_shown_if_it_computes(template, field, is_kept):
    (found,) = component("sensor", stat_t="a/b", val_tpl=template)
    assert (found.field, found.template) == (field, template if is_kept else "")


@pytest.mark.parametrize(
    ("kind", "config", "payloads"),
    [
        ("light", {"schema": "json"}, {"on": {"state": "ON"}, "off": {"state": "OFF"}}),
        ("cover", {"pl_cls": "DOWN", "pl_stop": None}, {"open": "OPEN", "close": "DOWN"}),
        ("lock", {"pl_unlk": "0"}, {"lock": "LOCK", "unlock": "0"}),
        ("select", {"ops": ["eco"], "cmd_tpl": '{"mode": "{{ value }}"}'}, {"eco": '{"mode": "eco"}'}),
        ("number", {"min": 0, "max": 9}, {"min": 0, "max": 9}),
        ("number", {"cmd_tpl": "{{ value * 10 }}"}, {"example": "{{ value * 10 }}"}),
    ],
)
def test_what_a_component_is_sent(kind, config, payloads):
    assert [each.payloads for each in component(kind, cmd_t="a/set", **config)] == [payloads]


def test_a_json_light_can_be_dimmed():
    _, dimmer = component("light", cmd_t="a/set", schema="json", brightness=True, bri_scl=254)
    assert dimmer.payloads == {"min": {"brightness": 0}, "max": {"brightness": 254}}


def test_a_thermostat_has_a_topic_for_each_value():
    found = component(
        "climate", name="Den", curr_temp_t="den/now", temp_cmd_t="den/want", min_temp=5, max_temp=28
    )
    assert [(each.name, each.home, each.payloads) for each in found] == [
        ("Den current temperature", "den/now", None),
        ("Den target temperature", "den/want", {"min": 5, "max": 28}),
    ]


def test_zigbee_devices():
    x = {"type": "numeric", "name": "x", "property": "x", "access": 7}
    color = {"type": "composite", "property": "color", "features": [x]}
    devices = [
        {"friendly_name": "Coordinator", "type": "Coordinator", "definition": None},
        plug("hall/plug 1"),
        {"friendly_name": "bulb", "definition": {"exposes": [{"type": "light", "features": [color]}]}},
        {"friendly_name": "unsupported", "definition": None},
    ]
    state, power, colour, bare = announced("site/z2m/bridge/devices", devices)
    assert (state.topic, state.command_topic) == ("site/z2m/hall/plug 1", "site/z2m/hall/plug 1/set")
    assert state.payloads == {"on": {"state": "ON"}, "off": {"state": "OFF"}}
    assert (power.field, power.unit, power.command_topic) == ("power", "W", "")
    assert (colour.field, colour.payloads) == ("color.x", {"example": {"color": {"x": 0}}})
    assert bare == Entity("site/z2m/unsupported", "unsupported")


def test_nothing_is_kept_of_a_topic_outside_the_filters():
    topic = "homeassistant/switch/r2/config"
    assert announced(topic, PUMP, "shed/#", "shed/#") == []
    assert "home/r2/set" not in str(announced(topic, PUMP, "home/+/state", "shed/#"))
    assert "home/r2/state" not in str(announced(topic, PUMP, "shed/#", "home/+/set"))
    assert announced(topic, {"cmd_t": "flowhand/chat/ann/home/request", "stat_t": "$SYS/x"}) == []
    assert SECRET not in str(announced(topic, PUMP | {"name": f"Pump {SECRET}"}))


KEYS = """~ name dev cmps p stat_t cmd_t val_tpl cmd_tpl schema ops pl_on min modes mode_cmd_t friendly_name
definition exposes features property access type values value_on"""
ANYTHING = st.recursive(
    st.sampled_from([None, True, 7, 1.5, "", "a/b", "~", "#", "switch", "json", "{{value_json.a}}"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
)


@given(ANYTHING)
def test_no_message_makes_it_raise_or_name_a_wildcard(written):
    found = announced("homeassistant/switch/x/config", written) + announced("z/bridge/devices", [written])
    assert not [each for each in found if "#" in each.topic + each.command_topic]
