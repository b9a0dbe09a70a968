"""Ids cut to what tells them apart, and the way back."""

from collections.abc import Collection, Iterable
from itertools import pairwise

_SHORTEST = 4
# Marks the end of an id, for ids that all start alike.
_TAIL = "~"


def short_ids(ids: Collection[str]) -> dict[str, str]:
    heads, tails = _unique_lengths(ids), _unique_lengths(key[::-1] for key in ids)
    return {key: min(key[: heads[key]], _TAIL + key[-tails[key[::-1]] :], key=len) for key in ids}


def expand(short: str, ids: Collection[str]) -> list[str]:
    """The ids that it may stand for."""
    if short in ids:
        return [short]
    if len(short) < _SHORTEST:
        return []
    if short.startswith(_TAIL):
        return [key for key in ids if key.endswith(short[1:])]
    return [key for key in ids if key.lower().startswith(short.lower())]


def _unique_lengths(keys: Iterable[str]) -> dict[str, int]:
    lengths = dict.fromkeys(keys, _SHORTEST)
    for first, second in pairwise(sorted(lengths, key=str.lower)):
        pairs = enumerate(zip(first.lower(), second.lower(), strict=False))
        shared = next((at for at, (one, other) in pairs if one != other), len(first))
        lengths[first], lengths[second] = max(lengths[first], shared + 1), max(_SHORTEST, shared + 1)
    return lengths
