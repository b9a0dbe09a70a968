"""Which Home Assistant action a message stands for, by the entity's domain. Flows and orders share it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from flowhand.flows.sketch.fields import A_NUMBER, NO_VALUE, ON_OFF

# In an action's data, these would add to its target.
TARGET_KEYS = ("entity_id", "device_id", "area_id", "floor_id", "label_id")


@dataclass(frozen=True)
class Actions:
    """The services of one domain. A message is tried as a number first, then as a word, then as a text."""

    words: Mapping[str, str] = field(default_factory=dict)
    # Each is a service, and the field of its data that gets the message.
    number: tuple[str, str] | None = None
    text: tuple[str, str] | None = None
    # A number is divided by it.
    per: int = 1
    # The service that gets a JSON object as its data.
    data: str = ""
    # The service for any other message but one that means off.
    pulse: str = ""

    def for_message(self, message: object) -> tuple[str, dict[str, Any]] | None:
        """The service and its data, as the connector's function node chooses them."""
        if isinstance(message, dict):
            kept = {key: value for key, value in message.items() if key not in TARGET_KEYS}
            return (self.data, kept) if self.data else (self.pulse, {}) if self.pulse else None
        text = str(message).lower() if isinstance(message, bool) else str(message).strip()
        if isinstance(message, list) or message is None or re.match(NO_VALUE, text, re.IGNORECASE):
            return None
        if self.number and re.match(A_NUMBER, text):
            number = float(text.replace(",", ".")) / self.per
            return self.number[0], {self.number[1]: int(number) if number.is_integer() else number}
        if service := self.words.get(text.lower()):
            return service, {}
        if self.text:
            return self.text[0], {self.text[1]: text}
        return (self.pulse, {}) if self.pulse and ON_OFF.get(text.lower()) is not False else None

    @property
    def examples(self) -> list[str]:
        """One word for each service."""
        first = {service: word for word, service in reversed(list(self.words.items()))}
        return [word for word in self.words if word in first.values()] + ["0, 1, 2…"] * bool(self.number)


def _two_way(on: str, off: str, **more: str) -> dict[str, str]:
    return more | {word: on if is_on else off for word, is_on in ON_OFF.items()} | {"close": off}


def _moving(thing: str) -> Actions:
    up, down, position = f"open_{thing}", f"close_{thing}", f"set_{thing}_position"
    words = {"open": up, "close": down} | _two_way(up, down)
    words |= {"up": up, "down": down, "stop": f"stop_{thing}", "toggle": "toggle"}
    return Actions(words, (position, "position"), data=position)


_SWITCHED = _two_way("turn_on", "turn_off") | {"start": "turn_on", "stop": "turn_off", "toggle": "toggle"}
_ON_OFF = {word: service for word, service in _SWITCHED.items() if word != "toggle"}
_PLAYER = {"play": "media_play", "pause": "media_pause", "stop": "media_stop"}
_ARMING = {"disarm": "alarm_disarm"} | {f"arm_{how}": f"alarm_arm_{how}" for how in ("away", "home", "night")}
# "On" says nothing of which way a lock should turn.
_LOCKING = dict.fromkeys(("lock", "locked", "close", "closed"), "lock")
_LOCKING |= dict.fromkeys(("unlock", "unlocked", "open"), "unlock")
_HEAT = ("set_temperature", "temperature")

DOMAINS: dict[str, Actions] = {
    **dict.fromkeys(("switch", "input_boolean", "automation", "group"), Actions(_SWITCHED)),
    **dict.fromkeys(("siren", "remote", "script"), Actions(_SWITCHED, data="turn_on")),
    **dict.fromkeys(("button", "input_button"), Actions(pulse="press")),
    **dict.fromkeys(("number", "input_number"), Actions(number=("set_value", "value"))),
    **dict.fromkeys(("select", "input_select"), Actions(text=("select_option", "option"))),
    **dict.fromkeys(("text", "input_text"), Actions(text=("set_value", "value"))),
    "light": Actions(_SWITCHED, ("turn_on", "brightness_pct"), data="turn_on"),
    "fan": Actions(
        _SWITCHED, ("set_percentage", "percentage"), ("set_preset_mode", "preset_mode"), data="turn_on"
    ),
    "cover": _moving("cover"),
    "valve": _moving("valve"),
    "lock": Actions(_LOCKING),
    "scene": Actions(pulse="turn_on"),
    "climate": Actions(_SWITCHED, _HEAT, ("set_hvac_mode", "hvac_mode"), data="set_temperature"),
    "water_heater": Actions(_ON_OFF, _HEAT, ("set_operation_mode", "operation_mode"), data="set_temperature"),
    "humidifier": Actions(_SWITCHED, ("set_humidity", "humidity"), ("set_mode", "mode")),
    "media_player": Actions(
        _SWITCHED | _PLAYER, ("volume_set", "volume_level"), ("select_source", "source"), 100, "play_media"
    ),
    "vacuum": Actions(
        _two_way("start", "return_to_base") | {word: word for word in ("start", "stop", "pause")}
    ),
    "lawn_mower": Actions(_two_way("start_mowing", "dock") | {"start": "start_mowing", "stop": "pause"}),
    "timer": Actions(_two_way("start", "cancel") | {"start": "start", "stop": "cancel"}, data="start"),
    "counter": Actions({word: word for word in ("increment", "decrement", "reset")}, ("set_value", "value")),
    "alarm_control_panel": Actions(_ARMING),
    "notify": Actions(text=("send_message", "message"), data="send_message"),
}


def action_of(domain: str, service: str) -> str:
    """A group has no services of its own."""
    return f"{'homeassistant' if domain == 'group' else domain}.{service}"
