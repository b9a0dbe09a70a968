"""Code as tokens with matched brackets. Unlike a parser, this reads any C-like language, also amid prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    # A template that only turns a value into text is read as that value.
    r"""`\$\{(?P<inserted>[\w$.]++)\}`|(?P<string>"(?:[^"\\\n]|\\.)*+"|(?<!\w)'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\\n]|\\.)*+`)"""
    r"|(?P<comment>(?<!:)//[^\n]*+|/\*[^*]{0,400}+\*/)"
    r"|(?P<number>\d++(?!\w|\.\d))|(?P<word>[\w$]++)"
    r"|(?P<sign>[!=]==?|[<>]=|=>|->|\?\.|(?:\?\?|\|\|)=?|&&|\\.|\S)"
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def is_literal(self) -> bool:
        return self.kind in ("string", "number")

    @property
    def value(self) -> str:
        return self.text[1:-1] if self.kind == "string" else self.text


_NONE = Token("", "", 0, 0)


def _read(text: str, start: int, end: int) -> Iterator[Token]:
    for found in _TOKEN.finditer(text, start, end):
        if found["inserted"]:
            yield from _read(text, *found.span("inserted"))
        else:
            yield Token(found.lastgroup or "", found[0], *found.span())


class Tokens:
    """Those of `text` between two positions. Comments are kept apart."""

    def __init__(self, text: str, start: int, end: int) -> None:
        found = list(_read(text, start, end))
        self.all = [token for token in found if token.kind != "comment"]
        self.comments = [token for token in found if token.kind == "comment"]
        # Each bracket's other half, and the innermost opening bracket around each token.
        self.partner: dict[int, int] = {}
        self.enclosing: list[int] = []
        opened = [-1]
        for at, token in enumerate(self.all):
            if token.text == _CLOSERS.get(self[opened[-1]].text):
                self.partner[at] = opened.pop()
                self.partner[self.partner[at]] = at
            self.enclosing.append(opened[-1])
            if token.text in _CLOSERS:
                opened.append(at)
                self.partner[at] = len(self.all)  # Until it is closed: the text may be cut off.

    def __getitem__(self, at: int) -> Token:
        return self.all[at] if 0 <= at < len(self.all) else _NONE

    def read(self, at: int, *texts: str) -> bool:
        """Whether these tokens stand from `at` on."""
        return all(self[place].text == text for place, text in enumerate(texts, at))

    def level(self, at: int) -> Iterator[int]:
        """From `at` to the end of the bracket around it. A bracket stands for all that it holds."""
        while at < len(self.all) and self.partner.get(at, at) >= at:
            yield at
            at = self.partner.get(at, at) + 1

    def items(self, bracket: int) -> list[list[int]]:
        """What stands between the commas in a bracket."""
        items: list[list[int]] = [[]]
        for at in self.level(bracket + 1):
            if self[at].text == ",":
                items.append([])
            else:
                items[-1].append(at)
        return [item for item in items if item]
