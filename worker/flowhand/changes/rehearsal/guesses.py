"""Messages made up from what a flow reads."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import zip_longest
from typing import Any

from flowhand.changes.rehearsal.code_reads import Path
from flowhand.changes.rehearsal.reads import Reads

MISSING: Any = object()
_NUMBERS = (21, 100)


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        try:
            value = MISSING if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            return MISSING
    return value


def guesses(
    reads: Reads, base: dict[str, Any], roots: Sequence[str] | None = None
) -> Iterator[dict[str, Any]]:
    """One that meets every condition, then others that differ from it in one place."""
    paths = [path for path in reads.values if roots is None or path[0] in roots]
    leaves = [path for path in paths if not any(len(o) > len(path) and o[: len(path)] == path for o in paths)]
    tried = {path: reads.values[path] for path in leaves}
    if not any(path[0] == "payload" for path in leaves) and (roots or base):
        tried["payload",] = []
    first = deepcopy(base)
    for path in list(tried):
        if path == ("topic",):
            tried[path] = [
                first.get("topic", "example"),
                *(each for each in tried[path] if isinstance(each, str)),
            ]
        elif path[0] == "req" and (len(path) < 3 or not tried[path]) and value_at(base, path) is not MISSING:
            tried[path] = [value_at(base, path)]
        tried[path] = tried[path] or list(_NUMBERS)
        first = _with(first, path, tried[path][0])
    yield first
    columns = zip_longest(*([(path, value) for value in values[1:]] for path, values in tried.items()))
    yield from (_with(first, *change) for column in columns for change in column if change)


def varied(reads: Reads, known: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A known message with values on either side of each condition, so that its other branches run too."""
    for path, values in reads.values.items():
        if path[0] == "payload" and type(had := value_at(known, path)) in (str, int, float, bool):
            yield from (_with(known, path, value) for value in values if _kind(value) == _kind(had))


def _kind(value: object) -> type:
    return float if type(value) is int else type(value)


def _with(whole: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        fields = whole if isinstance(whole, dict) else {}
        return fields | {step: _with(fields.get(step), rest, value)}
    items = [*whole] if isinstance(whole, list) else []
    items += [0] * (step + 1 - len(items))
    items[step] = _with(items[step], rest, value)
    return items
