"""The message that each kind of input would send, and the answer that a probe makes up."""

import json
import re
from typing import Any
from urllib.parse import parse_qsl

from flowhand.changes.rehearsal.guesses import guesses
from flowhand.changes.rehearsal.reads import reads_behind
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab, covers
from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.key_settings import as_text
from flowhand.flows.mqtt import has_wildcard

_PARAMETER = re.compile(r":(\w+)")


def hears(tab: RehearsedTab, node: Node, place: str) -> bool:
    """`place` is a topic or the path of a request. "" is for every input."""
    if node.get("type") == "mqtt in":
        return not place or not tab.filter_of(node) or covers(tab.filter_of(node), place)
    if node.get("type") == "http in":
        return not place or _parameters(node, place) is not None
    return node.get("type") != "inject" and place in ("", text(node, "topic"))


def message_of(tab: RehearsedTab, node: Node, place: str, payload: Any) -> dict[str, Any]:
    if node.get("type") == "mqtt in":
        topic = place if place and not has_wildcard(place) else re.sub("[+#]", "example", tab.filter_of(node))
        return {"topic": topic or "example", "payload": parsed(payload)}
    if node.get("type") != "http in":
        return {"topic": place or text(node, "topic"), "payload": payload}
    url = place or _PARAMETER.sub("1", text(node, "url"))
    request = {"method": text(node, "method").upper(), "url": url, "headers": {}}
    parts = {"params": _parameters(node, url) or {}, "query": dict(parse_qsl(url.partition("?")[2]))}
    return {"payload": payload, "req": request | parts, "res": {}}


def as_requested(node: Node, message: dict[str, Any]) -> dict[str, Any]:
    """`http in` gives the query, which is all text, or else the body, in two places."""
    request, payload = message["req"], message["payload"]
    if node.get("method") != "get":
        return message | {"req": request | {"body": payload}}
    given = request["query"] | (payload if isinstance(payload, dict) else {})
    query = {name: as_text(value) for name, value in given.items()}
    return message | {"payload": query, "req": request | {"query": query}}


def own_payloads(node: Node) -> list[Any]:
    """Those that a dashboard's button or switch is set to send."""
    kinds = {"payload": "payloadType", "onvalue": "onvalueType", "offvalue": "offvalueType"}
    return [
        text(node, name) if node[kind] == "str" else parsed(node.get(name))
        for name, kind in kinds.items()
        if node.get(kind) in ("str", "num", "bool", "json")
    ]


def reply_of(tab: RehearsedTab, key: str) -> dict[str, Any]:
    """What a probe adds to the message in place of the answer from outside."""
    node = tab.nodes[key]
    reads = reads_behind(tab, key)
    if node.get("type") != "http request":
        return next(guesses(reads, {})) if reads.values else {}
    body = next(guesses(reads, {}, ("payload",)))["payload"]
    return {"payload": body if node.get("ret") == "obj" else as_text(body), "statusCode": 200, "headers": {}}


def _parameters(node: Node, url: str) -> dict[str, str] | None:
    wanted, given = (each.strip("/").split("/") for each in (text(node, "url"), url.partition("?")[0]))
    pairs = list(zip(wanted, given, strict=False))
    if len(wanted) != len(given) or any(own != other and own[:1] != ":" for own, other in pairs):
        return None
    return {own[1:]: other for own, other in pairs if own[:1] == ":"}


def parsed(payload: Any) -> Any:
    """Only where writing it again gives the same message."""
    try:
        value = json.loads(payload, parse_constant=int)
        json.dumps(value, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        return payload
    return payload if isinstance(value, str) else value
