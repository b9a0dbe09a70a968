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
        ("valve", {}, {"open": "OPEN", "close": "CLOSE"}),
        ("valve", {"pos": True}, {"min": 0, "max": 100, "open": 100, "close": 0}),
        (
            "valve",
            {"reports_position": "true", "pos_open": 10, "pl_stop": "HALT"},
            {"min": 0, "max": 10, "open": 10, "close": 0, "stop": "HALT"},
        ),
        ("lock", {"pl_open": "LATCH"}, {"lock": "LOCK", "unlock": "UNLOCK", "open": "LATCH"}),
        ("siren", {}, {"on": {"state": "ON"}, "off": {"state": "OFF"}}),
        ("siren", {"cmd_tpl": "{{ value }}", "cmd_off_tpl": "hush"}, {"on": "ON", "off": "hush"}),
        ("switch", {"pl_on": True, "pl_off": False}, {"on": "True", "off": "False"}),
        ("vacuum", {"pl_ret": "dock"}, {"start": "start", "stop": "stop", "return_to_base": "dock"}),
        (
            "light",
            {
                "schema": "template",
                "cmd_on_tpl": '{"on": true\n{%- if red is defined -%},"r": {{ red }}{%- endif -%}}',
                "cmd_off_tpl": '{"on": false}',
            },
            {"on": '{"on": true}', "off": '{"on": false}'},
        ),
    ],
)
def test_what_a_component_is_sent(kind, config, payloads):
    assert [each.payloads for each in component(kind, cmd_t="a/set", **config)] == [payloads]


def test_a_json_light_can_be_dimmed():
    _, dimmer = component("light", cmd_t="a/set", schema="json", brightness=True, bri_scl=254)
    assert dimmer.payloads == {
        end: {"state": "ON", "brightness": at} for end, at in (("min", 1), ("max", 254))
    }
    assert len(component("light", cmd_t="a/set", schema="json", sup_clrm=["color_temp"])) == 2
    assert len(component("light", cmd_t="a/set", schema="json", sup_clrm=["onoff"])) == 1


@pytest.mark.parametrize(
    ("kind", "config", "payloads"),
    [
        ("fan", {"pct_cmd_t": "a/x", "spd_rng_max": 4}, {"off": 0, "min": 1, "max": 4}),
        (
            "fan",
            {"pct_cmd_t": "a/x", "speed_range_min": "2", "spd_rng_max": "9"},
            {"off": 1, "min": 2, "max": 9},
        ),
        ("fan", {"pr_mode_cmd_t": "a/x", "pr_modes": ["eco"]}, {"eco": "eco"}),
        ("fan", {"osc_cmd_t": "a/x", "pl_osc_on": "1"}, {"on": "1", "off": "oscillate_off"}),
        ("cover", {"set_pos_t": "a/x", "position_open": 99}, {"min": 0, "max": 99, "open": 99, "close": 0}),
        (
            "cover",
            {"set_pos_t": "a/x", "pos_open": 0, "pos_clsd": 255},
            {"min": 0, "max": 255, "open": 0, "close": 255},
        ),
        (
            "cover",
            {"set_pos_t": "a/x", "pos_open": 99, "set_pos_tpl": "{{ position }}%={{ value }}"},
            {"min": "0%=0", "max": "100%=99", "open": "100%=99", "close": "0%=0"},
        ),
        ("cover", {"tilt_cmd_t": "a/x", "tilt_max": 180}, {"min": 0, "max": 180}),
        ("humidifier", {"hum_cmd_t": "a/x", "min_hum": 40}, {"min": 40, "max": 100}),
        ("climate", {"temp_cmd_t": "a/x", "temp_unit": "F", "max_temp": 80}, {"min": 44.6, "max": 80}),
        ("climate", {"pow_cmd_t": "a/x", "pl_off": "0"}, {"on": "ON", "off": "0"}),
        ("water_heater", {"temp_cmd_t": "a/x"}, {"min": 43.3, "max": 60}),
        ("light", {"bri_cmd_t": "a/x", "bri_scl": 100}, {"min": 1, "max": 100}),
    ],
)
def test_what_a_setting_is_sent(kind, config, payloads):
    assert [each.payloads for each in component(kind, **config)] == [payloads]


def test_a_water_heater_has_its_own_modes():
    (found,) = component("water_heater", mode_cmd_t="a/x")
    assert "heat_pump" in found.payloads and "cool" not in found.payloads


def test_a_light_that_takes_no_on_is_switched_on_by_its_brightness():
    power, dimmer = component("light", cmd_t="a/set", bri_cmd_t="a/dim", on_cmd_type="brightness")
    assert (power.payloads, dimmer.payloads["on"]) == ({"off": "OFF"}, 255)


def test_neither_a_template_nor_a_part_of_the_options_passes_for_all_that_may_be_sent():
    (light,) = component("light", cmd_t="a/b", schema="template", cmd_on_tpl="{{ 1 + 1 }}", cmd_off_tpl="0")
    (select,) = component("select", cmd_t="a/b", ops=[f"scene {number}" for number in range(30)])
    assert not light.has_fixed_payloads and not select.has_fixed_payloads


def test_a_covers_position_is_not_read_with_its_states_template():
    _, position = component("cover", stat_t="a/state", val_tpl="{{value_json.state}}", pos_t="a/position")
    assert position.field == ""


def test_a_child_device_has_its_own_name():
    child = {"name": "Socket 2", "cmps": {"s": {"p": "switch", "cmd_t": "strip/2/set"}}}
    (found,) = announced("homeassistant/device/strip/config", {"dev": {"name": "Strip"}, "cdevs": [child]})
    assert (found.device, found.command_topic) == ("Socket 2", "strip/2/set")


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
definition exposes features property access type values value_on cdevs pos pos_open set_pos_t set_pos_tpl"""
ANYTHING = st.recursive(
    st.sampled_from([None, True, 7, 1.5, "", "a/b", "~", "#", "switch", "json", "{{value_json.a}}"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
)


@given(ANYTHING)
def test_no_message_makes_it_raise_or_name_a_wildcard(written):
    found = announced("homeassistant/switch/x/config", written) + announced("z/bridge/devices", [written])
    assert not [each for each in found if "#" in each.topic + each.command_topic]
