"""A request with its parts marked, as a sample's writer marks them and as the tagger learns to."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from flowhand.flows.blueprints.blanks import ARITHMETIC, STATISTICS

# What has an address. Other marks are linked to these.
THINGS = ("source", "field", "target")
TESTS = ("when", "until", "if", "unless", "pause")
MESSAGES = ("then", "else", "first")
READS = ("read", "subtract", "divisor", "backup")
DURATIONS = ("for", "every", "wait", "limit", "stale", "pausefor")
MOMENTS = ("at", "offat", "from", "to", "notbefore", "notafter")
NUMBERS = ("number", "rise", "fall", "change", "round", "inlow", "inhigh", "outlow", "outhigh")
_OTHERS: tuple[str, ...] = ("during", "days", "notdays", "place", "unit", "tounit", "method", "reply", "key")
# More about a source or target; a formula; the minute of the hour; what no blueprint does.
_OTHERS += ("about", "formula", "minute", "beyond")
_AMENDING = ("new", "old", "another", "drop", "anytime")
_ROLES = (*TESTS, *MESSAGES, *DURATIONS, *MOMENTS, *ARITHMETIC, *NUMBERS, *STATISTICS, *_OTHERS, *_AMENDING)

OPERATORS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<=", "eq": "==", "ne": "!=", "has": "contains"}
OPERATORS |= {"on": "on", "off": "off"}
# The tagger's outputs are in the order of these three. The empty text stands for none.
PARTS = ("", *THINGS, *_ROLES)
DETAILS = ("", *OPERATORS, "alert", "like", *TESTS, *MESSAGES, *READS)
FLAGS = ("once", "all", "anyif", "retain", "outside", "sharp", "timesfirst")

_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]|]+)\]")
_NUMBERED = re.compile(r"([a-z]+)(\d?)")
_FIRST_TARGET = "u"


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    text: str
    part: str
    # A test's operator, a message's kind, or the role of a thing that has no test or message.
    detail: str = ""
    # The places, among the request's marks, of the things that it is about, and of those subtracted.
    links: tuple[int, ...] = ()
    versus: tuple[int, ...] = ()
    # The cases that it belongs to, where a request has several. With none, it belongs to all.
    cases: tuple[int, ...] = ()

    @property
    def role(self) -> str:
        return self.detail if self.part in THINGS else self.part


@dataclass(frozen=True)
class Marked:
    # A blueprint's id, or `several`, `none`, `amend`, `also` or `other`.
    kind: str
    text: str
    marks: tuple[Mark, ...] = ()
    flags: frozenset[str] = frozenset()
    # Of a sample: its locale's tag.
    language: str = ""

    def of(self, *roles: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.role in roles]

    def without(self, is_out: Callable[[Mark], object]) -> "Marked":
        """Those marks lose their roles, and stay, so that links keep their places."""
        marks = (
            replace(mark, part=mark.part if mark.part in THINGS else "", detail="") if is_out(mark) else mark
            for mark in self.marks
        )
        return replace(self, marks=tuple(marks))


def read_sample(line: str) -> Marked:
    """`threshold: Send [HOT|then x] to [a/b|x] if [c/d|a] is over [85|when gt a]`, or `ValueError`."""
    head, _, written = line.partition(": ")
    kind, *flags = head.split()
    if unknown := set(flags) - set(FLAGS):
        raise ValueError(f"no flag is called {min(unknown)}")
    labels: list[list[str]] = []
    marks: list[Mark] = []
    shift = 0
    for found in _MARK.finditer(written):
        start, text = found.start() - shift, found[1]
        shift += len(found[0]) - len(text)
        labels.append(found[2].split())
        marks.append(_mark(start, text, labels[-1]))
    linked = (_linked(mark, label, labels) for mark, label in zip(marks, labels, strict=True))
    return Marked(kind, unmarked(written), tuple(linked), frozenset(flags))


def unmarked(written: str) -> str:
    return _MARK.sub(r"\1", written)


def read_samples(path: Path) -> Iterator[Marked]:
    for line in path.read_text("utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            yield replace(read_sample(line.strip()), language=path.parent.name)


def _mark(start: int, text: str, label: list[str]) -> Mark:
    words = [
        _NUMBERED.fullmatch(word) for word in label if len(word) > 1 and word not in ("of", "vs", "debug")
    ]
    names = [word[1] if word else "?" for word in words]
    if len(label[0]) == 1:
        names.insert(0, "target" if label[0] >= _FIRST_TARGET else "field" if "of" in label else "source")
    part, detail, *more = (*names, "")
    if part not in PARTS or detail not in DETAILS or any(more):
        raise ValueError(f"[{text}|{' '.join(label)}] is no mark")
    cases = tuple(int(word[2]) for word in words if word and word[2])
    return Mark(start, start + len(text), text, part, detail, cases=cases)


def _linked(mark: Mark, label: list[str], labels: list[list[str]]) -> Mark:
    def places(words: list[str]) -> tuple[int, ...]:
        """A link to a field is also one to the field's topic."""
        letters = {word for word in words if len(word) == 1}
        letters |= {word for each in labels if each[0] in letters and "of" in each for word in each[1:]}
        return tuple(at for at, each in enumerate(labels) if len(each[0]) == 1 and each[0] in letters)

    split = label.index("vs") if "vs" in label else len(label)
    return replace(mark, links=places(label[1:split]), versus=places(label[split:]))
