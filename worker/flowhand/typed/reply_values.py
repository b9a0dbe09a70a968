"""Finds the JSON in a model's reply."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from pydantic_core import from_json

from flowhand.userjson import unfence

MAX_CHARS = 100_000

_MOST_VALUES = 16
_MOST_PIECES = 1000
# A string that never closes runs to the end, so that no text is read twice.
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]', re.DOTALL)
_LITERAL = r'"(?:[^"\\\n]|\\.)*+"|-?[0-9][0-9.eE+-]*(?<=[0-9])|true|false|null'
# JSON that is also a footnote or a checkbox.
_MARK = r"\[ *+[0-9]*+ *+\]"
_OPENING = re.compile(rf"(?!{_MARK})[{{\[]")
# On its own line, or ending one after a colon. Amid a sentence, "true" may follow a "not".
_SET_APART = re.compile(rf"(?:^|(?<![0-9])[:：])[ \t*`]*+({_LITERAL}|{_MARK})[ \t\r*`.。]*+$", re.MULTILINE)


class Unreadable(ValueError):
    """Its text is the parser's complaint."""


def values_in(reply: str, choices: Collection[str], *, whole: bool = True) -> list[Any]:
    """Each value that could be the answer, and never a part of a larger one. Raises `Unreadable`.

    `choices` are the strings that count without their quotes. If not `whole`, the reply was cut short.
    """
    text = unfence(reply).strip()
    try:
        value = _parsed(text)
    except Unreadable as error:
        complaint = error
    else:
        return [value] if whole or isinstance(value, dict | list) else []  # 12 may be the start of 125.
    if not whole:
        return []
    # Some chat templates open the tag themselves, so that only its end is in the reply.
    if "</think>" in text:
        return values_in(text.rpartition("</think>")[2], choices)
    if (word := text.strip("`*'. ")) in choices:
        return [word]
    values = []
    for piece in islice(_pieces(text), _MOST_PIECES):
        try:
            values.append(_parsed(piece))
        except Unreadable as error:
            complaint = error
    if not values or len(values) > _MOST_VALUES:
        raise complaint
    return values


def _parsed(text: str) -> Any:
    try:
        value = from_json(text, allow_inf_nan=False)
        json.dumps(value, allow_nan=False)  # 1e999 is read as infinity.
    except (ValueError, TypeError) as error:
        raise Unreadable(str(error)) from None
    return value


def _pieces(text: str) -> Iterator[str]:
    """The outermost brackets, and the literals and marks that stand apart between them."""
    at, prose = 0, []
    while opening := _OPENING.search(text, at):
        prose.append(text[at : opening.start()])
        at = _end(text, opening.start())
        yield text[opening.start() : at]
    yield from _SET_APART.findall("…".join([*prose, text[at:]]))


def _end(text: str, start: int) -> int:
    depth = 0
    for found in _STRUCTURE.finditer(text, start):
        depth += (found[0] in ("{", "[")) - (found[0] in ("}", "]"))
        if not depth:
            return found.end()
    return len(text)
