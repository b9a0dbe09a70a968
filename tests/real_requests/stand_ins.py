"""Puts topics of the bench's broker in place of all that would reach another system.

`ha://light.hall` is heard on `ha/light.hall`, and sent to on `to/ha/light.hall`. A contributed node likewise
goes by its name, or else its type, and further levels become the topic of its message.
"""

import re

from flowhand.flows.connectors.address import is_address
from flowhand.flows.connectors.ends import as_stand_ins
from flowhand.flows.palette import stock_palette
from tests.eval.task import BROKER, TAB


def playable(nodes):
    """The nodes on the tab, without config nodes."""
    wired = [node for node in as_stand_ins(nodes) if node.get("z") and "x" in node]
    return [each | {"z": TAB} for node in wired for each in _standing_in(node)]


def _standing_in(node):
    if node["type"] not in stock_palette():
        return _contributed(node)
    if node["type"] not in ("mqtt in", "mqtt out"):
        return [node]
    topic = node["topic"]
    if is_address(topic):
        topic = "to/" * (node["type"] == "mqtt out") + _level(topic.partition("?")[0].replace("://", "/"))
    return [node | {"topic": topic, "broker": BROKER}]


def _contributed(node):
    key, name = node["id"], _level(node.get("name") or node["type"])
    mqtt = {"broker": BROKER, "qos": "1", "datatype": "auto-detect", "x": 0, "y": 0}
    code = f"return {{ payload: msg.payload, topic: msg.topic.slice({len(name) + 1}) }};"
    return [
        mqtt | {"id": key, "type": "mqtt out", "topic": f"to/{name}", "wires": []},
        mqtt | {"id": f"{key}in", "type": "mqtt in", "topic": f"{name}/#", "wires": [[f"{key}out"]]},
        {"id": f"{key}out", "type": "function", "func": code, "wires": node["wires"][:1], "x": 0, "y": 0},
    ]


def _level(text):
    return re.sub("[ :;=]", "_", text)
