"""An automation's blanks once they are checked, and settled where one depends on another."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.blueprint import CONDITIONS, FOLLOWED, PER, Blueprint
from flowhand.flows.blueprints.conditions import DEEPEST, all_of, depth, giving_way
from flowhand.flows.blueprints.edges import ending
from flowhand.flows.blueprints.equations import Equation
from flowhand.flows.blueprints.opposites import direction_of
from flowhand.flows.blueprints.results import ADJUSTING, ADJUSTMENTS
from flowhand.flows.connectors.address import is_address
from flowhand.flows.findings import quote
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.numbers import read_number
from flowhand.flows.sketch.placeholders import fields_in

HOLDING_BACK = ("only_if", "during", "pause", "limit")
# The last levels of the topics on which a device tells whether it is on.
_OWN_STATE = ("", "state", "status", "power")
_PROPERTIES: dict[str, Callable[[list[Json]], bool]] = {
    "several": lambda items: len(items) > 1,
    "midnight": lambda items: any(each.get("time") in ("0:00", "00:00") for each in items),
}


@dataclass(frozen=True)
class Filled:
    blueprint: Blueprint
    # Only the blanks that are given, with their types.
    values: dict[str, Any]
    types: dict[str, str]

    def has(self, name: str) -> bool:
        """`when.is` asks whether any item of `when` has that property. See also `_PROPERTIES`."""
        blank, _, part = name.partition(".")
        if blank in self.values and part in _PROPERTIES:
            return _PROPERTIES[part](self.values[blank])
        if blank == FOLLOWED:
            return part in self.followed if part else bool(self.followed)
        if blank == ADJUSTMENTS:
            return any(map(self.has, ADJUSTING))
        if blank == CONDITIONS:
            return any(map(self.attached, HOLDING_BACK))
        return blank in self.values and (not part or any(part in each for each in self.values[blank]))

    def attached(self, name: str) -> Any:
        """Its value, unless the blueprint has a blank of that name with a use of its own."""
        return None if name in self.blueprint.blanks else self.values.get(name)

    @property
    def followed(self) -> list[str]:
        """The attached blanks that are part of the state, so that the off is sent when they stop holding."""
        if not _all_switch("off", self.values.get("else")):
            return []
        names: list[str] = [name for name in self.blueprint.follows if self.attached(name)]
        if "only_if" in names and (
            depth(all_of(self.values["when"], self.values["only_if"])) > DEEPEST
            or any(map(self._asks_if_off, tests_in(self.values["only_if"])))
        ):
            names.remove("only_if")
        return names

    def _asks_if_off(self, test: Json) -> bool:
        """Following "only if the lamp is off" would switch that lamp on and off without end."""
        word = test["is"] if test["is"] in ("on", "off") else direction_of(test.get("value", ""))
        is_opposite = bool(test.get("not")) != (test["is"] == "!=")
        targets = [
            each.get("topic", "").casefold().replace("{{device}}", "+") for each in self.values["else"]
        ]
        devices = {*targets, *(each.rpartition("/")[0] for each in targets)}
        own = {f"{device}/{level}".rstrip("/") for device in devices for level in _OWN_STATE}
        return word == ("on" if is_opposite else "off") and test["topic"].casefold() in own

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
    if blueprint.adjusts and "tounit" in values:
        if "unit" not in values:
            raise Failure("invalid_request", "blueprints.missing", blueprint=blueprint.id, blank="unit")
        if values["unit"] == values["tounit"]:
            del values["tounit"], found.types["tounit"]
    begins_with_off = _all_switch("off", values.get("then")) and not _all_switch("off", values.get("else"))
    if begins_with_off and {"until", "else"} <= values.keys():
        _mirror(found)
    for name, blank in blueprint.blanks.items():
        if name not in values:
            continue
        if blank.differs in values and values[blank.differs] == values[name]:
            raise bad_blank(blueprint, name, f"it must differ from {blank.differs}")
        if blank.ends in values:
            values[name] = [ending(each, values[blank.ends], not begins_with_off) for each in values[name]]
        if blank.late:
            values[name] = [each | {"late": True} if each["do"] == "at" else each for each in values[name]]
        if blank.yields_to in values:
            values[name] = giving_way(values[name], values[blank.yields_to])
        if blank.type == "formula":
            count = sum(len(values[each]) for each in found.of_type("sources"))
            if Equation(values[name]).sources != set(range(1, count + 1)):
                raise bad_blank(blueprint, name, f"it must name each of the {count} sources, and no other")
        if blank.or_event and not all("is" in test for test in tests_in(values[name])):
            values[name] = [test | {"do": "on_mqtt"} for test in tests_in(values[name])]
            found.types[name] = "starts"
        if blank.type == "cases":
            values[name].sort(key=lambda case: _width(case["when"]))
    _settle_devices(found)


def _mirror(found: Filled) -> None:
    """Makes `then` the on."""
    twins = found.blueprint.mirror | {other: one for one, other in found.blueprint.mirror.items()}
    for blanks in (found.values, found.types):
        blanks.update({twins[name]: blanks.pop(name) for name in twins if name in blanks})


def _all_switch(direction: str, actions: object) -> bool:
    if not isinstance(actions, list):
        return False
    return all(isinstance(each, dict) and direction_of(each.get("message")) == direction for each in actions)


def _settle_devices(found: Filled) -> None:
    is_any_heard = any(has_wildcard(each["topic"]) for name in found.types for each in found.heard(name))
    for action in (each for each in found.actions if "+" in each.get("topic", "").split("/")):
        if is_address(action["topic"]):
            continue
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
