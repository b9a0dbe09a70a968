"""Takes a small model's usual slips out of its sketch, which is quicker and surer than asking again."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar, cast

from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.expansion import property_of
from flowhand.flows.sketch.steps import OUTPUTS, TAKES, UNKNOWN, WHOLE, Sketch, Step

_PLACEHOLDER = re.compile(r"\{\{ ?([\w.-]{1,200}) ?\}\}")
_COMPARISON = re.compile(r"\(?([\w.]+) ?([<>]=?|[=!]=)=? ?(-?\d{1,15}(?:\.\d{1,15})?)\)?")
_NUMBER = re.compile(r"(?:(?<![0-9A-Za-z])[-\u2212])?\d{1,15}(?:[.,]\d{1,15})?")
_QUOTED_VALUE = re.compile(r"""['"][^'"]*\bvalue\b[^'"]*['"]""")
_NUMERIC = ("convert", "compute", "count", "average")
_NAMES_OF_ALL = ("body", "data", "json", "message", "msg", "result")

Value = TypeVar("Value", bound=str | float)


def tidied(
    sketch: Sketch, request: str, mentions: Mentions, *, any_field: bool = False, lasting: bool = False
) -> Sketch:
    """With `any_field`, the payload has fields that `mentions` does not list.

    With `lasting`, the request is about a state that stays.
    """
    words = mentions.blanked(request)
    heard = {step.topic for step in sketch.steps if step.do == "on_mqtt"}
    steps: list[Step] = []
    for step in _with_fields(sketch.steps, None if any_field else mentions.fields):
        if "value" in TAKES[step.do]:
            step = step.model_copy(update={"value": signed(step.value, words)})
        # Offered only one topic, it publishes to that one instead of saying that it knows no other.
        if step.do == "publish" and step.topic in heard:
            step = step.model_copy(update={"topic": UNKNOWN})
        after_silence = any(each.do == "silent_for" for each in steps[-1:])
        if steps and _is_third_command(step, steps, words):
            steps.pop()
        elif step not in steps[-1:] and not _is_baseless(step, sketch, words, mentions, after_silence):
            steps.append(step)
    steps = list(_with_conditions(steps))
    # It writes the steps in the order of the sentence, and a wait after the last output would do nothing.
    if len(steps) > 2 and steps[-1].do == "delay" and steps[-2].do in OUTPUTS:
        steps[-2:] = steps[-1], steps[-2]
    return sketch.model_copy(update={"steps": _with_stays(steps) if lasting else steps})


def signed(value: Value, request: str) -> Value:
    """It drops the minus of a number that it copies."""
    if isinstance(value, bool | str):
        return value
    said = _numbers(request)
    return cast(Value, -value) if value not in said and -value in said else value


def _numbers(words: str) -> list[float]:
    return [float(found.replace(",", ".").replace("\u2212", "-")) for found in _NUMBER.findall(words)]


def _with_fields(steps: Sequence[Step], fields: Sequence[str] | None) -> Iterator[Step]:
    """Once a field has been taken, it is the whole value."""
    taken, left = "", fields
    for step in steps:
        mended: dict[str, str] = {}
        if taken and step.field == taken:
            mended["field"] = WHOLE
        if isinstance(step.message, str):
            mended["message"] = _PLACEHOLDER.sub(partial(_placeholder, left), step.message)
        if step.formula:
            mended["formula"] = _over_value(step.formula, fields or (), taken)
        yield step.model_copy(update=mended)
        if step.do == "take" and step.field != WHOLE:
            taken, inside = step.field, f"{step.field}."
            left = [field.removeprefix(inside) for field in left or () if field.startswith(inside)]
        elif step.do in _NUMERIC:
            left = ()
        elif step.do in ("code", "request", "node"):
            left = None


def _placeholder(fields: Sequence[str] | None, found: re.Match[str]) -> str:
    """A made-up name, such as `result` or `body`, stands for the value."""
    name = property_of(found[1]).removeprefix("payload.")
    if name in ("topic", "payload") or (fields is None and name not in _NAMES_OF_ALL):
        return found[0]
    if any(f"{field}.".startswith(f"{name}.") for field in fields or ()):
        return found[0]
    alike = (field for field in fields or () if name.casefold() in field.casefold())
    return f"{{{{{next(alike, WHOLE)}}}}}"


def _over_value(formula: str, fields: Sequence[str], taken: str) -> str:
    names = {field: WHOLE if field == taken else f"{WHOLE}.{field}" for field in fields if field != WHOLE}
    return re.sub(r"[\w.]+", lambda word: names.get(word[0], word[0]), _PLACEHOLDER.sub(r"\1", formula))


def _with_conditions(steps: Sequence[Step]) -> Iterator[Step]:
    """A comparison whose result the next step does not use was meant as a condition."""
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        fixed = following and following.message and "{{" not in str(following.message)
        if fixed and (found := _COMPARISON.fullmatch(step.formula.strip())):
            limit = float(found[3]) if "." in found[3] else int(found[3])
            yield Step.model_validate({"do": "if", "field": found[1], "is": found[2], "value": limit})
        else:
            yield step


def _with_stays(steps: Sequence[Step]) -> list[Step]:
    """A condition and then a delay would raise the alarm even if the state had ended meanwhile."""
    merged: list[Step] = []
    for step in steps:
        if step.do == "delay" and merged and merged[-1].do == "if":
            merged[-1] = merged[-1].model_copy(
                update={"do": "stays", "amount": step.amount, "unit": step.unit}
            )
        else:
            merged.append(step)
    return merged


def _is_third_command(step: Step, earlier: Sequence[Step], words: str) -> bool:
    """Beside two commands that the request names, it makes one up for "leave it alone"."""

    def is_named(each: Step) -> bool:
        return str(each.message).casefold() in words.casefold()

    if step.do != "publish" or earlier[-1].do != "else" or "{{" in str(step.message) or is_named(step):
        return False
    return len({str(each.message) for each in earlier if each.topic == step.topic and is_named(each)}) > 1


def _is_baseless(step: Step, sketch: Sketch, words: str, mentions: Mentions, after_silence: bool) -> bool:
    """A formula that is only a text. A condition on nothing, a piece of a topic, a timer or a silence."""
    if step.do == "compute":
        return bool(_QUOTED_VALUE.fullmatch(step.formula.strip()))
    if step.do != "if" or any(each.do == "else" for each in sketch.steps):
        return False
    if after_silence and isinstance(step.value, bool | str):
        is_sent = any(each.message == step.value for each in sketch.steps)
        return is_sent or step.value == "" or str(step.value).casefold() not in words.casefold()
    if isinstance(step.value, bool):
        return False
    if isinstance(step.value, str):
        value = step.value.casefold()
        in_topic = any(value in topic.casefold().split("/") for topic in mentions.topics)
        return (in_topic and value not in words.casefold()) or (not value and '""' not in words)
    timers = sum(each.amount == step.value for each in sketch.steps if "unit" in TAKES[each.do])
    return 0 < _numbers(words).count(step.value) <= timers
