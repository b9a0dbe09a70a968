"""The steps that send something."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from flowhand.flows.connectors.address import is_address
from flowhand.flows.export import Node
from flowhand.flows.sketch.fields import PLACEHOLDER
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.payloads import WITH_TYPE, addressed, assignment, body, payload, setter, written
from flowhand.flows.sketch.placeholders import as_json, is_page, page_value

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

# Node-RED would serve a text as a page.
_TEXT_AS_TEXT = WITH_TYPE % '$type(payload) = "string" ? "text/plain"'
# Node-RED passes on an error page, or the error's text with the URL in it, as if that were the reply.
_SUCCEEDED: Node = {
    "type": "switch",
    "property": "statusCode",
    "propertyType": "msg",
    "rules": [{"t": "btwn", "v": "200", "vt": "num", "v2": "299", "v2t": "num"}],
    "outputs": 1,
    "role": "fetched",
}


def _publish(step: Step, _: Setting) -> list[Node]:
    # Left empty, `retain` would follow the incoming message's flag.
    retain = "true" if step.retain else "false"
    before, out = addressed({"type": "mqtt out", "topic": step.topic, "qos": "1", "retain": retain})
    if not (before and (message := written(step.message))):
        return [*before, *written(step.message), out]
    # The topic may be made of the old payload, and the payload of the old topic.
    rules = [
        before[0]["rules"][0] | {"p": "target"},
        *message[0]["rules"],
        assignment("topic", ("target", "msg")),
    ]
    return [before[0] | {"rules": rules}, out]


def _respond(step: Step, _: Setting) -> list[Node]:
    message = step.message
    response: Node = {"type": "http response"} | ({"statusCode": str(step.status)} if step.status else {})
    if message in (None, "") or PLACEHOLDER.fullmatch(str(message)):
        return [*written(message), setter("headers", _TEXT_AS_TEXT, "jsonata"), response]
    if is_page(message):
        return [*payload(page_value(message)), response | {"headers": {"content-type": "text/html"}}]
    kind = "text/plain" if isinstance(message, str) and as_json(message) is None else "application/json"
    return [*written(message), response | {"headers": {"content-type": kind}}]


def drops_failures(step: Step, following: Collection[str]) -> bool:
    """Whether a failed fetch ends there. Code may look at the status, and a caller needs some answer."""
    fetches = step.do == "request" and step.method == "GET" and not is_address(step.url)
    return fetches and bool(following) and {"code", "node", "respond"}.isdisjoint(following)


def _request(step: Step, setting: Setting) -> list[Node]:
    reads = step.method == "GET"
    before, request = addressed(
        {"type": "http request", "method": step.method, "url": step.url, "ret": "obj" if reads else "txt"}
    )
    if drops_failures(step, setting.leads_to):
        return [*before, request | {"role": ""}, _SUCCEEDED]
    return [*before, *([] if reads else body(step.message, step.url)), request]


def _check_request(step: Step) -> None:
    if step.method == "GET" and step.message not in (None, "", "{{value}}"):
        raise ValueError("a GET request sends no message: use POST, or put {{value}} in the url")


KINDS = (
    Kind("publish", "Outputs", "topic message? retain?", "", _publish),
    Kind("respond", "Outputs", "message? status?", "", _respond),
    Kind(
        "request",
        "Outputs",
        "method? url message?",
        "after a GET, the next step gets the reply",
        _request,
        _check_request,
    ),
    Kind("debug", "Outputs", "message?", "", lambda step, _: [*written(step.message), {"type": "debug"}]),
)
