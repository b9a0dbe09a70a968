"""What a switch's rules mean, and which rule became which when a list of them is replaced."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from flowhand.flows.export import Node
from flowhand.flows.graph import text

# For each old place the new one, or None for an entry that is gone. A place that is absent cannot be told.
Moves = dict[int, int | None]

_WITHOUT_VALUE = ("true", "false", "null", "nnull", "empty", "nempty", "else")
_DIRECTIONS = {"gte": "gt", "lte": "lt"}
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_MOST_EDITS = 40
_COMPARED_LETTERS = 60


def condition_of(rule: Node) -> Hashable:
    """Equal for rules that test the same."""
    operator = text(rule, "t")
    if operator in _WITHOUT_VALUE:
        return operator
    upper = (_written(rule.get("v2")), text(rule, "v2t")) if operator in ("btwn", "index") else ()
    return operator, _written(rule.get("v")), text(rule, "vt"), upper, bool(rule.get("case"))


def number_in(value: object) -> float | None:
    written = _written(value).strip()
    return float(written) if _DECIMAL.fullmatch(written) else None


def moved_entries(old: Sequence[object], new: Sequence[object]) -> Moves:
    """For a list whose entries mean nothing to us, so that only an unchanged one can be recognised."""
    was, now = (list(map(_written, entries)) for entries in (old, new))
    pairing = _Pairing(was, now)
    return pairing.moves(in_place=pairing.is_still)


def moved_rules(old: Sequence[Node], new: Sequence[Node]) -> Moves:
    pairing = _Pairing(list(map(condition_of, old)), list(map(condition_of, new)))
    pairing.pair_by(old, new, lambda rule: (_direction(rule), _value(rule)))
    # Of `> 30` and `< 10`, each may have kept its limit or its direction.
    limits = {_value(old[at]): at for at in pairing.left}
    for before, after in _alone_of_their_kind(old, new, _direction):
        rival = _value(new[after]) != _value(old[before]) and limits.get(_value(new[after]), before) != before
        if before == after or not rival:
            pairing.pair(before, after)
    edited = pairing.left
    return pairing.moves(
        in_place=pairing.is_still
        and len(edited) <= _MOST_EDITS
        and not any(_look_swapped(old[a], old[b], new[a], new[b]) for a, b in combinations(edited, 2))
    )


class _Pairing:
    """Starts with the entries that are unchanged."""

    def __init__(self, old: Sequence[Hashable], new: Sequence[Hashable]) -> None:
        self._sizes = len(old), len(new)
        self._pairs: dict[int, int] = {}
        self._taken: set[int] = set()
        # Copies of an entry, of which only some are left.
        self._thinned: set[int] = set()
        if len(old) == len(new) and sum(was != now for was, now in zip(old, new, strict=True)) <= 1:
            found = [(at, at) for at in range(len(old))]
        elif (kept := _embedding(new, old)) and kept == _last_embedding(new, old):
            found = [(before, after) for after, before in enumerate(kept)]
        else:
            found, places = [], _places(new)
            for entry, copies in _places(old).items():
                if 0 < len(places[entry]) < len(copies):
                    self._thinned.update(copies)
                else:
                    found += zip(copies, places[entry], strict=False)
        for before, after in found:
            self.pair(before, after)

    @property
    def left(self) -> list[int]:
        return [at for at in range(self._sizes[0]) if at not in self._pairs]

    @property
    def is_still(self) -> bool:
        """Nothing is known to have moved, come or gone."""
        return self._sizes[0] == self._sizes[1] and all(was == now for was, now in self._pairs.items())

    def pair(self, before: int, after: int) -> None:
        if before not in self._pairs and before not in self._thinned and after not in self._taken:
            self._pairs[before] = after
            self._taken.add(after)

    def pair_by(self, old: Sequence[Node], new: Sequence[Node], kind: Callable[[Node], Hashable]) -> None:
        for before, after in _alone_of_their_kind(old, new, kind):
            self.pair(before, after)

    def moves(self, *, in_place: bool) -> Moves:
        if in_place:
            return {at: at for at in range(self._sizes[0])}
        gone = self.left if len(self._taken) == self._sizes[1] else []
        return {**dict.fromkeys(gone), **self._pairs}


def _places(entries: Sequence[Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for at, entry in enumerate(entries):
        places[entry].append(at)
    return places


def _embedding(part: Sequence[Hashable], whole: Sequence[Hashable]) -> list[int]:
    """The first places in `whole` that spell `part` in its order, or none."""
    found: list[int] = []
    for at, entry in enumerate(whole):
        if len(found) < len(part) and entry == part[len(found)]:
            found.append(at)
    return found if len(found) == len(part) else []


def _last_embedding(part: Sequence[Hashable], whole: Sequence[Hashable]) -> list[int]:
    return [len(whole) - 1 - at for at in reversed(_embedding(part[::-1], whole[::-1]))]


def _alone_of_their_kind(
    old: Sequence[Node], new: Sequence[Node], kind: Callable[[Node], Hashable]
) -> list[tuple[int, int]]:
    was, now = (_places(list(map(kind, rules))) for rules in (old, new))
    return [(places[0], now[key][0]) for key, places in was.items() if len(places) == len(now[key]) == 1]


def _look_swapped(first: Node, second: Node, new_first: Node, new_second: Node) -> bool:
    """Two edited rules are more like each other's old selves than like their own."""
    straight = _likeness(first, new_first) + _likeness(second, new_second)
    crossed = _likeness(first, new_second) + _likeness(second, new_first)
    if not math.isclose(straight, crossed):
        return crossed > straight
    match [number_in(rule.get("v")) for rule in (first, second, new_first, new_second)]:
        case [float(a), float(b), float(new_a), float(new_b)]:
            return (a - b) * (new_a - new_b) < 0
    return False


def _likeness(old: Node, new: Node) -> float:
    was, now = _value(old)[:_COMPARED_LETTERS], _value(new)[:_COMPARED_LETTERS]
    ratio = float(was == now) if number_in(was) is not None else SequenceMatcher(None, was, now).ratio()
    return (_direction(old) == _direction(new)) + (ratio if ratio > 0.5 else 0)


def _direction(rule: Node) -> str:
    return _DIRECTIONS.get(text(rule, "t"), text(rule, "t"))


def _value(rule: Node) -> str:
    return "" if rule.get("t") in _WITHOUT_VALUE else _written(rule.get("v")).strip().casefold()


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
