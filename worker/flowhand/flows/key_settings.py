"""The properties of a node that say what it does, and how to make them fit. Mask a node first."""

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from flowhand.flows.export import Node

T = TypeVar("T")

# Most telling first.
_TELLING = (
    *(
        "topic",
        "url",
        "method",
        "entityId",
        "entity_id",
        "entityid",
        "entities",
        "action",
        "service",
        "command",
    ),
    *("filename", "host", "broker", "port", "address", "crontab", "repeat", "payload", "property", "rules"),
    *("timeout", "timeoutUnits", "duration", "units", "func", "template", "query", "label", "info"),
)
_RANK = {name: rank for rank, name in enumerate(_TELLING)}
_LAYOUT = {"id", "type", "name", "z", "g", "x", "y", "w", "h", "l", "d", "wires", "links", "icon", "style"}
_LAYOUT |= {"noerr", "order", "width", "height", "className", "inputLabels", "outputLabels", "credentials"}
# What the editor fills in, whatever the user wants.
_USUAL: dict[str, tuple[Any, ...]] = {
    "onceDelay": (0.1, "0.1"),
    "outputs": (1, "1"),
    "inputs": (0, 1),
    "timeout": (0,),
    "tosidebar": (True,),
    "active": (True,),
    "complete": ("false",),
    "statusType": ("auto",),
    "rap": (True,),
    "rh": (0,),
    "pt": ("msg",),
    "propertyType": ("msg",),
    "checkall": ("true",),
    "datatype": ("auto", "auto-detect"),
    "props": ([{"p": "payload"}, {"p": "topic", "vt": "str"}],),
    "birthQos": ("0",),
    "closeQos": ("0",),
    "willQos": ("0",),
    "birthRetain": ("false",),
    "closeRetain": ("false",),
    "willRetain": ("false",),
}


def key_settings(node: Node) -> dict[str, Any]:
    """Without layout, empty values and the editor's defaults."""
    names = telling_first(node.keys() - _LAYOUT)
    kept = {name: _pruned(node[name]) for name in names if not is_usual(name, node[name])}
    return {name: value for name, value in kept.items() if not _is_empty(value)}


def telling_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (_RANK.get(name, len(_RANK)), name))


def is_usual(name: str, value: object) -> bool:
    # Off is the default of nearly every switch, but not of a debug node's, and a payload is no switch.
    return value in _USUAL.get(name, ()) or (value is False and name not in ("active", "payload"))


def gist(node: Node, width: int) -> str:
    """Key settings on one line."""
    pairs = []
    for name, value in key_settings(node).items():
        shown = value if isinstance(value, str) else compact_json(value).replace('"', "")
        pairs.append(f"{name}={clip(' '.join(shown[: width * 4].split()), max(40, width * 2 // 3))}")
    return clip(" ".join(pairs), width)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def clipped(value: Any, width: int) -> Any:
    """A copy in which each text has `width` characters at most, and each list a like share."""
    most = max(3, width // 20)
    if isinstance(value, str):
        return clip(value, width)
    if isinstance(value, list):
        return [clipped(item, width) for item in value[:most]] + ["…"] * (len(value) > most)
    if isinstance(value, dict):
        kept = {clip(name, 80): clipped(item, width) for name, item in list(value.items())[: most + 40]}
        return kept | ({"…": "…"} if len(value) > most + 40 else {})
    return value


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else compact_json(value)


def size(value: object) -> int:
    """Its length as JSON text with spaces, which is the longer way to write it."""
    return len(json.dumps(value, ensure_ascii=False))


def first_fit(budget: int, render: Callable[[int], T], widths: Iterable[int]) -> T | None:
    return next((shown for shown in map(render, widths) if size(shown) <= budget), None)


def leading(items: Iterable[T], budget: int) -> list[T]:
    """As many from the start as fit."""
    kept = []
    for item in items:
        if (budget := budget - size(item) - 2) < 0:
            break
        kept.append(item)
    return kept


def _pruned(value: Any) -> Any:
    if isinstance(value, list):
        return [_pruned(item) for item in value]
    if isinstance(value, dict):
        return {name: _pruned(item) for name, item in value.items() if item not in _USUAL.get(name, ("",))}
    return value


def _is_empty(value: Any) -> bool:
    return value is None or value in ("", [], {})
