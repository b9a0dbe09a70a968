"""A subflow's own ports and variables, and what its instances hold of them."""

from collections.abc import Sequence

from flowhand.flows.export import Node
from flowhand.flows.graph import as_id, id_of, is_placed, items, records, text
from flowhand.flows.shapes import Box, around, on_grid

# From the nodes to a port's centre, and between two ports.
_REACH, _STEP = 60, 60


def port_wired(subflow: Node, side: str, at: int, wire: Node, *, present: bool) -> Node:
    """`side` is "in" or "out". The port after the last one is added."""
    ports = records(subflow, side)
    ports += [{}] * (at == len(ports))
    others = [each for each in records(ports[at], "wires") if not _is_same(each, wire)]
    ports[at] = ports[at] | {"wires": [*others, wire] if present else others}
    return subflow | {side: ports}


def has_wire(subflow: Node, side: str, at: int, wire: Node) -> bool:
    ports = records(subflow, side)[at : at + 1]
    return any(_is_same(each, wire) for port in ports for each in records(port, "wires"))


def _is_same(one: Node, other: Node) -> bool:
    return id_of(one) == id_of(other) and (as_id(one.get("port")) or "0") == str(other.get("port", 0))


def with_whole_ports(subflow: Node, inside: Sequence[Box], *, anew: bool = False) -> Node:
    """Each port with a position beside the nodes, and wires in the form that the runtime reads."""
    box = around(inside) if inside else Box(160, 40, 260, 80)

    def whole(port: Node, x: float, row: int, more: Node) -> Node:
        wires = [more | (each if isinstance(each, dict) else {"id": each}) for each in items(port, "wires")]
        place = {"x": on_grid(max(x, 40)), "y": on_grid(box.top + row * _STEP)}
        return port | ({} if is_placed(port) and not anew else place) | {"wires": wires}

    inputs = [whole(port, box.left - _REACH - 20, 0, {}) for port in records(subflow, "in")]
    outputs = [
        whole(port, box.right + _REACH, row, {"port": 0}) for row, port in enumerate(records(subflow, "out"))
    ]
    made = subflow | {"in": inputs, "out": outputs}
    if isinstance(status := subflow.get("status"), dict):
        made["status"] = whole(status, box.right + _REACH, len(outputs), {"port": 0})
    return made


def following_variables(instance: Node, old: Node, new: Node) -> Node:
    """The instance's own values follow a variable that is renamed in its place, and go with one that goes."""
    was, now = ([text(each, "name") for each in records(subflow, "env")] for subflow in (old, new))
    in_place = zip(was, now, strict=True) if len(was) == len(now) else ()
    renamed = {one: other for one, other in in_place if one not in now and other not in was}
    gone = set(was) - set(now) - renamed.keys()
    own = [
        each | {"name": renamed.get(name, name)}
        for each in records(instance, "env")
        if (name := text(each, "name")) not in gone
    ]
    return instance if own == records(instance, "env") else instance | {"env": own}
