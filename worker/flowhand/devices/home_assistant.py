"""Reads Home Assistant's MQTT discovery messages. Their templates are read, and never run."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from flowhand.devices.entity import Entity, choices, label, listed, mapping, plain

# A key may have each of its words abbreviated.
_SHORT = {
    "brightness": "bri",
    "class": "cla",
    "close": "cls",
    "command": "cmd",
    "components": "cmps",
    "current": "curr",
    "device": "dev",
    "entity": "ent",
    "category": "cat",
    "measurement": "meas",
    "options": "ops",
    "payload": "pl",
    "percentage": "pct",
    "platform": "p",
    "position": "pos",
    "press": "prs",
    "scale": "scl",
    "state": "stat",
    "temperature": "temp",
    "template": "tpl",
    "topic": "t",
    "unlock": "unlk",
    "value": "val",
}
_SHARED = ("~", "state_topic", "command_topic")
_ON_OFF = ("on", "off")
# Each is sent in capitals, unless `payload_<word>` says otherwise.
_VERBS = {
    **dict.fromkeys(("switch", "light", "fan", "siren", "humidifier"), _ON_OFF),
    "cover": ("open", "close", "stop"),
    "valve": ("open", "close"),
    "lock": ("lock", "unlock"),
    "button": ("press",),
    "scene": ("on",),
}
_STEP = r"""\.get\(\s*['"]([^'"]+)['"][^()]*\)|\.(\w++)(?!\()|\[\s*['"]([^'"]+)['"]\s*\]|\[(\d+)\]"""
_PATH = re.compile(rf"value_json((?:{_STEP})+)")
# Filters that leave a number as it is, or nearly.
_HARMLESS = re.compile(r"\|\s*(?:float|int|round|default|is_defined|string|trim)\b(?:\([^()]*\))?|[{}\s]")
_VALUE = re.compile(r"\{\{\s*value\s*(?:\|\s*(?:int|float)\s*)?\}\}")


class _Side(NamedTuple):
    """A further value of a thermostat, light, cover or fan, with topics of its own."""

    name: str
    state: str
    template: str
    command: str = ""


_SIDES = (
    _Side("current temperature", "current_temperature_topic", "current_temperature_template"),
    _Side(
        "target temperature", "temperature_state_topic", "temperature_state_template", "temperature_command"
    ),
    _Side("mode", "mode_state_topic", "mode_state_template", "mode_command"),
    _Side("brightness", "brightness_state_topic", "brightness_value_template", "brightness_command"),
    _Side("position", "position_topic", "position_template", "set_position"),
    _Side("speed", "percentage_state_topic", "percentage_value_template", "percentage_command"),
)


class _Config:
    def __init__(self, written: object) -> None:
        self._written = mapping(written)

    def get(self, key: str, default: Any = None) -> Any:
        short = "_".join(_SHORT.get(word, word) for word in key.split("_"))
        return self._written.get(key, self._written.get(short, default))

    def topic(self, key: str) -> str:
        topic, base = self.get(key), self.get("~")
        if not isinstance(topic, str):
            return ""
        if isinstance(base, str) and topic.startswith("~"):
            return base + topic[1:]
        return topic[:-1] + base if isinstance(base, str) and topic.endswith("~") else topic

    def part(self, written: object) -> "_Config":
        """A component of a device, which inherits the topics that it does not name."""
        own = _Config(written)
        inherited = {key: self.get(key) for key in _SHARED if own.get(key) is None}
        return _Config(own._written | inherited)


def entities(topic: str, written: object) -> Iterator[Entity]:
    """`topic` is `<prefix>/<component>/[<node>/]<object>/config`."""
    config, levels = _Config(written), topic.split("/")
    device = mapping(config.get("device"))
    if components := mapping(config.get("components")):
        for key, each in components.items():
            if len(mapping(each)) > 1:  # Its platform alone removes a component.
                part = config.part(each)
                yield from _component(label(part.get("platform")), key, part, device)
    else:
        known = (*_VERBS, "binary_sensor", "sensor", "number", "select", "text", "climate")
        component = next((level for level in levels[-4:-2] if level in known), "")
        yield from _component(component, levels[-2], config, device)


def _component(component: str, key: str, config: _Config, device: dict[str, Any]) -> Iterator[Entity]:
    kind, owner = label(config.get("device_class")), label(device.get("name"))
    name = label(config.get("name")) or ("" if owner else kind or label(key))
    common: dict[str, Any] = {
        "device": owner,
        "about": label(device.get("suggested_area", device.get("sa"))),
        "minor": bool(config.get("entity_category")),
    }
    template = config.get("value_template") or config.get("state_value_template")
    is_json = config.get("schema") == "json"
    command = config.topic("command_topic")
    yield Entity(
        topic=config.topic("state_topic"),
        name=name,
        kind=kind or ("" if component == "sensor" else component),
        unit=label(config.get("unit_of_measurement")),
        states=_states(component, config),
        command_topic=command,
        payloads=_payloads(component, config) if command else None,
        **_reader("{{value_json.state}}" if is_json else template or config.get("state_template")),
        **common,
    )
    if is_json and (config.get("brightness") or config.get("brightness_scale")):
        levels = {end: {"brightness": level} for end, level in _range("brightness", config).items()}
        yield Entity(
            topic=config.topic("state_topic"),
            name=f"{name} brightness".strip(),
            kind=component,
            field="brightness",
            command_topic=command,
            payloads=levels if command else None,
            **common,
        )
    for side in _SIDES:
        command = config.topic(f"{side.command}_topic") if side.command else ""
        payloads = _wrapped(_range(side.name, config), config.get(f"{side.command}_template"))
        scale = label(config.get("temperature_unit")) if "temperature" in side.name else ""
        yield Entity(
            topic=config.topic(side.state),
            name=f"{name} {side.name}".strip(),
            kind=component,
            unit=scale and f"°{scale}",
            command_topic=command,
            payloads=payloads if command else None,
            **_reader(config.get(side.template) or template),
            **common,
        )


def _reader(template: object) -> dict[str, Any]:
    """The field that a template takes, and the template itself if it does more than that."""
    written = label(template)
    found = _PATH.search(written)
    steps = re.findall(_STEP, found[1]) if found else []
    rest = _HARMLESS.sub("", _PATH.sub("value", written, count=1))
    return {"field": ".".join(map("".join, steps)), "template": "" if rest == "value" else written}


def _states(component: str, config: _Config) -> dict[str, Any] | None:
    if component not in ("binary_sensor", "switch"):
        return None
    return {
        word: plain(config.get(f"state_{word}", config.get(f"payload_{word}", word.upper())))
        for word in _ON_OFF
    }


def _payloads(component: str, config: _Config) -> dict[str, Any] | None:
    if config.get("schema") == "json":
        return {word: {"state": word.upper()} for word in _ON_OFF}
    if config.get("schema") == "template":
        return {word: plain(config.get(f"command_{word}_template")) for word in _ON_OFF}
    if component == "number":
        values = {"min": plain(config.get("min", 1)), "max": plain(config.get("max", 100))}
    elif component == "select":
        values = choices(config.get("options"))
    else:
        verbs = _VERBS.get(component, ())
        values = {word: plain(config.get(f"payload_{word}", word.upper())) for word in verbs}
    return _wrapped(values, config.get("command_template"))


def _range(side: str, config: _Config) -> dict[str, Any]:
    if side == "mode":
        return choices(listed(config.get("modes")) or ["auto", "off", "cool", "heat", "dry", "fan_only"])
    if "temperature" in side:
        ends = {end: plain(config.get(f"{end}_temperature")) for end in ("min", "max")}
        return ends if None not in ends.values() else {"example": 21}
    return {"min": 0, "max": plain(config.get("brightness_scale", 255)) if side == "brightness" else 100}


def _wrapped(values: dict[str, Any], template: object) -> dict[str, Any] | None:
    """As the command template would send them. One that computes is passed on as it is written."""
    values = {meaning: value for meaning, value in values.items() if value is not None}
    if not (written := label(template)):
        return values or None
    if not values or re.search(r"\{[{%]", _VALUE.sub("", written)):
        return {"example": written}
    return {meaning: str(value).join(_VALUE.split(written)) for meaning, value in values.items()}
