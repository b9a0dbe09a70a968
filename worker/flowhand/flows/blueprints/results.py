"""The steps and blanks that `$adjustments` and `$outcome` stand for, in any blueprint that sends a number."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from flowhand.flows.blueprints.blanks import BOUNDS, SIGNS, Blank, Json, names_in
from flowhand.flows.sketch.kinds.values import MOST_DECIMALS
from flowhand.flows.sketch.numbers import plain

ADJUSTMENTS, OUTCOME = "adjustments", "outcome"
ADJUSTING = ("tounit", "arithmetic", "round")

_ADJUSTMENTS: list[Json] = [
    {"do": "convert", "from": "$unit", "to": "$tounit", "given": "tounit"},
    {"do": "compute", "formula": "$arithmetic", "given": "arithmetic"},
    # 3 * 0.1 would be sent as 0.30000000000000004.
    {"do": "round", "number": MOST_DECIMALS, "given": "arithmetic", "without": "round"},
    {"do": "round", "number": "$round", "given": "round"},
]


def uses(steps: Sequence[Json], *names: str) -> bool:
    return any(step.get("use") in names for step in steps)


def is_tested(steps: Sequence[Json]) -> bool:
    return any(step.get("use") == OUTCOME and "untested" not in step for step in steps)


def with_their_blanks(blanks: Mapping[str, Blank], steps: Sequence[Json]) -> dict[str, Blank]:
    """A blank that the file declares itself stays as it is."""
    more: dict[str, str] = {}
    if uses(steps, ADJUSTMENTS, OUTCOME):
        more |= {"unit": "unit?", "tounit": "unit?", "arithmetic": "arithmetic?", "round": "number?"}
    if is_tested(steps):
        more |= {_test_blank(blanks): "result?", "else": "actions?", "once": "flag?"}
    return {
        **blanks,
        **{name: Blank.model_validate(kind) for name, kind in more.items() if name not in blanks},
    }


def written_out(blanks: Mapping[str, Blank], steps: Sequence[Json]) -> Iterator[Json]:
    for at, step in enumerate(steps):
        if step.get("use") not in (ADJUSTMENTS, OUTCOME):
            yield step
            continue
        parts = [dict(each) for each in _ADJUSTMENTS]
        parts += _outcome(step, _test_blank(blanks), steps[:at]) if step["use"] == OUTCOME else []
        parts[0] |= _only(step, "after")
        parts[-1] |= _only(step, "id")
        for part in parts:
            yield part | {key: [*names_in(part, key), *names_in(step, key)] for key in ("given", "without")}


def _outcome(step: Json, test: str, earlier: Sequence[Json]) -> list[Json]:
    conditions: list[Json] = [] if uses(earlier, "conditions") else [{"use": "conditions"}]
    then = {"use": "then"} | _only(step, "unlimited")
    if "untested" in step:
        return [*conditions, then]
    name = "test" + "_again" * sum(each.get("use") == OUTCOME for each in earlier)
    return [
        {"do": "if", "with": test, "id": name, "given": test},
        *conditions,
        {"do": "only_changes", "per": "$per", "given": "once", "without": test},
        then | {"without": test},
        then | {"once": "once", "given": test},
        {"use": "else", "after": f"{name}:1", "once": "once"},
    ]


def _test_blank(blanks: Mapping[str, Blank]) -> str:
    return "result" if "when" in blanks and blanks["when"].type != "result" else "when"


def _only(step: Json, key: str) -> dict[str, Any]:
    return {key: step[key]} if key in step else {}


def operand(number: float) -> str:
    return f"({plain(number)})" if number < 0 else plain(number)


def formula_of(arithmetic: Sequence[Json]) -> str:
    formula, is_sum = "value", False
    for name, number in (pair for each in arithmetic for pair in each.items()):
        if name in BOUNDS:
            formula, is_sum = f"Math.{BOUNDS[name]}({formula}, {plain(number)})", False
            continue
        sides = [f"({formula})" if is_sum and name not in ("plus", "minus") else formula, operand(number)]
        formula = f" {SIGNS[name]} ".join(sides[::-1] if name == "takenfrom" else sides)
        is_sum = name not in ("times", "over")
    return formula
