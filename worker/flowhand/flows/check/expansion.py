"""The nodes as they run: each subflow instance as a copy of its inside, and variables filled in."""

from collections.abc import Mapping, Sequence

from flowhand.flows.env import globals_of, looked_up, variable_in, variables_of
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, as_id, home_of, id_of, ids_in, links_of, ports_of, records, subflow_of

# Nested instances multiply. Those beyond this many copies stay closed.
_MOST_COPIES = 20_000
_DEEPEST_GROUP = 20

_Scopes = Sequence[Mapping[str, Node]]


class Expansion:
    """Of the enabled nodes. An instance's input and outputs become junctions."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.nodes: list[Node] = []
        # For each copy: the instance on a tab that it belongs to, and the node that it was copied from.
        self.origins: dict[str, tuple[str, str]] = {}
        # Each instance as it runs, the variables around it, and the subflows that it is inside.
        self._waiting: list[tuple[Node, _Scopes, tuple[str, ...]]] = []
        shared = globals_of(graph)
        used = {subflow_of(node) for node in graph.by_id.values() if graph.is_enabled(node)}
        for home, members in graph.homes.items():
            # A subflow that nothing uses is looked at by itself.
            if home not in graph.subflows or home not in used:
                scopes = [variables_of(graph.by_id.get(home, {})), shared]
                for node in filter(graph.is_enabled, members):
                    self._add(node, node, scopes, ())
        for instance, around, path in self._waiting:
            self._open(instance, around, path)

    def _add(self, node: Node, original: Node, scopes: _Scopes, path: tuple[str, ...]) -> None:
        if subflow_of(node) in self._graph.subflows and subflow_of(node) not in path:
            self._waiting.append((node, self._with_groups(original, scopes), path))
            return
        filled = {
            name: variable.get("value")
            for name in ("topic", "broker")
            if (wanted := variable_in(node.get(name)))
            and (variable := looked_up(wanted, self._with_groups(original, scopes)))
            and variable.get("type") not in ("env", "cred", "jsonata")
        }
        self.nodes.append(node | filled if filled else node)

    def _with_groups(self, node: Node, scopes: _Scopes) -> _Scopes:
        groups: list[Node] = []
        while len(groups) < _DEEPEST_GROUP and (node := self._graph.by_id.get(as_id(node.get("g")), {})):
            groups.append(node)
        return [*map(variables_of, groups), *scopes]

    def _open(self, instance: Node, around: _Scopes, path: tuple[str, ...]) -> None:
        key, subflow = id_of(instance), self._graph.subflows[subflow_of(instance)]
        members = [node for node in self._graph.members(id_of(subflow)) if node.get("d") is not True]
        if len(self.origins) + len(members) > _MOST_COPIES:
            self.nodes.append(instance)
            return
        ids = {id_of(node): f"{key}\0{id_of(node)}" for node in members}
        copies = {id_of(node): _copy(node, ids) for node in members}
        entered = [id_of(wire) for port in records(subflow, "in") for wire in records(port, "wires")]
        entry: Node = {"id": key, "type": "junction", "wires": [_inside(entered, ids)]}
        for port, targets in zip(records(subflow, "out"), ports_of(instance), strict=False):
            for wire in records(port, "wires"):
                source = entry if id_of(wire) == id_of(subflow) else copies.get(id_of(wire))
                at = as_id(wire.get("port", 0))
                if source and at.isdecimal() and len(at) < 4:
                    source["wires"] += [[] for _ in range(int(at) + 1 - len(source["wires"]))]
                    source["wires"][int(at)] += targets
        self.nodes.append(entry)
        scopes = [variables_of(subflow, instance), *around]
        top = self.origins.get(key, (key,))[0]
        for node in members:
            self.origins[ids[id_of(node)]] = top, id_of(node)
            self._add(copies[id_of(node)], node, scopes, (*path, home_of(node)))


def _copy(node: Node, ids: Mapping[str, str]) -> Node:
    copy = node | {"id": ids[id_of(node)], "wires": [_inside(port, ids) for port in ports_of(node)]}
    if "links" in node:
        # Of the link nodes, only a call can leave a subflow.
        leaves = node.get("type") == "link call"
        copy["links"] = [ids.get(key, key) for key in links_of(node) if leaves or key in ids]
    if isinstance(node.get("scope"), list):
        copy["scope"] = _inside(ids_in(node["scope"]), ids)
    if as_id(node.get("broker")) in ids:
        copy["broker"] = ids[as_id(node["broker"])]
    return copy


def _inside(keys: list[str], ids: Mapping[str, str]) -> list[str]:
    return [ids[key] for key in keys if key in ids]
