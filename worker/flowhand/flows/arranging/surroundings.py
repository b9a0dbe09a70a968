"""What a node takes from its place: its variables, and the catch, status and complete nodes that hear it.

The rules are those of the runtime's `Flow.handleError`, `handleStatus` and `getSetting`.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from flowhand.errors import Failure
from flowhand.flows.arranging.flow_context import with_insides
from flowhand.flows.env import variables_of
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.graph import DRAWINGS, Graph, home_of, id_of, ids_in, is_placed, text, title_of
from flowhand.flows.groups import group_of, groups_around, is_group

WATCHERS = ("catch", "status", "complete")
_SILENT = (*DRAWINGS, "junction")
_COMPUTED_NAME = re.compile(r"(?:\benv\.get|\$env)\(\s*[^\s\\'\"]")


@dataclass(frozen=True)
class Surroundings:
    graph: Graph
    # The one instance of a subflow that has just been made, by the subflow's id.
    instances: Mapping[str, Node] = field(default_factory=dict)

    def hearing(self, node: Node) -> list[str]:
        """The ids of the watchers that get its errors, its status or its completion."""
        if node.get("type") in _SILENT or not is_placed(node):
            return []
        return [key for kind in WATCHERS for key in self._hearing(node, kind)]

    def _hearing(self, node: Node, kind: str) -> list[str]:
        around = list(map(id_of, groups_around(node, self.graph)))

        def hears(watcher: Node) -> bool:
            if isinstance(scope := watcher.get("scope"), list):
                return id_of(node) in ids_in(scope)
            is_confined = scope == "group" and group_of(watcher)
            return kind != "complete" and (not is_confined or group_of(watcher) in around)

        def rank(watcher: Node) -> tuple[int, bool, bool]:
            distance = around.index(group) if (group := group_of(watcher)) in around else len(around)
            return distance, watcher.get("scope") is None, bool(watcher.get("uncaught"))

        found = sorted(filter(hears, self._watchers.get((home_of(node), kind), ())), key=rank)
        # One for uncaught errors counts only if no other came before it.
        heard = [id_of(each) for each in found if found[0].get("uncaught") or not each.get("uncaught")]
        instance = self.instances.get(home_of(node))
        return self._hearing(instance, kind) if instance and not heard and kind != "complete" else heard

    @cached_property
    def _watchers(self) -> dict[tuple[str, str], list[Node]]:
        found: dict[tuple[str, str], list[Node]] = {}
        for node in self.graph.by_id.values():
            if node.get("type") in WATCHERS and node.get("d") is not True:
                found.setdefault((home_of(node), node["type"]), []).append(node)
        return found

    def variables(self, node: Node) -> dict[str, Node]:
        """Those that its groups and its tab give it. A secret is known by its holder, which stores it."""
        instance = self.instances.get(home_of(node))
        found = self.variables(instance) if instance else {}
        tab = [] if instance else [self.graph.by_id.get(home_of(node), {})]
        for holder in reversed([*groups_around(node, self.graph), *tab]):
            prefix = "NR_GROUP" if is_group(holder) else "NR_FLOW"
            found |= {f"{prefix}_ID": {"value": id_of(holder)}, f"{prefix}_NAME": {"value": title_of(holder)}}
            found |= {
                name: variable | ({"holder": id_of(holder)} if variable.get("type") == "cred" else {})
                for name, variable in variables_of(holder).items()
            }
        return found


def require_same_surroundings(
    old: Surroundings, new: Surroundings, home: str, became: Mapping[str, str], copies: Mapping[str, str]
) -> None:
    """Raises unless each node of `home` is heard by the same watchers, and reads the same variables.

    `became` has the new id of a node that got one, and `copies` the original of each copied watcher.
    """
    was = {now: key for key, now in became.items()} | dict(copies)
    for node in old.graph.members(home):
        after = new.graph.by_id.get(became.get(id_of(node), id_of(node)))
        if not after or node.get("type") in _SILENT:
            continue
        if differing := {*old.hearing(node)} ^ {was.get(key, key) for key in new.hearing(after)}:
            watcher = mention(old.graph.by_id[min(differing)])
            raise Failure("invalid_request", "arranging.watched", node=mention(node), other=watcher)
        if name := _variable_lost(node, old.variables(node), new.variables(after), old.graph):
            raise Failure("invalid_request", "arranging.variable", node=mention(node), name=quote(name))


def settings_text(node: Node, graph: Graph) -> str:
    """All in which a node may name a variable or another node."""
    left_out = ("id", "z", "g", "wires", "info", "scope", "nodes")
    parts = [{k: v for k, v in each.items() if k not in left_out} for each in with_insides(node, graph)]
    return json.dumps(parts, ensure_ascii=False)


def _variable_lost(node: Node, old: Mapping[str, Node], new: Mapping[str, Node], graph: Graph) -> str:
    differing = [name for name in {**old, **new} if old.get(name) != new.get(name)]
    written = settings_text(node, graph) if differing else ""
    # One variable may take its value from another.
    written += " ".join(text(each, "value") for name, each in old.items() if name in written)
    is_computed = _COMPUTED_NAME.search(written)
    for name in differing:
        is_own = not name.startswith(("NR_", "FLOWHAND_"))
        if (is_computed and is_own) or re.search(rf"[\"'`{{(.]{re.escape(name)}\\?[\"'`}})]", written):
            return name
    return ""
