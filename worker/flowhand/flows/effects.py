"""What the nodes that a change starts or restarts do to the world."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from flowhand.flows.cycles import reachable
from flowhand.flows.dashboards import CONTROLS, DISPLAYS, WIDGET_START, only_shows
from flowhand.flows.export import Node
from flowhand.flows.findings import brief
from flowhand.flows.graph import Graph, as_id, home_of, id_of, records, subflow_of, text
from flowhand.flows.mqtt import address_of
from flowhand.flows.palette import BUILT_IN, Palette
from flowhand.flows.ports import has_input
from flowhand.flows.restarts import restarts, resumed_key

# Contributed types that are known to act on nothing. The first reads Home Assistant's cached states.
_ONLY_READ_OR_SHOW = ("api-current-state", *CONTROLS, *DISPLAYS)
_HOST = re.compile(r"(?:[a-z]+://)?(?:[^/]*@)?([^/?#]*)", re.IGNORECASE)


def effects(before: Sequence[Node], after: Sequence[Node], palette: Palette) -> dict[str, list[Any]]:
    """`topics`, `hosts`, `files` and `commands` are texts, and a command may hold a secret: mask them.

    The rest are nodes. `atStart` fire by themselves on deploy, `fromMessage` write wherever a message
    tells them, and `unknown` are contributed nodes or modules, which may do anything.
    """
    graph = Graph(after)
    found: dict[str, list[Any]] = {
        kind: [] for kind in ("topics", "hosts", "files", "commands", "atStart", "fromMessage", "unknown")
    }
    old = Graph(before)
    started = _started(old, graph)
    found["atStart"] = [
        brief(node)
        for node in _reached(started, graph, wires=False)
        if _fires_at_start(node, old) and not _fills_a_widget(node, graph)
    ]
    for node in _reached([*started, *_newly_fed(old, graph, started)], graph, wires=True):
        for kind, target in _writes(node, graph):
            if not target or "{{" in target:
                found["fromMessage"].append(brief(node))
            if target:
                found[kind].append(target)
        if _is_opaque(node, graph, palette):
            found["unknown"].append(brief(node))
    return found | {
        kind: list(dict.fromkeys(found[kind])) for kind in ("topics", "hosts", "files", "commands")
    }


def _started(old: Graph, new: Graph) -> list[Node]:
    restarted = {node["id"] for node in restarts(old.nodes, new.nodes)}
    return [
        node
        for key, node in new.by_id.items()
        if home_of(node) not in new.subflows
        and new.is_enabled(node)
        and (key in restarted or key not in old.by_id or not old.is_enabled(old.by_id[key]))
    ]


def _newly_fed(old: Graph, new: Graph, started: list[Node]) -> list[Node]:
    """The other nodes that get a new wire, which needs no restart."""
    fed = {
        wire.target
        for key in new.by_id
        if key in old.by_id
        for wire in set(new.outgoing(key)) - set(old.outgoing(key))
    } - set(map(id_of, started))
    return [
        node
        for key, node in new.by_id.items()
        if key in fed and new.is_enabled(node) and home_of(node) not in new.subflows
    ]


def _reached(starts: list[Node], graph: Graph, wires: bool) -> list[Node]:
    """With the insides of their subflows, and with `wires` all that they send to, across links too."""

    def onward(key: str) -> Iterator[str]:
        subflow = subflow_of(graph.by_id[key])
        inside = graph.members(subflow) if subflow else []
        fed = (graph.by_id.get(wire.target) for wire in graph.outgoing(key) if wires)
        return (id_of(other) for other in (*inside, *fed) if other and graph.is_enabled(other))

    return [graph.by_id[key] for key in reachable(map(id_of, starts), onward)]


def _fires_at_start(node: Node, old: Graph) -> bool:
    match node.get("type"):
        case "inject":
            return bool(node.get("once"))
        case "function" if resumed_key(node) is not None:
            # What came due while it was disabled is made up for.
            return id_of(node) in old.by_id and not old.is_enabled(old.by_id[id_of(node)])
        case "function":
            lines = text(node, "initialize").splitlines()
            return any(line.strip() and not line.lstrip().startswith("//") for line in lines)
        case "mqtt-broker":
            return bool(node.get("birthTopic"))
    return False


def _fills_a_widget(node: Node, graph: Graph) -> bool:
    """Whether it is a step's function whose messages all end on a dashboard."""
    fed = [graph.by_id.get(wire.target, {}) for wire in graph.outgoing(id_of(node))]
    return WIDGET_START.fullmatch(text(node, "initialize")) is not None and all(map(only_shows, fed))


def _writes(node: Node, graph: Graph) -> Iterator[tuple[str, str]]:
    """A target of "" comes from the message."""
    match node.get("type"):
        case "mqtt out":
            yield "topics", text(node, "topic")
            if broker := graph.by_id.get(as_id(node.get("broker"))):
                address = address_of(broker)
                yield "hosts", (text(broker, "name") or address) if "${" in address else address
        case "mqtt-broker":
            topics = (text(node, name) for name in ("birthTopic", "closeTopic", "willTopic"))
            yield from (("topics", topic) for topic in topics if topic)
        case "http request":
            yield "hosts", _host(text(node, "url"))
        case "websocket out" if client := graph.by_id.get(as_id(node.get("client"))):
            yield "hosts", _host(text(client, "path"))
        case "tcp out" | "tcp request" | "udp out" if node.get("beserver") not in ("server", "reply"):
            host = text(node, "host") or text(node, "server") or text(node, "addr")
            yield "hosts", host and f"{host}:{as_id(node.get('port'))}".rstrip(":")
        case "file":
            yield "files", text(node, "filename") if node.get("filenameType", "str") == "str" else ""
        case "exec":
            yield "commands", f"{text(node, 'command')} {text(node, 'append')}".strip()
            if node.get("addpay") and node.get("command"):
                yield "commands", ""


def _host(url: str) -> str:
    found = _HOST.match(url.strip())
    return found[1] if found else ""


def _is_opaque(node: Node, graph: Graph, palette: Palette) -> bool:
    kind = palette.of(node)
    if node.get("type") in _ONLY_READ_OR_SHOW:
        return False
    if kind and kind.is_stock:
        return bool(records(node, "libs"))
    return text(node, "type") not in BUILT_IN and not subflow_of(node) and has_input(node, palette, graph)
