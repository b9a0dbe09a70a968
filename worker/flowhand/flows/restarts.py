"""Which type of deploy a change needs, and what that stops, by the rules of the runtime's `diffConfigs`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.findings import brief
from flowhand.flows.graph import (
    CONTAINERS,
    Graph,
    home_of,
    id_of,
    ids_in,
    ports_of,
    records,
    same,
    subflow_of,
    text,
)

_HOLD_MESSAGES = ("delay", "trigger", "join", "batch", "link call")
_DO_NOT_RUN = (*CONTAINERS, "group", "comment", "junction", "global-config")
_LAYOUT = ("x", "y", "wires")
_GROUP_LAYOUT = (*_LAYOUT, "nodes", "style", "w", "h")
_LABELS = ("name", "info", "l", "g", "icon", "inputLabels", "outputLabels")
# A restart costs these nothing. Any other type may keep something between messages.
_STATELESS = frozenset(
    {"inject", "debug", "change", "template", "range", "json", "xml", "yaml", "html", "switch", "junction"}
    | {"catch", "status", "complete", "link in", "link out", "mqtt in", "mqtt out", "file", "file in"}
    | {"http in", "http response", "http request"}
)
_CONTEXT = re.compile(r"\bcontext\b(?!\s*\.\s*(?:flow|global)\b)")
_COMMENT_LINE = re.compile(r"^[ \t]*//.*", re.MULTILINE)

DeployType = Literal["nodes", "flows"]


@dataclass(frozen=True)
class _Deploy:
    type: DeployType
    stopped: set[str]


def deploy_type(before: Sequence[Node], after: Sequence[Node]) -> DeployType:
    """The type "nodes" restarts only what changed, and "flows" also all that is wired to it."""
    return _deploy(Graph(before), Graph(after)).type


def stopping(old: Graph, new: Graph) -> set[str]:
    """The running nodes that stop, for good or to start again."""
    return {key for key in _deploy(old, new).stopped if key in old.by_id and _runs(old.by_id[key], old)}


def only_relabelled(before: Node, after: Node) -> bool:
    """Nothing differs in what the node does with a message."""
    ignored = (*_LABELS, "label") if before.get("type") == "tab" else _LABELS
    was, now = ({k: v for k, v in _settings(node).items() if k not in ignored} for node in (before, after))
    return same(was, now)


def uses_context(node: Node) -> bool:
    """Whether it is a function whose code uses the node's own context."""
    code = f"{text(node, 'func')}\n{text(node, 'initialize')}" if node.get("type") == "function" else ""
    return bool(_CONTEXT.search(_COMMENT_LINE.sub("", code)))


def restarts(before: Sequence[Node], after: Sequence[Node]) -> list[dict[str, Any]]:
    """The running nodes that restart, each with `losesTimers`. A subflow's instance stands for its inside."""
    old, new = Graph(before), Graph(after)
    stopped = stopping(old, new)
    timed = _with_timers(old)
    return [
        brief(new.by_id[key]) | {"losesTimers": key in timed and not _resumes(old.by_id[key], new.by_id[key])}
        for key in old.by_id
        if key in stopped and key in new.by_id and _runs(new.by_id[key], new)
    ]


def resumed_key(node: Node) -> str | None:
    """For a timer or schedule that a step wrote: the context key from which it goes on after a deploy."""
    if not text(node, "initialize"):
        return None
    from flowhand.flows.sketch.resuming import key_if_drawn  # Loads the steps.

    return key_if_drawn(node)


def _resumes(before: Node, after: Node) -> bool:
    key = resumed_key(before)
    return key is not None and key == resumed_key(after) and home_of(before) == home_of(after)


def _runs(node: Node, graph: Graph) -> bool:
    return (
        node.get("type") not in _DO_NOT_RUN and graph.is_enabled(node) and home_of(node) not in graph.subflows
    )


def _deploy(old: Graph, new: Graph) -> _Deploy:
    both = [key for key in old.by_id if key in new.by_id and key not in old.tabs]
    edited = {key for key in both if not same(_settings(old.by_id[key]), _settings(new.by_id[key]))}
    if any(new.by_id[key].get("type") == "global-config" for key in edited):
        return _Deploy("flows", set(old.by_id))
    rewired = {key for key in both if not same(old.by_id[key].get("wires"), new.by_id[key].get("wires"))}
    added = new.by_id.keys() - old.by_id.keys()
    removed = {
        key for key, node in old.by_id.items() if key not in new.by_id or _switched_off(node, old, new)
    }
    homes = {home_of(new.by_id.get(key) or old.by_id[key]) for key in (*edited, *rewired, *added, *removed)}
    # A change to a group's own settings, such as its `env`, reaches all inside it.
    members = {
        key: ids_in(node.get("nodes")) for key, node in new.by_id.items() if node.get("type") == "group"
    }
    changed = _spread(edited, members) | (homes & new.by_id.keys())
    changed = _spread(changed | removed, _dependents(old, new))
    changed = _spread(changed, {key: found for key, found in members.items() if new.by_id[key].get("g")})
    whole_tabs = [
        key for key in old.tabs if not same(old.tabs[key].get("env"), new.tabs.get(key, {}).get("env"))
    ]
    changed |= {id_of(node) for tab in whole_tabs for node in old.members(tab)}
    wide = _spread(changed | rewired | added, _neighbours(old, new))
    beside = wide - changed - added
    others = [node for key, node in new.by_id.items() if key in beside and _runs(node, new)]
    if any(id_of(node) in rewired and _keeps_its_wires(node, new) for node in others) or (
        not any(map(_holds_state, others)) and _awaits_start(others, changed | added, old, new)
    ):
        return _Deploy("flows", wide)
    return _Deploy("nodes", changed)


