"""Which open proposals a new one amends, where its maker has not said."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from flowhand.changes.proposal import FLOW
from flowhand.flows.details import folded
from flowhand.flows.diff import Patch
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, is_placed, ports_of, text, title_of

_POSITION = ("x", "y", "w", "h")
_ADDRESSES = ("topic", "url", "filename", "command", "host", "addr", "port", "path", "entityId")
_NO_SETTINGS = ("id", "z", "g", "wires", "name", "info", *_POSITION)
_ONLY_FOR_READERS = ("comment", "group")


@dataclass(frozen=True)
class Amending:
    """How a new proposal relates to those that are open."""

    # The id of the proposal that the caller wants replaced.
    replaces: str | None = None
    # Set when a model proposes in a chat turn: "fresh" if the message reads as a request for a new flow.
    guess: Literal["follow_up", "fresh"] | None = None


@dataclass(frozen=True)
class Subject:
    """What a proposal would do."""

    kind: str
    flow_id: str | None
    action: dict[str, Any]


def amended(new: Subject, earlier: Sequence[Subject], follow_up: bool) -> list[int]:
    """The places in `earlier`, which is oldest first, of those that `new` takes the place of."""
    alike = {place: old for place, old in enumerate(earlier) if old.kind == new.kind}
    if new.kind != FLOW:
        return [place for place, old in alike.items() if _same_command(new.action, old.action)]
    patch = Patch.from_json(new.action["patch"])
    patches = {place: Patch.from_json(old.action["patch"]) for place, old in alike.items()}
    if not (tab := _new_tab(patch, new.flow_id)):
        same_flow = (place for place, old in alike.items() if old.flow_id == new.flow_id)
        return [place for place in same_flow if _overlap(patch, patches[place], new.flow_id)]
    ranked = []
    for place, old in patches.items():
        if old_tab := _new_tab(old, alike[place].flow_id):
            same_label = folded(title_of(tab)) == folded(title_of(old_tab))
            ours, theirs = _Outline.of(patch), _Outline.of(old)
            same_ends = ours.has_ends_of(theirs)
            is_retuned = follow_up and same_ends and ours.logic == theirs.logic
            if is_retuned or (same_label and (same_ends or follow_up)):
                ranked.append((2 * same_label + same_ends, place))
    return [max(ranked)[1]] if ranked else []


def _same_command(new: dict[str, Any], old: dict[str, Any]) -> bool:
    """A lamp's brightness and its colour are two commands to one topic. An outside tool has no topic."""
    if "topic" not in new or new["topic"] != old["topic"]:
        return False
    ours, theirs = _names_in(new["payload"]), _names_in(old["payload"])
    return not (ours and theirs) or bool(ours & theirs)


def _names_in(payload: str) -> set[str]:
    try:
        value = json.loads(payload)
    except (ValueError, RecursionError):
        return set()
    return set(value) if isinstance(value, dict) else set()


def _new_tab(patch: Patch, flow_id: str | None) -> Node | None:
    return next((step.after for step in patch.steps if step.id == flow_id and not step.before), None)


def _added(patch: Patch) -> dict[str, Node]:
    return {s.id: s.after for s in patch.steps if s.after and not s.before and is_placed(s.after)}


def _removed(patch: Patch) -> set[str]:
    return {step.id for step in patch.steps if not step.after}


def _overlap(new: Patch, old: Patch, flow_id: str | None) -> bool:
    """Whether two changes to one flow are about the same thing."""
    for one, other in ((new, old), (old, new)):
        if _removed(one) & {flow_id, *(step.id for step in other.steps)}:
            return True
    return bool(_touches(new) & _touches(old)) or _Outline.of(new).has_ends_of(_Outline.of(old))


def _touches(patch: Patch) -> set[tuple[str, ...]]:
    """The properties that it sets, and each added node by its name and by the deployed nodes beside it."""
    added, removed = _added(patch), _removed(patch)
    found: set[tuple[str, ...]] = set()
    for step in patch.steps:
        for name in set(step.changed) - {*_POSITION, "wires", *["info"] * step.lists_edits}:
            before, after = (text(each or {}, name) for each in (step.before, step.after))
            found |= {("sets", step.id, name, line) for line in _changed_lines(before, after)}
        had, has = _wires(step.before), _wires(step.after)
        if step.before and step.after:
            found |= {("wires", step.id) for _, to in had ^ has if to not in added and to not in removed}
            found |= {("after", step.id, _endpoint(added[to])) for _, to in has if to in added}
        elif node := added.get(step.id):
            found |= {("before", to, text(node, "type")) for _, to in has if to not in added}
            found |= {("named", folded(title_of(node)), text(node, "type"))} if title_of(node) else set()
    return found


def _changed_lines(before: str, after: str) -> list[str]:
    """The numbers of the lines that are replaced, or before which some go in. Any other value is line 0."""
    edits = SequenceMatcher(None, before.split("\n"), after.split("\n")).get_opcodes()
    spans = (range(start, max(end, start + 1)) for kind, start, end, *_ in edits if kind != "equal")
    return [str(line) for span in spans for line in span] or ["0"]


def _wires(node: Node | None) -> set[tuple[int, str]]:
    return {(port, target) for port, targets in enumerate(ports_of(node or {})) for target in targets}


@dataclass(frozen=True)
class _Outline:
    """Added nodes that stand by themselves: where their messages come from and go, and what lies between."""

    inputs: frozenset[str]
    outputs: frozenset[str]
    logic: tuple[str, ...]

    @classmethod
    def of(cls, patch: Patch) -> "_Outline":
        graph = Graph(step.after for step in patch.steps if step.after)
        nodes = [node for node in _added(patch).values() if node.get("type") not in _ONLY_FOR_READERS]
        first = [node for node in nodes if not graph.incoming(id_of(node))]
        last = [node for node in nodes if node not in first and not graph.outgoing(id_of(node))]
        between = [node for node in nodes if node not in first and node not in last]
        outputs = [node for node in last if node.get("type") != "debug"] or last
        outputs += [node for node in between if text(node, "url") or text(node, "command")]
        return cls(
            frozenset(map(_endpoint, first)),
            frozenset(map(_endpoint, outputs)),
            tuple(sorted(map(_settings, between))),
        )

    def has_ends_of(self, other: "_Outline") -> bool:
        return bool(self.inputs and self.outputs) and (self.inputs, self.outputs) == (
            other.inputs,
            other.outputs,
        )


def _endpoint(node: Node) -> str:
    return json.dumps([node.get("type"), *(node.get(name) or "" for name in _ADDRESSES)])


def _settings(node: Node) -> str:
    """With each number blanked, since that is what an amendment most often changes."""
    settings = json.dumps({name: node[name] for name in node if name not in _NO_SETTINGS}, sort_keys=True)
    return re.sub(r"-?\d+(?:\.\d+)?", "0", settings)
