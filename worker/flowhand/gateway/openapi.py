"""The OpenAPI document, from the protocol's models.

The routes read their requests as every other way in does, so FastAPI cannot tell this from their signatures.
"""

from functools import cache
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from flowhand.changes.proposal import State
from flowhand.gateway.logins import READ_ONLY_HEADER, USER_HEADER
from flowhand.gateway.refusals import Refusal
from flowhand.protocol.calls import CALLS
from flowhand.protocol.events import Event
from flowhand.protocol.ids import DEFAULT_ID, MAX_ID_CHARS
from flowhand.protocol.requests import ChatRequest

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_TEXT, _FLAG, _WHOLE = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
_OBJECT = {"type": "object"}
_LIST = {"type": "array", "items": _OBJECT}
_ID = {"type": "string", "minLength": 1, "maxLength": MAX_ID_CHARS}
_REQUEST_ID = {"anyOf": [_ID, {"type": "number"}]}
_COMMON: Schema = {"sessionId": _ID | {"default": DEFAULT_ID}, "requestId": _REQUEST_ID, "lang": _TEXT}
_ENVELOPE = {"requestId": _REQUEST_ID, "sessionId": _ID, "attempt": _WHOLE, "seq": _WHOLE}
_DECISION = {"proposalId": _TEXT, "status": _TEXT, "message": _TEXT, "flowId": _TEXT}
_STANDING = {
    "status": {"enum": [state for part in get_args(State) for state in get_args(part)]},
    **dict.fromkeys(("proposalId", "userId", "sessionId", "createdAt", "decidedBy", "decidedAt"), _TEXT),
    "supersededBy": _TEXT,
    "madeBy": _OBJECT,
}
_STREAMS = ("stream-chat", "events")
_GIVES: dict[str, Schema] = {
    "scenarios": {"lang": _TEXT, "scenarios": _OBJECT},
    "tools": {"tools": _LIST},
    "execute-tool": {"success": _FLAG, "result": _TEXT},
    "memory-stats": {"stats": _OBJECT},
    "history": {"history": _LIST},
    "search": {"results": _LIST},
    "templates": {"templates": _LIST},
    "save-template": {"template": _OBJECT},
    "sessions": {"sessions": _LIST},
    "forget": {"forgotten": _WHOLE},
    "cancel": {"target": _REQUEST_ID, "cancelled": _FLAG},
    "proposals": {"proposals": _LIST | {"items": _OBJECT | {"properties": _STANDING}}, "approver": _FLAG},
    "approve": _DECISION,
    "reject": _DECISION,
    "undo": _DECISION,
    "audit": {"audit": _LIST},
    "pending": {"pending": _LIST},
    "status": {"user": _TEXT, "version": _TEXT, "ready": _FLAG, "approver": _FLAG},
}


def components() -> dict[str, Schema]:
    """What the operations refer to. A request's own schema is written into its operation."""
    requests = {model.__name__ for model in (ChatRequest, *CALLS.values())}
    events = [model.__name__ for model in get_args(Event)]
    envelope = {"type": "object", "properties": _ENVELOPE, "required": ["type", *_ENVELOPE]}
    event = {"allOf": [envelope, {"anyOf": list(map(_reference, events))}]}
    return {name: schema for name, schema in _schemas().items() if name not in requests} | {"Event": event}


def operation(name: str, method: str, path: str) -> Schema:
    fields, required = _takes(name)
    parameters = [_parameter(header, "header", _TEXT) for header in (USER_HEADER, READ_ONLY_HEADER)]
    if name in _STREAMS:
        parameters.append(_parameter("Last-Event-ID", "header", _TEXT))
    if "{sessionId" in path:
        fields.pop("sessionId", None)
        parameters.append(_parameter("sessionId", "path", _ID, required=True))
    responses = {
        "200": _gives(name),
        "default": {"description": "A refusal", "content": _json(_reference(Refusal.__name__))},
    }
    if method == "GET":
        parameters += [_parameter(key, "query", fields[key], required=key in required) for key in fields]
        return {"parameters": parameters, "responses": responses}
    body = _json({"type": "object", "properties": fields, "required": required})
    body |= {"text/plain": {"schema": _TEXT}} if name == "stream-chat" else {}
    request_body = {"required": bool(required), "content": body}
    return {"parameters": parameters, "requestBody": request_body, "responses": responses}


@cache
def _schemas() -> dict[str, Schema]:
    models: list[type[BaseModel]] = [ChatRequest, *CALLS.values(), *get_args(Event), Refusal]
    _, found = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    return dict(found["$defs"])


def _takes(name: str) -> tuple[Schema, list[str]]:
    if not (model := ChatRequest if name == "stream-chat" else CALLS.get(name)):
        return ({"requestId": _ID}, ["requestId"]) if name == "events" else ({}, [])
    schema = _schemas()[model.__name__]
    fields = {key: field for key, field in schema["properties"].items() if key != "op"}
    return _COMMON | fields, [key for key in schema["required"] if key != "op"]


def _gives(name: str) -> Schema:
    if name in _STREAMS:
        content = {"text/event-stream": {"schema": _reference("Event")}}
        return {"description": "Each `data:` line is one event. The last is `done`.", "content": content}
    fields = {"ok": _FLAG} | ({"requestId": _REQUEST_ID} if name in CALLS else {}) | _GIVES[name]
    schema = {"type": "object", "properties": fields, "required": [key for key in fields if key != "flowId"]}
    return {"description": "The result", "content": _json(schema)}


def _parameter(name: str, place: str, schema: Schema, *, required: bool = False) -> Schema:
    return {"name": name, "in": place, "required": required, "schema": schema}


def _reference(model: str) -> Schema:
    return {"$ref": _REFERENCE.format(model=model)}


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
