"""What a scenario's number comes to after `$adjustments`, and which blank `$outcome` sends it to."""

from collections.abc import Mapping
from typing import Any

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.meanings import adjusted
from flowhand.flows.blueprints.messages import Unfit
from flowhand.flows.blueprints.outcomes import outcome
from flowhand.flows.blueprints.results import ADJUSTMENTS
from flowhand.flows.blueprints.scenario import Formula


class WrongReading(Unfit):
    """Another `x` may do."""


class Results:
    def __init__(self, filled: Filled, held_by: str) -> None:
        self._filled, self._held_by = filled, held_by
        # What `once` would not send again, and the last reading.
        self._sent: object = None
        self._readings: list[float] = []

    def of(
        self, name: str, formula: Formula | None, names: Mapping[str, Any]
    ) -> tuple[str, float | None] | None:
        """The blank that gets a line's result, and the number that it sends. None if `once` drops it."""
        filled, is_outcome = self._filled, self._filled.blueprint.tests_result
        value: Any = formula.value(names) if formula else None
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(value, list) and filled.has(ADJUSTMENTS):
            raise Unfit
        number = adjusted(filled, value) if type(value) in (int, float) else None
        tests = [filled.values[each] for each in filled.of_type("result")]
        if tests and (is_outcome or not self._held_by):
            holds = self._passes(tests[0], number)
            if holds != (name == "then" and self._held_by != "result"):
                if not is_outcome or (formula and formula.names & {"x", *filled.of_type("sources")}):
                    raise WrongReading
                if self._held_by:
                    raise Unfit
            name = "then" if holds else "else"
        if is_outcome and filled.has("once"):
            if number is None:
                raise Unfit
            before, self._sent = self._sent, name if tests else self._rounded(number)
            if before == self._sent:
                return None
        return name, number

    def require_new(self, reading: float) -> None:
        """Where repeats are dropped, two readings that differ must not be adjusted to the same."""
        self._readings = [*self._readings[-1:], reading]
        results = {self._rounded(adjusted(self._filled, each)) for each in self._readings}
        drops_repeats = any(step.get("do") == "only_changes" for step in self._filled.blueprint.steps)
        if drops_repeats and len(results) < len(set(self._readings)):
            raise Unfit

    def _passes(self, test: Json, number: float | None) -> bool:
        if number is None or any(
            each.get("field") or isinstance(each.get("value"), str) for each in tests_in(test)
        ):
            raise Unfit
        holds = outcome(test, lambda _: number)
        if holds is not outcome(test, lambda _: self._rounded(number)):
            raise WrongReading
        return bool(holds)

    def _rounded(self, number: float) -> float:
        return round(number, int(self._filled.values.get("round", 9)))
