"""Messages that come back to where they were, along wires or through a broker.

A loop is an error only when every node on it is sure to pass each message on at once.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from flowhand.flows.check.survey import Survey
from flowhand.flows.cycles import cycles
from flowhand.flows.export import Node
from flowhand.flows.graph import Wire, as_id, records, text
from flowhand.flows.mqtt import Filters, address_of, filter_of

_PASS_EVERYTHING = ("junction", "link in", "link out", "change", "template", "json", "mqtt in")
_KEEP_TOPIC = (*_PASS_EVERYTHING, "switch", "rbe", "delay", "range", "xml", "yaml", "csv", "function")
# Keeps the work linear where many topics meet in one node.
_TOPICS_PER_NODE = 8


@dataclass(frozen=True)
class _Publication:
    """A message that leaves `origin` is published to `topic` by the node `publisher`."""

    origin: str
    topic: str
    publisher: str
    sure: bool


def check(survey: Survey) -> None:
    traffic = _Traffic(survey)
    for loop in cycles(traffic.edges):
        _report(survey, traffic, loop)


def _report(survey: Survey, traffic: "_Traffic", loop: list[Hashable]) -> None:
    sure_loops = list(cycles({vertex: traffic.sure_targets(vertex) for vertex in loop}))
    for members in sure_loops or [loop]:
        publication = traffic.publication_in(members)
        if publication is None and not sure_loops:
            continue  # Wired loops with a way out are how flows count and retry.
        named = [publication.publisher] if publication else []
        key = next((key for key in (*named, *members) if key in survey.own.by_id), None)
        if not isinstance(key, str):
            continue
        node = survey.graph.by_id[key]
        if publication is None:
            survey.error(node, "wire_loop")
        elif sure_loops:
            survey.error(node, "mqtt_loop", topic=publication.topic)
        else:
            survey.warning(node, "mqtt_loop.possible", topic=publication.topic)


class _Traffic:
    """Where messages go. Topics are vertices too, so n senders and m hearers make n + m edges."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._graph = graph = survey.graph
        self._nodes = {key: node for key, node in graph.by_id.items() if graph.is_enabled(node)}
        self.edges: dict[Hashable, list[Hashable]] = defaultdict(list)
        for key in self._nodes:
            self.edges[key] += (wire.target for wire in self._wires(key))
        self._published: dict[Hashable, list[tuple[Hashable, _Publication]]] = defaultdict(list)
        filters = self._subscribe()
        for publication in self._publications() if filters else ():
            broker = self._broker(self._nodes[publication.publisher])
            vertex = ("topic", broker, publication.topic)
            if vertex not in self.edges:
                self.edges[vertex] = [
                    ("filter", broker, found) for found in filters[broker].matching(vertex[2])
                ]
            self.edges[publication.origin].append(vertex)
            self._published[publication.origin].append((vertex, publication))

    def sure_targets(self, vertex: Hashable) -> list[Hashable]:
        if not isinstance(vertex, str):
            return self.edges[vertex]
        published = [topic for topic, publication in self._published[vertex] if publication.sure]
        return [*published, *(wire.target for wire in self._wires(vertex) if self._is_sure(wire))]

    def publication_in(self, loop: list[Hashable]) -> _Publication | None:
        members = set(loop)
        return next((found for at in loop for topic, found in self._published[at] if topic in members), None)

    def _wires(self, key: str) -> list[Wire]:
        return [wire for wire in self._graph.outgoing(key) if wire.target in self._nodes]

    def _is_sure(self, wire: Wire) -> bool:
        node = self._nodes[wire.source]
        if wire.port or self._nodes[wire.target].get("type") == "mqtt in" or "${" in text(node, "topic"):
            return False
        if node.get("type") == "function":
            return self._survey.script(text(node, "func")).always_forwards()
        return node.get("type") in _PASS_EVERYTHING

    def _broker(self, node: Node) -> str:
        key = as_id(node.get("broker"))
        return address_of(self._graph.by_id[key]) if key in self._graph.by_id else key

    def _subscribe(self) -> dict[str, Filters]:
        filters: dict[str, Filters] = defaultdict(Filters)
        for key, node in self._nodes.items():
            if node.get("type") == "mqtt in" and (topic := filter_of(node)) and not self._ignores_own(node):
                broker = self._broker(node)
                filters[broker].add(topic)
                self.edges["filter", broker, topic].append(key)
        return filters

    def _ignores_own(self, subscriber: Node) -> bool:
        """MQTT 5's "no local" option."""
        broker = self._graph.by_id.get(as_id(subscriber.get("broker")), {})
        return subscriber.get("nl") in (True, "true") and as_id(broker.get("protocolVersion", 5)) == "5"

    def _publications(self) -> Iterator[_Publication]:
        publishers = {key: node for key, node in self._nodes.items() if node.get("type") == "mqtt out"}
        for key, node in publishers.items():
            if topic := text(node, "topic"):
                yield _Publication(key, topic, key, sure=bool(node.get("broker")))
        if not all(text(node, "topic") for node in publishers.values()):
            yield from self._carried_topics()

    def _carried_topics(self) -> Iterator[_Publication]:
        """An `mqtt out` with no topic takes `msg.topic`, so follow each known one while it is kept."""
        waiting = [
            (key, topic, key, True) for key, node in self._nodes.items() if (topic := self._sets(node))
        ]
        visits: dict[str, set[tuple[str, bool]]] = defaultdict(set)
        for origin, topic, at, was_sure in waiting:
            for wire in self._wires(at):
                node, seen = self._nodes[wire.target], visits[wire.target]
                sure = was_sure and self._is_sure(wire)
                if node.get("type") == "mqtt out" and not text(node, "topic"):
                    yield _Publication(origin, topic, wire.target, sure and bool(node.get("broker")))
                elif (origin, sure) not in seen and len(seen) < _TOPICS_PER_NODE and self._keeps_topic(node):
                    seen.add((origin, sure))
                    waiting.append((origin, topic, wire.target, sure))

    def _sets(self, node: Node) -> str | None:
        """The fixed topic of the messages that the node sends. A filter stands for its topics."""
        if node.get("type") == "mqtt in":
            return filter_of(node)
        if node.get("type") == "function" and "topic" in text(node, "func"):
            script = self._survey.script(node["func"])
            return script.topic_set() if script.passes_msg_on() else None
        last = _topic_rules(node)[-1:]
        return next((text(rule, "to") for rule in last if rule.get("t") == "set" and _is_text(rule)), None)

    def _keeps_topic(self, node: Node) -> bool:
        if node.get("type") == "function":
            code = text(node, "func")
            return "topic" not in code and self._survey.script(code).passes_msg_on()
        untouched = not _topic_rules(node) and "topic" not in (node.get("field"), node.get("property"))
        return node.get("type") == "switch" or (
            node.get("type") in _KEEP_TOPIC and node["type"] != "mqtt in" and untouched
        )


def _topic_rules(node: Node) -> list[Node]:
    return [
        rule
        for rule in (records(node, "rules") if node.get("type") == "change" else ())
        if (rule.get("p") == "topic" and rule.get("pt", "msg") == "msg")
        or (rule.get("t") == "move" and rule.get("to") == "topic")
    ]


def _is_text(rule: Node) -> bool:
    return rule.get("p") == "topic" and rule.get("tot", "str") == "str"
