"""An automation's blanks once they are checked, and settled where one depends on another."""

import math
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.blueprint import CONDITIONS, PER, Blueprint
from flowhand.flows.blueprints.moments import WEEK, named_days
from flowhand.flows.blueprints.opposites import direction_of
from flowhand.flows.findings import quote
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.clock import SUN
from flowhand.flows.sketch.numbers import read_number
from flowhand.flows.sketch.placeholders import fields_in

HOLDING_BACK = ("only_if", "during", "pause", "limit")
_NOON = 12 * 60


@dataclass(frozen=True)
class Filled:
    blueprint: Blueprint
    # Only the blanks that are given, with their types.
    values: dict[str, Any]
    types: dict[str, str]

    def has(self, name: str) -> bool:
        """`when.is` asks whether any item of `when` has that property."""
        blank, _, part = name.partition(".")
        if blank == CONDITIONS:
            return any(map(self.attached, HOLDING_BACK))
        return blank in self.values and (not part or any(part in each for each in self.values[blank]))

    def attached(self, name: str) -> Any:
        """Its value, unless the blueprint has a blank of that name with a use of its own."""
        return None if name in self.blueprint.blanks else self.values.get(name)

    @property
    def first(self) -> set[str]:
        """The blanks with the actions that conditions hold back."""
        names = ["first"] if "first" in self.blueprint.blanks else ["then", *self.of_type("cases")]
        return self.blueprint.blanks.keys() & names

    def of_type(self, *types: str) -> list[str]:
        return [name for name, kind in self.types.items() if kind in types]

    @property
    def actions(self) -> Iterator[Json]:
        for name in self.of_type("actions", "sequence"):
            yield from self.values[name]
        for name in self.of_type("cases"):
            yield from (action for case in self.values[name] for action in case["then"])

    def heard(self, name: str) -> list[Json]:
        """The starts, tests or sources of a blank that have a topic."""
        kind, value = self.types[name], self.values[name]
        groups = [case["when"] for case in value] if kind == "cases" else [value] * (kind == "condition")
        items = value if kind in ("starts", "sources") else [t for group in groups for t in tests_in(group)]
        return [each for item in items for each in (item, item.get("minus", {})) if "topic" in each]


def filled(blueprint: Blueprint, blanks: Mapping[str, Any]) -> Filled:
    """Raises `Failure`."""
    takes, values = blueprint.takes, {}
    if unknown := sorted(blanks.keys() - takes.keys()):
        raise bad_blank(blueprint, unknown[0], f"there is no such blank, only {', '.join(takes)}")
    for name, blank in takes.items():
        given = deepcopy(blank.default if blanks.get(name) in (None, "", [], {}) else blanks[name])
        if given is None and not blank.optional:
            raise Failure("invalid_request", "blueprints.missing", blueprint=blueprint.id, blank=name)
        try:
            if given is not None and (value := blank.read(given)) is not False:
                values[name] = value
        except ValueError as error:
            raise bad_blank(blueprint, name, str(error)) from None
    found = Filled(blueprint, values, {name: takes[name].type for name in values})
    _settle(found)
    return found


def bad_blank(blueprint: Blueprint, name: str, reason: str) -> Failure:
    return Failure(
        "invalid_request", "blueprints.bad_blank", blueprint=blueprint.id, blank=quote(name), reason=reason
    )


def _settle(found: Filled) -> None:
    blueprint, values = found.blueprint, found.values
    if ("pause" in values) != ("pausefor" in values):
        missing = "pausefor" if "pause" in values else "pause"
        raise Failure("invalid_request", "blueprints.missing", blueprint=blueprint.id, blank=missing)
    begins_with_off = _switches_off(values.get("then")) and not _switches_off(values.get("else"))
    if begins_with_off and "else" in values:
        twins = blueprint.mirror | {other: one for one, other in blueprint.mirror.items()}
        for blanks in (values, found.types):
            blanks.update({twins[name]: blanks.pop(name) for name in twins if name in blanks})
    for name, blank in blueprint.blanks.items():
        if name not in values:
            continue
        if blank.differs in values and values[blank.differs] == values[name]:
            raise bad_blank(blueprint, name, f"it must differ from {blank.differs}")
        if blank.ends in values:
            values[name] = [_ending(each, values[blank.ends], not begins_with_off) for each in values[name]]
        if blank.or_event and not all("is" in test for test in tests_in(values[name])):
            values[name] = [test | {"do": "on_mqtt"} for test in tests_in(values[name])]
            found.types[name] = "starts"
        if blank.type == "cases":
            values[name].sort(key=lambda case: _width(case["when"]))
    _settle_devices(found)


