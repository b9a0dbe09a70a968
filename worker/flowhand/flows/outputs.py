"""Keeps each wire with the rule or port that it belongs to while an edit moves, adds and removes those."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.graph import Graph, as_id, home_of, id_of, items, ports_of, records, same, subflow_of
from flowhand.flows.palette import Palette
from flowhand.flows.ports import output_count
from flowhand.flows.rules import Moves, moved_entries, moved_rules

# A port and what it is wired to.
_End = tuple[int, str]


class Outputs:
    """One edit's wires. It replaces entries of `nodes`, which the edit goes on changing."""

    def __init__(self, nodes: dict[str, Node], before: Graph, palette: Palette) -> None:
        self._nodes, self._before, self._palette = nodes, before, palette
        # Wires that may belong to another output by now, and the list that was changed under them.
        self._doubtful: dict[tuple[str, _End], str] = {}
        # The port that a wire has gone to by itself, or None.
        self._followed: dict[tuple[str, _End], int | None] = {}
        self._connected: set[tuple[str, _End]] = set()
        # Each node's wires as the edit found them, or as they last followed.
        self._settled: dict[str, list[list[str]]] = {}

    def follow(self, old: Node, properties: Node) -> None:
        """Call it once `properties` have been set on `old`."""
        key = id_of(old)
        new, stated = self._nodes[key], _states_wires(old, properties)
        if stated or (old.get("type") == "subflow" and properties.keys() & {"out", "status"}):
            self._settle_all(key)
        if old.get("type") == "switch" and _has_new(old, new, "rules"):
            moves, size = moved_rules(records(old, "rules"), records(new, "rules")), len(new["rules"])
            ports = len(records(old, "rules"))
            self._move_labels(key, old, moves, size)
            self._move_subflow_ports(key, moves, ports, "rules")
            if not stated:
                self._move(key, moves, ports, size, "rules")
        elif old.get("type") == "subflow" and _has_new(old, new, "out"):
            was, now = ([port.get("wires") for port in records(node, "out")] for node in (old, new))
            moves = moved_entries(was, now)
            self._move_labels(key, old, moves, len(now))
            for instance in [other for other, node in self._nodes.items() if subflow_of(node) == key]:
                self._move_subflow_ports(instance, moves, len(was), "out")
                self._move(instance, moves, len(was), len(now), "out")
        elif not stated and (name := self._shuffled_list(old, new)):
            self._move_subflow_ports(key, {}, self._count(old), name)
            self._doubt(key, _ends(ports_of(new)), name)

    def connected(self, source: str, port: int, target: str) -> None:
        self._doubtful.pop((source, (port, target)), None)
        self._connected.add((source, (port, target)))

    def disconnected(self, source: str, port: int, target: str) -> None:
        self._doubtful.pop((source, (port, target)), None)

    def disconnect_followed(self, source: str, port: int, target: str) -> bool:
        """Whether the wire has left that port by itself. An author who moves it too names its old port."""
        if (source, (port, target)) not in self._followed:
            return False
        now, ports = self._followed[source, (port, target)], ports_of(self._nodes[source])
        if now is not None and now < len(ports) and (source, (now, target)) not in self._connected:
            ports[now] = [key for key in ports[now] if key != target]
            self._nodes[source] = self._nodes[source] | {"wires": ports}
        return True

    def require_no_doubt(self) -> None:
        for (source, (port, target)), name in self._doubtful.items():
            if source in self._nodes and target in self._nodes:
                node, other = self._nodes[source], self._nodes[target]
                case = "subflow_port" if other.get("type") == "subflow" else "wire"
                raise Failure(
                    "invalid_request",
                    f"flows.edit.which_output.{'instance' if subflow_of(node) else case}",
                    node=mention(node),
                    other=mention(other),
                    port=port,
                    property=quote(name),
                )

    def _move(self, key: str, moves: Moves, ports: int, size: int, name: str) -> None:
        node = self._nodes[key]
        wires = ports_of(node)
        if all(moves.get(at) == at for at in range(ports)):
            if subflow_of(node) and len(wires) < size:  # The runtime expects a list for each output.
                self._nodes[key] = node | {"wires": _rearranged(wires, moves, size, [])}
            return
        found = self._settled.get(key, ports_of(self._before.by_id.get(key, node)))
        was, now = _ends(found), _ends(wires)
        if {target for _, target in was - now} & {target for _, target in now - was}:
            # The author has moved wires already, and may have meant the old numbers or the new ones.
            followed = _ends(_rearranged(found, moves, size, []))
            known = {target for _, target in was}
            self._doubt(key, {end for end in now - followed if end[1] in known}, name)
            return
        unsure = [at for at in range(ports) if at not in moves]
        moved = _rearranged(wires, moves, size, [])
        for at in unsure:  # They stay where they are, for a later change to confirm or cut.
            if at < len(wires) and wires[at]:
                moved += [[] for _ in range(at + 1 - len(moved))]
                moved[at] = list(dict.fromkeys([*moved[at], *wires[at]]))
        # A wire that was in doubt stays so wherever it goes.
        for source, (at, target) in list(self._doubtful):
            if source == key and target != home_of(node) and (to := moves.get(at)) is not None:
                self._doubt(key, {(to, target)}, name)
        self._doubt(key, {end for end in now if end[0] in unsure}, name)
        self._followed |= {(key, end): moves[end[0]] for end in now if end[0] in moves}
        self._nodes[key], self._settled[key] = node | {"wires": moved}, moved

    def _move_labels(self, key: str, old: Node, moves: Moves, size: int) -> None:
        labels = items(old, "outputLabels")
        if any(labels) and same(labels, self._nodes[key].get("outputLabels")):
            self._nodes[key] = self._nodes[key] | {"outputLabels": _rearranged(labels, moves, size, "")}

    def _move_subflow_ports(self, key: str, moves: Moves, ports: int, name: str) -> None:
        """A wire to a subflow's output or status is written in the subflow, as a node and a port number."""
        home = home_of(self._nodes[key])
        if home not in self._before.subflows:
            return
        subflow = self._nodes[home]
        doubtful = {at for at in _ports_used(subflow, key) if at not in moves and at < ports}
        self._doubt(key, {(at, home) for at in doubtful}, name)
        moved = {
            part: _renumbered(subflow[part], key, moves) for part in ("out", "status") if part in subflow
        }
        self._nodes[home] = subflow | moved

    def _shuffled_list(self, old: Node, new: Node) -> str:
        """A contributed node's list that may stand for its outputs, and whose entries have moved."""
        kind, outputs = self._palette.of(old), self._count(old)
        if kind is None or kind.is_stock or "outputs" not in kind.defaults or outputs < 2:
            return ""
        for name in new:
            if name not in ("wires", "outputLabels", "inputLabels") and _has_new(old, new, name):
                was, now = items(old, name), items(new, name)
                in_step = len(now) - len(was) == self._count(new) - outputs
                moves = moved_entries(was, now)
                if (in_step or len(was) == outputs) and any(moves.get(at) != at for at in range(len(was))):
                    return name
        return ""

    def _count(self, node: Node) -> int:
        return output_count(node, self._palette, self._before) or 0

    def _doubt(self, key: str, ends: set[_End], name: str) -> None:
        self._doubtful |= {(key, end): name for end in sorted(ends)}

    def _settle_all(self, key: str) -> None:
        """The author has written out a node's wires, or a subflow's own ports."""
        inside = key in self._before.subflows
        self._doubtful = {
            (source, end): name
            for (source, end), name in self._doubtful.items()
            if not (end[1] == key if inside else source == key and end[1] not in self._before.subflows)
        }


