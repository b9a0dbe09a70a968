"""What `read-topic` and a briefing say of Home Assistant's entities."""

from collections.abc import Sequence
from typing import Any

from flowhand.devices.entity import listed, mapping
from flowhand.devices.home_assistant.house import Thing
from flowhand.devices.scope import ENTITIES
from flowhand.flows.key_settings import clip, leading
from flowhand.redaction import Redactor
from flowhand.userjson import json_or_none

# Shown elsewhere, of no use in an answer, or a URL with a token in it.
_LEFT_OUT = ("friendly_name", "device_class", "unit_of_measurement", "icon", "entity_picture", "supported_")
_MEASURED = ("current_temperature", "temperature", "current_humidity", "current_position", "event_type")
_MOST_ATTRIBUTES = 20
_LONGEST_VALUE = 200
# A small model takes "on" for a light's state only.
_ON_AND_OFF = {
    **dict.fromkeys(("door", "garage_door", "window", "opening"), ("open", "closed")),
    **dict.fromkeys(("motion", "occupancy", "smoke", "gas", "carbon_monoxide"), ("detected", "clear")),
    "moisture": ("wet", "dry"),
    "lock": ("unlocked", "locked"),
    "battery": ("low", "normal"),
}


def states_of(things: Sequence[Thing], limit: int, room: int, redactor: Redactor) -> dict[str, Any]:
    """Masked. Those beyond `limit` come by name under their state, so that "are any on?" has its answer."""
    entries = [_entry(thing, redactor, is_alone=len(things) == 1) for thing in things[:limit]]
    kept = leading(entries, room // 2) or entries[:1]
    rest: dict[str, list[str]] = {}
    for thing in things[len(kept) :]:
        rest.setdefault(_state(thing, redactor), []).append(redactor.text(thing.names[0]))
    groups = [{"state": state, "count": len(names), "names": names[:10]} for state, names in rest.items()]
    more = leading(sorted(groups, key=lambda group: len(str(group["names"]))), room // 2)
    return {"entities": kept} | ({"moreEntities": more} if more else {})


def entities_in(text: str) -> list[str]:
    """The ids in a result of `read-topic`."""
    entries = listed(mapping(json_or_none(text)).get("entities"))
    return [each["topic"].removeprefix(ENTITIES) for each in entries]


def _entry(thing: Thing, redactor: Redactor, *, is_alone: bool) -> dict[str, Any]:
    attributes = {
        name: value
        for name, value in thing.attributes.items()
        if value is not None and (name in _MEASURED or (is_alone and not name.startswith(_LEFT_OUT)))
    }
    masked = redactor.json(attributes).items()
    short = [(name, value) for name, value in masked if len(str(value)) <= _LONGEST_VALUE]
    facts = {
        "topic": ENTITIES + thing.id,
        "name": redactor.text(thing.names[0]),
        "area": thing.area and redactor.text(thing.area.names[0]),
        "state": _state(thing, redactor),
        "attributes": dict(sorted(short, key=lambda pair: pair[0] not in _MEASURED)[:_MOST_ATTRIBUTES]),
    }
    return {name: value for name, value in facts.items() if value}


def _state(thing: Thing, redactor: Redactor) -> str:
    is_password = thing.attributes.get("mode") == "password"
    state = clip(redactor.under("password" if is_password else thing.id, thing.state), _LONGEST_VALUE)
    if thing.domain == "binary_sensor" and state in ("on", "off") and thing.device_class in _ON_AND_OFF:
        return f"{state} ({_ON_AND_OFF[thing.device_class][state == 'off']})"
    unit = thing.attributes.get("unit_of_measurement")
    return (
        f"{state} {redactor.text(str(unit))}" if unit and state not in ("unavailable", "unknown") else state
    )
