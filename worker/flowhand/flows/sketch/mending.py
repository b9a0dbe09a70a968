"""Mends the faults that have only one remedy, with no model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from flowhand.flows.export import Node
from flowhand.flows.findings import Finding
from flowhand.flows.fresh import new_id
from flowhand.flows.graph import Graph, id_of, is_placed, items, ports_of, text
from flowhand.flows.palette import Palette
from flowhand.flows.ports import has_input, output_count
from flowhand.flows.sketch.fields import WHOLE
from flowhand.flows.sketch.switches import field_of, retested

Change = dict[str, Any]

# With nothing after them, these do nothing at all.
_PASSING_ON = (
    "mqtt in",
    "inject",
    "switch",
    "template",
    "delay",
    "trigger",
    "rbe",
    "json",
    "range",
    "change",
)


def mends(findings: Iterable[Finding], graph: Graph) -> list[Change]:
    """As `update-flow` changes."""
    changes: list[Change] = []
    mended: dict[str, Node] = {}
    for finding in findings:
        node = graph.by_id[finding.node_id]
        if finding.code == "no_response":
            changes += _responses(node, graph)
        elif properties := _remedy(finding, node | mended.get(finding.node_id, {})):
            mended[finding.node_id] = mended.get(finding.node_id, {}) | properties
    return [*({"op": "set", "nodeId": key, "properties": new} for key, new in mended.items()), *changes]


def renamings(nodes: Iterable[Node], fields: Sequence[str], graph: Graph) -> Iterator[Change]:
    """A switch tests a field that the user's sample lacks, and the sample has just one with a like name."""
    for source in (node for node in nodes if node.get("type") in ("mqtt in", "http in")):
        for wire in graph.outgoing(id_of(source)):
            node = graph.by_id.get(wire.target, {})
            field = field_of(node)
            reads_payload = node.get("type") == "switch" and "payload" in text(node, "property")
            if reads_payload and field and field != WHOLE and field not in fields:
                alike = [each for each in fields if _is_like(field, each)]
                if len(alike) == 1:
                    yield {"op": "set", "nodeId": wire.target, "properties": retested(node, alike[0])}


def lost_wire(nodes: Iterable[Node], graph: Graph, palette: Palette) -> Iterator[Change]:
    """One node that should pass messages on feeds nothing, and one node elsewhere is fed by nothing."""
    placed = [node for node in nodes if is_placed(node) and not node.get("d")]
    fed = {wire.target for node in placed for wire in graph.outgoing(id_of(node))}
    ends = [node for node in placed if node.get("type") in _PASSING_ON and not any(ports_of(node))]
    unfed = [node for node in placed if id_of(node) not in fed and has_input(node, palette, graph)]
    if len(ends) == len(unfed) == 1 and output_count(ends[0], palette, graph) == 1:
        after = [id_of(unfed[0])]
        for key in after:
            after += [wire.target for wire in graph.outgoing(key) if wire.target not in after]
        if id_of(ends[0]) not in after:
            yield {"op": "connect", "from": id_of(ends[0]), "port": 0, "to": after[0]}


def _is_like(one: str, other: str) -> bool:
    shorter, longer = sorted((one.casefold(), other.casefold()), key=len)
    return len(shorter) > 2 and shorter in longer


def _remedy(finding: Finding, node: Node) -> Node | None:
    match finding.key.removeprefix("flows."):
        case "bad_operator.meant":
            wrong, meant = finding.values["operator"], finding.values["meant"]
            return {
                "rules": [
                    rule | {"t": meant} if isinstance(rule, dict) and rule.get("t") == wrong else rule
                    for rule in items(node, "rules")
                ]
            }
        case "never_sends":
            return {"func": f"{text(node, 'func').rstrip()}\nreturn msg;"}
        case "missing_code.misplaced":
            return {"func": node.get(str(finding.values["property"]))}
        case "payload_not_sent":
            return {"props": [{"p": "payload"}, *items(node, "props")]}
        case "bad_wires" if (wires := items(node, "wires")) and all(isinstance(key, str) for key in wires):
            return {"wires": [wires]}
    return None


def _responses(endpoint: Node, graph: Graph) -> Iterator[Change]:
    """Only where the endpoint's nodes form one line, whose end is then the answer."""
    last, seen = endpoint, {id_of(endpoint)}
    while len(wires := graph.outgoing(id_of(last))) == 1 and wires[0].target not in seen:
        following = graph.by_id.get(wires[0].target, {})
        if not ports_of(following):
            break
        seen.add(id_of(last := following))
    if len(wires) <= 1 and len(ports_of(last)) <= 1:
        yield {"op": "add", "node": {"id": (key := new_id()), "type": "http response"}}
        yield {"op": "connect", "from": id_of(last), "port": 0, "to": key}
