"""Finds where a model's steps cannot be what the request asks for. It changes none of them."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from flowhand.errors import Failure
from flowhand.flows.findings import quote
from flowhand.flows.sketch.addresses import Mentions, Unnamed
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.insertable import OUTPUTS, TAKES
from flowhand.flows.sketch.placeholders import fields_in
from flowhand.flows.sketch.steps import Step

_COMPARISON = re.compile(r"[^?]*[<>]=?[^?]*|[^?]*[=!]=[^?]*")


class UnaskedCondition(Failure):
    """With `are_all`, the model found no condition in the request at all."""

    def __init__(self, step: Step, *, are_all: bool) -> None:
        value = json.dumps(step.value, ensure_ascii=False)
        super().__init__("invalid_flow", "building.unasked_condition", value=value)
        self.are_all = are_all


def require_fitting(steps: Sequence[Step], request: str, fields: Sequence[str] | None) -> None:
    """`fields` are all that the payload is known to have, or None if the request only describes them."""
    heard = {step.topic for step in steps if step.do == "on_mqtt"}
    # Offered only one topic, a small model publishes to that one instead of saying that it knows no other.
    if any(step.do == "publish" and step.topic in heard and request.count(step.topic) < 2 for step in steps):
        raise Unnamed("target")
    if steps[-1].do not in (*OUTPUTS, "node"):
        raise Failure("invalid_flow", "building.no_output", step=steps[-1].do)
    for at, step in enumerate(steps):
        if _COMPARISON.fullmatch(step.formula) and _ignore_the_value(steps[at + 1 :]):
            raise Failure("invalid_flow", "building.unused_comparison", formula=quote(step.formula))
    for field in _absent_fields(steps, request, fields):
        raise Failure("invalid_flow", "building.no_such_field", field=quote(field))
    words = Mentions.of(request).blanked(request).casefold()
    conditions = [(step, before) for before, step in pairwise(steps) if step.do == "if"]
    if unasked := [
        step for step, before in conditions if _is_unasked_condition(step, before, request, words)
    ]:
        raise UnaskedCondition(unasked[0], are_all=len(unasked) == len(conditions))
    for step in steps:
        if _is_unasked_command(step, steps, words):
            raise Failure("invalid_flow", "building.unasked_command", message=quote(str(step.message)))


def _is_unasked_condition(step: Step, before: Step, request: str, words: str) -> bool:
    """A test for an empty text, a piece of a topic or a step's name, or of a message after a silence."""
    if not isinstance(step.value, bool | str):
        return False
    if not (value := str(step.value).casefold()):
        return '""' not in request
    levels = {level for topic in Mentions.of(request).topics for level in topic.casefold().split("/")}
    return value not in words and (before.do == "silent_for" or value in levels or value in TAKES)


def _is_unasked_command(step: Step, steps: Sequence[Step], words: str) -> bool:
    """Beside two commands that the request spells out, a made-up third for "leave it alone"."""
    if step.do != "publish" or step.fields or not step.message or str(step.message).casefold() in words:
        return False
    others = {
        str(each.message).casefold() for each in steps if each.do == "publish" and each.topic == step.topic
    }
    return sum(other in words for other in others) > 1


def _ignore_the_value(steps: Sequence[Step]) -> bool:
    return all(
        step.do in OUTPUTS and step.message not in (None, "") and not step.fields
        for step in takewhile(lambda step: step.do != "else", steps)
    )


def _absent_fields(steps: Sequence[Step], request: str, fields: Sequence[str] | None) -> Iterator[str]:
    """Those that nobody named, and those that are read where the payload is only one value."""
    named = "\n".join([request, *(fields or ())]).casefold()
    single = False
    for before, step in pairwise(steps):
        if step.do == "else" or (step.do in ("if", "stays") and before.do in OUTPUTS):
            single = False  # Another case gets the message as it was earlier.
        for name in filter(None, map(inside_payload, step.fields)):
            is_placeholder = name in map(inside_payload, fields_in([step.message, step.formula]))
            if single or (is_placeholder and fields is not None and name.casefold() not in named):
                yield name
        if step.do == "take" and inside_payload(step.field):
            single = step.field in (fields or ()) and f"{step.field}.".casefold() not in named
        elif step.do in ("convert", "count", "average"):
            single = True
        elif step.do in ("compute", "code", "set", "request", "node"):
            single, fields = False, None
