"""Puts nodes into a group, and takes a group away from around its nodes."""

from flowhand.errors import Failure
from flowhand.flows.arranging.outcome import Arranged
from flowhand.flows.arranging.selection import Selection, replacing
from flowhand.flows.arranging.surroundings import Surroundings, require_same_surroundings
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.fresh import new_id
from flowhand.flows.graph import Graph, id_of
from flowhand.flows.groups import group_of, in_group, is_group, regrouped, with_style
from flowhand.flows.layout import shifted
from flowhand.flows.palette import Palette
from flowhand.flows.shapes import GRID, box_of, on_grid
from flowhand.flows.words.edits import node_names
from flowhand.flows.words.phrasing import Say


def grouped(chosen: Selection, name: str, palette: Palette, say: Say) -> Arranged:
    graph, key = chosen.graph, new_id()
    group = in_group({"id": key, "type": "group", "z": chosen.home, "name": name}, chosen.common_group)
    made = {id_of(node): with_style(node) for node in chosen.rest if is_group(node)}
    made |= {id_of(node): in_group(node, key) for node in chosen.outermost}
    nodes = regrouped([*replacing(graph.nodes, made), group], graph, palette)
    require_same_surroundings(Surroundings(graph), Surroundings(Graph(nodes)), chosen.home, {}, {})
    told = [say("arranging.grouped", nodes=node_names(chosen.outermost, say))]
    if not chosen.common_group and (moved := _clear_of_others(Graph(nodes), chosen, key, palette)):
        nodes = replacing(nodes, moved)
        told.append(say("arranging.set_apart"))
    return Arranged(nodes, [*told, say("arranging.same")], [chosen.home])


def ungrouped(graph: Graph, home: str, key: str, palette: Palette, say: Say) -> Arranged:
    """`key` is a group's id, or that of a node in it."""
    node = graph.by_id[key]
    if not is_group(group := node if is_group(node) else graph.by_id.get(group_of(node), {})):
        raise Failure("invalid_request", "arranging.no_group", node=mention(node))
    freed = {
        id_of(each): in_group(each, group_of(group))
        for each in graph.members(home)
        if group_of(each) == id_of(group)
    }
    nodes = regrouped([each for each in replacing(graph.nodes, freed) if each is not group], graph, palette)
    require_same_surroundings(Surroundings(graph), Surroundings(Graph(nodes)), home, {}, {})
    return Arranged(nodes, [say("arranging.ungrouped", node=node_names([group], say))], [home])


def _clear_of_others(graph: Graph, chosen: Selection, key: str, palette: Palette) -> dict[str, Node]:
    """The group and its members below all else, if its frame would take in other nodes."""
    frame = box_of(graph.by_id[key], palette, graph)
    others = [box for node in chosen.rest if (box := box_of(graph.by_id[id_of(node)], palette, graph))]
    if not frame or not any(map(frame.meets, others)):
        return {}
    down = on_grid(max(box.bottom for box in others) + GRID - frame.top)
    return {each: shifted(graph.by_id[each], 0, down) for each in (key, *chosen.nodes)}
