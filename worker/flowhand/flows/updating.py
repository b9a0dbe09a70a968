"""Carries out the changes of one `update-flow` in their order, and says what they do."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.arranging.grouping import grouped, ungrouped
from flowhand.flows.arranging.moving import moved
from flowhand.flows.arranging.outcome import Arranged
from flowhand.flows.arranging.premises import premise
from flowhand.flows.arranging.selection import Selection
from flowhand.flows.arranging.subflows import as_subflow
from flowhand.flows.arranging.tidying import tidied
from flowhand.flows.arranging.topics import holders, renamed_topic
from flowhand.flows.changes import Change, Gather, InFlow, NodeEdit, RenameTopic, Tidy, Ungroup
from flowhand.flows.details import folded, home_named
from flowhand.flows.edits import apply_changes
from flowhand.flows.export import Node
from flowhand.flows.fresh import Need
from flowhand.flows.graph import Graph, home_of, id_of, is_config, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.short_ids import expand, full_id
from flowhand.flows.words.edits import with_older_description, worded_edit
from flowhand.flows.words.phrasing import Say


class Update:
    """It blocks."""

    def __init__(
        self, deployed: list[Node], name: str, changes: Sequence[Change], palette: Palette, say: Say
    ) -> None:
        self._deployed, self._palette, self._say = Graph(deployed), palette, say
        self._home = first = _first_home(self._deployed, name, changes)
        self.nodes = deployed
        self.needs: list[Need] = []
        self.sentences: list[str] = []
        # The nodes that go on under a new id, and what must still hold at the deploy.
        self.replaced: dict[str, str] = {}
        self.premises: list[dict[str, Any]] = []
        self._homes: list[str] = []
        for are_edits, run in groupby(changes, lambda change: isinstance(change, NodeEdit)):
            if are_edits:
                self._edit([change for change in run if isinstance(change, NodeEdit)])
                continue
            for change in run:
                self._arrange(change)
        ops = {change.op for change in changes} - {"in"}
        if ops == {"tidy"}:
            self.sentences.append(say.sentence(say("arranging.only_positions")))
        # Nothing that a rehearsal could show changes.
        self.keeps_behaviour = ops <= {"tidy", "group", "ungroup", "subflow", "move"}
        if not self.keeps_behaviour:
            same = say.sentence(say("arranging.same"))
            self.sentences = [each for each in self.sentences if each != same]
        # The tabs and subflows that change, the named one first.
        self.homes = sorted(dict.fromkeys(self._homes), key=lambda home: home != first) or [first]

    def _edit(self, edits: Sequence[NodeEdit]) -> None:
        edit = apply_changes(self.nodes, self._home, edits, self._palette, self._say.redactor)
        self.nodes, words = worded_edit(self.nodes, edit.nodes, self._home, self._say)
        self.needs += edit.needs
        self.sentences += words.changes
        self._homes.append(self._home)

    def _arrange(self, change: Change) -> None:
        graph, home, palette, say = Graph(self.nodes), self._home, self._palette, self._say
        match change:
            case InFlow():
                self._home = home_named(graph, change.flow)
            case Tidy():
                self._take(tidied(graph, home, palette, say))
            case RenameTopic():
                self._take(renamed_topic(graph, change.old, change.new, say))
                self.premises.append(premise("topic", change.old, self._deployed))
            case Ungroup():
                Selection.of(graph, home, [change.node_id])
                key = full_id(change.node_id, list(map(id_of, graph.members(home))))
                self._take(ungrouped(graph, home, key, palette, say))
            case Gather(op="group"):
                chosen = Selection.of(graph, home, change.node_ids, whole_groups=False)
                self._take(grouped(chosen, change.name, palette, say))
            case Gather():
                chosen = Selection.of(graph, home, change.node_ids)
                if change.op == "subflow":
                    arranged = as_subflow(chosen, change.name, palette, say)
                else:
                    arranged = moved(chosen, self._tab_named(graph, change.name), change.name, palette, say)
                self._take(arranged)
                self.nodes = with_older_description(self.nodes, home, [say.sentence(arranged.told[0])], say)
                self.premises += [premise("home", each, self._deployed) for each in arranged.homes]

    def _take(self, arranged: Arranged) -> None:
        self.nodes = arranged.nodes
        self.sentences += map(self._say.sentence, arranged.told)
        self.replaced.update(arranged.replaced)
        self._homes += arranged.homes

    def _tab_named(self, graph: Graph, name: str) -> str:
        """Its id, or "" if the name is that of no tab yet."""
        labels = (folded(title_of(tab)) for tab in graph.tabs.values())
        if not name or not (folded(name) in labels or expand(name, graph.tabs)):
            return ""
        if (found := home_named(Graph(graph.tabs.values()), name)) == self._home:
            raise Failure("invalid_request", "changes.no_difference")
        return found


def _first_home(graph: Graph, name: str, changes: Sequence[Change]) -> str:
    """A config node's id, or a topic with no flow named, stands for the first tab that uses it."""
    homes = graph.tabs | graph.subflows
    if not name:
        used = [
            node for each in changes if isinstance(each, RenameTopic) for node in holders(graph, each.old)
        ]
    else:
        try:
            return home_named(graph, name)
        except Failure as failure:
            configs = {key: node for key, node in graph.by_id.items() if is_config(node)}
            if failure.code != "not_found" or (key := full_id(name, configs)) not in configs:
                raise
        used = [configs[key], *(n for n in graph.nodes if configs[key] in graph.configs_behind([n]))]
    found = next((home for home in (*map(home_of, used), *homes) if home in homes), "")
    return found or home_named(graph, name)
