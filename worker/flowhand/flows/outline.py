"""A tab's nodes and wires as lines of text, for when there are too many to list as objects."""

from collections.abc import Iterator, Mapping

from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, is_config, text, title_of
from flowhand.flows.key_settings import clip, gist, key_settings, leading, size

_TARGETS_WIDTH = 120
_ADDRESSES = ("topic", "url", "entityId", "entity_id", "entityid", "filename", "command", "crontab")


def ports(graph: Graph, node_id: str) -> list[list[str]]:
    """The targets of each output, links included."""
    wires = graph.outgoing(node_id)
    found: list[list[str]] = [[] for _ in range(max((wire.port + 1 for wire in wires), default=0))]
    for wire in wires:
        found[wire.port].append(wire.target)
    return found


def in_flow_order(graph: Graph, nodes: list[Node]) -> list[Node]:
    """Each source, followed by all that it feeds. Nodes with no wires come last."""
    left = {id_of(node): node for node in nodes}
    starts = sorted(left, key=lambda key: (not graph.outgoing(key), bool(graph.incoming(key))))
    ordered, waiting = [], starts[::-1]
    while waiting:
        if node := left.pop(key := waiting.pop(), None):
            ordered.append(node)
            waiting += [wire.target for wire in reversed(graph.outgoing(key))]
    return ordered


class Outline:
    """`nodes` are masked and in flow order. `names` are the short ids, and `kinds` the types to show."""

    def __init__(
        self, graph: Graph, nodes: list[Node], names: Mapping[str, str], kinds: Mapping[str, str]
    ) -> None:
        self._graph, self._names, self._kinds = graph, names, kinds
        self._nodes = {id_of(node): node for node in nodes}

    def lines(self, width: int) -> list[str]:
        """One for each node, with `width` characters of its settings."""
        return [
            " ".join(filter(None, [self._head(key), _title(node, 60), gist(node, width), self._targets(key)]))
            for key, node in self._nodes.items()
        ]

    def chains(self, budget: int) -> tuple[list[str], int]:
        """Runs of nodes with as many captions as fit, and the number of nodes that had no room."""
        runs = list(self._runs())
        for all_ids in (True, False):
            # Some room is kept for captions: a skeleton alone does not say what the flow is for.
            bare = [self._chain(run, {}, all_ids) for run in runs]
            if size(bare) <= budget * 0.75:
                break
        runs = runs[: len(leading(bare, int(budget * 0.85)))]
        shown = [key for run in runs for key in run]
        room, captions = budget - size(bare[: len(runs)]), {}
        for key in sorted(shown, key=self._interest):
            caption = _caption(self._nodes[key])
            cost = size(caption) + (0 if all_ids else len(self._name(key)) + 1)
            if caption and cost <= room:
                captions[key], room = caption, room - cost
        return [self._chain(run, captions, all_ids) for run in runs], len(self._nodes) - len(shown)

    def _runs(self) -> Iterator[list[str]]:
        run: list[str] = []
        for key in self._nodes:
            # Short runs, so that one long chain can be shown in part.
            if run and (len(run) == 20 or ports(self._graph, run[-1]) != [[key]]):
                yield run
                run = []
            run.append(key)
        if run:
            yield run

    def _chain(self, run: list[str], captions: Mapping[str, str], all_ids: bool) -> str:
        steps = []
        for key in run:
            named = all_ids or key == run[0] or key in captions or len(self._graph.incoming(key)) > 1
            steps.append(self._head(key, named) + (f"({captions[key]})" if key in captions else ""))
        return ">".join(steps) + self._targets(run[-1])

    def _interest(self, key: str) -> int:
        """Where messages come from and go to says the most."""
        node = self._nodes[key]
        if node.get("type") == "debug":
            return 3
        if not self._graph.incoming(key) and self._graph.outgoing(key):
            return 0
        return 1 if not self._graph.outgoing(key) and not is_config(node) else 2

    def _head(self, key: str, named: bool = True) -> str:
        node = self._nodes[key]
        kind = clip(self._kinds[key], 40)
        return (
            (f"{self._name(key)} " if named else "") + kind + ("[disabled]" if node.get("d") is True else "")
        )

    def _name(self, key: str) -> str:
        return clip(self._names.get(key, key), 40)

    def _targets(self, key: str) -> str:
        outputs = ports(self._graph, key)
        listed = "|".join(",".join(map(self._name, port)) for port in outputs)
        return "→" + clip(listed, _TARGETS_WIDTH) if outputs else ""


def _title(node: Node, width: int) -> str:
    title = clip(" ".join(text(node, "name").split()), width)
    return f"({title})" if title else ""


def _caption(node: Node) -> str:
    settings = key_settings(node)
    address = next((value for name in _ADDRESSES if isinstance(value := settings.get(name), str)), "")
    return clip(" ".join((address or title_of(node)).split()), 40)
