"""Draws a sketch's steps as wired nodes. Adopting the result gives it defaults and positions."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from flowhand.errors import Failure
from flowhand.flows.connectors.ends import address_at, connect
from flowhand.flows.connectors.site import Note, Site
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph, id_of, text
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.addresses import Unnamed, require_known
from flowhand.flows.sketch.brokers import broker_for
from flowhand.flows.sketch.connection import AWAY, connection_watch
from flowhand.flows.sketch.kind import Role, Setting
from flowhand.flows.sketch.listeners import Listeners, for_each_device, live_only
from flowhand.flows.sketch.ordering import detours, needs_order
from flowhand.flows.sketch.payloads import body
from flowhand.flows.sketch.readings import key_part
from flowhand.flows.sketch.retained import takes_retained
from flowhand.flows.sketch.scope import LISTENING, Scope, read_by_device
from flowhand.flows.sketch.series import with_source_named
from flowhand.flows.sketch.steps import Sketch, Step
from flowhand.flows.sketch.wiring import OUTSIDE, Outlet, Wiring

# A node and one of its outputs.
Port = tuple[Node, int]

# A reset passes one node more than a message does, which in a burst would overtake it without this one.
_NO_RESET: Node = {
    "type": "change",
    "rules": [{"t": "delete", "p": "reset", "pt": "msg"}],
    "role": "no_reset",
}


@dataclass(frozen=True)
class Origin:
    # The step's place in the sketch. A listener has that of the first step that needs its topic.
    step: int | None
    role: Role
    # Of a connector's node.
    address: str = ""


@dataclass(frozen=True)
class Compiled:
    nodes: list[Node]
    origins: dict[str, Origin]
    # What the proposal has to say of its connectors.
    notes: Sequence[Note]


def compile_sketch(sketch: Sketch, deployed: Graph, palette: Palette) -> list[Node]:
    """An export, which may name the deployed config nodes."""
    return compile_traced(sketch, deployed, palette).nodes


def compile_traced(sketch: Sketch, deployed: Graph, palette: Palette) -> Compiled:
    """Ids are not random, so a repeated turn proposes the same, and a rebuilt tab keeps its state."""
    drawing = Drawing(sketch, deployed, palette)
    drawing.answer_callers()
    return Compiled(drawing.finish(), drawing.origins, drawing.site.notes)


class Drawing:
    def __init__(
        self,
        sketch: Sketch,
        deployed: Graph,
        palette: Palette,
        feeders: Sequence[Port] = (),
        prefix: str = "",
        beyond: Collection[str] = (),
    ) -> None:
        """With `feeders`, the steps go into a deployed tab, before the kinds of output in `beyond`.

        `prefix` then keeps their ids and state apart from those that are there.
        """
        self._beyond = frozenset(beyond)
        self._sketch, self._deployed, self._palette, self._feeders = sketch, deployed, palette, feeders
        self.site = Site(deployed, palette, sketch)
        self._steps = steps = sketch.steps
        for step in steps:
            self._require_usable(step)
        self._wiring = Wiring(steps, palette, [OUTSIDE] if feeders else [])
        self._prefix, self._keys = prefix, [prefix + key for key in _keys(steps)]
        self._flags = {
            step.id: key
            for step, key in zip(steps, self._keys, strict=True)
            if step.id and step.do in ("timer", "latch")
        }
        self._require_states()
        self.nodes: list[Node] = []
        self.origins: dict[str, Origin] = {}
        self._scope, self._in_order = Scope(steps), needs_order(steps)
        self._listeners = Listeners(
            [step.topic for step in steps if step.do in LISTENING],
            [each.topic for step in steps for each in step.readings if each.topic],
            [step.topic for step in steps if step.do == "publish" and "{{" not in step.topic],
            whole={each.topic for step in steps for each in step.readings if getattr(each, "devices", None)},
            by_device=self._scope.needs_device,
        )
        self._draw()

    def lead_to(self, target: Node) -> None:
        _wire(self._ports(self._wiring.ends), target)

    def answer_callers(self) -> None:
        """An endpoint that never responds leaves its callers waiting."""
        if not any(node["type"] == "http response" for node in self.nodes):
            answer = Step(do="respond", message="OK")
            for endpoint in [node for node in self.nodes if node["type"] == "http in"]:
                row = [node | {"role": "answer"} for node in answer.kind.draw(answer, Setting())]
                _wire([(endpoint, 0)], self._add(row, id_of(endpoint), self.origins[id_of(endpoint)].step)[0])

    def finish(self) -> list[Node]:
        self._connect()
        for node in self.nodes:
            kind = self._palette.of(node)
            for name, reference in kind.references.items() if kind else ():
                if node.get(name):
                    node[name] = self._config(node[name], reference.type)
        if users := [
            node for node in self.nodes if node["type"] in ("mqtt in", "mqtt out") and not node.get("broker")
        ]:
            config = broker_for(self._sketch.broker, users, self._deployed)
            if not id_of(config):
                (config,) = self._add([config | {"role": "broker"}], f"{self._prefix}mqtt", None)
            for node in users:
                node["broker"] = id_of(config)
        return self.nodes

    def _connect(self) -> None:
        shared: dict[str, Node] = {}
        for node, address in [(node, address) for node in self.nodes if (address := address_at(node))]:
            self.site.draws_for(self._wiring, self.origins[id_of(node)].step)
            added = connect(node, address, self.site, shared)
            origin = replace(self.origins[id_of(node)], address=address.text)
            self.origins |= {id_of(each): origin for each in (node, *added)}
            self.nodes += added
        self.origins |= {id_of(each): Origin(None, "broker") for each in self.site.new_configs}
        self.nodes += self.site.new_configs

    def _draw(self) -> None:
        steps, wiring = self._steps, self._wiring
        self._heard = {
            topic: self._add(
                self._listeners.row(topic), f"{self._prefix}topic_{key_part(topic)}", self._first_user(topic)
            )[-1]
            for topic in self._listeners.topics
        }
        self._rows = [
            self._add(self._row(at, _as_body(step, following)), self._keys[at], at)
            for at, (step, following) in enumerate(zip_longest(map(self._scope.filled, steps), steps[1:]))
        ]
        for at, row in enumerate(self._rows):
            if row and (feeds := self._inlets(at)):
                _wire(feeds, row[0])
        for at, target in wiring.resets.items():
            _wire([(self._rows[at][-1], 0)], self._rows[target][-1])
        if self._in_order:
            self._keep_order()
        publishers = (node for node in self.nodes if node["type"] == "mqtt out" and not address_at(node))
        publisher = next(publishers, None)
        if publisher and any(AWAY in text(node, "initialize") for node in self.nodes):
            self._add(connection_watch(id_of(publisher)), f"{self._prefix}mqtt", None)

    def _keep_order(self) -> None:
        by_id = {id_of(node): node for node in self.nodes}
        for target, lacks in detours(self._steps, self._rows, self.nodes).items():
            junctions = [{"type": "junction", "role": "order"}] * max(lacks.values())
            row = self._add(junctions, target, self.origins[target].step)
            _wire([(row[-1], 0)], by_id[target])
            for wire, lack in lacks.items():
                targets = by_id[wire.source]["wires"][wire.port]
                targets[targets.index(target)] = id_of(row[-lack])

    def _row(self, at: int, step: Step) -> list[Node]:
        wiring = self._wiring
        if step.do == "if" and not wiring.used(at) and at + 1 < len(self._steps):
            return []  # The step after it makes the same test.
        setting = Setting(
            key=self._keys[at],
            per=self._scope.per(step),
            used=wiring.used(at),
            leads_to=self._beyond.union(self._steps[each].do for each in wiring.downstream(at)),
            topics=self._topics_reaching(at) if step.from_start else (),
            is_reset=at in wiring.resets.values(),
            in_order=self._in_order,
            flags=self._flags,
            zone=self._sketch.zone,
            place=self._sketch.place,
        )
        row = [*[_NO_RESET] * setting.is_reset, *step.kind.draw(step, setting)]
        row = with_source_named(row, self._wiring, at)
        if step.do in LISTENING:
            row = [
                *self._listeners.picking(step.topic),
                *([] if takes_retained(wiring, at) else [live_only(in_order=self._in_order)]),
                *row,
            ]
        elif (topics := read_by_device(step)) and self._may_lack_device(at):
            row = [for_each_device(topics), *row]
        elif not row and step.after and (step.id or step.do != "else"):
            row = [{"type": "junction"}]
        if step.name and step.do in LISTENING and step.topic in self._heard:
            next(node for node in self.nodes if node.get("topic") == step.topic)["name"] = step.name
        elif step.name and row:
            main = next((at for at, node in enumerate(row) if node.get("role") == ""), -1)
            row[main] = row[main] | {"name": step.name}
        return row

    def _add(self, row: list[Node], key: str, step: int | None) -> list[Node]:
        """Gives the nodes ids, and wires each to the next."""
        added: list[Node] = []
        for at, drawn in enumerate(row):
            is_own = step is not None and self._steps[step].do == "node" and drawn.get("role") != "answer"
            node = dict(drawn)
            role: Role = "" if is_own else node.pop("role", "" if at == len(row) - 1 else "message")
            node["id"] = f"{key}-{role}".removesuffix("-")
            while node["id"] in self.origins:
                node["id"] += "+"
            self.origins[node["id"]] = Origin(step, role)
            added.append(node)
        for source, target in pairwise(added):
            _wire([(source, 0)], target)
        self.nodes += added
        return added

    def _inlets(self, at: int) -> list[Port]:
        if (step := self._steps[at]).do in LISTENING:
            return [(self._heard[self._listeners.hearing(step.topic)], 0)]
        return self._ports(self._wiring.feeds[at])

    def _ports(self, outlets: Sequence[Outlet]) -> list[Port]:
        """A step with no nodes passes on what it gets."""
        ports: list[Port] = []
        for at, port in outlets:
            if (at, port) == OUTSIDE:
                ports += self._feeders
            elif self._rows[at]:
                ports.append((self._rows[at][-1], port))
            elif port:
                raise Failure("invalid_flow", "building.lone_else")
            else:
                ports += self._inlets(at)
        return ports

    def _may_lack_device(self, at: int) -> bool:
        return not all(map(has_wildcard, self._topics_reaching(at)))

    def _topics_reaching(self, at: int) -> tuple[str, ...]:
        starts = (start for start, feeds in enumerate(self._wiring.feeds) if not feeds)
        return tuple(self._steps[each].topic for each in starts if at in self._wiring.downstream(each))

    def _first_user(self, topic: str) -> int:
        heard = [(at, step) for at, step in enumerate(self._steps) if step.do in LISTENING]
        read = [(at, each) for at, step in enumerate(self._steps) for each in step.readings]
        return next(at for at, each in (*heard, *read) if each.topic == topic)

    def _require_usable(self, step: Step) -> None:
        require_known(step)
        if step.uses_sun and not self._sketch.place:
            raise Unnamed("place")
        is_subflow = (
            step.type.startswith("subflow:") and step.type.partition(":")[2] in self._deployed.subflows
        )
        if step.do == "node" and not is_subflow:
            self.site.require(step.type)

    def _require_states(self) -> None:
        known = {"", *self._flags, *(step.called for step in self._steps)}
        for name in (each.state for step in self._steps for each in step.readings if each.state not in known):
            raise Failure("invalid_flow", "building.no_such_state", id=quote(name))

    def _config(self, given: object, kind: str) -> object:
        """A config node by a step's id or a deployed one's name. Anything else is left to the checker."""
        if (
            isinstance(given, str)
            and given in self._wiring.named
            and (row := self._rows[self._wiring.named[given]])
        ):
            return id_of(row[-1])
        peers = (node for node in self._deployed.members("") if node.get("type") == kind)
        return next((id_of(node) for node in peers if node.get("name") == given), given)


def _keys(steps: Sequence[Step]) -> list[str]:
    """A name for each step that stays when its numbers change, or steps of other kinds come and go."""
    seen: Counter[str] = Counter()
    keys = []
    for step in steps:
        seen[step.do] += not step.id
        keys.append(f"{step.do}__{key_part(step.id)}" if step.id else f"{step.do}_{seen[step.do]}")
    return keys


def _as_body(step: Step, following: Step | None) -> Step:
    """What a `set` step writes is encoded as a request's body, if the next step sends it as one."""
    if step.do != "set" or not following or following.message not in (None, "", "{{value}}"):
        return step
    sends = following.do == "request" and following.method != "GET" and not following.after
    if sends and (row := body(step.message, following.url)):
        return step.model_copy(update={"do": "node", "type": "change", "properties": row[0]})
    return step


def _wire(sources: Sequence[Port], target: Node) -> None:
    target.setdefault("wires", [])
    for node, port in sources:
        wires = node.setdefault("wires", [])
        wires += [[] for _ in range(port + 1 - len(wires))]
        wires[port].append(id_of(target))
