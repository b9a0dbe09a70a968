"""Changes an automation's blanks as a short message says, such as "make it 40" or "only at night"."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from flowhand.flows.blueprints.blanks import ARITHMETIC, Json, seconds_of
from flowhand.flows.blueprints.filling import Automation
from flowhand.flows.sketch.numbers import readings
from flowhand.guided.additions import Addition, side_of
from flowhand.guided.blanks import attached
from flowhand.guided.lifting import lift
from flowhand.guided.marks import DURATIONS, MESSAGES, NUMBERS, OPERATORS, THINGS, Mark
from flowhand.guided.parts import LIMITS, Parts
from flowhand.guided.questions import Unfit
from flowhand.guided.roles import ATTACHED
from flowhand.guided.schedules import add_times, adds_times, set_days
from flowhand.guided.things import as_target, distinct
from flowhand.guided.values import Value, values_in

_CHANGING = ("new", "when", "until", "at", "offat", "for", "every", "wait", *MESSAGES, *NUMBERS, *ARITHMETIC)
_UNDERSTOOD = {
    *_CHANGING,
    *ATTACHED,
    *THINGS,
    *LIMITS,
    "old",
    "drop",
    "anytime",
    "reply",
    "place",
    "method",
    "about",
}


class Amendment:
    def __init__(self, parts: Parts, known_topics: Sequence[str]) -> None:
        self._parts, self._marked, self._known = parts, parts.marked, known_topics
        # A message that gives one blank two values is about something else.
        self._set_to: dict[object, Any] = {}

    def applied(self, automations: Sequence[Automation]) -> list[Automation]:
        """Raises `Question` and `Unfit`."""
        changed = deepcopy(list(automations))
        if adds_times(self._parts):
            for each in changed:
                add_times(each.blanks, self._parts)
        elif self._marked.kind == "also" or self._marked.of("another"):
            changed = Addition(self._parts, self._known).applied(changed)
        else:
            self._change(changed)
        if changed == list(automations):
            raise Unfit
        return changed

    def _change(self, automations: list[Automation]) -> None:
        values = [each for one in automations for each in values_in(one.blanks)]
        marks = self._marked.marks
        if {mark.part for mark in marks} - _UNDERSTOOD:
            raise Unfit
        linked = {at for mark in marks for at in mark.links if mark.part not in MESSAGES}
        for at, mark in enumerate(marks):
            if (
                mark.part in ("source", "target")
                and at not in linked
                and mark.detail in ("", "when", *MESSAGES)
            ):
                address = self._parts.things.address(mark)
                if all(address not in each.value.values() for each in values):
                    side = side_of(address, mark.part, values)
                    self._set(values, mark, side, as_target(address) if side == "target" else address)
            elif mark.part == "round":
                for each in automations:
                    each.blanks["round"] = self._parts.read(mark, "number", self._parts.quantities.number)
            elif mark.part in LIMITS:
                self._limit(values, mark)
            elif mark.part in _CHANGING:
                self._set(values, mark, *self._new_value(mark, values))
        for blanks in (each.blanks for each in automations):
            more = attached(self._parts, with_days=False)
            if "during" in more:
                more["during"] = _with_window(blanks.get("during", {}), more["during"])
            if "only_if" in more and "only_if" in blanks:
                more["only_if"] = _with_condition(blanks["only_if"], more["only_if"])
            blanks.update(more)
            set_days(blanks, self._parts)
            lift(blanks, self._parts)

    def _limit(self, values: Sequence[Value], mark: Mark) -> None:
        time = self._parts.read(mark, "time", self._parts.quantities.moment)["time"]
        suns = [each.holder for each in values if each.kind == "time" and each.holder["time"].isalpha()]
        if not suns:
            raise Unfit
        nearest = max(suns, key=lambda each: (each["time"] == "sunrise") == (time < "12:00"))
        nearest[LIMITS[mark.part]] = time

    def _new_value(self, mark: Mark, values: Sequence[Value]) -> tuple[str, Any]:
        """With the kind of value that it is for."""
        parts, quantities, kinds = self._parts, self._parts.quantities, {each.kind for each in values}
        if mark.part in MESSAGES:
            return "message", mark.detail.upper() if mark.detail in ("on", "off") else mark.text
        if mark.part in ("at", "offat") or (":" in mark.text and quantities.moment(mark.text)):
            return "time", parts.read(mark, "time", quantities.moment)
        if mark.part in DURATIONS or (not readings(mark.text) and quantities.duration(mark.text)):
            return "duration", parts.read(mark, "duration", quantities.duration)
        if "/" in mark.text:
            return "topic", mark.text
        if (number := quantities.number(mark.text)) is None:
            return "word" if mark.part != "new" else "text", mark.text
        sent = (each.holder["message"] for each in values if each.kind == "message")
        has_level = any(readings(str(each)) and str(each) not in ("0", "1") for each in sent)
        if has_level and not kinds & {"number", "duration"}:  # As in "dim it to 20 at 22:30".
            return "message", mark.text
        if "time" in kinds and not kinds & {"number", "duration"}:
            return "time", parts.read(mark, "time", quantities.moment)
        return "amount", number

    def _set(self, values: Sequence[Value], mark: Mark, kind: str, value: Any) -> None:
        kinds = {"amount": ("number", "duration"), "text": ("message", "word"), "topic": ("source", "target")}
        fitting = [each for each in values if each.kind in kinds.get(kind, (kind,))]
        offsets = [each.holder for each in values if each.holder.get("offset")]
        if not fitting and len(offsets) == 1 and kind in ("amount", "duration"):
            minutes = value if kind == "amount" else seconds_of(value) / 60
            offsets[0]["offset"] = round(math.copysign(minutes, offsets[0]["offset"]))
            return
        operator = OPERATORS.get(mark.detail, "") if mark.part not in MESSAGES else ""
        about = {each.text for each in self._parts.things.linked(mark.links)}
        hints: list[Callable[[Value], object]] = [
            lambda each: any(self._is_old(each, old.text) for old in self._marked.of("old")),
            lambda each: about & {each.holder.get("topic"), each.holder.get("field")},
            lambda each: operator and each.holder.get("is", " ")[0] == operator[0],
            lambda each: each.blank == mark.part and mark.part in ("else", "until", "offat", "wait", "every"),
            lambda each: mark.part in each.names,
            lambda each: each.kind != "duration",
            lambda each: kind == "time" and each.holder["time"].isalpha() == value["time"].isalpha(),
            lambda each: kind == "amount" and _keeps_order(each, value, values),
            lambda each: each.kind in ("source", "duration") and each.blank in ("when", "read", "for"),
        ]
        for hint in hints:
            fitting = [each for each in fitting if hint(each)] or fitting
        if not (options := distinct([each.value for each in fitting])):
            raise Unfit
        if len(options) > 1:
            shown = [next(each.shown for each in fitting if each.value == option) for option in options]
            options = [
                options[
                    self._parts.answers.choice(f"which {mark.text}", "guided.ask.which", shown, new=mark.text)
                ]
            ]
        for each in [each for each in fitting if each.value == options[0]]:
            if self._set_to.setdefault((id(each.holder), each.names), value) != value:
                raise Unfit
            each.set(each.value | {"amount": value} if (kind, each.kind) == ("amount", "duration") else value)
            if operator and "is" in each.holder:
                each.holder["is"] = operator

    def _is_old(self, held: Value, text: str) -> bool:
        quantities = self._parts.quantities
        if held.value in (quantities.duration(text), quantities.moment(text)):
            return True
        return any(each in (text, *readings(text)) for each in held.value.values())


def _keeps_order(held: Value, number: float, values: Sequence[Value]) -> bool:
    """Of two limits on one value, 40 and 55, only the upper one can become 60."""
    old, topic = held.holder.get("value"), held.holder.get("topic")
    others = [
        each.holder["value"]
        for each in values
        if each.kind == "number" and each.holder.get("topic") == topic and "value" in each.holder
    ]
    return (
        held.kind != "number"
        or old is None
        or all((other < old) == (other < number) for other in others if other != old)
    )


def _with_window(old: Json, new: Json) -> Json:
    """A new end of the window takes the old one's offset with it."""
    return {name: value for name, value in old.items() if name.removesuffix("_offset") not in new} | new


def _with_condition(old: Json, new: Json) -> Json:
    """A new test of a value takes the place of an old one of that value."""
    earlier, added = old.get("all", [old]), new.get("all", [new])
    tested = [(each.get("topic"), each.get("field")) for each in added if "topic" in each]
    return {
        "all": [*(each for each in earlier if (each.get("topic"), each.get("field")) not in tested), *added]
    }
