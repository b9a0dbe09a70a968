"""Decides whether nodes that a model wrote may run on the bench."""

import json
import re

from flowhand.flows.mqtt import address_of
from flowhand.flows.palette import stock_palette

_HARMLESS = {
    *("inject", "debug", "complete", "catch", "status", "comment", "junction", "link in", "link out"),
    *("link call", "function", "switch", "change", "range", "template", "delay", "trigger", "rbe"),
    *("split", "join", "sort", "batch", "csv", "html", "json", "xml", "yaml"),
    *("mqtt in", "mqtt out", "mqtt-broker", "http in", "http response", "http request"),
}
# Ways out of a function's sandbox, and the message that moves an MQTT connection elsewhere.
_ESCAPES = re.compile(r"\b(?:require|process|constructor|import|eval|connect)\b")
# Words for people, which never run.
_PROSE = ("name", "label", "info")


def refusal(nodes, broker_port, api):
    """Why they may not, or None. A type that is not installed does nothing, so it is let through."""
    for node in nodes:
        kind = str(node.get("type"))
        if kind in stock_palette().types and kind not in _HARMLESS:
            return f"a node of the type {kind}"
        if kind == "mqtt-broker" and (address_of(node) != f"localhost:{broker_port}" or node.get("url")):
            return "a broker that is not the bench's"
        if kind == "http request" and not str(node.get("url")).startswith(f"{api}/"):
            return "a request to a server that is not the bench's"
        settings = json.dumps({key: value for key, value in node.items() if key not in _PROSE})
        if node.get("libs") or (kind != "mqtt-broker" and _ESCAPES.search(settings)):
            return "code that may leave the sandbox"
    return None
