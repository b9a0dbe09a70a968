"""Finds the field that a misspelt name stands for."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache

from flowhand.errors import Failure

_SHOWN_CHARS = 40


def fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


@lru_cache(1024)
def is_near_miss(given: str, field: str) -> bool:
    """Whether `given` is `field` but for separators and one added, lost, changed or swapped letter."""
    one, other = fold(given), fold(field)
    at = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if at is None:
        return abs(len(one) - len(other)) <= 1
    one, other = one[at:], other[at:]
    swapped = one[1:2] + one[0] + one[2:]
    return other in (one[1:], swapped) or other[1:] in (one, one[1:])


def misspelt(given: str, field: str) -> Failure:
    return Failure("invalid_request", "request.misspelt_field", field=_shown(given), nearest=field)


def unknown_field(given: str, known: Collection[str]) -> Failure:
    """Names the nearest of `known`, or lists them all if none is near."""
    near = [field for field in known if is_near_miss(given[: 2 * _SHOWN_CHARS], field)]
    if near := near or get_close_matches(_shown(given).lower(), known, cutoff=0.7):
        return misspelt(given, near[0])
    return Failure("invalid_request", "request.unknown_field", field=_shown(given), fields=", ".join(known))


def _shown(name: str) -> str:
    """JSON can spell half of a surrogate pair, which no reply could hold."""
    return name[:_SHOWN_CHARS].encode(errors="replace").decode()
