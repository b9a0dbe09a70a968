"""The record on a tab of the blueprints that made it. It is a variable of the tab, which the editor keeps."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from flowhand.flows.blueprints.filling import Automation
from flowhand.flows.export import Node
from flowhand.flows.graph import DRAWINGS, Graph, id_of, records, text
from flowhand.flows.sketch.steps import Place

VARIABLE = "FLOWHAND_BLUEPRINTS"
# Where a node is drawn, and how.
_LOOKS = ("x", "y", "w", "h", "g", "z", "l", "icon")


class Origin(BaseModel):
    automations: list[Automation]
    # Of the nodes as they were built.
    digest: str = ""
    place: Place | None = None
    zone: str = ""


def recorded(tab_id: str, graph: Graph) -> Origin | None:
    """None for a tab that no blueprint made, or that was edited since."""
    variables = records(graph.tabs.get(tab_id, {}), "env")
    try:
        origin = Origin.model_validate_json(
            next((text(each, "value") for each in variables if each.get("name") == VARIABLE), "")
        )
    except ValidationError:
        return None
    return origin if origin.digest == _digest(graph.members(tab_id)) else None


def origin_of(tab_id: str, graph: Graph) -> list[Automation] | None:
    return origin.automations if (origin := recorded(tab_id, graph)) else None


def with_origin(nodes: Sequence[Node], tab_id: str, origin: Origin | None) -> list[Node]:
    """The nodes, with `origin` in place of what their tab had on record."""
    graph = Graph(nodes)
    tab = graph.tabs[tab_id]
    variables = [each for each in records(tab, "env") if each.get("name") != VARIABLE]
    if origin:
        sealed = origin.model_copy(update={"digest": _digest(graph.members(tab_id))})
        variables.append(
            {"name": VARIABLE, "type": "json", "value": sealed.model_dump_json(exclude_none=True)}
        )
    changed = tab | {"env": variables} if variables or "env" in tab else tab
    return [changed if id_of(node) == tab_id else node for node in nodes]


def _digest(nodes: Sequence[Node]) -> str:
    acting = sorted((node for node in nodes if node.get("type") not in DRAWINGS), key=id_of)
    settings = [
        {
            name: _as_saved(value)
            for name, value in node.items()
            if name not in _LOOKS and not _is_blank(value)
        }
        for node in acting
    ]
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def _is_blank(value: object) -> bool:
    """The editor adds and drops such properties as it saves."""
    return value is None or value is False or value in ("", [])


def _as_saved(value: Any) -> Any:
    """The editor turns a number into its text, and JavaScript writes 1.0 as 1."""
    if isinstance(value, dict):
        return {name: _as_saved(each) for name, each in value.items() if not _is_blank(each)}
    if isinstance(value, list):
        return list(map(_as_saved, value))
    return f"{value:.15g}" if type(value) in (int, float) else value
