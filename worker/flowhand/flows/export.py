"""Reads flow JSON in each shape that users have it."""

from typing import Any

from flowhand.errors import Failure
from flowhand.userjson import BadJson, parse, unfence

Node = dict[str, Any]

_PARTS = ("nodes", "configs", "subflows")
# The id of a tab object that came with none.
_UNNAMED_TAB = "flow"


def read_export(export: object) -> list[Node]:
    """A flat list of nodes, as the editor exports it.

    The list is new, but its nodes may be the caller's own: copy one before changing it.
    """
    value = _parse(export) if isinstance(export, str) else export
    if isinstance(value, dict) and "type" not in value and isinstance(value.get("flows"), list):
        value = value["flows"]
    if isinstance(value, dict):
        if "type" not in value and not _holds_nodes(value):
            raise Failure("invalid_flow", "flows.export.unknown_object")
        value = [value]
    if not isinstance(value, list):
        raise Failure("invalid_flow", "flows.export.not_a_list")
    nodes = [node for item in _objects(value) for node in _flatten(item)]
    if nodes and not any("type" in node for node in nodes):
        raise Failure("invalid_flow", "flows.export.no_nodes")
    return nodes


def _parse(text: str) -> object:
    if not unfence(text).strip():
        raise Failure("invalid_flow", "flows.export.empty")
    try:
        return parse(text)
    except BadJson as bad:
        key = {"syntax": "bad_json", "number": "bad_number", "depth": "too_deep"}[bad.kind]
        place = {"line": bad.line, "column": bad.column}
        raise Failure("invalid_flow", f"flows.export.{key}", cause=bad.cause, **place) from None


def _objects(items: list[Any]) -> list[Node]:
    for position, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise Failure("invalid_flow", "flows.export.not_a_node", position=position)
    return items


def _holds_nodes(item: Node) -> bool:
    """A tab or subflow as `GET /flow/:id` gives it. A group has `nodes` too, but they are ids."""
    return item.get("type", "tab") in ("tab", "subflow") and any(
        isinstance(item.get(part), list) for part in _PARTS
    )


def _flatten(item: Node, kind: str = "tab") -> list[Node]:
    if not _holds_nodes(item):
        return [item]
    nodes, configs, subflows = (
        _objects(item[part]) if isinstance(item.get(part), list) else [] for part in _PARTS
    )
    home = item.get("id") or next((node["z"] for node in nodes if node.get("z")), _UNNAMED_TAB)
    flat = [node if node.get("z") or "x" not in node else node | {"z": home} for node in (*nodes, *configs)]
    if home != "global" and not any(node.get("id") == home for node in nodes):
        flat.insert(0, {"type": kind} | {key: item[key] for key in item if key not in _PARTS} | {"id": home})
    if kind == "tab":
        flat += [node for subflow in subflows for node in _flatten(subflow, "subflow")]
    return flat
