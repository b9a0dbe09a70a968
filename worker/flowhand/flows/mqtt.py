"""What the MQTT nodes' settings mean."""

from flowhand.flows.connectors.address import is_address
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, as_id, id_of, text

_LOOPBACK = ("127.0.0.1", "[::1]", "::1")


def address_of(broker: Node) -> str:
    """`host:port`, without any login, and the same however the config node spells it."""
    written = _server(broker)
    # A variable's name is case-sensitive, unlike a host's.
    scheme, _, rest = (written if "${" in written else written.lower()).rpartition("://")
    host, port = rest.rpartition("@")[2].partition("/")[0], as_id(broker.get("port")).strip()
    name, _, stated = host.rpartition(":")
    if name and stated.isdecimal() and host not in _LOOPBACK:
        host, port = name, stated
    elif scheme:
        port = {"mqtts": "8883", "ws": "80", "wss": "443"}.get(scheme.lower(), "")
    return f"{'localhost' if host in _LOOPBACK else host}:{port or 1883}"


def transport_of(broker: Node) -> tuple[str, str]:
    """The scheme, and a websocket's path. A URL wins over the TLS checkbox."""
    scheme, _, rest = _server(broker).rpartition("://")
    scheme = scheme.lower() or ("mqtts" if broker.get("usetls") else "mqtt")
    path = rest.rpartition("@")[2].partition("/")[2] if scheme in ("ws", "wss") else ""
    return {"tcp": "mqtt", "ssl": "mqtts", "tls": "mqtts"}.get(scheme, scheme), path


def protocol_of(broker: Node) -> int:
    """3 for MQTT 3.1, 4 for 3.1.1, or 5."""
    if broker.get("compatmode") in (True, "true"):
        return 3
    return {"3": 3, "5": 5}.get(as_id(broker.get("protocolVersion")), 4)


def carries_chat(broker: Node, graph: Graph) -> bool:
    """A chat flow's login may be confined to the chat."""
    return any(
        node.get("broker") == id_of(broker) and "/chat/" in text(node, "topic") for node in graph.nodes
    )


def _server(broker: Node) -> str:
    return (text(broker, "url") or text(broker, "broker")).strip()


def filter_of(subscriber: Node) -> str:
    """What an `mqtt in` node subscribes to. A dynamic one has no topic of its own."""
    topic = "" if subscriber.get("inputs") in (1, "1") else text(subscriber, "topic")
    return topic.split("/", 2)[-1] if topic.startswith("$share/") else topic


def is_filter(topic: str) -> bool:
    *levels, last = topic.split("/")
    return all(level == "+" or not has_wildcard(level) for level in levels) and (
        last in ("+", "#") or not has_wildcard(last)
    )


def has_wildcard(topic: str) -> bool:
    return ("+" in topic or "#" in topic) and not is_address(topic)


class Filters:
    """Topic filters in a tree, so that matching a topic does not take longer as they grow in number."""

    def __init__(self) -> None:
        self._below: dict[str, Filters] = {}
        self._filter: str | None = None

    def add(self, topic_filter: str) -> None:
        branch = self
        for level in topic_filter.split("/"):
            branch = branch._below.setdefault(level, Filters())
        branch._filter = topic_filter

    def matching(self, topic: str) -> list[str]:
        branches, ends = [self], []
        for depth, level in enumerate(topic.split("/")):
            hidden = depth == 0 and level.startswith("$")
            ends += [branch._below.get("#") for branch in branches if not hidden]
            names = (level,) if hidden or level in ("+", "#") else (level, "+")
            branches = [branch._below[name] for branch in branches for name in names if name in branch._below]
        ends += [*branches, *(branch._below.get("#") for branch in branches)]
        return list(dict.fromkeys(end._filter for end in ends if end and end._filter is not None))
