"""A timeline as `stage/timeline.js` reads it, and the copy of the tab that plays it."""

from collections.abc import Mapping, Sequence
from typing import Any

from flowhand.changes.rehearsal.code_reads import number_or_truth
from flowhand.changes.rehearsal.messages import as_requested, hears, message_of, parsed
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.flows.blueprints.timeline import Beat, Timeline
from flowhand.flows.export import Node
from flowhand.flows.graph import id_of, text

_HOLDING_IDS = ("id", "z", "g", "wires", "links", "scope", "nodes")


def plan_of(tab: RehearsedTab, timeline: Timeline) -> dict[str, Any]:
    return {
        "startMs": timeline.start.timestamp() * 1000,
        "injects": {key: _firing(tab.nodes[key]) for key in tab.of_type("inject")},
        "beats": [_beat(tab, beat) for beat in timeline.beats],
        "others": list(timeline.others),
        "answer": "{}",
    }


def copy_id(key: str, number: int) -> str:
    return f"{key}_{number}"


def copied(nodes: Sequence[Node], number: int) -> list[Node]:
    """With ids of its own. Its code and its plan still name the nodes as the tab does."""
    ids = {id_of(node): copy_id(id_of(node), number) for node in nodes}
    return [
        node | {name: _mapped(node[name], ids) for name in _HOLDING_IDS if name in node} for node in nodes
    ]


def _mapped(value: Any, ids: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_mapped(each, ids) for each in value]
    return ids.get(value, value) if isinstance(value, str) else value


def _firing(inject: Node) -> dict[str, float | None]:
    once, repeat = (number_or_truth(str(inject.get(name))) for name in ("onceDelay", "repeat"))
    return {"onceMs": (once or 0.1) * 1000 if inject.get("once") else None, "everyMs": (repeat or 0) * 1000}


def _beat(tab: RehearsedTab, beat: Beat) -> dict[str, Any]:
    time = {"untilMs": (beat.seconds + beat.leeway) * 1000} if beat.leeway else {"ms": beat.seconds * 1000}
    if not (given := beat.given):
        return time
    if given.kind == "answer":
        return time | {"answer": given.text}
    inputs = [tab.nodes[key] for key in tab.of_type(f"{given.kind} in")]
    heard = [node for node in inputs if hears(tab, node, given.place)]
    if given.kind == "mqtt":
        sent = {"topic": given.place, "text": given.text, "retain": given.retained}
        return time | sent | {"hearers": list(map(id_of, heard))}
    calls = {
        id_of(node): as_requested(node, message_of(tab, node, given.place, parsed(given.text)))
        for node in heard
        if text(node, "method").upper() == given.method
    }
    return time | {"calls": calls}