def _states_wires(old: Node, properties: Node) -> bool:
    """A node that is sent back whole has its old wires, like all else that its author did not think of."""
    echoed = {name for name, value in properties.items() if name in old and same(value, old[name])}
    return "wires" in properties and not ("wires" in echoed and echoed - {"wires", "outputs"})


def _has_new(old: Node, new: Node, name: str) -> bool:
    return isinstance(new.get(name), list) and not same(old.get(name), new[name])


def _ends(ports: Sequence[Sequence[str]]) -> set[_End]:
    return {(port, target) for port, targets in enumerate(ports) for target in targets}


def _rearranged(entries: Sequence[Any], moves: Moves, size: int, blank: Any) -> list[Any]:
    origins = {now: was for was, now in moves.items() if was < len(entries)}
    return [entries[origins[at]] if at in origins else blank[:] for at in range(size)]


def _port_of(wire: Mapping[str, Any]) -> int:
    number = as_id(wire.get("port"))
    return int(number) if number.isdecimal() else 0


def _own_ports(subflow: Node) -> Iterator[Node]:
    yield from records(subflow, "out")
    if isinstance(status := subflow.get("status"), dict):
        yield status


def _ports_used(subflow: Node, key: str) -> list[int]:
    wires = (wire for port in _own_ports(subflow) for wire in records(port, "wires"))
    return [_port_of(wire) for wire in wires if id_of(wire) == key]


def _renumbered(ports: object, key: str, moves: Moves) -> object:
    if isinstance(ports, list):
        return [_renumbered(port, key, moves) for port in ports]
    if not isinstance(ports, dict) or "wires" not in ports:
        return ports
    wires = [
        wire | {"port": moves[_port_of(wire)]} if id_of(wire) == key and _port_of(wire) in moves else wire
        for wire in records(ports, "wires")
    ]
    return ports | {"wires": [wire for wire in wires if wire.get("port", 0) is not None]}
