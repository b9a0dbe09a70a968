"""Keeps groups whole: a member's `g`, the group's `nodes`, its `style`, and bounds that hold its members."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from flowhand.flows.cycles import finishing_order, reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, as_id, home_of, id_of, ids_in, is_placed, text
from flowhand.flows.palette import Palette
from flowhand.flows.shapes import Box, around, box_of, label_width

# The editor's own margin, and the room for a line of the label.
PADDING, LABEL_HEIGHT = 26, 16
_EMPTY = Box(40, 40, 80, 80)


def is_group(node: Node) -> bool:
    return node.get("type") == "group"


def group_of(node: Node) -> str:
    return as_id(node.get("g"))


def in_group(node: Node, group: str) -> Node:
    return node | {"g": group} if group else {name: value for name, value in node.items() if name != "g"}


def groups_around(node: Node, graph: Graph) -> list[Node]:
    """The innermost first."""
    keys = reachable([group_of(node)], lambda key: [group_of(graph.by_id.get(key, {}))])
    return [graph.by_id[key] for key in keys if is_group(graph.by_id.get(key, {}))]


def with_style(group: Node) -> Node:
    """The editor throws at a group with no `style`, and then draws none of the tab's groups."""
    return group if isinstance(group.get("style"), dict) else group | {"style": {"label": True}}


def parents_in(graph: Graph, before: Graph) -> dict[str, str]:
    """Each node's group, or "". Either side may state it, and the one that differs from `before` counts."""
    listed = {key: ids_in(node.get("nodes")) for key, node in graph.by_id.items() if is_group(node)}
    had = {key: set(ids_in(before.by_id.get(key, {}).get("nodes"))) for key in listed}
    joined = {member: key for key, members in listed.items() for member in members if member not in had[key]}
    left = {(member, key) for key, members in listed.items() for member in had[key].difference(members)}
    parents = {}
    for key, node in graph.by_id.items():
        parent = group_of(node)
        if parent == group_of(before.by_id.get(key, {})):
            parent = joined.get(key, "" if (key, parent) in left else parent)
        fits = parent in listed and home_of(graph.by_id[parent]) == home_of(node)
        parents[key] = parent if fits and (is_placed(node) or is_group(node)) else ""
    return parents


def regrouped(nodes: Sequence[Node], before: Graph, palette: Palette) -> list[Node]:
    """The nodes, with each group made whole that has changed since `before`, or whose members have."""
    graph = Graph(nodes)
    parents = parents_in(graph, before)
    changed = [key for key, node in graph.by_id.items() if node != before.by_id.get(key)]
    former = [group_of(before.by_id.get(key, {})) for key in changed]
    touched = set(reachable([*changed, *former], lambda key: [parents.get(key, "")])) - {""}
    members, made = defaultdict(list), dict(graph.by_id)
    for key, parent in parents.items():
        members[parent].append(key)
        if made[key].get("g") != (parent or None) and {key, parent, group_of(made[key])} & touched:
            touched.update(reachable([key, group_of(made[key])], lambda each: [parents.get(each, "")]))
            touched.discard("")
            made[key] = in_group(made[key], parent)
    groups = {key: members[key] for key, node in made.items() if key in touched and is_group(node)}
    for key in (each for each in finishing_order(groups) if each in groups):  # Inner groups come first.
        listed = [each for each in ids_in(made[key].get("nodes")) if parents.get(each) == key]
        group = with_style(made[key]) | {"nodes": list(dict.fromkeys([*listed, *members[key]]))}
        boxes = _boxes(map(made.__getitem__, members[key]), palette, graph)
        was = before.by_id.get(key)
        is_same = not was or boxes == _boxes(_listed(was, before.by_id, members[key]), palette, before)
        own = box_of(group, palette, graph)
        is_drawn = own and "w" in group and "h" in group and all(map(own.holds, boxes))
        made[key] = group if is_drawn and (is_same or not boxes) else fitted(group, boxes)
    return [made[id_of(node)] if graph.by_id.get(id_of(node)) is node else node for node in nodes]


def fitted(group: Node, members: Collection[Box]) -> Node:
    inner, name = around(members) if members else _EMPTY, text(group, "name")
    left, top = inner.left - PADDING, inner.top - PADDING - LABEL_HEIGHT * bool(name)
    width = max(inner.right + PADDING - left, label_width(name) + PADDING)
    return group | {"x": int(left), "y": int(top), "w": int(width), "h": int(inner.bottom + PADDING - top)}


def _listed(group: Node, nodes: Mapping[str, Node], order: Sequence[str]) -> list[Node]:
    """Its members, with those in `order` first."""
    own = dict.fromkeys(ids_in(group.get("nodes")))
    return [nodes[key] for key in dict.fromkeys([*order, *own]) if key in own and key in nodes]


def _boxes(nodes: Iterable[Node], palette: Palette, graph: Graph) -> list[Box]:
    return [box for node in nodes if (box := box_of(node, palette, graph))]
