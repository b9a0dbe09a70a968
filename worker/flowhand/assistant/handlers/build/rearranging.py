"""Turns a typed request to rearrange into changes for `update-flow`. Code finds the nodes, and no model."""

import re
from collections import Counter
from typing import Any

from flowhand.flows.details import folded, homes_named
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, is_placed, text, title_of
from flowhand.flows.short_ids import expand
from flowhand.flows.sketch.addresses import Mentions
from flowhand.guided.questions import Question
from flowhand.intent.rearranging import Rearrangement, quoted_in
from flowhand.intent.text import LETTER
from flowhand.tools.tool import ToolContext


class Rearranging:
    def __init__(
        self, wanted: Rearrangement, said: tuple[str, ...], context: ToolContext, graph: Graph
    ) -> None:
        """`said` are the request and the answers to questions about it."""
        self._wanted, self._said, self._graph = wanted, "\n".join(said), graph
        self._answer = said[-1].strip(" .!\"'`") if len(said) > 1 else ""
        self._open = homes_named(graph, context.flow_id or "")
        # A node that the editor has and Node-RED lacks stays in, so that the tool can say so.
        self._selected = [next(iter(expand(key, graph.by_id)), key) for key in context.node_ids]

    def arguments(self) -> dict[str, Any]:
        """Raises `Question`."""
        op, *more = self._wanted.ops
        if op == "rename-topic":
            return {"changes": [{"op": op, **self._topics()}]}
        if op == "tidy":
            return {"id": self._flow(), "changes": [{"op": op}]}
        name, rest = self._new_name(op)
        ids = self._nodes(rest, op)
        home = home_of(self._graph.by_id.get(ids[0], {})) or self._flow()
        if op == "ungroup":
            changes: list[dict[str, Any]] = [{"op": op, "nodeId": key} for key in self._groups(ids)]
        else:
            name = name or (self._other_tab(rest, home, ids) if op == "move" else "")
            changes = [{"op": op, "nodeIds": ids, "name": name}]
        return {"id": home, "changes": [*changes, *({"op": each} for each in more)]}

    def _flow(self) -> str:
        homes = self._graph.tabs | self._graph.subflows
        named, _ = _named(self._said, {key: title_of(home) for key, home in homes.items()})
        selected = sorted({home_of(self._graph.by_id.get(key, {})) for key in self._selected} - {""})
        is_this = self._wanted.find("these", self._said) and not self._answer
        ways = (self._open, selected, named) if is_this else (named, self._open, selected)
        if len(found := next(filter(None, ways), list(self._graph.tabs))) != 1:
            raise Question("flow", "building.ask.flow")
        return found[0]

    def _new_name(self, op: str) -> tuple[str, str]:
        """The name for the group, subflow or tab, and the request without it."""
        titles = {folded(each) for node in self._graph.nodes if is_placed(node) for each in _labels(node)}
        if op == "ungroup":
            return "", self._said
        if unknown := [each for each in quoted_in(self._said) if folded(each) not in titles]:
            is_only_a_name = len(unknown) == 1 and (self._selected or len(quoted_in(self._said)) > 1)
            if is_only_a_name:
                return unknown[0], self._said.replace(unknown[0], " ")
        if found := self._wanted.find("name", self._said):
            name = next(filter(None, found.groups()))
            name = next(iter(quoted_in(name)), name.strip(" .!?。"))
            # "The nodes called Fan and Pump" names no new thing.
            if self._selected or not _named(name, dict(zip(titles, titles, strict=True)), whole=True)[0]:
                return name, self._said.replace(found[0], " ")
        return "", self._said

    def _nodes(self, words: str, op: str) -> list[str]:
        """The selection if the request points at it. Otherwise the nodes that it names, if it names any."""
        if self._selected and self._wanted.find("these", words):
            return self._selected
        drawn = {key: node for key, node in self._graph.by_id.items() if is_placed(node)}
        near = {key: node for key, node in drawn.items() if home_of(node) in self._open}
        for nodes in (near, drawn):
            found: list[str] = []
            rest = words
            kinds = {key: text(node, "type") for key, node in nodes.items() if node.get("type") != "group"}
            counts = Counter((home_of(nodes[key]), kind) for key, kind in kinds.items())
            for labels in (
                {key: title_of(node) for key, node in nodes.items()},
                {key: text(node, "topic") for key, node in nodes.items()},
                {key: kind for key, kind in kinds.items() if counts[home_of(nodes[key]), kind] == 1},
            ):
                named, rest = _named(rest, labels)
                found += named
            if found:
                return list(dict.fromkeys([*self._on_one_tab(found), *self._typed_ids(words)]))
        groups = [key for key, node in near.items() if node.get("type") == "group"]
        if (
            meant := self._selected
            or self._typed_ids(words)
            or (groups if op == "ungroup" and len(groups) == 1 else [])
        ):
            return meant
        raise Question("nodes", "arranging.ask.nodes")

    def _typed_ids(self, words: str) -> list[str]:
        found = (
            expand(each, self._graph.by_id) for each in re.findall(r"\b[0-9a-f][0-9a-f.]{3,16}\b", words)
        )
        return [keys[0] for keys in found if len(keys) == 1 and is_placed(self._graph.by_id[keys[0]])]

    def _on_one_tab(self, ids: list[str]) -> list[str]:
        """Names repeat from tab to tab. The one that has most of them is meant."""
        counts = Counter(home_of(self._graph.by_id[key]) for key in ids).most_common(2)
        home = counts[0][0] if len(counts) == 1 or counts[0][1] > counts[1][1] else self._flow()
        if not (own := [key for key in ids if home_of(self._graph.by_id[key]) == home]):
            raise Question("nodes", "arranging.ask.nodes")
        return own

    def _groups(self, ids: list[str]) -> list[str]:
        nodes = [self._graph.by_id.get(key, {"id": key}) for key in ids]
        groups = [id_of(node) for node in nodes if node.get("type") == "group"]
        return groups or list(dict.fromkeys(filter(None, (text(node, "g") for node in nodes)))) or ids[:1]

    def _other_tab(self, words: str, home: str, ids: list[str]) -> str:
        if self._wanted.find("own", words):
            return ""
        _, rest = _named(words, {key: title_of(self._graph.by_id.get(key, {})) for key in ids}, once=True)
        named, _ = _named(rest, {key: title_of(tab) for key, tab in self._graph.tabs.items() if key != home})
        if len(named) != 1 and not self._answer:
            raise Question("tab", "arranging.ask.tab")
        return named[0] if len(named) == 1 else self._answer

    def _topics(self) -> dict[str, str]:
        quoted, unquoted = quoted_in(self._said), self._said
        for each in quoted:
            unquoted = unquoted.replace(each, " ")
        named = sorted({*quoted, *Mentions.of(unquoted).topics}, key=self._place)
        used = {text(node, "topic") for node in self._graph.nodes} - {""}
        if len(named) < 2:  # With no slash, a topic is known only by its use, and its new name by its place.
            pair = self._wanted.find("pair", self._said)
            named = [each.strip(".!?") for each in pair.groups()] if pair and pair[1] in used else named
        selected = {text(self._graph.by_id.get(key, {}), "topic") for key in self._selected} - {""}
        if len(selected) == 1 and len(named) == 1 and named[0] not in selected:
            named = [*selected, *named]
        if len(named) != 2:
            raise Question("topics", "arranging.ask.topics")
        old, new = reversed(named) if named[1] in used and named[0] not in used else named
        return {"old": old, "new": new}

    def _place(self, topic: str) -> int:
        found = re.search(rf"(?<![\w/]){re.escape(topic)}(?![\w/])", self._said, re.ASCII)
        return found.start() if found else 0


def _labels(node: Node) -> list[str]:
    return [title_of(node), text(node, "topic")]


def _named(
    words: str, labels: dict[str, str], *, whole: bool = False, once: bool = False
) -> tuple[list[str], str]:
    """The keys whose labels the words hold, and the words that are left. "Fan timer" wins over "Fan"."""
    rest, found = folded(words), set()
    for label in sorted({folded(each) for each in labels.values()} - {""}, key=len, reverse=True):
        if label in rest:
            pattern = rf"{'^' * whole}(?<!{LETTER})(?<![\d/]){re.escape(label)}(?!{LETTER}|[\d/])"
            rest, count = re.subn(pattern, " ", rest, count=int(once))
            found |= {label} if count else set()
    return [key for key, label in labels.items() if folded(label) in found], rest
