"""What the names in a scenario's formulas stand for."""

import math
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any

from flowhand.flows.blueprints.blanks import Json, seconds_of
from flowhand.flows.blueprints.equations import Equation
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.outcomes import Values
from flowhand.flows.sketch.units import QUANTITIES

_STATISTICS: dict[str, Callable[[Any], float]] = {
    "sum": sum,
    "mean": fmean,
    "min": min,
    "max": max,
    "product": math.prod,
}


def meanings(filled: Filled, x: float, latest: Values) -> dict[str, Any]:
    names: dict[str, Any] = {
        "x": x,
        "sum": sum,
        "convert": _converted,
        "times": _repeated,
        "min": min,
        "max": max,
    }
    names |= {name: _meaning(kind, filled.values[name], latest) for name, kind in filled.types.items()}
    conditions = (name for name in filled.of_type("condition") if name in filled.blueprint.blanks)
    tested = [each for name in conditions for each in filled.heard(name)]
    return names | {"value": latest(tested[0]) if len(tested) == 1 else None}


def adjusted(filled: Filled, number: float) -> float:
    """After `$adjustments`, but for the rounding."""
    if not filled.blueprint.adjusts:
        return number
    if "tounit" in filled.values:
        number = _converted(number, filled.values["unit"], filled.values["tounit"])
    return _worked_out(filled.values.get("arithmetic", []), number)


def _meaning(kind: str, value: Any, latest: Values) -> Any:
    match kind:
        case "duration":
            return seconds_of(value)
        case "sources":
            return [latest(each) for each in value if "topic" in each]
        case "statistic":
            return partial(_statistic, value)
        case "arithmetic":
            return partial(_worked_out, value)
        case "formula":
            return Equation(value).value
    return value


def _repeated(count: float, value: float) -> list[float]:
    return [value] * int(count)


def _statistic(how: str, first: float | list[float], *rest: float) -> float:
    return _STATISTICS[how](first if isinstance(first, list) else [first, *rest])


def _converted(value: float, source: str, target: str) -> float:
    quantity = next(each for each in QUANTITIES if source in each and target in each)
    (offset, factor), (back, divisor) = quantity[source], quantity[target]
    return (value + offset) * factor / divisor - back


def _worked_out(arithmetic: list[Json], number: float) -> float:
    for part in arithmetic:
        scaled = number * part.get("times", 1) / part.get("over", 1)
        number = scaled + part.get("plus", 0) - part.get("minus", 0)
        number = part["takenfrom"] - number if "takenfrom" in part else number
        number = min(max(number, part.get("floor", -math.inf)), part.get("ceiling", math.inf))
    return number
