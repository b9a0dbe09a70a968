"""What Home Assistant would publish to a component's command topics, each by its meaning."""

import re
from typing import Any

from flowhand.devices.entity import choices, label, listed, plain
from flowhand.devices.home_assistant.config import Config

Payloads = dict[str, Any]

ON_OFF = ("on", "off")
# Each is sent in capitals, unless `payload_<word>` says otherwise.
_VERBS = {
    **dict.fromkeys(("switch", "light", "fan", "siren", "humidifier"), ON_OFF),
    "cover": ("open", "close", "stop"),
    "valve": ("open", "close"),
    "lock": ("lock", "unlock"),
    "button": ("press",),
    "scene": ("on",),
    "alarm_control_panel": ("arm_home", "arm_away", "arm_night", "disarm"),
    "vacuum": ("start", "stop", "return_to_base"),
}
# These are sent only if the component names a payload for them.
_EXTRA_VERBS = {"valve": ("stop",), "lock": ("open",), "vacuum": ("pause", "locate")}
_NO_COMMAND_TEMPLATE = ("cover", "light", "scene", "vacuum")
_MODES = {
    "climate": ["auto", "off", "cool", "heat", "dry", "fan_only"],
    "water_heater": ["eco", "electric", "gas", "heat_pump", "high_demand", "performance", "off"],
}
_TEMPERATURES = {
    "climate": {"C": (7, 35), "F": (44.6, 95)},
    "water_heater": {"C": (43.3, 60), "F": (110, 140)},
}
_LONGEST_TEMPLATE = 1000
_VARIABLE = re.compile(r"\{\{-?\s*(\w+)\s*(?:\|\s*(?:int|float|string)\s*)?-?\}\}")
# What a light's template adds for a brightness or a colour, which a plain "on" has none of.
_IF_DEFINED = re.compile(
    r"\s*\{%-?\s*if (?:\w+ is defined(?: and )?)+\s*-?%\}(?:(?!\{%).)*\{%-?\s*endif\s*-?%\}\s*", re.S
)


def of_command_topic(component: str, config: Config) -> Payloads | None:
    template = None if component in _NO_COMMAND_TEMPLATE else config.get("command_template")
    if component == "light" and config.get("schema") == "json":
        return {word: {"state": word.upper()} for word in ON_OFF}
    if component == "light" and config.get("schema") == "template":
        return _each_by_its_template(dict.fromkeys(ON_OFF, ""), config)
    if component == "number":
        return sent({"min": config.number("min", 1), "max": config.number("max", 100)}, template)
    if component == "select":
        return sent(choices(config.get("options")), template)
    if component == "valve" and config.flag("reports_position"):
        stop = sent(_verbs(config, (), ("stop",)), template)
        return (_positions(config, template) or {}) | (stop or {})
    verbs = _verbs(config, _VERBS.get(component, ()), _EXTRA_VERBS.get(component, ()), component == "vacuum")
    if component == "siren":
        return _each_by_its_template(verbs, config) if template else _siren(verbs, config)
    if component == "light" and _is_switched_on_by_brightness(config):
        verbs.pop("on", None)
    return sent(verbs, template)


def of_setting(component: str, setting: str, config: Config, template: object) -> Payloads | None:
    """For a further value of a thermostat, light, cover or fan, which has a command topic of its own."""
    if setting == "position":
        return _positions(config, template)
    if setting == "tilt":
        ends = config.number("tilt_min", 0), config.number("tilt_max", 100)
        return sent(_span(*ends), template, tilt_position=_span(0, 100))
    return sent(_values(component, setting, config), template)


def brightness(config: Config) -> Payloads:
    """A light is switched off by its own command, so the lowest brightness is 1."""
    scale = config.number("brightness_scale", 255)
    return {"min": 1, "max": scale} | ({"on": scale} if _is_switched_on_by_brightness(config) else {})


