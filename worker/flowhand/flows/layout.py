"""Gives nodes positions: left to right along the wires, on the grid, with nothing covered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from flowhand.flows.cycles import finishing_order, reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, Wire, id_of, is_placed, ports_of
from flowhand.flows.groups import fitted, is_group, parents_in
from flowhand.flows.palette import Palette
from flowhand.flows.shapes import GRID, Box, Size, box_of, on_grid, size_of

# An inject node's button sticks out to the left, and a status hangs below.
_LEFT, _TOP = 60, 40
_COLUMN_GAP, _ROW_GAP = 60, 30

Position = tuple[int, int]


def lay_out(nodes: Sequence[Node], palette: Palette, context: Graph | None = None) -> list[Node]:
    """Copies of one tab's flow nodes and groups, in their order. `context` has the subflows that they use."""
    graph = Graph({"x": 0, "y": 0} | node if not is_placed(node) else node for node in nodes)
    context, parents = context or graph, parents_in(graph, Graph([]))
    inside: dict[str, list[str]] = {"": []} | {key: [] for key, n in graph.by_id.items() if is_group(n)}
    for key, parent in parents.items():
        inside[parent].append(key)
    placed = dict(graph.by_id)
    # Each group is laid out by itself, and then moves as one block, so that its frame takes in no other node.
    for level in (key for key in finishing_order(inside) if key in inside):
        blocks = {key: reachable([key], lambda each: inside.get(each, ())) for key in inside[level]}
        frames = {
            key: box for key in blocks if key in inside and (box := box_of(placed[key], palette, context))
        }
        sizes = {
            key: _block_size(frames[key]) if key in frames else size_of(placed[key], palette, context)
            for key in blocks
        }
        for key, (x, y) in _in_rows(_between(blocks, graph), sizes).items():
            if frame := frames.get(key):
                corner = sizes[key].at(x, y)
                right, down = on_grid(corner.left - frame.left), on_grid(corner.top - frame.top)
                placed |= {each: shifted(placed[each], right, down) for each in blocks[key]}
            else:
                placed[key] = _moved(placed[key], (x, y))
        if level:
            boxes = [box for key in blocks if (box := box_of(placed[key], palette, context))]
            placed[level] = fitted(placed[level], boxes)
    return [dict(placed.get(id_of(node), node)) for node in nodes]


def shifted(node: Node, right: int, down: int) -> Node:
    is_drawn = all(isinstance(node.get(axis), int | float) for axis in "xy")
    return node | {"x": node["x"] + right, "y": node["y"] + down} if is_drawn else node


def _block_size(frame: Box) -> Size:
    """With room to shift it by whole steps of the grid."""
    return Size(on_grid(frame.right - frame.left) + GRID, on_grid(frame.bottom - frame.top) + GRID)


def _between(blocks: dict[str, list[str]], graph: Graph) -> Graph:
    """A node for each block, with the wires that leave it for another."""
    block_of = {member: key for key, members in blocks.items() for member in members}
    ports = {
        key: [port for each in own for port in ports_of(graph.by_id[each])] for key, own in blocks.items()
    }
    return Graph(
        {"id": key, "wires": [[block_of[target] for target in port if target in block_of] for port in own]}
        for key, own in ports.items()
    )


def _in_rows(graph: Graph, sizes: dict[str, Size]) -> dict[str, Position]:
    positions: dict[str, Position] = {}
    top: float = _TOP
    for part in _parts(graph):
        positions |= _arrange(graph, {key: sizes[key] for key in part}, top)
        top = max(sizes[key].at(*positions[key]).bottom for key in part) + _ROW_GAP
    return positions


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
    """The sets of nodes that hang together by wires, each in the list's order."""
    neighbours = defaultdict(list)
    for key in graph.by_id:
        for other in (wire.target for wire in _drawn(graph.outgoing(key))):
            if other in graph.by_id:
                neighbours[key].append(other)
                neighbours[other].append(key)
    order = {key: at for at, key in enumerate(graph.by_id)}
    seen: set[str] = set()
    for root in graph.by_id:
        part = [] if root in seen else reachable([root], neighbours.__getitem__)
        seen.update(part)
        if part:
            yield sorted(part, key=order.__getitem__)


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
