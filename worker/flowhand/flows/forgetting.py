"""Takes the ids of removed nodes out of the wires, links, scopes, groups and ports that name them."""

from collections.abc import Collection

from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, as_id, home_of, id_of, items, records


def forgetting(node: Node, gone: Collection[str], graph: Graph) -> Node:
    if graph.tabs.get(home_of(node), {}).get("locked"):
        return node
    lists = ("links", "scope", *(["nodes"] if node.get("type") == "group" else []))
    cleaned = {name: without(node[name], gone) for name in lists if name in node}
    if items(node, "wires"):
        cleaned["wires"] = [without(port, gone) for port in node["wires"]]
    if node.get("type") == "subflow":
        cleaned |= {
            name: _ports_without(node[name], gone) for name in ("in", "out", "status") if name in node
        }
    return node if all(node[name] == value for name, value in cleaned.items()) else node | cleaned


def _ports_without(ports: object, gone: Collection[str]) -> object:
    """A subflow's own ports list the nodes inside that they are wired to."""
    if isinstance(ports, list):
        return [_ports_without(port, gone) for port in ports]
    if not isinstance(ports, dict) or "wires" not in ports:
        return ports
    return ports | {"wires": [wire for wire in records(ports, "wires") if id_of(wire) not in gone]}


def without(ids: object, gone: Collection[str]) -> object:
    return [key for key in ids if as_id(key) not in gone] if isinstance(ids, list) else ids
