"""The entities that a discovery message announces."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from flowhand.devices.entity import Entity, label, listed, mapping, plain
from flowhand.devices.home_assistant import payloads
from flowhand.devices.home_assistant.config import Config

_COMPONENTS = """alarm_control_panel binary_sensor button climate cover event fan humidifier lawn_mower light
lock notify number scene select sensor siren switch text update vacuum valve water_heater"""
# Their `value_template` stands in for each template that they leave out.
_THERMOSTATS = ("climate", "water_heater")
_STEP = r"""\.get\(\s*['"]([^'"]+)['"][^()]*\)|\.(\w++)(?!\()|\[\s*['"]([^'"]+)['"]\s*\]|\[(\d+)\]"""
_PATH = re.compile(rf"value_json((?:{_STEP})+)")
# Filters that leave a number as it is, or nearly.
_HARMLESS = re.compile(r"\|\s*(?:float|int|round|default|is_defined|string|trim)\b(?:\([^()]*\))?|[{}\s]")


class _Setting(NamedTuple):
    """A further value of a thermostat, light, cover or fan, with topics of its own."""

    name: str
    state: str
    template: str
    command: str = ""


def _setting(name: str, stem: str, template: str = "state_template") -> _Setting:
    return _Setting(name, f"{stem}_state_topic", f"{stem}_{template}", f"{stem}_command")


_SETTINGS = (
    _Setting("current temperature", "current_temperature_topic", "current_temperature_template"),
    _setting("target temperature", "temperature"),
    _setting("lowest temperature", "temperature_low"),
    _setting("highest temperature", "temperature_high"),
    _Setting("current humidity", "current_humidity_topic", "current_humidity_template"),
    _setting("target humidity", "target_humidity"),
    _setting("mode", "mode"),
    _setting("fan mode", "fan_mode"),
    _setting("preset", "preset_mode", "value_template"),
    _setting("power", "power"),
    _setting("brightness", "brightness", "value_template"),
    _Setting("position", "position_topic", "position_template", "set_position"),
    _Setting("tilt", "tilt_status_topic", "tilt_status_template", "tilt_command"),
    _setting("speed", "percentage", "value_template"),
    _setting("oscillation", "oscillation", "value_template"),
)


def entities(topic: str, written: object) -> Iterator[Entity]:
    """`topic` is `<prefix>/<component>/[<node>/]<object>/config`."""
    config, levels = Config(written), topic.split("/")
    device, children = (
        Config(config.get("device")),
        [Config(each) for each in listed(config.get("child_devices"))],
    )
    if not children and not mapping(config.get("components")):
        component = next((level for level in levels[-4:-2] if level in _COMPONENTS.split()), "")
        yield from _component(component, levels[-2], config, device)
    for holder, owner in [(config, device), *zip(children, children, strict=True)]:
        for key, each in mapping(holder.get("components")).items():
            if len(mapping(each)) > 1:  # Its platform alone removes a component.
                part = config.part(each)
                yield from _component(label(part.get("platform")), key, part, owner)


def _component(component: str, key: str, config: Config, device: Config) -> Iterator[Entity]:
    kind, owner = label(config.get("device_class")), label(device.get("name"))
    name = label(config.get("name")) or ("" if owner else kind or label(key))
    common: dict[str, Any] = {
        "device": owner,
        "about": label(device.get("suggested_area")),
        "minor": bool(config.get("entity_category")),
    }
    template = config.get("state_value_template") or config.get("value_template")
    is_json = component == "light" and config.get("schema") == "json"
    command = config.topic("command_topic")
    yield Entity(
        topic=config.topic("state_topic"),
        name=name,
        kind=kind or ("" if component == "sensor" else component),
        unit=label(config.get("unit_of_measurement")),
        states=_states(component, config),
        command_topic=command,
        payloads=payloads.of_command_topic(component, config) if command else None,
        **_reader("{{value_json.state}}" if is_json else template or config.get("state_template")),
        **common,
    )
    if is_json and _can_be_dimmed(config):
        levels = {end: {"state": "ON", "brightness": at} for end, at in payloads.brightness(config).items()}
        yield Entity(
            topic=config.topic("state_topic"),
            name=f"{name} brightness".strip(),
            kind=component,
            field="brightness",
            command_topic=command,
            payloads=levels if command else None,
            **common,
        )
    for each in _SETTINGS:
        state, command = (
            config.topic(each.state),
            config.topic(f"{each.command}_topic") if each.command else "",
        )
        if not state and not command:
            continue
        sends = config.get(f"{each.command}_template")
        scale = label(config.get("temperature_unit")) if "temperature" in each.name else ""
        yield Entity(
            topic=state,
            name=f"{name} {each.name}".strip(),
            kind=component,
            unit=scale and f"°{scale}",
            command_topic=command,
            payloads=payloads.of_setting(component, each.name, config, sends) if command else None,
            **_reader(config.get(each.template) or (template if component in _THERMOSTATS else None)),
            **common,
        )


def _can_be_dimmed(config: Config) -> bool:
    modes = listed(config.get("supported_color_modes"))
    return config.flag("brightness") or any(mode != "onoff" for mode in modes)


def _reader(template: object) -> dict[str, Any]:
    """The field that a template takes, and the template itself if it does more than that."""
    written = label(template)
    found = _PATH.search(written)
    steps = re.findall(_STEP, found[1]) if found else []
    rest = _HARMLESS.sub("", _PATH.sub("value", written, count=1))
    return {"field": ".".join(map("".join, steps)), "template": "" if rest == "value" else written}


def _states(component: str, config: Config) -> dict[str, Any] | None:
    if component not in ("binary_sensor", "switch"):
        return None
    return {
        word: plain(config.get(f"state_{word}", config.get(f"payload_{word}", word.upper())))
        for word in payloads.ON_OFF
    }
