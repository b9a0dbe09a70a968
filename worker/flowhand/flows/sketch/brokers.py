"""Chooses the broker for new MQTT nodes."""

from collections.abc import Sequence

from flowhand.flows.export import Node
from flowhand.flows.fresh import is_editors_id
from flowhand.flows.graph import Graph, id_of, text
from flowhand.flows.mqtt import address_of
from flowhand.flows.short_ids import full_id
from flowhand.flows.sketch.addresses import Unnamed
from flowhand.flows.sketch.steps import UNKNOWN

# The broker nodes that `up` and Compose give their Node-RED. The chat's login reaches no device.
_CHAT, _DEVICES = "f10a11d000000002", "f10a11d0000000d1"


def broker_for(wanted: str, users: Sequence[Node], deployed: Graph) -> Node:
    """The one named, else the one that carries such topics, else the busiest. A new one has no id."""
    brokers = deployed.enabled_configs("mqtt-broker")
    if wanted == UNKNOWN or not (wanted or brokers):
        raise Unnamed("broker")
    if wanted:
        return _named(wanted, brokers)
    if _DEVICES in map(id_of, brokers):
        brokers = [broker for broker in brokers if id_of(broker) != _CHAT]
    roots = set(map(_root, users))

    def use(broker: Node) -> tuple[int, int, int]:
        """A chat flow's login may be confined to the chat, so its nodes count against their broker."""
        own = [node for node in deployed.nodes if node.get("broker") == id_of(broker)]
        others = [node for node in own if (topic := text(node, "topic")) and "/chat/" not in topic]
        chats = any("/chat/" in text(node, "topic") for node in own)
        return sum(_root(node) in roots for node in own), len(others) if chats else len(own), -chats

    return max(brokers, key=use)


def _named(wanted: str, brokers: Sequence[Node]) -> Node:
    address = address_of({"broker": wanted})
    for broker in brokers:
        if (
            wanted.casefold() in (id_of(broker), text(broker, "name").casefold())
            or address_of(broker) == address
        ):
            return broker
    # A host such as "mqtt" may be the start of an id that somebody wrote by hand.
    generated = {id_of(broker): broker for broker in brokers if is_editors_id(id_of(broker))}
    if found := generated.get(full_id(wanted, generated)):
        return found
    host, _, port = address.rpartition(":")
    if wanted.lower().startswith(("ws://", "wss://")):
        host = wanted
    secure = wanted.lower().startswith("mqtts://")
    return {"type": "mqtt-broker", "broker": host, "port": port, "usetls": secure}


def _root(node: Node) -> str:
    return text(node, "topic").partition("/")[0]
