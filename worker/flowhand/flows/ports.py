"""How many inputs and outputs a node has, which often depends on its settings."""

from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, items, subflow_of
from flowhand.flows.palette import Palette


def output_count(node: Node, palette: Palette, graph: Graph) -> int | None:
    """As the editor draws it. None when it cannot be known, or when any number will do."""
    if subflow := graph.subflows.get(subflow_of(node)):
        return len(items(subflow, "out"))
    kind = palette.of(node)
    if kind is None:
        return None
    if "outputs" not in kind.defaults:
        return kind.outputs
    stated = _count(node.get("outputs"))
    if stated is None and kind.name == "switch":
        return len(items(node, "rules"))
    return stated


def has_input(node: Node, palette: Palette, graph: Graph) -> bool:
    """True too when it cannot be known."""
    if subflow := graph.subflows.get(subflow_of(node)):
        return bool(items(subflow, "in"))
    kind = palette.of(node)
    if kind is None:
        return True
    stated = _count(node.get("inputs")) if "inputs" in kind.defaults else None
    return (kind.inputs if stated is None else stated) != 0


def _count(value: object) -> int | None:
    """Older editors saved these as text."""
    digits = str(value).strip() if isinstance(value, str | int) else ""
    return int(digits) if digits.isdecimal() and len(digits) <= 4 else None
