"""Holds the numbers that a model wrote against those in the user's own words."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.numbers import SaidNumbers, plain, readings
from flowhand.intent.plan import Plan

# The properties of steps and edits that hold a number.
_NUMBERS = ("value", "amount", "to")
_PARTS = ("steps", "edits", "step", "all", "any")
_IN_CODE = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")
# A whole message, or a value in its JSON. A number in a sentence is only shown.
_IN_MESSAGE = re.compile(r"""(?:^|["']: ?["']?)(-?\d+(?:\.\d+)?)(?=$|["']?\s*[,}])""")


def said_numbers(said: Sequence[str], plan: Plan) -> SaidNumbers:
    mark = plan.locale.text("building.decimal_mark") if plan.answer_language is None else ""
    return SaidNumbers([Mentions.of(each).blanked(each) for each in said], mark)


def used_numbers(written: Any) -> Iterator[float]:
    """Those in a model's steps or edits, as Node-RED would read them."""
    for item in _items(written):
        for name in _NUMBERS:
            if isinstance(number := item.get(name), float):
                yield number
            elif len(found := readings(str(number))) == 1:
                yield from found
        yield from map(float, _IN_CODE.findall(f"{item.get('formula')} {item.get('code')}"))
        yield from map(float, _IN_MESSAGE.findall(str(item.get("message"))))
        if item.get("op") == "set" and str(item.get("what")).endswith(".code"):
            yield from map(float, _IN_CODE.findall(str(item.get("to"))))


def limits(written: Any) -> Iterator[float]:
    """The values of conditions and settings."""
    for item in _items(written):
        yield from readings(str(item.get("value", item.get("to"))))


def with_answers(written: Any, said: SaidNumbers) -> Any:
    """Where a model copied "2.000" as a text, that stands for what the user has since said that it means."""
    if isinstance(written, list):
        return [with_answers(each, said) for each in written]
    if not isinstance(written, dict) or written.get("is") == "contains":
        return written
    answered = said.answered
    copied = (name for name in _NUMBERS if isinstance(written.get(name), str) and written[name] in answered)
    parts = {name: with_answers(written[name], said) for name in _PARTS if name in written}
    return written | parts | {name: plain(answered[written[name]]) for name in copied}


def with_doubts(sketch: dict[str, Any], said: SaidNumbers, asked: Sequence[str]) -> dict[str, Any]:
    """With a number in doubt as the user wrote it, which `build-flow` refuses as unclear.

    An answer in words to a number that was `asked` about is the model's to read.
    """
    sketch = dict(with_answers(sketch, said))
    if not isinstance(sketch.get("steps"), list) or not (doubt := said.misread(used_numbers(sketch))):
        return sketch
    written = str(doubt.values["number"])
    if written in asked and written not in said.answered:
        return sketch
    return sketch | {"steps": [_in_doubt(step, written) for step in sketch["steps"]]}


def _in_doubt(step: Any, written: str) -> Any:
    """As an `amount`, which is always a number. The `value` of `==` could be a text."""
    return step | {"amount": written} if {*used_numbers(step)} & {*readings(written)} else step


def _items(written: Any) -> Iterator[dict[str, Any]]:
    if isinstance(written, dict) and written.get("is") != "contains":
        yield written
        written = [written.get(name) for name in _PARTS]
    for each in written if isinstance(written, list) else ():
        yield from _items(each)
