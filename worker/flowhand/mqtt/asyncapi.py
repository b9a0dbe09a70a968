"""The MQTT contract as an AsyncAPI 3 document. Its schemas come from the protocol's models."""

from typing import Any, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from flowhand import __version__
from flowhand.mqtt.topics import Ending, Topics
from flowhand.protocol.calls import Call
from flowhand.protocol.events import Event, Problem
from flowhand.protocol.ids import MAX_ID_CHARS, Conversation
from flowhand.protocol.requests import ChatRequest
from flowhand.settings import Settings

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_EVENTS: dict[str, type[BaseModel]] = {each.model_fields["type"].default: each for each in get_args(Event)}
_CALLS: dict[str, type[BaseModel]] = {f"call{each.__name__}": each for each in get_args(Call)}
_PROTOCOLS = {"mqtts": "secure-mqtt"}
_REQUEST_ID = {"$ref": f"{_SCHEMAS}RequestId"}
_COUNT = {"type": "integer", "minimum": 0}
# Each ending with what it carries, and its messages.
_CHANNELS: dict[Ending, tuple[str, list[str]]] = {
    "request": ("A chat request. Under the same requestId it runs once in 24 hours.", ["request", "text"]),
    "events": (
        "Every event of a turn, at least once. Keep the highest attempt, drop a seq that you have had, "
        "and stop at the first done.",
        [*_EVENTS],
    ),
    "answer": ("Only the done event of each turn.", ["done"]),
    "call": ("An operation that is no chat turn.", [*_CALLS]),
    "result": ("The result of a call.", ["result"]),
}
_REPLIES: dict[Ending, Ending] = {"request": "events", "call": "result"}


def document(settings: Settings) -> Json:
    """Flowhand is the application: it receives requests and calls, and sends the rest."""
    url, topics, schemas = urlsplit(settings.mqtt_url), Topics(settings.topic_prefix), _schemas()
    server = {"host": url.netloc.rpartition("@")[2], "protocol": _PROTOCOLS.get(url.scheme, url.scheme)}
    channels = _channels(topics)
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Flowhand",
            "version": __version__,
            "description": "An AI assistant for Node-RED. The topic names the user, so the broker's ACL "
            "decides who is who. Clients may speak MQTT 3.1.1 or 5.",
            "license": {"name": "MIT"},
        },
        "defaultContentType": "application/json",
        "servers": {"broker": server | ({"pathname": url.path} if url.path.strip("/") else {})},
        "channels": channels,
        "operations": dict(map(_operation, channels)),
        "components": {"messages": _messages(), "schemas": schemas},
    }


def _channels(topics: Topics) -> Json:
    conversation = Conversation("{user}", "{session}")
    parameters = {
        "user": {"description": "Who asks: as a rule, the broker login."},
        "session": {"description": "One of that user's conversations."},
    }
    channels: Json = {
        ending: _channel(topics.of(conversation, ending), description, parameters, messages)
        for ending, (description, messages) in _CHANNELS.items()
    }
    about = "Each worker's state. It is retained, and empty once the worker has gone."
    worker = {"worker": {"description": "The worker's id."}}
    return channels | {"workers": _channel(topics.worker("{worker}"), about, worker, ["worker"])}


def _channel(address: str, description: str, parameters: Json, messages: list[str]) -> Json:
    return {
        "address": address,
        "description": description,
        "parameters": parameters,
        "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in messages},
    }


def _operation(channel: Any) -> tuple[str, Json]:
    action = "receive" if channel in _REPLIES else "send"
    operation: Json = {
        "action": action,
        "channel": {"$ref": f"#/channels/{channel}"},
        "bindings": {"mqtt": {"qos": 1, "retain": channel == "workers"}},
    }
    if channel in _REPLIES:
        operation["reply"] = {"channel": {"$ref": f"#/channels/{_REPLIES[channel]}"}}
    return action + channel.title(), operation


def _messages() -> Json:
    named: dict[str, type[BaseModel]] = {"request": ChatRequest, **_EVENTS, **_CALLS}
    payloads = {name: model.__name__ for name, model in named.items()} | {"result": "Result"}
    correlated = {
        name: {
            "name": name,
            "payload": {"$ref": _SCHEMAS + schema},
            "correlationId": {"location": "$message.payload#/requestId"},
        }
        for name, schema in payloads.items()
    }
    return correlated | {
        "text": {"name": "text", "contentType": "text/plain", "payload": {"type": "string", "minLength": 1}},
        "worker": {"name": "worker", "payload": {"$ref": f"{_SCHEMAS}Worker"}},
    }


def _schemas() -> Json:
    """The models leave out what is put around all of them on the wire."""
    incoming: list[type[BaseModel]] = [ChatRequest, *_CALLS.values()]
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(each, "validation") for each in incoming]
    models += [(each, "serialization") for each in _EVENTS.values()]
    schemas: Json = models_json_schema(models, ref_template=_SCHEMAS + "{model}")[1]["$defs"]
    for model in incoming:
        schemas[model.__name__]["properties"]["requestId"] = _REQUEST_ID
    for model in _CALLS.values():
        schemas[model.__name__]["properties"].setdefault("lang", {"type": "string"})
    envelope = {"requestId": _REQUEST_ID, "sessionId": {"type": "string"}, "attempt": _COUNT, "seq": _COUNT}
    for model in _EVENTS.values():
        schema = schemas[model.__name__]
        schema["properties"] |= envelope
        schema["required"] = ["type", *envelope, *schema.get("required", ())]
    return schemas | {
        "RequestId": {
            "anyOf": [{"type": "string", "minLength": 1, "maxLength": MAX_ID_CHARS}, {"type": "number"}]
        },
        "Result": {
            "type": "object",
            "description": "Beside these it has the fields that its op gives.",
            "properties": {
                "requestId": _REQUEST_ID,
                "ok": {"type": "boolean"},
                "error": {"$ref": _SCHEMAS + Problem.__name__},
            },
            "required": ["requestId", "ok"],
        },
        "Worker": {
            "type": "object",
            "properties": {"state": {"enum": ["ready", "draining"]}, "version": {"type": "string"}},
            "required": ["state", "version"],
        },
    }
