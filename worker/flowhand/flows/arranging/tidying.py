"""Lays a tab or subflow out anew. The runtime reads no position, and the file's order stays."""

from flowhand.flows.arranging.outcome import Arranged
from flowhand.flows.arranging.selection import replacing
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, is_placed
from flowhand.flows.groups import is_group
from flowhand.flows.layout import lay_out, shifted
from flowhand.flows.palette import Palette
from flowhand.flows.shapes import box_of
from flowhand.flows.subflow_edits import with_whole_ports
from flowhand.flows.words.phrasing import Say

_ROOM_FOR_THE_INPUT = 80


def tidied(graph: Graph, home: str, palette: Palette, say: Say) -> Arranged:
    nodes = replacing(graph.nodes, laid_out(graph, home, palette))
    return Arranged(nodes, [say("arranging.tidied")], [home])


def laid_out(graph: Graph, home: str, palette: Palette) -> dict[str, Node]:
    """By id. What was higher up stays so, which keeps a comment above the nodes that it is about."""

    def reading_order(node: Node) -> tuple[float, float]:
        box = box_of(node, palette, graph)
        return (box.top, box.left) if box else (0, 0)

    drawn = [node for node in graph.members(home) if is_placed(node) or is_group(node)]
    placed = lay_out(sorted(drawn, key=reading_order), palette, graph)
    if subflow := graph.subflows.get(home):
        placed = [shifted(node, _ROOM_FOR_THE_INPUT, 0) for node in placed]
        boxes = [box for node in placed if (box := box_of(node, palette, graph))]
        placed.append(with_whole_ports(subflow, boxes, anew=True))
    return {id_of(node): node for node in placed}
