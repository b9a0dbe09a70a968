"""What a locked tab protects: its own nodes, and all that decides what they do. Node-RED enforces no lock."""

import json
import re
from collections.abc import Iterator, Sequence

from flowhand.errors import Failure
from flowhand.flows.diff import Patch, Step
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.graph import Graph, Wire, as_id, home_of, id_of, records, subflow_of, text


def require_unlocked(patch: Patch, deployed: Sequence[Node]) -> None:
    """Raises `conflict` if the patch changes a locked tab, or anything that one uses."""
    before = Graph(deployed)
    locked = {key: tab for key, tab in before.tabs.items() if tab.get("locked")}
    if not locked:
        return
    for step in patch.steps:
        for key in _places(step):
            if key in locked:
                raise Failure("conflict", "flows.edit.locked", node=mention(locked[key]))
    after = Graph(patch.apply(deployed))
    for key, tab in locked.items():
        if node := next(_altered(patch, key, before, after), None):
            raise Failure("conflict", "changes.used_by_locked", node=mention(node), tab=mention(tab))


def _places(step: Step) -> list[str]:
    return [step.id, *(home_of(node) for node in (step.before, step.after) if node)]


def _altered(patch: Patch, tab_id: str, before: Graph, after: Graph) -> Iterator[Node]:
    """The nodes outside the tab through which the patch would reach it."""
    used = _used_by(tab_id, after) | _used_by(tab_id, before)
    around = {key for node in used.values() for key in _enclosing(node, before)}
    for step in patch.steps:
        node = step.before or step.after or {}
        if step.id in used:
            yield used.get(home_of(node), node)
        elif step.id in around and {"env", "disabled"} & set(step.changed):
            yield node
        elif node.get("type") == "global-config":
            # Any edit of it restarts every tab. A new or removed one matters by its variables.
            names = [text(variable, "name") for variable in records(node, "env")]
            if step.changed or _named(names, list(used.values())):
                yield node
    nodes = after.by_id | before.by_id
    for wire in _links(tab_id, before) ^ _links(tab_id, after):
        yield nodes[wire.target if wire.source in used else wire.source]


def _used_by(tab_id: str, graph: Graph) -> dict[str, Node]:
    """The tab's nodes, their subflows and config nodes, and what their `link call`s run, to any depth."""
    used: dict[str, Node] = {}
    waiting = [tab_id]
    for key in waiting:
        if key in used or not (node := graph.by_id.get(key)):
            continue
        used[key] = node
        waiting += [subflow_of(node), *map(id_of, (*graph.members(key), *graph.configs_of(node)))]
        # What comes after a `link out` never answers, so it is the other tab's own business.
        if node.get("type") != "link out":
            waiting += [wire.target for wire in graph.outgoing(key)]
        if node.get("type") == "link call" and node.get("linkType") == "dynamic":
            waiting += _named_link_ins(graph, graph.members(home_of(node)))
    return used


def _named_link_ins(graph: Graph, callers: list[Node]) -> list[str]:
    """A dynamic call takes its target's name or id from the message, which a node near it usually sets."""
    setters = [node for node in callers if "links" not in node]
    return [
        key
        for key, node in graph.by_id.items()
        if node.get("type") == "link in" and _named([key, text(node, "name")], setters)
    ]


def _named(names: list[str], nodes: list[Node]) -> bool:
    written = json.dumps(nodes, ensure_ascii=False)
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", written) for name in names if name)


def _enclosing(node: Node, graph: Graph) -> set[str]:
    """The tab and the groups from which a node takes its variables."""
    found = {home_of(node)}
    while (group := as_id(node.get("g"))) and group not in found:
        found.add(group)
        node = graph.by_id.get(group, {})
    return found


def _links(tab_id: str, graph: Graph) -> set[Wire]:
    """The live links into and out of the tab. Calling one of its `link in`s leaves it as it is."""
    return {
        wire
        for node in graph.members(tab_id)
        for wire in (*graph.outgoing(id_of(node)), *graph.incoming(id_of(node)))
        if graph.by_id[wire.source].get("type") != "link call"
        and all(
            end in graph.by_id and (home_of(graph.by_id[end]) == tab_id or graph.is_enabled(graph.by_id[end]))
            for end in (wire.source, wire.target)
        )
    }
