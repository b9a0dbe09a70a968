"""Which nodes take part in the rehearsal of one tab, and in what role."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from flowhand.changes.rehearsal.guards import may_run
from flowhand.flows.connectors.ends import as_stand_ins
from flowhand.flows.export import Node
from flowhand.flows.graph import DRAWINGS, Graph, as_id, id_of, is_config, ports_of, records, subflow_of, text
from flowhand.flows.mqtt import Filters, filter_of

# It runs as it is, a probe stands in for it, or a probe only notes what it would have been given.
Role = Literal["runs", "replaced", "refused"]

# Whatever is not listed is replaced, so a new kind of node is safe from the start.
_RUNS = frozenset(
    {"function", "switch", "change", "range", "template", "delay", "trigger", "rbe", "junction", "inject"}
    | {"split", "join", "sort", "batch", "csv", "html", "json", "xml", "yaml"}
    | {"catch", "status", "complete", "link in", "link out", "link call"}
)
_REFUSED = ("exec", "file", "file in", "watch")
# No wire leads to them: the runtime gives them their messages.
LISTENERS = ("catch", "status", "complete")


class RehearsedTab:
    def __init__(self, graph: Graph, tab_id: str) -> None:
        self.graph = graph = Graph(as_stand_ins(graph.nodes))
        self.tab_id = tab_id
        self.homes = homes_within(graph, tab_id)
        self.nodes = {
            id_of(node): node
            for home in self.homes
            for node in graph.members(home)
            if node.get("d") is not True and not is_config(node) and node.get("type") not in DRAWINGS
        }
        self.roles = {key: self._role(node) for key, node in self.nodes.items()}
        # Where a message can go next: along wires and links, and into and out of subflows.
        self.next = {
            key: [to for to in self._next(node) if to in self.nodes] for key, node in self.nodes.items()
        }
        self._before = defaultdict(list)
        for key, targets in self.next.items():
            for target in targets:
                self._before[target].append(key)
        self.sources = [key for key in self.nodes if self._is_source(key)]

    def with_role(self, role: Role) -> list[Node]:
        return [node for key, node in self.nodes.items() if self.roles[key] == role]

    def of_type(self, *types: str) -> list[str]:
        return [key for key, node in self.nodes.items() if node.get("type") in types]

    def answers(self, key: str) -> bool:
        """Whether its probe makes up the answer from outside that the flow goes on with."""
        node = self.nodes[key]
        if _is_widget(node):
            return False
        return self.roles[key] == "replaced" and key not in self.sources and any(ports_of(node))

    def filter_of(self, subscriber: Node) -> str:
        """With a variable's value, as it is in the first instance of a subflow."""
        topic, home = filter_of(subscriber), as_id(subscriber.get("z"))
        instance = next((node for node in self.nodes.values() if subflow_of(node) == home), {})
        shared = (node for node in self.graph.nodes if node.get("type") == "global-config")
        holders = (instance, self.graph.by_id[home], self.graph.by_id[self.tab_id], *shared)
        variables = (
            each for holder in holders for each in records(holder, "env") if each.get("type") == "str"
        )
        return next((text(each, "value") for each in variables if topic == f"${{{each.get('name')}}}"), topic)

    def upstream(self, keys: Iterable[str]) -> set[str]:
        """All that may send to these, through the broker too. One of them is among it only in a loop."""
        found, waiting = set[str](), list(keys)
        for key in waiting:
            heard = self.of_type("mqtt out") if self.nodes[key].get("type") == "mqtt in" else []
            fresh = {*self._before[key], *(each for each in heard if self._may_hear(key, each))} - found
            found |= fresh
            waiting += fresh
        return found

    def links(self, node: Node) -> tuple[list[str], bool]:
        """The other ends of its links that take part, and whether it has one on another tab."""
        key = id_of(node)
        ends = [wire.target for wire in self.graph.outgoing(key) if wire.link]
        ends += [wire.source for wire in self.graph.incoming(key) if wire.link]
        elsewhere = (self.graph.by_id.get(end, {}).get("z") not in (None, *self.homes) for end in ends)
        return [end for end in ends if end in self.nodes], any(elsewhere)

    def _may_hear(self, subscriber: str, publisher: str) -> bool:
        topic = text(self.nodes[publisher], "topic")
        return not topic or "${" in topic or covers(self.filter_of(self.nodes[subscriber]), topic)

    def _role(self, node: Node) -> Role:
        kind = text(node, "type")
        if kind in _REFUSED:
            return "refused"
        if kind not in _RUNS and subflow_of(node) not in self.homes:
            return "replaced"
        if kind in ("link out", "link call") and (node.get("linkType") == "dynamic" or self.links(node)[1]):
            return "replaced"
        return "runs" if may_run(node) else "refused"

    def _next(self, node: Node) -> list[str]:
        targets = [wire.target for wire in self.graph.outgoing(id_of(node))]
        if subflow := self.graph.subflows.get(subflow_of(node)):
            targets += _ends(subflow, "in")
        home = self.graph.subflows.get(as_id(node.get("z")))
        if home and id_of(node) in _ends(home, "out"):
            users = (each for each in self.nodes.values() if subflow_of(each) == id_of(home))
            targets += [target for user in users for port in ports_of(user) for target in port]
        return list(dict.fromkeys(targets))

    def _is_source(self, key: str) -> bool:
        node, role = self.nodes[key], self.roles[key]
        if role == "refused" or not any(ports_of(node)):
            return False
        if node.get("type") == "link in":
            return self.links(node)[1]
        if role == "replaced" and (_is_widget(node) or not self._before[key]):
            return True
        return node.get("type") in ("inject", "mqtt in")


def homes_within(graph: Graph, tab_id: str) -> list[str]:
    """The tab, and each subflow that it uses."""
    homes = [tab_id]
    for home in homes:
        used = dict.fromkeys(subflow_of(node) for node in graph.members(home) if node.get("d") is not True)
        homes += [key for key in used if key in graph.subflows and key not in homes]
    return homes


def covers(topic_filter: str, topic: str) -> bool:
    filters = Filters()
    filters.add(topic_filter)
    return bool(filters.matching(topic))


def _is_widget(node: Node) -> bool:
    """A dashboard's widget sends what a person does with it."""
    return text(node, "type").startswith(("ui_", "ui-"))


def _ends(subflow: Node, side: str) -> list[str]:
    return [id_of(end) for port in records(subflow, side) for end in records(port, "wires")]
