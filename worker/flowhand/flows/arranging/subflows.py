"""Makes a subflow from nodes, and puts one instance of it in their place."""

from copy import deepcopy

from flowhand.errors import Failure
from flowhand.flows.arranging.flow_context import require_apart
from flowhand.flows.arranging.outcome import Arranged
from flowhand.flows.arranging.selection import Selection, free_name, replacing
from flowhand.flows.arranging.surroundings import (
    WATCHERS,
    Surroundings,
    require_same_surroundings,
    settings_text,
)
from flowhand.flows.arranging.tidying import laid_out
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.fresh import is_editors_id, new_id
from flowhand.flows.graph import SUBFLOW_PREFIX, Graph, id_of, ids_in, ports_of
from flowhand.flows.groups import in_group, is_group, regrouped
from flowhand.flows.layout import place
from flowhand.flows.palette import Palette
from flowhand.flows.renaming import Renaming
from flowhand.flows.words.edits import node_names
from flowhand.flows.words.phrasing import Say

_LINKS = ("link in", "link out", "link call")
# These mean something else one level further in, or under another id.
_OF_THE_PLACE = ("$parent.", "NR_NODE_ID", "NR_NODE_PATH", "NR_SUBFLOW_")
# What the editor gives a subflow. It would add them at its next deploy, which an undo takes for an edit.
_AS_THE_EDITOR_SAVES = {"info": "", "category": "", "env": [], "meta": {}, "color": "#DDAA99"}


def as_subflow(chosen: Selection, name: str, palette: Palette, say: Say) -> Arranged:
    """The nodes get new ids: one that keeps its id goes on running on its tab after a partial deploy."""
    chosen.require_on_tab()
    _require_fit(chosen)
    graph, key, instance_id = chosen.graph, new_id(), new_id()
    keys = require_apart(chosen.nodes.values(), chosen.rest, graph)
    ids = {old: new_id() for old in chosen.nodes}
    entries, exits = _entries(chosen), _exits(chosen)
    subflow: Node = {
        "id": key,
        "type": "subflow",
        "name": name or free_name("Subflow", graph.subflows.values()),
        "in": [{"wires": [{"id": ids[each]} for each in entries]}] if entries else [],
        "out": [{"wires": [{"id": ids[each], "port": at} for each, at in ends]} for ends in exits.values()],
    } | deepcopy(_AS_THE_EDITOR_SAVES)
    renaming = Renaming(ids, graph, palette)
    inside = [renaming.of(deepcopy(_cut_off(node, chosen))) | {"z": key} for node in chosen.nodes.values()]
    drawn = [node for node in chosen.nodes.values() if not is_group(node)] or chosen.outermost
    first = chosen.nodes[entries[0]] if entries else drawn[0]
    instance: Node = {"id": instance_id, "type": SUBFLOW_PREFIX + key, "z": chosen.home, "name": ""}
    instance |= {"x": first.get("x"), "y": first.get("y"), "wires": list(map(list, exits))}
    made = {id_of(node): _turned_to(instance_id, node, chosen) for node in chosen.rest}
    made |= chosen.shared_configs() | {id_of(first): in_group(instance, chosen.common_group)}
    kept = [node for node in replacing(graph.nodes, made) if id_of(node) not in chosen.nodes]
    after = Graph([*kept, subflow, *inside])
    beside = [node for node in chosen.rest if not is_group(node)]
    (placed,) = place([after.by_id[instance_id]], beside, palette, after)
    nodes = replacing(after.nodes, laid_out(after, key, palette) | {instance_id: placed})
    nodes = regrouped(nodes, graph, palette)
    require_same_surroundings(
        Surroundings(graph), Surroundings(Graph(nodes), {key: placed}), chosen.home, ids, {}
    )
    about = {"name": say.exact(subflow["name"]), "inputs": len(subflow["in"]), "outputs": len(exits)}
    told = [say("arranging.subflow", nodes=node_names(drawn, say), **about), say("arranging.same")]
    told += [say("arranging.context_stays", keys=say.listed(list(map(say.exact, keys))))] if keys else []
    return Arranged(nodes, told, [chosen.home], replaced=ids)


def _require_fit(chosen: Selection) -> None:
    graph = chosen.graph
    others = [
        (node, settings_text(node, Graph([]))) for key, node in graph.by_id.items() if key not in chosen.nodes
    ]
    for key, node in chosen.nodes.items():
        if node.get("type") in _LINKS:
            raise Failure("invalid_request", "arranging.link", node=mention(node))
        if node.get("type") == "inject" and not any(map(node.get, ("repeat", "crontab", "once"))):
            raise Failure("invalid_request", "arranging.button", node=mention(node))
        if name := next((each for each in _OF_THE_PLACE if each in settings_text(node, Graph([]))), None):
            raise Failure("invalid_request", "arranging.variable", node=mention(node), name=name.strip("._"))
        if is_editors_id(key) and (other := next((each for each, said in others if key in said), None)):
            raise Failure("invalid_request", "arranging.named", node=mention(node), other=mention(other))


def _entries(chosen: Selection) -> list[str]:
    """A subflow has one input, so whatever feeds the selection must feed the same nodes."""
    fed = [
        own
        for node in chosen.rest
        for port in ports_of(node)
        if (own := [target for target in port if target in chosen.nodes])
    ]
    for own in fed:
        if differing := set(own) ^ set(fed[0]):
            one = min(differing)
            other = next(each for each in (*fed[0], *own) if each != one)
            about = {"node": mention(chosen.nodes[one]), "other": mention(chosen.nodes[other])}
            raise Failure("invalid_request", "arranging.entries", **about)
    return fed[0] if fed else []


def _exits(chosen: Selection) -> dict[tuple[str, ...], list[tuple[str, int]]]:
    """An output for each list of targets outside, with the nodes and ports that send to it."""
    found: dict[tuple[str, ...], list[tuple[str, int]]] = {}
    for key, node in chosen.nodes.items():
        for at, port in enumerate(ports_of(node)):
            if targets := tuple(target for target in port if target not in chosen.nodes):
                found.setdefault(targets, []).append((key, at))
    return found


def _cut_off(node: Node, chosen: Selection) -> Node:
    wires = [[target for target in port if target in chosen.nodes] for port in ports_of(node)]
    return chosen.lifted(node) | ({"wires": wires} if wires else {})


def _turned_to(instance: str, node: Node, chosen: Selection) -> Node:
    """With the instance in place of the selected nodes, in its wires and its scope."""

    def turned(ids: list[str]) -> list[str]:
        return list(dict.fromkeys(instance if each in chosen.nodes else each for each in ids))

    if any(target in chosen.nodes for port in ports_of(node) for target in port):
        node = node | {"wires": list(map(turned, ports_of(node)))}
    scope = ids_in(node.get("scope")) if node.get("type") in WATCHERS else []
    return node | {"scope": turned(scope)} if chosen.nodes.keys() & scope else node
