"""How the nodes of a flat list hang together. Any property may hold anything."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node

SUBFLOW_PREFIX = "subflow:"
CONTAINERS = ("tab", "subflow")
# They are only drawn, and do nothing.
DRAWINGS = ("comment", "group")
# Their values are never the id of a config node, whatever they spell.
_NOT_REFERENCES = frozenset({"id", "type", "z", "g", "x", "y", "wires", "name", "label", "info"})


@dataclass(frozen=True, slots=True)
class Wire:
    source: str
    port: int
    target: str
    # It goes from a `link out` or `link call` to a `link in`.
    link: bool = False


def text(node: Node, name: str) -> str:
    """A property that should be text, or "" when it is anything else."""
    value = node.get(name)
    return value if isinstance(value, str) else ""


def items(node: Node, name: str) -> list[Any]:
    """A property that should be a list, or [] when it is anything else."""
    value = node.get(name)
    return value if isinstance(value, list) else []


def records(node: Node, name: str) -> list[Node]:
    """The objects in a list property, such as a switch's `rules`."""
    return [item for item in items(node, name) if isinstance(item, dict)]


def as_id(value: object) -> str:
    """JavaScript keys nodes by text, so the id 7 and the id "7" are one."""
    if isinstance(value, str):
        return value
    return str(value) if type(value) is int else ""


def id_of(node: Node) -> str:
    return as_id(node.get("id"))


def home_of(node: Node) -> str:
    """The id of the tab or subflow that the node says it is in."""
    return as_id(node.get("z"))


def ids_in(value: object) -> list[str]:
    return [found for item in value if (found := as_id(item))] if isinstance(value, list) else []


def ports_of(node: Node) -> list[list[str]]:
    """The ids that each output is wired to."""
    return [ids_in(port) for port in items(node, "wires")]


def links_of(node: Node) -> list[str]:
    """A `link call` may hold its one target outside a list."""
    links = node.get("links")
    return ids_in(links if isinstance(links, list) else [links])


def subflow_of(node: Node) -> str:
    """The id of the subflow that this node is an instance of, or ""."""
    kind = text(node, "type")
    return kind.removeprefix(SUBFLOW_PREFIX) if kind.startswith(SUBFLOW_PREFIX) else ""


def is_placed(node: Node) -> bool:
    """The runtime tells flow nodes from config nodes by this alone."""
    return "x" in node and "y" in node


def is_config(node: Node) -> bool:
    return not is_placed(node) and "wires" not in node and node.get("type") not in (*CONTAINERS, "group")


def title_of(node: Node) -> str:
    """What the user calls it, or ""."""
    return text(node, "name") or text(node, "label")


def same(first: object, second: object) -> bool:
    """Equal as JSON. To Python, true is 1."""
    if first is second:
        return True
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return first == second and isinstance(first, bool) == isinstance(second, bool)


class Graph:
    """Read-only. As in Node-RED, the last of a repeated id wins."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = list(nodes)
        self.by_id = {found: node for node in self.nodes if (found := id_of(node))}
        self.tabs = {key: node for key, node in self.by_id.items() if node.get("type") == "tab"}
        self.subflows = {key: node for key, node in self.by_id.items() if node.get("type") == "subflow"}

    def enabled_configs(self, kind: str) -> list[Node]:
        """The config nodes of that type that all flows may use."""
        return [node for node in self.members("") if node.get("type") == kind and not node.get("d")]

    def members(self, home: str) -> list[Node]:
        """The nodes, groups and config nodes of a tab or subflow, which need not be in the list itself."""
        return self.homes.get(home, [])

    def outgoing(self, node_id: str) -> list[Wire]:
        """Wires and links. A target may be missing from the list."""
        return self._outgoing.get(node_id, [])

    def incoming(self, node_id: str) -> list[Wire]:
        return self._incoming.get(node_id, [])

    def configs_of(self, node: Node) -> list[Node]:
        """The config nodes that a node names, in a property or in a subflow's `env`."""
        found = {value: self._configs[value] for value in _mentions(node) if value in self._configs}
        found.pop(id_of(node), None)
        return list(found.values())

    def configs_behind(self, nodes: Iterable[Node]) -> list[Node]:
        """The config nodes that these nodes name, and those that they name in turn."""
        named = (id_of(config) for node in nodes for config in self.configs_of(node))
        found = reachable(named, lambda key: map(id_of, self.configs_of(self._configs[key])))
        return [self._configs[key] for key in found]

    def is_enabled(self, node: Node) -> bool:
        return node.get("d") is not True and not self.tabs.get(home_of(node), {}).get("disabled")

    @cached_property
    def homes(self) -> dict[str, list[Node]]:
        """Members by their `z`. Shared config nodes are under ""."""
        homes = defaultdict(list)
        for node in self.by_id.values():
            if node.get("type") not in CONTAINERS:
                homes[home_of(node)].append(node)
        return dict(homes)

    @cached_property
    def _configs(self) -> dict[str, Node]:
        return {key: node for key, node in self.by_id.items() if is_config(node)}

    @cached_property
    def _outgoing(self) -> dict[str, list[Wire]]:
        outgoing = {key: list(_wires(key, node)) for key, node in self.by_id.items()}
        # The runtime joins two link nodes when either one names the other.
        named = {wire for wires in outgoing.values() for wire in wires if wire.link}
        for key, node in self.by_id.items():
            for source in dict.fromkeys(links_of(node)) if node.get("type") == "link in" else ():
                wire = Wire(source, 0, key, link=True)
                if wire not in named and _sends_on(self.by_id.get(source, {})):
                    outgoing[source].append(wire)
        return outgoing

    @cached_property
    def _incoming(self) -> dict[str, list[Wire]]:
        incoming = defaultdict(list)
        for wires in self._outgoing.values():
            for wire in wires:
                incoming[wire.target].append(wire)
        return incoming


def _wires(source: str, node: Node) -> Iterator[Wire]:
    for port, targets in enumerate(ports_of(node)):
        for target in targets:
            yield Wire(source, port, target)
    if _sends_on(node) or (node.get("type") == "link call" and node.get("linkType") != "dynamic"):
        for target in links_of(node):
            yield Wire(source, 0, target, link=True)


def _sends_on(node: Node) -> bool:
    return node.get("type") == "link out" and node.get("mode") != "return"


def _mentions(node: Node) -> Iterator[str]:
    for name, value in node.items():
        if name in _NOT_REFERENCES:
            continue
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            yield from ids_in(value)
    for variable in records(node, "env"):
        yield text(variable, "value")
