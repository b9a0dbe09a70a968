"""Stretches of a text, and what takes their place."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import takewhile
from operator import eq
from typing import NamedTuple

# The same for every secret: a hash or a length would let a reader test guesses.
PLACEHOLDER = "[REDACTED]"


class Span(NamedTuple):
    start: int
    end: int
    replacement: str = PLACEHOLDER


def has_placeholder(value: object) -> bool:
    """Whether any text in a JSON value holds one. A file may be nested deeper than Python's stack."""
    waiting = [value]
    for item in waiting:
        if isinstance(item, dict | list | tuple):
            waiting += item.values() if isinstance(item, dict) else item
        elif isinstance(item, str) and PLACEHOLDER in item:
            return True
    return False


def shared_start(first: Iterable[object], second: Iterable[object]) -> int:
    """How many characters, words or rows both begin with."""
    return sum(takewhile(bool, map(eq, first, second)))


def merge(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap made one."""
    merged: list[Span] = []
    for span in sorted(spans):
        if not merged or span.start > merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = Span(merged[-1].start, span.end)
    return merged


class Rewritten:
    """A text with spans replaced, which remembers where each of its positions came from."""

    def __init__(self, source: str, spans: Iterable[Span]) -> None:
        parts: list[str] = []
        self._ends, self._shifts = [0], [0]
        at = 0
        for start, end, replacement in spans:
            parts += source[at:start], replacement
            at = end
            self._ends.append(start - self._shifts[-1] + len(replacement))
            self._shifts.append(end - self._ends[-1])
        self.text = "".join([*parts, source[at:]])

    def source_of(self, span: Span) -> Span:
        start, end = (at + self._shifts[bisect_right(self._ends, at) - 1] for at in span[:2])
        return Span(max(start, 0), end, span.replacement)
