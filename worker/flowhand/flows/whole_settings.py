"""A node's settings as an approver reads them: whole, with code as it is written. Mask the node first."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from flowhand.flows.export import Node
from flowhand.flows.graph import id_of, text, title_of
from flowhand.flows.key_settings import compact_json, is_usual, telling_first
from flowhand.flows.palette import Palette
from flowhand.flows.visible import visible
from flowhand.redaction import PLACEHOLDER
from flowhand.redaction.spans import shared_start

# They only place the node, or are shown in another way.
_ELSEWHERE = frozenset({"id", "type", "z", "x", "y", "w", "h", "wires"})
_STOCK_LOOKS = frozenset({"l", "noerr", "icon", "style"})
_SHORT = 60
_WORD = re.compile(r"[\w.$]+")
# JavaScript ends a `//` comment at each of these, so what follows must start a row.
_LINE_END = re.compile("\r?\n|(?<=[\u2028\u2029])|(?<=\r)(?!\n)")
# Comparing takes time with the product of the two lengths.
_MOST_PAIRS = 1_000_000


class Setting(NamedTuple):
    masked: object
    # What stands behind each placeholder. It is compared, and never shown.
    hidden: Sequence[object]


class _Row(NamedTuple):
    shown: str
    hidden: str


def full_name(node: Node) -> str:
    """As `mention`, but never cut: a node can read its own name."""
    title = title_of(node)
    words = (text(node, "type"), title and compact_json(title), f"({id_of(node)})")
    return visible(" ".join(filter(None, words)))


def settings_of(node: Node, palette: Palette) -> dict[str, Any]:
    """All but the name, the layout and what is empty. Of a stock node, also without what is off or usual."""
    kind = palette.of(node)
    is_stock = kind.is_stock if kind else node.get("type") in ("tab", "group")
    title = "name" if text(node, "name") else "label" if text(node, "label") else ""
    return {
        name: node[name]
        for name in telling_first(node.keys() - _ELSEWHERE - {title})
        if node[name] not in (None, "", [], {})
        and not (is_stock and (name in _STOCK_LOOKS or is_usual(name, node[name])))
    }


def whole(head: str, settings: dict[str, Any], mark: str) -> Iterator[str]:
    """Short settings follow `head` on its line. The others get rows that begin with `mark`."""
    short = {name: value for name, value in settings.items() if _is_short(value)}
    pairs = " ".join(f"{_key(name)}={_bare(value)}" for name, value in short.items())
    yield visible(f"{head}: {pairs}") if pairs else head
    for name, value in settings.items():
        if name not in short:
            yield f"    {_key(name)}:"
            yield from (_row(mark, row) for row in _rows(value))


def difference(name: str, before: Setting, after: Setting, secret_changes: str) -> Iterator[str]:
    """With the rows that stay, marked `|`, since one new row can change what all the others mean."""
    if _is_short(before.masked) and _is_short(after.masked):
        yield visible(f"    {_key(name)}: {compact_json(before.masked)} → {compact_json(after.masked)}")
    else:
        yield f"    {_key(name)}:"
        for mark, rows in _compared(_comparable(before), _comparable(after)):
            yield from (_row(mark, row.shown) for row in rows)
    # The marks do not tell this where a row also changes in what can be read.
    if before.hidden and after.hidden and before.hidden != after.hidden:
        yield _row("~", secret_changes)


def _comparable(setting: Setting) -> list[_Row]:
    hidden = iter(setting.hidden)
    return [
        _Row(row, compact_json([*islice(hidden, row.count(PLACEHOLDER))])) for row in _rows(setting.masked)
    ]


def _compared(was: Sequence[_Row], now: Sequence[_Row]) -> Iterator[tuple[str, Sequence[_Row]]]:
    start = shared_start(was, now)
    end = shared_start(was[start:][::-1], now[start:][::-1])
    old, new = was[start : len(was) - end], now[start : len(now) - end]
    yield "|", now[:start]
    if len(old) * len(new) > _MOST_PAIRS:
        yield from (("-", old), ("+", new))
    else:
        for verb, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
            yield from [("|", new[c:d])] if verb == "equal" else [("-", old[a:b]), ("+", new[c:d])]
    yield "|", now[len(now) - end :]


def _rows(value: object) -> list[str]:
    if isinstance(value, str):
        return _LINE_END.split(value) if value else []
    if isinstance(value, list):
        return [row for at, item in enumerate(value) for row in _part(f"[{at}]", item, named=False)]
    if isinstance(value, dict):
        return [row for name, item in value.items() for row in _part(_key(name), item, named=True)]
    return [] if value is None else [compact_json(value)]


def _part(name: str, value: object, named: bool) -> list[str]:
    """One row of JSON, unless that would put escapes into code, such as a rule's JSONata."""
    if "\\" not in (shown := compact_json(value)):
        return [f"{name}: {shown}" if named else shown]
    return [f"{name}:", *(f"  {row}" for row in _rows(value))]


def _row(mark: str, row: str) -> str:
    return f"      {mark} {visible(row)}"


def _is_short(value: object) -> bool:
    return len(shown := compact_json(value)) <= _SHORT and "\\" not in shown


def _bare(value: object) -> str:
    return value if isinstance(value, str) and not re.search(r"\s", value) else compact_json(value)


def _key(name: str) -> str:
    return visible(name if _WORD.fullmatch(name) else compact_json(name))
