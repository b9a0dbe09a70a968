"""Gives nodes positions: left to right along the wires, on the grid, with nothing covered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from flowhand.flows.cycles import finishing_order, reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, Wire, as_id, id_of, ids_in
from flowhand.flows.palette import Palette
from flowhand.flows.shapes import GRID, Box, Size, box_of, on_grid, size_of

# An inject node's button sticks out to the left, and a status hangs below.
_LEFT, _TOP = 60, 40
_COLUMN_GAP, _ROW_GAP = 60, 30
_GROUP_PADDING = 25

Position = tuple[int, int]


def lay_out(nodes: Sequence[Node], palette: Palette, context: Graph | None = None) -> list[Node]:
    """Copies of one tab's flow nodes and groups, in their order. `context` has the subflows that they use."""
    graph = Graph(nodes)
    positions: dict[str, Position] = {}
    top: float = _TOP
    for part in _parts(graph):
        sizes = {key: size_of(graph.by_id[key], palette, context or graph) for key in part}
        room = 2 * _GROUP_PADDING * any(graph.by_id[key].get("g") for key in part)
        positions |= _arrange(graph, sizes, top + room)
        top = max(sizes[key].at(*positions[key]).bottom for key in part) + _ROW_GAP + room
    placed = Graph(_moved(node, positions.get(id_of(node))) for node in nodes)
    _fit_groups(placed, palette, context or graph)
    return placed.nodes


def place(added: Sequence[Node], existing: Sequence[Node], palette: Palette, context: Graph) -> list[Node]:
    """Copies of `added`, each near what it is wired to. One whose own position is free keeps it."""
    graph = Graph([*existing, *added])
    boxes = {id_of(node): box for node in existing if (box := box_of(node, palette, context))}
    positions: dict[str, Position] = {}
    for key in _in_flow_order(graph, [id_of(node) for node in added]):
        own = box_of(graph.by_id[key], palette, context)
        if own is None or min(own.left, own.top) < 0 or any(own.meets(box) for box in boxes.values()):
            size = size_of(graph.by_id[key], palette, context)
            positions[key] = _first_free(_wanted(graph, key, size, boxes), size, boxes)
            own = size.at(*positions[key])
        boxes[key] = own
    return [_moved(node, positions.get(id_of(node))) for node in added]


def is_tidy(nodes: Sequence[Node], palette: Palette, context: Graph) -> bool:
    """Every node has a position, and none covers another."""
    cells: dict[tuple[int, int], list[Box]] = defaultdict(list)
    for node in nodes:
        if node.get("type") == "group":
            continue
        if (box := box_of(node, palette, context)) is None:
            return False
        for cell in product(_cells(box.left, box.right), _cells(box.top, box.bottom)):
            if any(map(box.meets, cells[cell])):
                return False
            cells[cell].append(box)
    return True


