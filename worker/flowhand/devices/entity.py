"""What discovery says about one thing that a device measures or does."""

from dataclasses import dataclass, fields, replace
from typing import Any

from flowhand.devices.scope import Scope, is_well_formed
from flowhand.flows.mqtt import has_wildcard

DEVICE_LIST = "/bridge/devices"

_MOST_PAYLOADS = 16
# The names of `payloads` that stand for any number or text, and not only for themselves.
_SAMPLES = {"min", "max", "example"}
_LONGEST_LABEL = 200


@dataclass(frozen=True, slots=True)
class Entity:
    # Where its state is published.
    topic: str = ""
    device: str = ""
    # The device's room or model, which only a search needs.
    about: str = ""
    name: str = ""
    kind: str = ""
    # Its path in a JSON payload.
    field: str = ""
    unit: str = ""
    # What has to be done to the payload before `unit` holds.
    template: str = ""
    # What the state is, and what to publish, each by its meaning, such as "on".
    states: dict[str, Any] | None = None
    command_topic: str = ""
    payloads: dict[str, Any] | None = None
    # A setting or a diagnostic, which is listed last.
    minor: bool = False

    @property
    def home(self) -> str:
        """The topic under which it is listed."""
        return self.topic or self.command_topic

    @property
    def title(self) -> str:
        return self.name if self.device in self.name else f"{self.device} {self.name}".strip()

    @property
    def has_fixed_payloads(self) -> bool:
        return bool(self.payloads and not _SAMPLES & self.payloads.keys())

    def within(self, read: Scope, write: Scope) -> "Entity | None":
        """Without any topic that the filters leave out."""
        kept, command = self, self.command_topic
        if self.topic and not (_is_topic(self.topic) and self.topic in read):
            kept = replace(kept, topic="", field="", template="", states=None)
        if command and not (_is_topic(command) and (command in write or command in read)):
            kept = replace(kept, command_topic="", payloads=None)
        return kept if kept.home else None

    def stored(self) -> dict[str, Any]:
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name))}

    def shown(self) -> dict[str, Any]:
        facts = {
            "name": self.name,
            "class": self.kind,
            "field": self.field,
            "unit": self.unit,
            "template": self.template,
            "states": self.states,
            "commandTopic": self.command_topic,
            "payloads": self.payloads,
        }
        return {name: value for name, value in facts.items() if value}


def is_discovery(topic: str) -> bool:
    """By its form, since both programs let their users choose the first levels."""
    return topic.endswith(DEVICE_LIST) or (topic.endswith("/config") and topic.count("/") >= 3)


def label(value: object) -> str:
    """A device's own text, on one line. Anything but text or a number is nothing."""
    return " ".join(str(value).split())[:_LONGEST_LABEL] if type(value) in (str, int, float) else ""


def plain(value: object) -> Any:
    """A payload from a discovery message, or None if it is not a short scalar."""
    is_short_text = isinstance(value, str) and len(value) <= _LONGEST_LABEL
    return value if is_short_text or isinstance(value, int | float) else None


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def choices(values: object) -> dict[str, Any]:
    """Where some are left out, an example shows that the rest are not all that may be sent."""
    usable = [each for each in listed(values) if plain(each) is not None]
    more = {"example": usable[_MOST_PAYLOADS]} if len(usable) > _MOST_PAYLOADS else {}
    return {label(each): each for each in usable[:_MOST_PAYLOADS]} | more


def _is_topic(topic: str) -> bool:
    return is_well_formed(topic) and not has_wildcard(topic)
