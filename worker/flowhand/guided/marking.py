"""Turns the network's probabilities into marks. Each draw is one way to read a request."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from flowhand.guided.marks import (
    DETAILS,
    DURATIONS,
    MESSAGES,
    MOMENTS,
    OPERATORS,
    PARTS,
    READS,
    TESTS,
    THINGS,
    Mark,
)
from flowhand.guided.network import Network
from flowhand.guided.words import ADDRESS_SHAPES, Word
from flowhand.llm.local_embeddings import Matrix

_DETAILS_OF: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(TESTS, tuple(OPERATORS)),
    **dict.fromkeys(MESSAGES, ("", "on", "off", "alert", "like")),
    **dict.fromkeys(("source", "field"), ("", *TESTS, *READS)),
    "target": ("", *MESSAGES),
}
_WITH_CASES = ("levels", "mapping", "several")
# Unlikely choices are drawn more often than they are right, since one of them may be all that fits.
_BOLDNESS = 0.6


class Draw:
    """Makes choices, and multiplies their probabilities. With no `chance`, each is the likeliest."""

    def __init__(self, chance: random.Random | None) -> None:
        self._chance, self.probability = chance, 1.0

    def one(self, shares: Sequence[float]) -> int:
        if self._chance and max(shares) > 0:
            (at,) = self._chance.choices(
                range(len(shares)), [share**_BOLDNESS * (share > 0.004) + 1e-12 for share in shares]
            )
        else:
            at = shares.index(max(shares))
        self.probability *= shares[at]
        return at

    def yes(self, share: float) -> bool:
        return bool(self.one([1 - share, share]))


class Marking:
    """A request as one kind. `roles` are the parts that the kind can have."""

    def __init__(
        self,
        network: Network,
        text: str,
        words: Sequence[Word],
        states: Matrix,
        kind: str,
        roles: frozenset[str] | None,
    ) -> None:
        self._network, self._text, self._words, self._states = network, text, words, states
        self._parts, self._details, opens = network.labels(states, kind if kind in network.kinds else None)
        self._pool_mentions()
        self._opens: list[float] = opens.tolist()
        self._unmarked: list[float] = np.exp(self._parts[:, 0]).clip(0, 1).tolist()
        self._roles, self._has_cases = roles, kind in _WITH_CASES
        self._is_none = kind == "none"

    def marks(self, draw: Draw) -> tuple[Mark, ...]:
        spans: list[slice] = []
        marks: list[Mark] = []
        for span in list(self._spans(draw)):
            mark = self._mark(span, draw)
            if marks and spans[-1].stop == span.start and _continues(marks[-1], mark):
                span, start = slice(spans.pop().start, span.stop), marks.pop().start
                mark = replace(mark, start=start, text=self._text[start : mark.end])
            spans.append(span)
            marks.append(mark)
        if not marks:
            return ()
        states = np.stack([self._states[span].mean(axis=0) for span in spans])
        links = self._network.links(states, [PARTS.index(mark.part) for mark in marks])
        linked = [_linked(mark, marks, links[:2, at], draw) for at, mark in enumerate(marks)]
        return tuple(_with_cases(linked, links[2], draw) if self._has_cases else linked)

    def _pool_mentions(self) -> None:
        """A topic is a source or a target throughout, so its mentions decide that together."""
        mentions: dict[str, list[int]] = {}
        for at, word in enumerate(self._words):
            if word.shape in ADDRESS_SHAPES and word.setting == "prose":
                mentions.setdefault(self._text[word.start : word.end], []).append(at)
        sides = [PARTS.index("source"), PARTS.index("target")]
        for places in mentions.values():
            both = self._parts[np.ix_(places, sides)]
            pooled = both.sum(axis=0) - np.logaddexp.reduce(both.sum(axis=0))
            self._parts[np.ix_(places, sides)] = pooled + np.logaddexp.reduce(both, axis=1, keepdims=True)

    def _spans(self, draw: Draw) -> Iterator[slice]:
        words = self._words
        shapes = () if self._is_none else ADDRESS_SHAPES
        is_address = [word.shape in shapes and word.setting == "prose" for word in words]
        # A topic is never named for nothing.
        is_marked = [
            one or not draw.yes(share) for one, share in zip(is_address, self._unmarked, strict=True)
        ]
        at = 0
        while at < len(words):
            start, at = at, at + 1
            if not is_marked[start]:
                continue
            while at < len(words) and is_marked[at] and not any(is_address[at - 1 : at + 1]):
                if draw.yes(self._opens[at]):
                    break
                at += 1
            if PARTS[1 + self._parts[start:at, 1:].sum(axis=0).argmax()] in (*MESSAGES, "reply"):
                start, at = self._whole_message(start, at)
            yield slice(start, at)

    def _whole_message(self, start: int, stop: int) -> tuple[int, int]:
        """A message in quotes, or one that has a brace of a JSON object, is all of that."""
        words = self._words
        texts = {self._text[word.start : word.end] for word in words[start:stop]}
        inside = ("json", "key") if texts & {"{", "}"} else ("quoted",)
        while start and words[start].setting in inside and words[start - 1].setting in inside:
            start -= 1
        while stop < len(words) and words[stop - 1].setting in inside and words[stop].setting in inside:
            stop += 1
        return start, stop

    def _mark(self, span: slice, draw: Draw) -> Mark:
        parts, details = (np.exp(each[span]).sum(axis=0) for each in (self._parts, self._details))
        shares = [
            float(share) * self._takes(part)
            for part, share in zip(PARTS[1:], parts[1:] / parts[1:].sum(), strict=True)
        ]
        part = PARTS[1 + draw.one(shares)]
        may_have = _DETAILS_OF.get(part, ("",))
        own = details[[DETAILS.index(each) for each in may_have]]
        shares = [
            float(share) * (part not in THINGS or self._takes(each))
            for each, share in zip(may_have, own / own.sum(), strict=True)
        ]
        start, end = self._words[span.start].start, self._words[span.stop - 1].end
        return Mark(start, end, self._text[start:end], part, may_have[draw.one(shares)])

    def _takes(self, role: str) -> bool:
        return self._roles is None or role in ("", *THINGS, *self._roles)


def _continues(first: Mark, second: Mark) -> bool:
    """With no word between them, they are one device's name, or one time."""
    if (first.part, first.detail) != (second.part, second.detail):
        return False
    if first.part in MOMENTS:
        return not all(re.search(r"\d", each.text) for each in (first, second))
    return (
        first.part in ("source", "target", "anytime", "another", *DURATIONS)
        and "/" not in first.text + second.text
    )


