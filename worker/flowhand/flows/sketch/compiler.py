"""Wires a sketch's steps together. Adopting the result gives it defaults and positions."""

from collections.abc import Callable, Sequence
from itertools import count, zip_longest

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.fresh import is_config_node, new_id
from flowhand.flows.graph import Graph, id_of
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.addresses import require_known
from flowhand.flows.sketch.brokers import broker_for
from flowhand.flows.sketch.expansion import body, expand, setter
from flowhand.flows.sketch.packages import package_of
from flowhand.flows.sketch.steps import OUTPUTS, STARTS, Sketch, Step

# A node and one of its outputs.
Port = tuple[Node, int]


def compile_sketch(sketch: Sketch, deployed: Graph, palette: Palette) -> list[Node]:
    """An export, which may name the deployed config nodes."""
    # Not random, so that a turn that is run again proposes the same thing and not a second one.
    numbers = count(1)
    drawing = Drawing(deployed, palette, make_id=lambda: f"node-{next(numbers)}")
    for step, following in zip_longest(sketch.steps, sketch.steps[1:]):
        drawing.add(_as_body(step, following) if step.do == "set" and following else step)
    drawing.answer_callers()
    return drawing.finish(sketch.broker)


class Drawing:
    """Each step continues from `ends`. An output leaves them alone, so the next gets the same message."""

    def __init__(
        self,
        deployed: Graph,
        palette: Palette,
        ends: Sequence[Port] = (),
        make_id: Callable[[], str] = new_id,
    ) -> None:
        self._deployed, self._palette, self._new_id = deployed, palette, make_id
        self.nodes: list[Node] = []
        self.ends = list(ends)
        self._named: dict[str, Node] = {}
        self._before = ""
        self._condition: tuple[object, ...] = ()
        # The latest condition, and what feeds it.
        self._fork: tuple[Node, list[Port]] | None = None

    def add(self, step: Step) -> None:
        require_known(step)
        if step.id in self._named:
            raise Failure("invalid_flow", "flows.edit.id_taken", id=quote(step.id))
        if step.do == "node" and step.type not in self._palette.types and not self._is_subflow(step.type):
            raise _not_installed(step.type)
        if step.do == "else":
            self._otherwise(step)
        elif row := [{"id": self._new_id(), **node} for node in expand(step)]:
            self._place(step, row)
        elif step.after or step.id:
            self._place(step, [{"id": self._new_id(), "type": "junction"}])
        self._before, self._condition = step.do, step.condition if step.do == "if" else ()

    def lead_to(self, target: Node) -> None:
        _wire(self.ends, target)

    def answer_callers(self) -> None:
        """An endpoint that never responds leaves its callers waiting."""
        if not any(node["type"] == "http response" for node in self.nodes):
            for endpoint in [node for node in self.nodes if node["type"] == "http in"]:
                self.ends = [(endpoint, 0)]
                self.add(Step(do="respond", message="OK"))

    def finish(self, broker: str = "") -> list[Node]:
        for node in self.nodes:
            kind = self._palette.of(node)
            for name, reference in kind.references.items() if kind else ():
                if node.get(name):
                    node[name] = self._config(node[name], reference.type)
        if users := [
            node for node in self.nodes if node["type"] in ("mqtt in", "mqtt out") and not node.get("broker")
        ]:
            config = {"id": self._new_id()} | broker_for(broker, users, self._deployed)
            for node in users:
                node["broker"] = id_of(config)
            if id_of(config) not in self._deployed.by_id:
                self.nodes.append(config)
        return self.nodes

    def _place(self, step: Step, row: list[Node]) -> None:
        self.nodes += row
        if step.id:
            self._named[step.id] = row[-1]
        if step.do == "node" and is_config_node(row[0] | {"wires": []}, self._palette):
            return
        kind = self._palette.of(row[0])
        if step.do in STARTS or (kind and kind.inputs == 0):
            # Two starts in a row both feed what follows.
            self.ends = [*(self.ends if self._before in STARTS else ()), (row[0], 0)]
            self._fork = None
            return
        feeds = self._feeds(step)
        for node, sources in zip(row, [feeds, *([(node, 0)] for node in row[:-1])], strict=True):
            _wire(sources, node)
        test = row[0]
        if step.do == "stays" and self._fork and step.condition == self._condition and not step.after:
            test = self._fork[0]  # The same condition as an `if` has turned away all that ends the wait.
        elif step.do in ("if", "stays"):
            self._fork = (test, feeds)
        if step.do == "stays":
            self.nodes.append(reset := {"id": self._new_id(), **setter("reset", "true", "bool")})
            _wire([_else_port(test)], reset)
            _wire([(reset, 0)], row[1])
        fetches = step.do == "request" and step.method == "GET"
        is_output = (step.do in OUTPUTS and not fetches) or (kind and kind.outputs == 0)
        self.ends = feeds if is_output else [(row[-1], 0)]

    def _feeds(self, step: Step) -> list[Port]:
        if step.after:
            return list(map(self._port, step.after))
        if step.do in ("if", "stays") and self._fork and self._before in OUTPUTS:
            return self._fork[1]  # The last case is dealt with, and this is another.
        if not self.ends:
            raise Failure("invalid_flow", "building.no_start", step=step.do)
        return self.ends

    def _otherwise(self, step: Step) -> None:
        """`after` may name the condition."""
        named = [self._port(name)[0] for name in step.after]
        conditions = named or ([self._fork[0]] if self._fork else [])
        if not conditions or not all(map(_is_condition, conditions)):
            raise Failure("invalid_flow", "building.lone_else")
        self.ends = list(map(_else_port, conditions))
        if step.id:
            self._place(step.model_copy(update={"after": []}), [{"id": self._new_id(), "type": "junction"}])

    def _port(self, name: str) -> Port:
        key, _, port = name.partition(":")
        if key not in self._named or (port and not (port.isdecimal() and len(port) < 3)):
            raise Failure("invalid_flow", "building.no_such_step", id=quote(name))
        node = self._named[key]
        return _else_port(node) if port == "1" and _is_condition(node) else (node, int(port or 0))

    def _config(self, given: object, kind: str) -> object:
        """A config node by a step's id or a deployed one's name. Anything else is left to the checker."""
        if isinstance(given, str) and given in self._named:
            return id_of(self._named[given])
        peers = (node for node in self._deployed.members("") if node.get("type") == kind)
        return next((id_of(node) for node in peers if node.get("name") == given), given)

    def _is_subflow(self, kind: str) -> bool:
        return kind.startswith("subflow:") and kind.partition(":")[2] in self._deployed.subflows


def _as_body(step: Step, following: Step) -> Step:
    """What a `set` step writes is encoded as a request's body, if the next step sends it as one."""
    sends = following.do == "request" and following.method != "GET" and not following.after
    if sends and following.message in (None, "", "{{value}}") and (row := body(step.message, following.url)):
        return step.model_copy(update={"do": "node", "type": "change", "properties": row[0]})
    return step


def _wire(sources: Sequence[Port], target: Node) -> None:
    target.setdefault("wires", [])
    for node, port in sources:
        wires = node.setdefault("wires", [])
        wires += [[] for _ in range(port + 1 - len(wires))]
        wires[port].append(id_of(target))


def _is_condition(node: Node) -> bool:
    rules = node.get("rules") if node["type"] == "switch" else None
    return isinstance(rules, list) and bool(rules) and rules[1:] in ([], [{"t": "else"}])


def _else_port(switch: Node) -> Port:
    switch["rules"], switch["outputs"] = [switch["rules"][0], {"t": "else"}], 2
    return switch, 1


def _not_installed(kind: str) -> Failure:
    if package := package_of(kind):
        return Failure("invalid_flow", "building.not_installed.known", type=quote(kind), package=package)
    return Failure("invalid_flow", "building.not_installed", type=quote(kind))
