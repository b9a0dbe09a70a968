"""The change nodes that give a message its payload, its address and its content type."""

import re

from flowhand.flows.connectors.address import is_address
from flowhand.flows.export import Node
from flowhand.flows.sketch.fields import literal
from flowhand.flows.sketch.placeholders import (
    URL_VALUES,
    Typed,
    content_type,
    fields_in,
    topic_value,
    typed_value,
    url_values,
)

# Headers that the flow set stay, but not those of a fetched reply.
WITH_TYPE = '$merge([{"content-type": %s}, headers[$not($exists(`x-node-red-request-node`))]])'

_SENDS = re.compile(r"\breturn\b|\bnode\.send\b")
_AS_IT_IS = ("payload", "msg")


def addressed(node: Node) -> tuple[list[Node], Node]:
    """What goes before an output with placeholders in its topic or URL, and the output itself."""
    if is_address(node.get("topic") or node.get("url", "")):  # Its connector fills them in.
        return [], node
    if node["type"] == "mqtt out" and any(fields_in(node["topic"])):
        return [setter("topic", *topic_value(node["topic"]))], node | {"topic": ""}
    if node["type"] == "http request" and any(fields_in(node["url"])):
        url, values = url_values(node["url"])
        return [setter(URL_VALUES, *values)], node | {"url": url}
    return [], node


def body(message: object, url: str) -> list[Node]:
    """What gives a request its body, and the content type that says how that is encoded."""
    row = [] if message in (None, "") else payload(typed_value(message, url))
    if kind := content_type(message, url):
        row[0]["rules"].append(assignment("headers", (WITH_TYPE % literal(kind), "jsonata")))
    return row


def is_content_type(rule: Node) -> bool:
    """Whether it is the rule that `body` adds."""
    return str(rule.get("to")).startswith(WITH_TYPE.partition("%s")[0] + '"')


def sending(code: str) -> str:
    return code if _SENDS.search(code) else f"{code.rstrip()}\nreturn msg;"


def setter(name: str, to: str, kind: str, title: str = "") -> Node:
    return {"type": "change", "name": title, "rules": [assignment(name, (to, kind))]}


def assignment(name: str, value: Typed) -> Node:
    return {"t": "set", "p": name, "pt": "msg", "to": value[0], "tot": value[1]}


def payload(value: Typed, title: str = "") -> list[Node]:
    return [] if value == _AS_IT_IS else [setter("payload", *value, title)]


def written(message: object) -> list[Node]:
    """Nothing for no message, so that the payload is sent."""
    return [] if message in (None, "") else payload(typed_value(message))
