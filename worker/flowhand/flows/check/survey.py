"""What every rule is given, and where it reports."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.findings import Finding, Severity, mention, quote
from flowhand.flows.graph import CONTAINERS, Graph, home_of, id_of, text
from flowhand.flows.palette import Palette

if TYPE_CHECKING:
    from flowhand.flows.check.engine import Engine
    from flowhand.flows.check.javascript import Script


class Survey:
    def __init__(self, nodes: Sequence[Node], palette: Palette, deployed: Sequence[Node] | None) -> None:
        self.palette = palette
        self.deploying = deployed is not None
        self.deployed = Graph(deployed or ())
        self.own = Graph(nodes)
        self.nodes = list(self.own.by_id.values())
        # A tab or subflow that is given takes the place of its deployed self.
        replaced = {key for key, node in self.own.by_id.items() if node.get("type") in CONTAINERS}
        self.others = [
            node
            for key, node in self.deployed.by_id.items()
            if key not in self.own.by_id and home_of(node) not in replaced
        ]
        self.graph = Graph([*self.others, *self.nodes]) if self.others else self.own
        self.findings: dict[tuple[object, ...], Finding] = {}
        self._scripts: dict[str, Script] = {}
        self._by_type = defaultdict(list)
        for node in self.nodes:
            self._by_type[text(node, "type")].append(node)

    def of_type(self, *types: str) -> list[Node]:
        return [node for name in types for node in self._by_type.get(name, ())]

    @cached_property
    def engine(self) -> "Engine":
        from flowhand.flows.check.engine import Engine

        return Engine()

    def script(self, code: str) -> "Script":
        from flowhand.flows.check.javascript import Script

        if code not in self._scripts:
            self._scripts[code] = Script(code)
        return self._scripts[code]

    def error(self, node: Node, key: str, /, **values: object) -> None:
        self.report("error", node, key, **values)

    def warning(self, node: Node, key: str, /, **values: object) -> None:
        self.report("warning", node, key, **values)

    def loose_end(self, node: Node, key: str, /, **values: object) -> None:
        """Common in an export, and a fault in a node that is about to run."""
        running = self.deploying and self.graph.is_enabled(node)
        self.report("error" if running else "warning", node, key, **values)

    def report(self, severity: Severity, node: Node, key: str, /, **values: object) -> None:
        """`key` is the finding's code, and after a dot the case of it. A node among `values` is named."""
        shown = {name: _shown(value) for name, value in values.items()}
        finding = Finding(severity, key.partition(".")[0], id_of(node), mention(node), f"flows.{key}", shown)
        self.findings.setdefault((id(node), key, *shown.values()), finding)


def _shown(value: object) -> object:
    if isinstance(value, dict):
        return mention(value)
    return quote(value) if isinstance(value, str) else value
