"""Messages that come back to where they were, along wires or through a broker.

A loop is an error only when every node on it is sure to pass each message on at once.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from flowhand.flows.check.computed_topics import Gap, joined, topic_made
from flowhand.flows.check.expansion import Expansion
from flowhand.flows.check.survey import Survey
from flowhand.flows.cycles import cycles, reachable
from flowhand.flows.dashboards import only_shows
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, Wire, as_id, ids_in, records, text
from flowhand.flows.mqtt import Filters, address_of, filter_of, protocol_of

_PASS_EVERYTHING = ("junction", "link in", "link out", "change", "template", "json", "mqtt in", "complete")
_COMPLETE_AT_ONCE = ("change", "template", "json", "switch", "debug", "mqtt out")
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
        keys = (key for vertex in (*named, *members) for key in traffic.drawn_as(vertex))
        if (key := next((key for key in keys if key in survey.own.by_id), None)) is None:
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
        running = Expansion(survey.graph)
        self._graph, self._origins = Graph(running.nodes), running.origins
        self._nodes = self._graph.by_id
        # A `complete` node hears each message that a node in its scope has dealt with.
        self._watchers: dict[str, list[str]] = defaultdict(list)
        for key, node in self._nodes.items():
            for watched in ids_in(node.get("scope")) if node.get("type") == "complete" else ():
                self._watchers[watched].append(key)
        self._returning: dict[str, bool] = {}
        self.edges: dict[Hashable, list[Hashable]] = defaultdict(list)
        for key in self._nodes:
            self.edges[key] += (*(wire.target for wire in self._wires(key)), *self._watchers[key])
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
        done = self._watchers[vertex] if self._nodes[vertex].get("type") in _COMPLETE_AT_ONCE else ()
        return [*published, *done, *(wire.target for wire in self._wires(vertex) if self._is_sure(wire))]

    def drawn_as(self, vertex: Hashable) -> tuple[str, ...]:
        """The nodes of the editor that a running node comes from."""
        return self._origins.get(vertex, (vertex,)) if isinstance(vertex, str) else ()

    def publication_in(self, loop: list[Hashable]) -> _Publication | None:
        members = set(loop)
        return next((found for at in loop for topic, found in self._published[at] if topic in members), None)

    def _wires(self, key: str) -> list[Wire]:
        wires = (wire for wire in self._graph.outgoing(key) if wire.target in self._nodes)
        return [wire for wire in wires if not only_shows(self._nodes[wire.target])]

    def _is_sure(self, wire: Wire) -> bool:
        node = self._nodes[wire.source]
        if self._nodes[wire.target].get("type") == "mqtt in" or "${" in text(node, "topic"):
            return False
        match node.get("type"):
            case "function":
                return self._survey.script(text(node, "func")).always_forwards(wire.port)
            case "switch":
                return not wire.port and [rule.get("t") for rule in records(node, "rules")][:1] == ["else"]
            case "link call":
                return wire.link or self._returns(wire.source)
        return not wire.port and node.get("type") in _PASS_EVERYTHING

    def _returns(self, call: str) -> bool:
        """Whether each message of a `link call` comes back to it. A call on the way is not followed."""

        def onward(key: str) -> list[str]:
            wires = self._wires(key) if self._nodes[key].get("type") != "link call" else []
            return [wire.target for wire in wires if self._is_sure(wire)]

        target = next((wire.target for wire in self._wires(call) if wire.link), "")
        if target and target not in self._returning:
            reached = reachable([target], onward)
            ends = ((self._nodes[key].get("type"), self._nodes[key].get("mode")) for key in reached)
            self._returning[target] = ("link out", "return") in ends
        return self._returning.get(target, False)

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
        return subscriber.get("nl") in (True, "true") and (not broker or protocol_of(broker) == 5)

    def _publications(self) -> Iterator[_Publication]:
        publishers = {key: node for key, node in self._nodes.items() if node.get("type") == "mqtt out"}
        for key, node in publishers.items():
            if topic := text(node, "topic"):
                yield _Publication(key, topic, key, sure=bool(node.get("broker")))
        if not all(text(node, "topic") for node in publishers.values()):
            yield from self._carried_topics()

    def _carried_topics(self) -> Iterator[_Publication]:
        """An `mqtt out` with no topic takes `msg.topic`, so follow each known one and what is made of it."""
        waiting = [
            (key, topic, key, sure) for key, node in self._nodes.items() for topic, sure in self._sets(node)
        ]
        visits: dict[str, set[tuple[str, bool]]] = defaultdict(set)
        for origin, topic, at, was_sure in waiting:
            for wire in self._wires(at):
                node, seen = self._nodes[wire.target], visits[wire.target]
                sure = was_sure and self._is_sure(wire)
                if node.get("type") == "mqtt out" and not text(node, "topic"):
                    yield _Publication(origin, topic, wire.target, sure and bool(node.get("broker")))
                elif (origin, sure) not in seen and len(seen) < _TOPICS_PER_NODE:
                    seen.add((origin, sure))
                    if Gap.OLD_TOPIC in (pieces := topic_made(self._survey, node)):
                        waiting.append((origin, joined(pieces, topic), wire.target, sure))

    def _sets(self, node: Node) -> list[tuple[str, bool]]:
        """The topic that the node gives its messages, and if surely. A filter stands for its topics."""
        if node.get("type") == "mqtt in":
            return [(filter_of(node), True)] if filter_of(node) else []
        if node.get("type") == "function" and "topic" not in text(node, "func"):
            return []
        pieces = topic_made(self._survey, node)
        if Gap.OLD_TOPIC in pieces or pieces[:1] == [Gap.UNKNOWN] or not any(pieces):
            return []
        # A value from the message is most often one level, but may hold slashes.
        likely = [(joined(pieces, "", unknown="+"), False)] if Gap.UNKNOWN in pieces else []
        return [(joined(pieces, ""), True), *likely]