def _switches_off(actions: object) -> bool:
    if not isinstance(actions, list):
        return False
    return all(isinstance(each, dict) and direction_of(each.get("message")) == "off" for each in actions)


def _settle_devices(found: Filled) -> None:
    is_any_heard = any(has_wildcard(each["topic"]) for name in found.types for each in found.heard(name))
    for action in (each for each in found.actions if "+" in each.get("topic", "").split("/")):
        if not is_any_heard:
            raise bad_blank(
                found.blueprint, action["topic"], "a + in a target needs a source with a wildcard"
            )
        action["topic"] = re.sub(r"(?<![^/])\+(?![^/])", "{{device}}", action["topic"])
    targets = [each.get("topic") or each.get("url") for each in found.actions]
    to_each = "device" in fields_in(targets)
    own = [name for name in found.types if name in found.blueprint.blanks]
    together = bool(found.blueprint.devices) and not to_each
    for name in own if together else ():
        for each in (each for each in found.heard(name) if has_wildcard(each["topic"])):
            each.setdefault("devices", found.blueprint.devices)
    has_devices = any(has_wildcard(each["topic"]) for name in own for each in found.heard(name))
    if "only_if" in found.values and not to_each and (together or not has_devices):
        for test in (each for each in tests_in(found.values["only_if"]) if has_wildcard(each["topic"])):
            test.setdefault("devices", "any" if test.get("not") else "all")
    found.values[PER] = "all" if together else "device"


def _ending(end: Json, beginnings: list[Json], may_be_next_day: bool) -> Json:
    """An end that Node-RED missed while it was down is made up for."""
    if end["do"] != "at":
        return end
    own, days = named_days(end.get("days")), []
    begun = [named_days(each.get("days")) for each in beginnings]
    if not all(begun) or (own and set(own) != {day for each in begun for day in each}):
        return end | {"late": True}
    for beginning, its_days in zip(beginnings, begun, strict=True):
        is_next = may_be_next_day and _crosses_midnight(beginning, end)
        days += [each for day in its_days for each in (_days_after(day) if is_next else [day])]
    return end | {"late": True, "days": list(dict.fromkeys(days))}


def _crosses_midnight(beginning: Json, end: Json) -> bool:
    first, second = _minute(beginning), _minute(end)
    if (beginning["time"] in SUN) != (end["time"] in SUN):
        return second < _NOON <= first  # The sun's times move by hours with the seasons.
    return second <= first


def _minute(at: Json) -> float:
    hour, minute = {"sunrise": "6:00", "sunset": "18:00"}.get(at["time"], str(at["time"])).split(":")
    return int(hour) * 60 + int(minute) + float(at.get("offset", 0))


def _days_after(day: str | int) -> list[str | int]:
    if isinstance(day, int):
        # From the 28th on, it may be its month's last.
        return [*[day + 1] * (day < 31), *[1] * (day >= 28)]
    return [1] if day == "last" else [WEEK[(WEEK.index(day) + 1) % 7]]


def _width(condition: Json) -> tuple[int, float, int]:
    """Sorts the narrowest first: exact values, bands, and then the limits that are furthest out."""
    low, high, closed = -math.inf, math.inf, 0
    for test in tests_in(condition):
        limit, kind = read_number(test.get("value")) if test["is"] != "contains" else None, test["is"]
        if kind == "!=" or test.get("not") or len(condition.get("any", ())) > 1:
            return 3, 0, 0
        if limit is None or kind == "==":
            return 0, 0, 0
        if kind in (">", ">=", "between"):
            low = max(low, limit)
        if kind in ("<", "<=", "between"):
            high = min(high, read_number(test.get("upper")) or 0 if kind == "between" else limit)
        closed += kind not in ("<", ">")
    if math.isfinite(high - low):
        return 1, high - low, closed
    return 2, -low if math.isfinite(low) else high, closed
