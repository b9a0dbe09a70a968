"""Builds a blueprint's tab so that it can be built again: the same step always gets the same node."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from flowhand.flows.adopt import Adoption
from flowhand.flows.export import Node
from flowhand.flows.graph import DRAWINGS, Graph, home_of, id_of
from flowhand.flows.palette import Palette
from flowhand.flows.renaming import Renaming

_PLACE = ("x", "y", "g")


def on_tab(new: Adoption, tab_id: str, palette: Palette) -> Adoption:
    """With ids that follow from the tab's and the compiler's."""
    graph = Graph(new.nodes)
    own = set(map(id_of, graph.members(new.tab_id)))
    ids = {new.tab_id: tab_id} | {
        made: hashlib.sha256(f"{tab_id} {given}".encode()).hexdigest()[:16]
        for given, made in new.ids.items()
        if made in own
    }
    nodes = list(map(Renaming(ids, graph, palette).of, new.nodes))
    return replace(new, tab_id=tab_id, nodes=nodes, ids={k: ids.get(v, v) for k, v in new.ids.items()})


def rebuilt(deployed: Sequence[Node], new: Adoption) -> list[Node]:
    """All the flows, with `new` in place of its tab. Notes stay, and so does the layout of the same nodes."""
    graph, made = Graph(deployed), {id_of(node): node for node in new.nodes}
    old = {id_of(node): node for node in graph.members(new.tab_id) if node.get("type") not in DRAWINGS}
    is_same_shape = old.keys() == {key for key, node in made.items() if home_of(node) == new.tab_id}
    made[new.tab_id] = graph.tabs[new.tab_id] | {
        key: made[new.tab_id].get(key, "") for key in ("label", "info")
    }
    for key, node in old.items() if is_same_shape else ():
        made[key] |= {name: node[name] for name in _PLACE if name in node}
    nodes = []
    for node in deployed:
        if id_of(node) in made:
            nodes.append(made.pop(id_of(node)))
        elif home_of(node) != new.tab_id or is_same_shape:
            nodes.append(node)
        elif node.get("type") == "comment":
            # Its group goes, as it would name nodes that are gone.
            nodes.append({name: value for name, value in node.items() if name != "g"})
    return [*nodes, *made.values()]
