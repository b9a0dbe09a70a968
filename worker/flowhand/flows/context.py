"""The stored context that a deploy destroys. The Admin API cannot set context, so no undo brings it back.

Node-RED drops the context of a node or flow whose id leaves the flows. With no `contextStorage` in its
settings, it also drops that of every node that stops.
"""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, records, subflow_of, text
from flowhand.flows.restarts import stopping, uses_context

Scope = Literal["flow", "node"]

_ASKED_AT_ONCE = 8
_SETS_FLOW = re.compile(r"\bflow\s*\.\s*set\b")
# Of the stock nodes, only a function has context of its own. These are too common to ask about.
_KEEP_NONE = ("inject", "debug", "change", "switch", "comment", "group", "junction", "mqtt in", "mqtt out")


class Runtime(Protocol):
    async def settings(self) -> dict[str, Any]: ...

    async def context(self, scope: Scope, id: str) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Loss:
    # A node, or for flow context a tab or a subflow's instance. An instance stands for the nodes inside it.
    node: Node
    scope: Scope
    # What is stored at present. With none, the code may still store some before the deploy.
    keys: tuple[str, ...]


@dataclass(frozen=True)
class _Place:
    node: Node
    scope: Scope
    runtime_id: str
    is_used: bool
    is_removed: bool


async def context_lost(before: Sequence[Node], after: Sequence[Node], runtime: Runtime) -> list[Loss]:
    """The keys are not masked. Where Node-RED does not tell, it goes by the flows' code alone."""
    places = await asyncio.to_thread(lambda: list(_at_risk(Graph(before), Graph(after))))
    if places and await _has_store(runtime):
        places = [place for place in places if place.is_removed]
    slots = asyncio.Semaphore(_ASKED_AT_ONCE)
    stored = await asyncio.gather(*(_keys(place, runtime, slots) for place in places))
    losses: dict[tuple[str, Scope], Loss] = {}
    for place, keys in zip(places, stored, strict=True):
        if keys or place.is_used:
            key = id_of(place.node), place.scope
            known = losses[key].keys if key in losses else ()
            losses[key] = Loss(place.node, place.scope, tuple(dict.fromkeys([*known, *keys])))
    return list(losses.values())


async def _has_store(runtime: Runtime) -> bool:
    """A lone store that is named `memory` looks like none, so a loss is foretold that does not come."""
    try:
        context = (await runtime.settings()).get("context")
    except Failure:
        return False
    return isinstance(context, dict) and context.get("stores", ["memory"]) != ["memory"]


async def _keys(place: _Place, runtime: Runtime, slots: asyncio.Semaphore) -> list[str]:
    try:
        async with slots:
            stores = await runtime.context(place.scope, place.runtime_id)
    except Failure:
        return []
    return [key for store in stores.values() if isinstance(store, dict) for key in store]


def _at_risk(old: Graph, new: Graph) -> Iterator[_Place]:
    stopped = stopping(old, new)
    for key, node in old.by_id.items():
        is_removed = key not in new.by_id
        if key in old.tabs:
            if is_removed:
                yield _Place(node, "flow", key, _sets_flow(old.members(key)), True)
        elif key not in old.subflows and home_of(node) not in old.subflows and (is_removed or key in stopped):
            yield from _within(node, [node], old, new)


def _within(shown: Node, path: list[Node], old: Graph, new: Graph) -> Iterator[_Place]:
    """`path` leads through subflows' instances to a node. The runtime joins their ids to name it."""
    node, runtime_id = path[-1], "-".join(map(id_of, path))
    # Context is stored under the node's id and its tab's.
    is_removed = any(home_of(new.by_id.get(id_of(each), {"z": "?"})) != home_of(each) for each in path)
    if not (subflow := subflow_of(node)):
        if text(node, "type") not in _KEEP_NONE:
            yield _Place(shown, "node", runtime_id, uses_context(node), is_removed)
    elif subflow not in map(subflow_of, path[:-1]):
        if is_removed:
            yield _Place(shown, "flow", runtime_id, _sets_flow(old.members(subflow)), True)
        for member in old.members(subflow):
            yield from _within(shown, [*path, member], old, new)


def _sets_flow(members: Sequence[Node]) -> bool:
    return any(
        any(_SETS_FLOW.search(text(node, name)) for name in ("func", "initialize"))
        or any(
            "flow" in (rule.get("pt"), rule.get("t") == "move" and rule.get("tot")) for rule in _rules(node)
        )
        or (node.get("type") == "template" and node.get("fieldType") == "flow")
        for node in members
    )


def _rules(node: Node) -> list[Node]:
    return records(node, "rules") if node.get("type") == "change" else []
