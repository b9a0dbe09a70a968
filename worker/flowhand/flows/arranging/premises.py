"""What a rearrangement took for granted of the nodes that it leaves alone, to be checked at its deploy."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from flowhand.errors import Failure
from flowhand.flows.arranging.flow_context import keys_of
from flowhand.flows.arranging.surroundings import WATCHERS
from flowhand.flows.arranging.topics import holders
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.graph import Graph, id_of, ids_in, records

Kind = Literal["topic", "home"]


def premise(kind: Kind, subject: str, graph: Graph) -> dict[str, Any]:
    """As JSON: who holds a topic, or who on a tab watches others, shares context or gives variables."""
    return {"kind": kind, "subject": subject, "found": _found(kind, subject, graph)}


def require_premises(premises: Iterable[Mapping[str, Any]], deployed: Sequence[Node]) -> None:
    graph = Graph(deployed)
    for each in premises:
        for key, mark in _found(each["kind"], each["subject"], graph).items():
            if each["found"].get(key) != mark:
                raise Failure("conflict", "flows.patch.edited", node=mention(graph.by_id[key]))


def _found(kind: Kind, subject: str, graph: Graph) -> dict[str, str]:
    if kind == "topic":
        return {id_of(node): "" for node in holders(graph, subject)}
    found = {}
    for node in (graph.by_id.get(subject, {}), *graph.members(subject)):
        facts: list[object] = [*sorted(keys_of(node, graph)), *filter(None, [node.get("disabled")])]
        if node.get("type") in WATCHERS:
            facts += [ids_in(scope := node.get("scope")), scope == "group", bool(node.get("uncaught"))]
        if node.get("type") in ("tab", "group"):
            facts += [(each.get("name"), each.get("value")) for each in records(node, "env")]
        if facts:
            found[id_of(node)] = hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
    return found
