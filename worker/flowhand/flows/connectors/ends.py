"""Where a connector's nodes meet the logic.

Steps are drawn as if every address were an MQTT topic. Each such node then becomes an *end*: a change node
that names the address, with the connector's row before or after it. A rehearsal turns that back.
"""

from collections.abc import Iterator, Sequence

from flowhand.flows.connectors.address import Address, address_in
from flowhand.flows.connectors.site import Site
from flowhand.flows.connectors.systems import CONNECTORS
from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, records, text
from flowhand.flows.sketch.payloads import assignment

# For each type that stands for a connector: where its address is, the connector's job, and what its end sets.
_STAND_INS = {
    "mqtt in": ("topic", "listen", "topic"),
    "mqtt out": ("topic", "send", "sent_to"),
    "http request": ("url", "ask", "asked"),
}
_ANSWERED = "answered"
_PLACE = ("id", "z", "g", "name", "x", "y", "wires")


def address_at(node: Node) -> Address | None:
    """Of a node that is still drawn as MQTT or HTTP."""
    stand_in = _STAND_INS.get(text(node, "type"))
    return address_in(text(node, stand_in[0])) if stand_in else None


def connect(node: Node, address: Address, site: Site, shared: dict[str, Node]) -> list[Node]:
    """Makes an end of that node, which keeps its id and its wires. Gives the nodes that come with it."""
    _, job, sets = _STAND_INS[node["type"]]
    connector = CONNECTORS[address.scheme]
    if unknown := address.options.keys() - {*connector.options}:
        raise address.refused("no_option", option=min(unknown), list=", ".join(connector.options) or "-")
    if not (draw := getattr(connector, job)) or (job == "ask" and node["method"] != "GET"):
        raise address.refused(f"cannot_{job}")
    row, added, skips = [], [], []
    drawn = [*draw(address, site), *([_end(_ANSWERED, address)] if job == "ask" else [])]
    for at, each in enumerate(map(dict, drawn), 1):
        site.require(each["type"])
        skips.append(each.pop("skips", 0))
        key = each.pop("shared", own := f"{id_of(node)}-{at}")
        row.append(shared.setdefault(key, each := each | {"id": own, "wires": []}))
        added += [each] * (row[-1] is each)
    onward, kept = node.get("wires", []), {"id": id_of(node)}
    node.clear()
    node.update(_end(sets, address) | kept | {"wires": onward if job == "listen" else []})
    if job == "ask":
        row[-1]["wires"] = onward
    row, skips = ([*row, node], skips) if job == "listen" else ([node, *row], [0, *skips])
    for at, source in enumerate(row[:-1]):
        if "scope" in source:
            source["scope"] = [id_of(row[at + offset]) for offset in source["scope"]]
        if "scope" in (target := row[at + 1 + skips[at]]):
            continue
        source["wires"] = [list(dict.fromkeys([*next(iter(source["wires"]), []), id_of(target)]))]
    return added


def as_stand_ins(nodes: Sequence[Node]) -> list[Node]:
    """With MQTT and HTTP nodes in place of the ends, and without the connectors' own nodes."""
    if not (ends := {id_of(node): found for node in nodes for found in _named_by(node)}):
        return list(nodes)
    graph, changed, gone = Graph(nodes), {}, set[str]()

    def beyond(key: str, *, is_before: bool) -> set[str]:
        def onward(own: str) -> list[str]:
            wires = (
                () if own in ends and own != key else (graph.incoming if is_before else graph.outgoing)(own)
            )
            # What a link leads to is the user's own.
            return [wire.source if is_before else wire.target for wire in wires if not wire.link]

        return {*reachable([key], onward)} - {key}

    for key, (sets, address) in ends.items():
        kind = next((kind for kind, each in _STAND_INS.items() if each[2] == sets), None)
        if not kind:
            continue
        own, node = beyond(key, is_before=kind == "mqtt in"), graph.by_id[key]
        answers = [graph.by_id[each] for each in own if ends.get(each) == (_ANSWERED, address)]
        wires = node["wires"] if kind == "mqtt in" else answers[0]["wires"] if answers else []
        stand_in = {"type": kind, _STAND_INS[kind][0]: address, "wires": wires}
        stand_in |= {"method": "GET", "ret": "obj"} if answers else {"datatype": "auto-detect"}
        changed[key] = {name: node[name] for name in _PLACE if name in node} | stand_in
        watchers = [id_of(each) for each in nodes if _watches(each, own)]
        gone |= own.union(watchers, *(beyond(each, is_before=False) for each in watchers))
    return [
        changed.get(id_of(node), node) for node in nodes if id_of(node) in changed or id_of(node) not in gone
    ]


def _watches(node: Node, watched: set[str]) -> bool:
    scope = node.get("scope")
    return isinstance(scope, list) and bool(scope) and watched.issuperset(map(str, scope))


def _end(sets: str, address: Address) -> Node:
    return {"type": "change", "rules": [assignment(sets, (address.text, "str"))]}


def _named_by(node: Node) -> Iterator[tuple[str, str]]:
    """What an end sets, and its address."""
    rules = records(node, "rules") if node.get("type") == "change" else []
    if len(rules) == 1 and rules[0].get("tot") == "str" and address_in(to := text(rules[0], "to")):
        yield text(rules[0], "p"), to