def _keeps_its_wires(node: Node, graph: Graph) -> bool:
    """Whether it cannot be rewired while it runs.

    Two types read their wires at the start, to keep out of a loop. And rewiring a subflow's instance throws
    at a disabled node inside, which leaves the rest of the tab unstarted.
    """
    inside = graph.members(subflow_of(node)) if subflow_of(node) else []
    return node.get("type") in ("complete", "status") or any(each.get("d") for each in inside)


def _awaits_start(others: Sequence[Node], starting: set[str], old: Graph, new: Graph) -> bool:
    """Whether the change needs what one of the `others` sends only when that starts too.

    New logic behind an inject that fires once would not run, and a node that has forgotten a retained
    message would not get it again.
    """
    wires = {key: _targets(node) for key, node in new.by_id.items() if _runs(node, new)}
    once = [id_of(node) for node in others if node.get("type") == "inject" and node.get("once")]
    subscribed = [id_of(node) for node in others if node.get("type") == "mqtt in"]
    behind_once = _spread(once, wires) & wires.keys()
    forgetting = _spread([*once, *subscribed], wires) & wires.keys() & starting
    return any(_has_new_logic(old.by_id.get(key), new.by_id[key]) for key in behind_once) or any(
        _holds_state(new.by_id[key]) for key in forgetting
    )


def _has_new_logic(before: Node | None, after: Node) -> bool:
    return not before or not only_relabelled(before, after) or bool({*_targets(after)} - {*_targets(before)})


def _targets(node: Node) -> list[str]:
    return [target for port in ports_of(node) for target in port]


def _holds_state(node: Node) -> bool:
    if node.get("type") == "function":
        return uses_context(node) or _has_timer(node)
    compares = any(rule.get("vt") == "prev" for rule in records(node, "rules"))
    return compares or text(node, "type") not in _STATELESS


def _settings(node: Node) -> Node:
    ignored = _GROUP_LAYOUT if node.get("type") == "group" else _LAYOUT
    return {name: value for name, value in node.items() if name not in ignored}


def _switched_off(node: Node, old: Graph, new: Graph) -> bool:
    return old.is_enabled(node) and not new.is_enabled(new.by_id[id_of(node)])


def _dependents(old: Graph, new: Graph) -> dict[str, list[str]]:
    """Who counts as changed when a node does: any that names it, and for a subflow's member the subflow."""
    dependents = defaultdict(list)
    for key, node in new.by_id.items():
        for name, value in node.items():
            # The runtime uses the value as a key, which turns a list of one id into that id.
            named = value[0] if isinstance(value, list) and len(value) == 1 else value
            regrouped = name != "g" or old.by_id.get(key, {}).get("g") != value
            if isinstance(named, str) and name not in ("id", "z", "wires") and regrouped:
                dependents[named].append(key)
        if subflow_of(node):
            dependents[subflow_of(node)].append(key)
        if home_of(node) in new.subflows:
            dependents[key].append(home_of(node))
    return dependents


def _neighbours(*graphs: Graph) -> dict[str, list[str]]:
    """By wires, either way. A restart does not cross links."""
    neighbours = defaultdict(list)
    for graph in graphs:
        for key, node in graph.by_id.items():
            for target in _targets(node):
                neighbours[key].append(target)
                neighbours[target].append(key)
    return neighbours


def _spread(starts: Iterable[str], edges: Mapping[str, Sequence[str]]) -> set[str]:
    return set(reachable(starts, lambda key: edges.get(key, ())))


def _with_timers(graph: Graph) -> set[str]:
    holders = defaultdict(list)
    for key, node in graph.by_id.items():
        if home_of(node) in graph.subflows:
            holders[key].append(home_of(node))
        holders[subflow_of(node)].append(key)
    return _spread((key for key, node in graph.by_id.items() if _has_timer(node)), holders)


def _has_timer(node: Node) -> bool:
    kind = text(node, "type")
    if kind == "function":
        code = text(node, "func") + text(node, "initialize")
        return "setTimeout" in code or "setInterval" in code
    if kind == "inject":
        return node.get("repeat") not in (None, "", 0, "0")
    # A contributed node tells only by its name.
    return kind in _HOLD_MESSAGES or any(word in kind.lower() for word in ("timer", "timeout", "delay"))
