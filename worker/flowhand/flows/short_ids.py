"""Ids cut to what tells them apart, and the way back."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import SUBFLOW_PREFIX, id_of, subflow_of
from flowhand.flows.palette import Palette

_SHORTEST = 4
# Marks the end of an id, for ids that all start alike.
_TAIL = "~"
# By type: its properties that hold other nodes' ids, beside wires and config nodes.
_ID_LISTS = (
    {"group": ("nodes",), "subflow": ("in", "out", "status")}
    | dict.fromkeys(("link in", "link out", "link call"), ("links",))
    | dict.fromkeys(("catch", "status", "complete"), ("scope",))
)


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


def full_id(given: str, *scopes: Collection[str]) -> str:
    """The id that it stands for in the first scope that has one, or else `given`. A whole id always wins."""
    if any(given in ids for ids in scopes):
        return given
    found = next(filter(None, (expand(given.strip(), ids) for ids in scopes)), [given])
    if len(found) > 1:
        raise Failure(
            "invalid_request", "flows.edit.which_id", id=quote(given), ids=", ".join(sorted(found)[:10])
        )
    return found[0]


def with_full_ids(properties: Node, node: Node, palette: Palette, full: Callable[[str], str]) -> Node:
    """`properties` of `node`, with `full` applied wherever one of them holds an id."""

    def mapped(value: Any) -> Any:
        if isinstance(value, dict):
            return value | {name: mapped(value[name]) for name in ("id", "wires") if name in value}
        if isinstance(value, list):
            return list(map(mapped, value))
        return full(value) if value and isinstance(value, str) else value

    def variable(entry: Any) -> Any:
        """A subflow's default config node has that node's type, and an instance's has `conf-type`."""
        if not isinstance(entry, dict) or "value" not in entry:
            return entry
        names_config = entry.get("type") == "conf-type" or ((kind := palette.of(entry)) and kind.is_config)
        return entry | {"value": mapped(entry["value"])} if names_config else entry

    known = palette.of(node)
    own = _ID_LISTS.get(str(node.get("type")), ())
    holders = {"z", "g", "wires", *own, *(known.references if known else ())}
    made = {
        name: mapped(value) if name in holders and (name, value) != ("scope", "group") else value
        for name, value in properties.items()
    }
    if isinstance(made.get("env"), list):
        made["env"] = list(map(variable, made["env"]))
    if subflow_of(made):
        made["type"] = SUBFLOW_PREFIX + full(subflow_of(made))
    return made


def export_with_full_ids(export: Sequence[Node], deployed: Sequence[Node], palette: Palette) -> list[Node]:
    """Real exports name nodes that are gone, so an id that stands for several is left for the checker."""
    scopes = set(map(id_of, export)), set(map(id_of, deployed))

    def full(given: str) -> str:
        with suppress(Failure):
            return full_id(given, *scopes)
        return given

    return [with_full_ids(node, node, palette, full) for node in export]


def _unique_lengths(keys: Iterable[str]) -> dict[str, int]:
    lengths = dict.fromkeys(keys, _SHORTEST)
    for first, second in pairwise(sorted(lengths, key=str.lower)):
        pairs = enumerate(zip(first.lower(), second.lower(), strict=False))
        shared = next((at for at, (one, other) in pairs if one != other), len(first))
        lengths[first], lengths[second] = max(lengths[first], shared + 1), max(_SHORTEST, shared + 1)
    return lengths