def _linked(mark: Mark, marks: Sequence[Mark], links: Matrix, draw: Draw) -> Mark:
    def chosen(row: Matrix, part: str) -> tuple[int, ...]:
        """Every mention of a topic speaks for it."""
        mentions: dict[object, list[int]] = {}
        for at in (at for at, other in enumerate(marks) if other.part == part):
            mentions.setdefault(at if part == "field" else marks[at].text, []).append(at)
        return tuple(
            at for places in mentions.values() if draw.yes(float(row[places].mean())) for at in places
        )

    about, versus = links
    if mark.part in TESTS:
        against = chosen(versus, "source") + chosen(versus, "field")
        return replace(mark, links=chosen(about, "source") + chosen(about, "field"), versus=against)
    if mark.part == "about":
        return replace(mark, links=chosen(about, "source") + chosen(about, "target"))
    if mark.part == "target" and mark.detail:
        return replace(mark, links=chosen(about, "field"))
    linked = "target" if mark.part in MESSAGES else "source" if mark.part == "field" else ""
    return replace(mark, links=chosen(about, linked)) if linked else mark


def _with_cases(marks: list[Mark], same: Matrix, draw: Draw) -> list[Mark]:
    """Each thing that sets a case off opens one, unless it belongs with an earlier one."""
    groups: list[list[int]] = []
    for at in (at for at, mark in enumerate(marks) if mark.role in ("when", "at", "every")):
        near = [float(same[at, group].mean() + same[group, at].mean()) / 2 for group in groups]
        if near and draw.yes(max(near)):
            groups[near.index(max(near))].append(at)
        else:
            groups.append([at])
    cased = []
    for at, mark in enumerate(marks):
        cases = [number for number, group in enumerate(groups, 1) if at in group]
        if groups and not cases and mark.role not in ("", "else"):
            shares = [float(same[at, group].mean()) for group in groups]
            cases = [number for number, share in enumerate(shares, 1) if draw.yes(share)]
            cases = cases or [1 + shares.index(max(shares))]
        cased.append(replace(mark, cases=tuple(cases)))
    return cased
