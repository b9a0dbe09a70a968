"""What the runtime tells on `/comms`. Their texts come from users' flows and are not masked."""

import json
from dataclasses import dataclass
from typing import Any

from flowhand.flows.graph import ids_in, records, text


@dataclass(frozen=True, slots=True)
class RuntimeState:
    # "start", "stop" or "safe", and "" while the flows load. Every deploy passes through "stop".
    state: str
    # Such as "missing-types", "missing-modules", "safe-mode" or "credentials_load_failed".
    error: str | None = None
    missing_types: tuple[str, ...] = ()
    missing_modules: tuple[str, ...] = ()

    @property
    def running(self) -> bool:
        return self.state == "start"

    @property
    def safe_mode(self) -> bool:
        return self.state == "safe"

    @property
    def credentials_unreadable(self) -> bool:
        """The flows then run without any, and the next deploy overwrites the file that holds them."""
        return self.error == "credentials_load_failed"


@dataclass(frozen=True, slots=True)
class Deployed:
    """Somebody deployed. It comes after the start, or after the failure to start."""

    rev: str


@dataclass(frozen=True, slots=True)
class NodeStatus:
    node_id: str
    text: str
    # "red", "green", "yellow", "blue" or "grey"
    fill: str
    shape: str

    @property
    def cleared(self) -> bool:
        return not (self.text or self.fill or self.shape)


@dataclass(frozen=True, slots=True)
class DebugOutput:
    node_id: str
    # The tab or subflow instance of the node, and the ids of all that enclose it, outermost first.
    path: tuple[str, ...]
    name: str
    topic: str
    # Display text, which Node-RED cuts at 1,000 characters, and what it shows, such as "number".
    text: str
    format: str
    # The part of the message that is shown, such as "payload.temperature".
    property: str = ""
    alias: str = ""


@dataclass(frozen=True, slots=True)
class NodeError:
    """`node_id` is "" for an error of the runtime itself."""

    node_id: str
    path: tuple[str, ...]
    name: str
    type: str
    text: str
    warning: bool = False
    # Inside a subflow instance ids are made at run time. This is the node's id in the subflow.
    alias: str = ""


Notice = RuntimeState | Deployed | NodeStatus | DebugOutput | NodeError

_ERROR, _WARNING = 20, 30


def read_notice(topic: str, data: dict[str, Any]) -> Notice | None:
    if topic == "notification/runtime-state":
        return RuntimeState(
            state=text(data, "state"),
            error=text(data, "error") or None,
            missing_types=tuple(ids_in(data.get("types"))),
            missing_modules=tuple(text(module, "module") for module in records(data, "modules")),
        )
    if topic == "notification/runtime-deploy":
        return Deployed(text(data, "revision"))
    if topic.startswith("status/"):
        return NodeStatus(
            topic.removeprefix("status/"), _shown(data, "text"), text(data, "fill"), text(data, "shape")
        )
    return _debug(data) if topic == "debug" else None


def _debug(data: dict[str, Any]) -> DebugOutput | NodeError:
    path = tuple(filter(None, (text(data, "path") or text(data, "z")).split("/")))
    source = text(data, "id"), path, text(data, "name")
    if (level := data.get("level")) in (_ERROR, _WARNING):
        return NodeError(
            *source, text(data, "type"), _error_text(data), level == _WARNING, text(data, "_alias")
        )
    shown = _shown(data, "topic"), _shown(data, "msg"), text(data, "format")
    return DebugOutput(*source, *shown, text(data, "property"), text(data, "_alias"))


def _error_text(data: dict[str, Any]) -> str:
    """An Error object comes as JSON, with its stack."""
    shown = _shown(data, "msg")
    if data.get("format") != "error":
        return shown
    try:
        error = json.loads(shown)
        error = error.get("data", error) if error.get("__enc__") else error
        return f"{error['name']}: {error['message']}"
    except (ValueError, KeyError, TypeError, AttributeError):
        return shown


def _shown(data: dict[str, Any], name: str) -> str:
    return "" if data.get(name) is None else str(data[name])
