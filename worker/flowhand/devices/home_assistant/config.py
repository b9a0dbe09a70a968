"""One discovery message, or one component of it, with its keys in full or abbreviated."""

from typing import Any

from flowhand.devices.entity import mapping

# Most keys are abbreviated word by word.
_SHORT_WORDS = {
    "brightness": "bri",
    "category": "cat",
    "class": "cla",
    "close": "cls",
    "closed": "clsd",
    "command": "cmd",
    "components": "cmps",
    "current": "curr",
    "device": "dev",
    "direction": "dir",
    "entity": "ent",
    "high": "hi",
    "humidity": "hum",
    "locate": "loc",
    "low": "lo",
    "measurement": "meas",
    "night": "nite",
    "opened": "opnd",
    "options": "ops",
    "oscillation": "osc",
    "pause": "paus",
    "payload": "pl",
    "percentage": "pct",
    "platform": "p",
    "position": "pos",
    "power": "pow",
    "preset": "pr",
    "press": "prs",
    "range": "rng",
    "scale": "scl",
    "speed": "spd",
    "start": "strt",
    "state": "stat",
    "temperature": "temp",
    "template": "tpl",
    "topic": "t",
    "unlock": "unlk",
    "value": "val",
}
_SHORT_KEYS = {
    "child_devices": "cdevs",
    "payload_return_to_base": "pl_ret",
    "reports_position": "pos",
    "suggested_area": "sa",
    "supported_color_modes": "sup_clrm",
    "target_humidity_command_template": "hum_cmd_tpl",
    "target_humidity_command_topic": "hum_cmd_t",
    "target_humidity_state_template": "hum_state_tpl",
    "target_humidity_state_topic": "hum_stat_t",
}
_SHARED = ("~", "state_topic", "command_topic")


class Config:
    def __init__(self, written: object) -> None:
        self._written = mapping(written)

    def get(self, key: str, default: Any = None) -> Any:
        short = _SHORT_KEYS.get(key) or "_".join(_SHORT_WORDS.get(word, word) for word in key.split("_"))
        return self._written.get(key, self._written.get(short, default))

    def flag(self, key: str) -> bool:
        return str(self.get(key)).strip().lower() in ("true", "1", "yes", "on", "enable")

    def number(self, key: str, default: float) -> float:
        """Firmware often writes a number as text."""
        try:
            value = float(self.get(key, default))
        except (TypeError, ValueError):
            return default
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    def topic(self, key: str) -> str:
        topic, base = self.get(key), self.get("~")
        if not isinstance(topic, str):
            return ""
        if isinstance(base, str) and topic.startswith("~"):
            return base + topic[1:]
        return topic[:-1] + base if isinstance(base, str) and topic.endswith("~") else topic

    def part(self, written: object) -> "Config":
        """A component of a device, which inherits the topics that it does not name."""
        own = Config(written)
        inherited = {key: self.get(key) for key in _SHARED if own.get(key) is None}
        return Config(own._written | inherited)
