"""From blueprints and their blanks to steps."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, ValidationError

from flowhand.errors import Failure
from flowhand.flows.blueprints.blanks import first_fault
from flowhand.flows.findings import quote
from flowhand.flows.sketch.steps import Step

if TYPE_CHECKING:
    from flowhand.flows.blueprints.blueprint import Blueprint
    from flowhand.flows.blueprints.filled import Filled


class Automation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    blueprint: str
    blanks: dict[str, Any]


def steps_of(automations: Sequence[Automation], blueprints: Mapping[str, "Blueprint"]) -> list[Step]:
    """Raises `Failure`."""
    return [
        step for steps in spliced([filled_in(each, blueprints) for each in automations]) for step in steps
    ]


def filled_in(automation: Automation, blueprints: Mapping[str, "Blueprint"]) -> "Filled":
    from flowhand.flows.blueprints.filled import filled

    if not (blueprint := blueprints.get(automation.blueprint.strip().lower())):
        name, names = quote(automation.blueprint), ", ".join(blueprints)
        raise Failure("not_found", "blueprints.unknown", blueprint=name, list=names)
    return filled(blueprint, automation.blanks)


def spliced(automations: Sequence["Filled"]) -> list[list[Step]]:
    """The steps of each, for one tab."""
    from flowhand.flows.blueprints.splicing import Splicing
    from flowhand.flows.blueprints.wiring import written

    try:
        suffixes = ["", *(f"_{at}" for at in range(2, len(automations) + 1))]
        placed = [Splicing(*pair).placed() for pair in zip(automations, suffixes, strict=True)]
        steps = map(Step.model_validate, written([step for own in placed for step in own]))
        return [[next(steps) for _ in own] for own in placed]
    except (ValueError, TypeError) as error:  # An operator's steps may hold a value of any type.
        reason = first_fault(error) if isinstance(error, ValidationError) else str(error)
        names = ", ".join(each.blueprint.id for each in automations)
        raise Failure("invalid_request", "blueprints.unfit", blueprint=names, reason=reason) from None
