"""The room that a node takes on the editor's canvas. `x` and `y` are its centre."""

import math
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, items, records, subflow_of, text, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.ports import output_count

GRID = 20

# Widths in pixels of the editor's 14 px Helvetica, rounded up.
_LETTERS = {
    letter: width
    for width, letters in (
        (4, "iljtfI .,:;!'|/\\[]"),
        (5, 'r-()"{}'),
        (7, "cksvxyzJ"),
        (12, "m"),
        (15, "WM@%"),
    )
    for letter in letters
} | {"w": 11}
# What an unnamed node shows in place of a name.
_SHOWN = ("topic", "url", "filename", "command", "files", "tag", "complete", "host", "addr")
# Room for a label that the editor's code words, such as "limit 1 msg/s".
_WORDED = {
    "delay": 180,
    "trigger": 180,
    "range": 140,
    "catch": 140,
    "status": 140,
    "complete": 140,
    "rbe": 260,
}
_LONGEST_LABEL = 500


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Box", margin: float = 0) -> bool:
        return (
            self.left < other.right + margin
            and other.left < self.right + margin
            and self.top < other.bottom + margin
            and other.top < self.bottom + margin
        )

    def holds(self, other: "Box") -> bool:
        return around([self, other]) == self


def around(boxes: Collection[Box]) -> Box:
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    return Box(left, top, max(box.right for box in boxes), max(box.bottom for box in boxes))


@dataclass(frozen=True)
class Size:
    width: int
    height: int

    def at(self, x: float, y: float) -> Box:
        return Box(x - self.width / 2, y - self.height / 2, x + self.width / 2, y + self.height / 2)


def on_grid(value: float) -> int:
    return math.ceil(value / GRID) * GRID


def size_of(node: Node, palette: Palette, graph: Graph) -> Size:
    kind = text(node, "type")
    if kind == "junction":
        return Size(10, 10)
    outputs = output_count(node, palette, graph) or len(items(node, "wires"))
    if not node.get("l", kind not in ("link in", "link out")):
        return Size(30, max(30, 15 * outputs))
    lines = _label(node, graph)[:_LONGEST_LABEL].split("\\n ")
    # The icon and the padding take 57 px.
    width = on_grid(max(map(label_width, lines)) + 57)
    least = 100 if text(node, "name") else _WORDED.get(kind, 100)
    return Size(max(width, least), max(6 + 24 * len(lines), 15 * outputs))


def label_width(line: str) -> int:
    return sum(map(_letter_width, line[:_LONGEST_LABEL]))


def box_of(node: Node, palette: Palette, graph: Graph) -> Box | None:
    """None for a node with no usable position. A group's `x` and `y` are its corner."""
    x, y = _coordinate(node.get("x")), _coordinate(node.get("y"))
    if x is None or y is None:
        return None
    if node.get("type") == "group":
        return Box(x, y, x + (_coordinate(node.get("w")) or 0), y + (_coordinate(node.get("h")) or 0))
    return size_of(node, palette, graph).at(x, y)


def _coordinate(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) < 1e9 else None


def _label(node: Node, graph: Graph) -> str:
    if title := title_of(node) or title_of(graph.subflows.get(subflow_of(node), {})):
        return title
    kind = text(node, "type")
    if kind == "inject":
        payload = "timestamp" if node.get("payloadType") == "date" else str(node.get("payload", ""))
        return f"{text(node, 'topic')}:{payload[:24]} ↻"
    if kind == "change":
        return next((f"{rule.get('t')} global.{rule.get('p')}" for rule in records(node, "rules")), kind)
    if kind == "link call":
        return max((title_of(graph.by_id.get(str(key), {})) for key in items(node, "links")), default=kind)
    shown = max((text(node, name) for name in _SHOWN), key=len)
    prefix = {"http in": "[delete] ", "debug": "msg."}.get(kind, "")
    return max(kind, "" if kind == "http request" else prefix + shown, key=len)


def _letter_width(letter: str) -> int:
    if letter in _LETTERS:
        return _LETTERS[letter]
    if unicodedata.east_asian_width(letter) in "WF":
        return 18
    return 11 if letter.isupper() else 8 if letter.isascii() else 9
