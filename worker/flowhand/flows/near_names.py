"""Finds the node type or property that a wrong name stands for."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

_NEAR = 0.6
_LONGEST = 80


def by_nearness(given: str, names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: -_nearness(given[:_LONGEST], name))


def near(given: str, names: Iterable[str]) -> list[str]:
    """Those that may have been meant, the likeliest first."""
    return by_nearness(given, (name for name in names if _nearness(given[:_LONGEST], name) >= _NEAR))


@lru_cache(4096)
def _nearness(given: str, name: str) -> float:
    short, long = sorted((_letters(given), _letters(name)), key=len)
    ratio = SequenceMatcher(None, short, long).ratio()
    is_abbreviation = len(short) > 2 and short[0] == long[0] and _is_within(short, long)
    is_word = short != long and short in _words(max(given, name, key=len))
    return (1 + ratio) / 2 if is_abbreviation or is_word else ratio


def _is_within(short: str, long: str) -> bool:
    letters = iter(long)
    return all(letter in letters for letter in short)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:_LONGEST].lower()))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+", name[:_LONGEST])]