def _cells(start: float, end: float) -> range:
    return range(int(start // 200), int(end // 200) + 1)


def _moved(node: Node, position: Position | None) -> Node:
    return node | {"x": position[0], "y": position[1]} if position else dict(node)


def _drawn(wires: list[Wire]) -> list[Wire]:
    return [wire for wire in wires if not wire.link and wire.source != wire.target]


def _parts(graph: Graph) -> Iterator[list[str]]:
    """The sets of nodes that hang together by wires or in a group, each in the list's order."""
    neighbours = defaultdict(list)
    for key, node in graph.by_id.items():
        for other in (*(wire.target for wire in _drawn(graph.outgoing(key))), as_id(node.get("g"))):
            if other in graph.by_id:
                neighbours[key].append(other)
                neighbours[other].append(key)
    order = {key: at for at, key in enumerate(graph.by_id)}
    seen: set[str] = set()
    for root in graph.by_id:
        part = [] if root in seen else reachable([root], neighbours.__getitem__)
        seen.update(part)
        if drawn := [key for key in part if graph.by_id[key].get("type") != "group"]:
            yield sorted(drawn, key=order.__getitem__)


def _in_flow_order(graph: Graph, keys: list[str]) -> list[str]:
    """Each node after those that feed it, but for wires that close a loop."""
    members = set(keys)
    starts_first = sorted(keys, key=lambda key: bool(_drawn(graph.incoming(key))))
    edges = {
        key: [wire.target for wire in _drawn(graph.outgoing(key)) if wire.target in members]
        for key in starts_first
    }
    return finishing_order(edges)[::-1]


def _columns(graph: Graph, keys: list[str]) -> list[list[str]]:
    depth: dict[str, int] = {}
    for key in _in_flow_order(graph, keys):
        sources = (depth[wire.source] for wire in _drawn(graph.incoming(key)) if wire.source in depth)
        depth[key] = max(sources, default=-1) + 1
    columns: list[list[str]] = [[] for _ in range(max(depth.values()) + 1)]
    for key in keys:
        columns[depth[key]].append(key)
    return columns


def _arrange(graph: Graph, sizes: dict[str, Size], top: float) -> dict[str, Position]:
    positions: dict[str, Position] = {}
    left: float = _LEFT
    lanes: list[int] = []
    columns = _columns(graph, list(sizes))
    depth = {key: at for at, column in enumerate(columns) for key in column}
    for at, column in enumerate(columns):
        # Level with its feeders, and in the order of their ports, so that few wires cross.
        wanted = {key: _level(graph, key, positions) for key in column}
        floor = top
        for key in sorted(column, key=wanted.__getitem__):
            size = sizes[key]
            y = max(on_grid(floor + size.height / 2), on_grid(wanted[key][0] - GRID / 2))
            for lane in lanes:
                if abs(y - lane) < (clear := size.height / 2 + _ROW_GAP):
                    y = on_grid(lane + clear)
            positions[key] = on_grid(left + size.width / 2), y
            floor = y + size.height / 2 + _ROW_GAP
        left = max(sizes[key].at(*positions[key]).right for key in column) + _COLUMN_GAP
        # A wire that skips the next column needs room there, or it would seem to end at the node in its way.
        lanes = sorted(
            positions[key][1]
            for key in column
            if any(depth.get(wire.target, 0) > at + 1 for wire in _drawn(graph.outgoing(key)))
        )
    return positions


def _level(graph: Graph, key: str, positions: dict[str, Position]) -> tuple[float, int]:
    wires = [wire for wire in _drawn(graph.incoming(key)) if wire.source in positions]
    if not wires:
        return 0, 0
    return sum(positions[wire.source][1] for wire in wires) / len(wires), min(wire.port for wire in wires)


def _fit_groups(graph: Graph, palette: Palette, context: Graph) -> None:
    groups = {
        key: ids_in(node.get("nodes")) for key, node in graph.by_id.items() if node.get("type") == "group"
    }
    for key in finishing_order(groups):  # Inner groups come first.
        members = (graph.by_id.get(member, {}) for member in groups.get(key, ()))
        if boxes := [box for member in members if (box := box_of(member, palette, context))]:
            left, top = min(box.left for box in boxes), min(box.top for box in boxes)
            right, bottom = max(box.right for box in boxes), max(box.bottom for box in boxes)
            graph.by_id[key].update(
                x=int(left - _GROUP_PADDING),
                y=int(top - _GROUP_PADDING),
                w=int(right - left + 2 * _GROUP_PADDING),
                h=int(bottom - top + 2 * _GROUP_PADDING),
            )


def _wanted(graph: Graph, key: str, size: Size, boxes: dict[str, Box]) -> tuple[float, float]:
    reach = _COLUMN_GAP + size.width / 2
    if feeders := [boxes[wire.source] for wire in _drawn(graph.incoming(key)) if wire.source in boxes]:
        last = max(feeders, key=lambda box: box.right)
        return last.right + reach, (last.top + last.bottom) / 2
    if fed := [boxes[wire.target] for wire in _drawn(graph.outgoing(key)) if wire.target in boxes]:
        first = min(fed, key=lambda box: box.left)
        return first.left - reach, (first.top + first.bottom) / 2
    return 0, max((box.bottom + _ROW_GAP for box in boxes.values()), default=0) + size.height / 2


def _first_free(wanted: tuple[float, float], size: Size, boxes: dict[str, Box]) -> Position:
    x, y = on_grid(max(wanted[0], _LEFT + size.width / 2)), on_grid(max(wanted[1], _TOP + size.height / 2))
    for box in sorted(boxes.values(), key=lambda box: box.top):
        if size.at(x, y).meets(box, GRID):
            y = on_grid(box.bottom + _ROW_GAP + size.height / 2)
    return x, y