def sent(values: Payloads, template: object, **variables: Payloads) -> Payloads | None:
    """As the command template would send them. One that computes is passed on as it is written.

    `variables` are those of the template that are on another scale than `value`.
    """
    if not isinstance(template, str) or not template.strip():
        return values or None
    written = template.strip()
    known = {"value": values, "action": values, "state": values, **variables}
    rest = _VARIABLE.sub(lambda found: "" if found[1] in known else found[0], written)
    if not values or len(written) > _LONGEST_TEMPLATE or re.search(r"\{[{%#]", rest):
        return {"example": label(written)}

    def filled(meaning: str) -> str:
        return _VARIABLE.sub(lambda found: str(known[found[1]].get(meaning, values[meaning])), written)

    return {meaning: filled(meaning) for meaning in values}


def _verbs(
    config: Config, always: tuple[str, ...], if_named: tuple[str, ...], lower: bool = False
) -> Payloads:
    defaults = {word: word if lower else word.upper() for word in always} | dict.fromkeys(if_named)
    given = {word: plain(config.get(f"payload_{word}", default)) for word, default in defaults.items()}
    # Home Assistant turns a payload into text as Python does, so `true` is sent as `True`.
    return {
        word: str(each) if type(each) is bool else each for word, each in given.items() if each is not None
    }


def _each_by_its_template(verbs: Payloads, config: Config) -> Payloads | None:
    payloads: Payloads = {}
    for word, value in verbs.items():
        template = config.get(f"command_{word}_template") or config.get("command_template")
        if isinstance(template, str):
            payloads |= sent({word: value}, _IF_DEFINED.sub("", template[: 2 * _LONGEST_TEMPLATE])) or {}
    return payloads or None


def _siren(verbs: Payloads, config: Config) -> Payloads:
    """With no template, a siren's command is JSON."""
    return {word: {"state": value} for word, value in verbs.items()} | (
        _each_by_its_template(verbs, config) or {}
    )


def _positions(config: Config, template: object) -> Payloads | None:
    """The closed end may be the higher number. A template's `position` is always a percentage."""
    closed, opened = config.number("position_closed", 0), config.number("position_open", 100)
    percent = _span(0, 100) if closed <= opened else {"min": 100, "max": 0}
    values = _span(closed, opened) | {"open": opened, "close": closed}
    return sent(values, template, position=percent | {"open": 100, "close": 0})


def _values(component: str, setting: str, config: Config) -> Payloads:
    match setting:
        case "brightness":
            return brightness(config)
        case "speed":
            lowest = config.number("speed_range_min", 1)
            return {"off": lowest - 1, "min": lowest, "max": config.number("speed_range_max", 100)}
        case "mode":
            return choices(listed(config.get("modes")) or _MODES.get(component))
        case "fan mode":
            return choices(listed(config.get("fan_modes")) or ["auto", "low", "medium", "high"])
        case "preset":
            return choices(config.get("preset_modes"))
        case "power":
            return _verbs(config, ON_OFF, ())
        case "oscillation":
            return {
                word: plain(config.get(f"payload_oscillation_{word}", f"oscillate_{word}")) for word in ON_OFF
            }
        case "target humidity":
            lowest, highest = (30, 99) if component == "climate" else (0, 100)
            return _span(config.number("min_humidity", lowest), config.number("max_humidity", highest))
        case _:
            by_unit = _TEMPERATURES.get(component, _TEMPERATURES["climate"])
            coldest, hottest = by_unit.get(label(config.get("temperature_unit")), by_unit["C"])
            return {"min": config.number("min_temp", coldest), "max": config.number("max_temp", hottest)}


def _span(one: float, other: float) -> Payloads:
    return {"min": min(one, other), "max": max(one, other)}


def _is_switched_on_by_brightness(config: Config) -> bool:
    return bool(config.get("on_command_type") == "brightness" and config.topic("brightness_command_topic"))
