"""A change as the nodes that it touches, so that it can be made or undone while others edit the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import brief, mention, quote
from flowhand.flows.graph import Graph, home_of, id_of, ports_of, same, subflow_of, text
from flowhand.flows.words.marks import EDITED

_POSITION = ("x", "y", "w", "h")


@dataclass(frozen=True)
class Step:
    """One node. `before` is None when it is added, and `after` when it is removed."""

    id: str
    before: Node | None
    after: Node | None
    # For an added or removed node: the one before it in the list, "" at the head, None to go last.
    follows: str | None = None

    @property
    def changed(self) -> list[str]:
        """The properties that differ, for a node that stays."""
        return _differences(self.before, self.after) if self.before and self.after else []

    @property
    def only_moves(self) -> bool:
        """Whether all that it changes is where the node is drawn."""
        return bool(self.changed) and set(self.changed) <= set(_POSITION)

    @property
    def lists_edits(self) -> bool:
        """Whether all that it changes is the list of edits at the head of a tab's description."""
        shorter, longer = sorted((text(each or {}, "info") for each in (self.before, self.after)), key=len)
        return self.changed == ["info"] and EDITED in longer and longer.endswith(shorter.split(EDITED)[-1])

    def finds(self, current: Node | None, expected: Node | None) -> bool:
        """Dragging a node is no edit, and neither are the empty properties that the editor adds or drops."""
        if current is None or expected is None:
            return current is expected
        own = self.changed
        if expected.get("type") == "group":  # The editor works its bounds out anew.
            own = [name for name in own if name not in _POSITION]
        if self.only_moves:
            return all(same(current.get(name), expected.get(name)) for name in own)
        return not any(
            name in own or not (name in _POSITION or (_is_blank(current, name) and _is_blank(expected, name)))
            for name in _differences(current, expected)
        )

    def made_on(self, current: Node) -> Node | None:
        if not self.before or not self.after or same(current, self.before):
            return self.after
        if self.lists_edits and current.get("info") != self.before.get("info"):
            return current
        own = self.changed
        kept = {name: value for name, value in current.items() if name in self.after or name not in own}
        return kept | {name: self.after[name] for name in own if name in self.after}


@dataclass(frozen=True)
class Patch:
    """It holds real values, so mask whatever is shown of it."""

    steps: tuple[Step, ...]
    # The untouched nodes that touched ones are on, are wired to or use.
    anchors: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.steps)

    @classmethod
    def between(cls, before: Sequence[Node], after: Sequence[Node]) -> "Patch":
        old, new = Graph(before), Graph(after)
        was_after, is_after = _predecessors(old), _predecessors(new)
        steps = [
            Step(key, node, None, was_after[key]) for key, node in old.by_id.items() if key not in new.by_id
        ]
        last_kept = next((key for key in reversed(new.by_id) if key in old.by_id), "")
        for key, node in new.by_id.items():
            if key not in old.by_id:
                steps.append(Step(key, None, node, None if is_after[key] == last_kept else is_after[key]))
            elif not same(old.by_id[key], node):
                steps.append(Step(key, old.by_id[key], node))
        needed = {
            key
            for step in steps
            for node, graph in ((step.before, old), (step.after, new))
            if node
            for key in _needs(node, graph)
        }
        return cls(tuple(steps), tuple(sorted((needed & old.by_id.keys()) - {step.id for step in steps})))

    def invert(self) -> "Patch":
        return Patch(tuple(Step(s.id, s.after, s.before, s.follows) for s in self.steps), self.anchors)

    def apply(self, nodes: Sequence[Node]) -> list[Node]:
        """A new list. Raises `conflict` when what the patch touches or rests on was edited since."""
        current = Graph(nodes)
        for step in self.steps:
            if not self._finds(step, current.by_id.get(step.id), step.before):
                node = step.before or current.by_id[step.id]
                raise Failure("conflict", "flows.patch.edited", node=mention(node))
        result = self._spliced(nodes, current)
        self._require_whole(current, result)
        return result

    def is_applied(self, nodes: Sequence[Node]) -> bool:
        current = Graph(nodes).by_id
        return all(self._finds(step, current.get(step.id), step.after) for step in self.steps)

    def listing(self) -> dict[str, list[dict[str, Any]]]:
        """Names nodes and properties, and holds no values."""
        return {
            "added": [brief(step.after) for step in self.steps if step.after and not step.before],
            "changed": [
                brief(step.after) | {"properties": step.changed}
                for step in self.steps
                if step.before and step.after
            ],
            "removed": [brief(step.before) for step in self.steps if step.before and not step.after],
        }

    def to_json(self) -> dict[str, Any]:
        return {"steps": list(map(asdict, self.steps)), "anchors": list(self.anchors)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Patch":
        return cls(tuple(Step(**step) for step in stored["steps"]), tuple(stored["anchors"]))

    def _finds(self, step: Step, current: Node | None, expected: Node | None) -> bool:
        """Edits of different nodes do not bar each other, though each lists itself on their tab."""
        is_incidental = step.lists_edits and len(self.steps) > 1
        return current is not None if is_incidental else step.finds(current, expected)

    def _spliced(self, nodes: Sequence[Node], current: Graph) -> list[Node]:
        steps = {step.id: step for step in self.steps}
        followers: dict[str | None, list[Node]] = defaultdict(list)
        for step in self.steps:
            if step.after and not step.before:
                known = step.follows == "" or step.follows in current.by_id or step.follows in steps
                followers[step.follows if known else None].append(step.after)
        result: list[Node] = []
        waiting = [*followers.pop("", ()), *nodes, *followers.pop(None, ())][::-1]
        while waiting:
            key = id_of(node := waiting.pop())
            if replacement := (steps[key].made_on(node) if key in steps else node):
                result.append(replacement)
            waiting += reversed(followers.pop(key, []))
        return result

    def _require_whole(self, current: Graph, result: list[Node]) -> None:
        """Nobody has since built on what the patch removes, or removed what it builds on."""
        touched = {step.id: step for step in self.steps}
        removed = {step.id: step.before for step in self.steps if step.before and not step.after}
        # No wire can follow a node to another tab.
        moved = {step.id: step.before for step in self.steps if step.before and "z" in step.changed}
        for node in (each for each in result if moved and id_of(each) not in touched):
            if used := next((key for port in ports_of(node) for key in port if key in moved), None):
                raise Failure(
                    "conflict", "flows.patch.in_use", node=mention(moved[used]), other=mention(node)
                )
        lost = set(self.anchors) - current.by_id.keys()
        for node in result if removed or lost else ():
            if id_of(node) not in touched or touched[id_of(node)].only_moves:
                if used := next((key for key in _needs(node, current) if key in removed), None):
                    raise Failure(
                        "conflict", "flows.patch.in_use", node=mention(removed[used]), other=mention(node)
                    )
            elif gone := lost & {*_needs(node, current), *(v for v in node.values() if isinstance(v, str))}:
                raise Failure("conflict", "flows.patch.gone", node=mention(node), id=quote(min(gone)))


def _predecessors(graph: Graph) -> dict[str, str]:
    return dict(zip(graph.by_id, ["", *graph.by_id], strict=False))


def _needs(node: Node, graph: Graph) -> list[str]:
    wired = (target for port in ports_of(node) for target in port)
    return [home_of(node), subflow_of(node), *wired, *map(id_of, graph.configs_of(node))]


def _is_blank(node: Node, name: str) -> bool:
    return node.get(name) in (None, "", [])


def _differences(before: Node, after: Node) -> list[str]:
    return [
        name
        for name in before | after
        if name not in before or name not in after or not same(before[name], after[name])
    ]
