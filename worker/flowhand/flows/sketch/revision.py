"""Shows a deployed tab to a small model, and turns its edits into `update-flow` changes."""

import json
import re
from collections import Counter
from copy import deepcopy
from typing import Any, Literal

from pydantic import BaseModel, Field

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph, id_of, is_placed, ports_of, text, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.ports import has_input, output_count
from flowhand.flows.sketch.addresses import Known, Unnamed
from flowhand.flows.sketch.compiler import Drawing, Port
from flowhand.flows.sketch.dials import Dial, dials_of
from flowhand.flows.sketch.steps import OUTPUTS, UNKNOWN, Step

_NOT_SHOWN = ("group", "comment")


class Edit(BaseModel):
    op: Literal["set", "insert", "remove", "connect", "disconnect", "delete_flow"]
    # A node's handle, or for `set` a handle, a dot and a dial.
    what: str = ""
    to: str | int | float | bool = ""
    step: Step | None = None
    before: str = ""


class Edits(BaseModel):
    edits: list[Edit] = Field(max_length=20)


class Revision:
    """`nodes` are the tab's, masked. They are known by handles such as `switch` and `mqtt_out_2`."""

    def __init__(self, nodes: list[Node], deployed: Graph, palette: Palette) -> None:
        self._deployed, self._palette = deployed, palette
        self._original = {id_of(node): node for node in nodes}
        self._nodes = deepcopy(self._original)
        self.handles: dict[str, Node] = {}
        seen: Counter[str] = Counter()
        for node in self._nodes.values():
            if is_placed(node) and node.get("type") not in _NOT_SHOWN:
                seen[stem := re.sub(r"\W+", "_", text(node, "type").partition(":")[0])] += 1
                self.handles[stem if seen[stem] == 1 else f"{stem}_{seen[stem]}"] = node
        self.dials: dict[str, Dial] = {
            f"{handle}.{dial.name}": dial
            for handle, node in self.handles.items()
            for dial in dials_of(node)
            if not (isinstance(dial.value, str) and dial.value in deployed.by_id)
        }

    @property
    def senders(self) -> list[str]:
        return [
            key
            for key, node in self.handles.items()
            if output_count(node, self._palette, self._deployed) != 0
        ]

    @property
    def receivers(self) -> list[str]:
        return [key for key, node in self.handles.items() if has_input(node, self._palette, self._deployed)]

    @property
    def has_loose_end(self) -> bool:
        """An output that feeds nothing, or an input that nothing feeds."""
        ports = (port for key in self.senders for port in ports_of(self.handles[key]) or [[]])
        return not all(ports) or not all(self._feeders(self.handles[key]) for key in self.receivers)

    def outline(self, nowhere: str) -> str:
        """A line for each node: its handle, name, dials and what each output feeds."""
        handles = {id_of(node): handle for handle, node in self.handles.items()}
        lines, senders = [], self.senders
        for handle, node in self.handles.items():
            words = [handle, *([f"({quote(title_of(node))})"] if title_of(node) else [])]
            words += [
                f"{dial.name}={json.dumps(dial.value, ensure_ascii=False)}"
                for key, dial in self.dials.items()
                if key.partition(".")[0] == handle
            ]
            if handle in senders:
                ports = ([handles[key] for key in port if key in handles] for port in ports_of(node) or [[]])
                words += ["->", " | ".join(", ".join(port) or nowhere for port in ports)]
            lines.append(" ".join(words))
        return "\n".join(lines)

    def apply(self, edit: Edit, known: Known) -> None:
        if edit.op == "set":
            self._turn(edit.what, edit.to, known)
        elif edit.op == "insert" and edit.step:
            self._insert(known.step(edit.step), self._node(edit.before))
        elif edit.op == "remove":
            self._remove(self._node(edit.what))
        elif edit.op in ("connect", "disconnect"):
            self._rewire(self._node(edit.what), id_of(self._node(str(edit.to))), edit.op == "connect")

    def changes(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = [
            {"op": "add", "node": node} for key, node in self._nodes.items() if key not in self._original
        ]
        for key, old in self._original.items():
            if key not in self._nodes:
                found.append({"op": "remove", "nodeId": key})
            elif changed := {
                name: value for name, value in self._nodes[key].items() if value != old.get(name)
            }:
                found.append({"op": "set", "nodeId": key, "properties": changed})
        return found

    def _node(self, handle: str) -> Node:
        if handle not in self.handles or id_of(self.handles[handle]) not in self._nodes:
            raise Failure("not_found", "building.no_such_node", id=quote(handle))
        return self.handles[handle]

    def _turn(self, name: str, to: str | float, known: Known) -> None:
        node, dial = self._node(name.partition(".")[0]), self.dials.get(name)
        if dial is None or not dial.takes(to):
            raise Failure("invalid_request", "building.no_such_node", id=quote(name))
        if dial.kind in ("topic", "url") and (to == UNKNOWN or str(to) not in known):
            raise Unnamed("address")
        if to != dial.value:
            node |= dial.turn(node, to)

    def _feeders(self, target: Node) -> list[Port]:
        return [
            (node, port)
            for node in self._nodes.values()
            for port, targets in enumerate(ports_of(node))
            if id_of(target) in targets
        ]

    def _insert(self, step: Step, target: Node) -> None:
        """A filter goes into the wires that lead to `target`. An output gets what `target` gets."""
        feeders = self._feeders(target)
        drawing = Drawing(self._deployed, self._palette, feeders)
        drawing.add(step)
        if step.do not in OUTPUTS:
            for node, port in feeders:
                node["wires"][port].remove(id_of(target))
            drawing.lead_to(target)
        brokers = (text(node, "broker") for node in (target, *self._nodes.values()))
        own = next((key for key in brokers if key in self._deployed.by_id), "")
        self._nodes |= {id_of(node): node for node in drawing.finish(own)}

    def _remove(self, gone: Node) -> None:
        """What fed it now feeds what its first output fed."""
        onward = [key for port in ports_of(gone)[:1] for key in port]
        for node, port in self._feeders(gone):
            kept = (key for key in (*node["wires"][port], *onward) if key != id_of(gone))
            node["wires"][port] = list(dict.fromkeys(kept))
        del self._nodes[id_of(gone)]

    def _rewire(self, source: Node, target: str, connect: bool) -> None:
        ports = ports_of(source) or [[]]
        if not connect:
            source["wires"] = [[key for key in port if key != target] for port in ports]
        elif not any(target in port for port in ports):
            next((port for port in ports if not port), ports[0]).append(target)
            source["wires"] = ports
