"""How a new flow sends through a deployed node whose secret cannot be copied: by a `link in` before it."""

import hashlib
from collections.abc import Sequence

from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, links_of

_SENDERS = ("e-mail", "http request")
_LEFT, _DOWN = 140, 40


def link_to(sender: Node) -> Node:
    """`with_entrances` adds its other end."""
    return {"type": "link out", "mode": "link", "links": [_entrance_of(sender)]}


def can_link_to(sender: Node, graph: Graph) -> bool:
    tab = graph.tabs.get(home_of(sender))
    return tab is not None and not tab.get("locked")


def with_entrances(before: Sequence[Node], after: list[Node]) -> list[Node]:
    """With the `link in` for each new `link_to`. All flows that use one sender share it."""
    old = {id_of(node): links_of(node) for node in before if node.get("type") == "link out"}
    links = [node for node in after if node.get("type") == "link out"]
    wanted = {key for node in links for key in links_of(node) if key not in old.get(id_of(node), ())}
    by_id, made = {id_of(node): node for node in after}, {}
    for sender in (node for node in after if wanted and node.get("type") in _SENDERS):
        if (key := _entrance_of(sender)) in wanted:
            callers = [id_of(node) for node in links if key in links_of(node)]
            made[key] = (by_id.get(key) or _entrance(key, sender, after)) | {"links": callers}
    return [*(made.pop(id_of(node), node) for node in after), *made.values()]


def _entrance_of(sender: Node) -> str:
    return hashlib.sha256(f"{id_of(sender)} entrance".encode()).hexdigest()[:16]


def _entrance(key: str, sender: Node, nodes: Sequence[Node]) -> Node:
    """Below all else on the tab, where it covers nothing."""

    def at(node: Node, axis: str) -> float:
        return value if isinstance(value := node.get(axis), int | float) else 0

    lowest = max(at(node, "y") + at(node, "h") for node in nodes if home_of(node) == home_of(sender))
    place = {"z": home_of(sender), "x": max(at(sender, "x") - _LEFT, _DOWN), "y": lowest + _DOWN}
    return {"id": key, "type": "link in", "name": "", **place, "wires": [[id_of(sender)]]}
