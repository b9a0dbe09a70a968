"""What a condition makes of given values, worked out apart from the flow that a scenario checks."""

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from flowhand.flows.blueprints.blanks import Json
from flowhand.flows.blueprints.opposites import opposite
from flowhand.flows.key_settings import as_text
from flowhand.flows.sketch.conditions import wanted
from flowhand.flows.sketch.fields import ON_OFF
from flowhand.flows.sketch.numbers import read_number

UNKNOWN = "unavailable"
# Gives the value of a test's source, or None.
Values = Callable[[Json], Any]

_ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


class Unsure(Exception):
    """Only the flow knows how it compares these two, so no scenario may rest on it."""


def outcome(condition: Json, values: Values) -> bool | None:
    """None when it is unknown. Raises `Unsure`."""
    if parts := condition.get("all") or condition.get("any"):
        found, deciding = [outcome(part, values) for part in parts], "any" in condition
        holds = deciding if deciding in found else None if None in found else not deciding
    else:
        holds = _compared(condition, values)
    return not holds if condition.get("not") and holds is not None else holds


def _compared(test: Json, values: Values) -> bool | None:
    kind, value = test["is"], values(test)
    want = wanted(kind, test.get("value", ""))
    if value is None or (value == UNKNOWN and want.form != "raw"):
        return None
    if want.form == "number":
        other = values(test["minus"]) if "minus" in test else 0
        if other is None or other == UNKNOWN:
            return None
        if type(value) not in (int, float) or type(other) not in (int, float):
            raise Unsure
        number = round(value - other, 9)
        if kind == "between":
            return bool(float(want.value) <= number <= (read_number(test["upper"]) or 0))
        return kind == "number" or bool(_ORDERINGS.get(kind, _equality(kind))(number, want.value))
    written = as_text(value)
    if want.form in ("on_off", "truth"):
        if written.lower() not in (ON_OFF if want.form == "on_off" else ("true", "false")):
            raise Unsure
        return ON_OFF[written.lower()] == want.value
    text = str(want.value)
    if (text in written) != (text.casefold() in written.casefold()):
        raise Unsure
    return text in written if kind == "contains" else bool(_equality(kind)(written, text))


def _equality(kind: str) -> Callable[[Any, Any], Any]:
    return operator.ne if kind == "!=" else operator.eq


def candidates(tests: Iterable[Json], values: Values) -> list[Any]:
    """Values for one source that lie on each side of its tests, the most natural first."""
    limits, words = set[float](), list[Any]()
    for test in tests:
        want = wanted(test["is"], test.get("value", ""))
        if want.form == "number":
            other = values(test["minus"]) if "minus" in test else 0
            base = other if type(other) in (int, float) else 20
            bounds = (want.value, read_number(test.get("upper")))
            limits |= {round(float(each) + base, 9) for each in bounds if each is not None}
        elif want.form in ("on_off", "truth"):
            words += [True, False] if test.get("field") or want.form == "truth" else ["ON", "OFF"]
        else:
            words += [want.value, _opposite(str(want.value))]
    numbers = [int(each) if each.is_integer() else each for each in _around(sorted(limits))]
    return [each for at, each in enumerate(words) if each not in words[:at]] + numbers


def _around(limits: list[float]) -> Iterator[float]:
    if not limits:
        return
    step = 1 if all(each.is_integer() for each in limits) else 0.1
    for each in (limits[-1] + step, limits[0] - step, *((a + b) / 2 for a, b in pairwise(limits)), *limits):
        yield round(each, 9)


def _opposite(word: str) -> str:
    return opposite(word) or ("other" if word.lower() != "other" else "else")
