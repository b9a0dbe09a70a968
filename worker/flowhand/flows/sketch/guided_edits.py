"""Shows a deployed tab to a small model, and turns its edits into `update-flow` changes."""

import json
import re
from collections import Counter
from copy import deepcopy
from itertools import chain
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from flowhand.errors import Failure
from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.fresh import new_id
from flowhand.flows.graph import DRAWINGS, Graph, id_of, is_placed, ports_of, records, text, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.ports import has_input, output_count
from flowhand.flows.sketch.addresses import Known, Unnamed
from flowhand.flows.sketch.compiler import Drawing, Port
from flowhand.flows.sketch.editable_values import EditableValue, editable_values
from flowhand.flows.sketch.fields import field_at
from flowhand.flows.sketch.kind import Setting
from flowhand.flows.sketch.payloads import addressed, body, is_content_type
from flowhand.flows.sketch.placeholders import fields_in
from flowhand.flows.sketch.steps import UNKNOWN, Sketch, Step
from flowhand.flows.sketch.switches import ANY_OTHER_VALUE

_OUTPUTS = {"http response": "respond", "mqtt out": "publish"}


class Edit(BaseModel):
    op: Literal["set", "insert", "remove", "connect", "disconnect", "delete_flow"]
    # A node's handle, or for `set` a handle, a dot and a value's name.
    what: str = ""
    to: str | int | float | bool = ""
    step: Step | None = None
    before: str = ""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.op == "insert") != (self.step is not None):
            raise ValueError("insert needs a step, and no other edit takes one")
        return self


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
            if is_placed(node) and node.get("type") not in DRAWINGS:
                seen[stem := re.sub(r"\W+", "_", text(node, "type").partition(":")[0])] += 1
                self.handles[stem if seen[stem] == 1 else f"{stem}_{seen[stem]}"] = node
        self.values: dict[str, EditableValue] = {
            f"{handle}.{setting.name}": setting
            for handle, node in self.handles.items()
            for setting in editable_values(node)
            if not (isinstance(setting.value, str) and setting.value in deployed.by_id)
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
        """A line for each node: its handle, name, values and what each output feeds."""
        handles = {id_of(node): handle for handle, node in self.handles.items()}
        lines, senders = [], self.senders
        for handle, node in self.handles.items():
            words = [handle, *([f"({quote(title_of(node))})"] if title_of(node) else [])]
            words += [
                f"{setting.name}={json.dumps(setting.value, ensure_ascii=False)}"
                for key, setting in self.values.items()
                if key.partition(".")[0] == handle
            ]
            if handle in senders:
                ports = ([handles[key] for key in port if key in handles] for port in ports_of(node) or [[]])
                words += ["->", " | ".join(", ".join(port) or nowhere for port in ports)]
            lines.append(" ".join(words))
        return "\n".join(lines)

    def apply(self, edit: Edit, known: Known) -> None:
        if edit.op == "set":
            self._set(edit.what, edit.to, known)
        elif edit.step:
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
                continue
            found += [
                {"op": "set", "nodeId": key, "properties": each} for each in _settings(old, self._nodes[key])
            ]
        return found

    def _node(self, handle: str) -> Node:
        if handle not in self.handles or id_of(self.handles[handle]) not in self._nodes:
            raise Failure("not_found", "building.no_such_node", id=quote(handle))
        return self.handles[handle]

    def _set(self, name: str, given: str | float, known: Known) -> None:
        node, setting = self._node(name.partition(".")[0]), self.values.get(name)
        if setting is None or (to := setting.taken(given)) is None:
            raise Failure("invalid_request", "building.no_such_node", id=quote(name))
        if setting.kind in ("topic", "url") and (to == UNKNOWN or not known.knows({}, setting.kind, str(to))):
            raise Unnamed("address")
        try:
            if {*fields_in(to)} - {*fields_in(setting.value)} and node["type"] != "function":
                self._fill(node, setting, str(to))
            elif setting.name == "message" and any(map(is_content_type, records(node, "rules"))):
                self._write(node, str(to))
            elif to != setting.value:
                node |= setting.change(node, to)
        except ValueError as error:
            raise Failure("invalid_request", "building.bad_value", id=quote(name), reason=error) from None

    def _fill(self, node: Node, setting: EditableValue, to: str) -> None:
        """Gives a setting placeholders as a step would. Its node might leave them empty, or escape HTML."""
        if {*fields_in(to)} & {*fields_in(setting.value)}:
            raise ValueError("new {{placeholders}} cannot be mixed with the node's own")
        if setting.name.startswith("message") and _writes_message(node):
            self._write(node, to)
        elif node["type"] == "change":
            node |= setting.change(node, to)
        else:
            before, filled = addressed(node | setting.change(node, to))
            if not before:
                raise ValueError("it takes no {{placeholder}}: insert a step with a message")
            node |= filled
            # The address is made of the payload as it was before the message replaced it.
            feeders = [feeder for feeder, _ in self._feeders(node)]
            is_own = len(feeders) == 1 and ports_of(feeders[0]) == [[id_of(node)]]
            target = feeders[0] if is_own and _writes_message(feeders[0]) else node
            self._insert(Step(do="node", type="change", properties=before[0]), target)

    def _write(self, node: Node, message: str) -> None:
        """An HTTP response or request that the node feeds is told what kind of text it gets."""
        fed = [self._nodes.get(key, {}) for port in ports_of(node) for key in port]
        urls = [text(each, "url") or UNKNOWN for each in fed if each.get("type") == "http request"]
        responses = [each for each in fed if each.get("type") == "http response"]
        step = Step(do="respond" if responses else "set", message=message)
        row = body(message, urls[0]) if urls and not responses else step.kind.draw(step, Setting())
        rules = [rule for each in row for rule in records(each, "rules")]
        for response in responses:
            kept = (response.get("headers") or {}).items()
            others = {name: value for name, value in kept if name.lower() != "content-type"}
            response["headers"] = others | row[-1].get("headers", {})
        if node["type"] == "change":
            old = [rule for rule in records(node, "rules") if not is_content_type(rule)]
            node["rules"] = [new for rule in old for new in (rules if _is_message(rule) else [rule])]
        else:
            self._insert(Step(do="node", type="change", properties={"rules": rules}), node)
            self._remove(node)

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
        brokers = (text(node, "broker") for node in (target, *self._nodes.values()))
        own = next((key for key in brokers if key in self._deployed.by_id), "")
        sketch = Sketch(label="", steps=[step], broker=own)
        later = reachable([id_of(target)], lambda key: chain(*ports_of(self._nodes.get(key, {}))))
        beyond = {_OUTPUTS.get(text(self._nodes.get(key, {}), "type"), "") for key in later}
        drawing = Drawing(sketch, self._deployed, self._palette, feeders, f"{new_id()}_", beyond)
        if not step.is_output:
            for node, port in feeders:
                node["wires"][port].remove(id_of(target))
            drawing.lead_to(target)
        self._nodes |= {id_of(node): node for node in drawing.finish()}

    def _remove(self, gone: Node) -> None:
        """What fed it now feeds what its first output fed."""
        has_else = records(gone, "rules")[1:][-1:] in ([{"t": "else"}], [ANY_OTHER_VALUE])
        cases = ports_of(gone)[: -1 if has_else else None]
        if any(key in self._nodes for port in cases[1:] for key in port):
            raise Failure("invalid_request", "building.several_outputs", node=mention(gone))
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


def _writes_message(node: Node) -> bool:
    if node["type"] == "template":
        return text(node, "field") in ("", "payload")
    return node["type"] == "change" and any(map(_is_message, records(node, "rules")))


def _is_message(rule: Node) -> bool:
    """It sets the payload, and to more than one of its fields."""
    is_payload = (rule.get("t"), rule.get("p"), rule.get("pt", "msg")) == ("set", "payload", "msg")
    return is_payload and not field_at(text(rule, "to"), text(rule, "tot"))


def _settings(old: Node, new: Node) -> list[Node]:
    """A rule that got another value keeps its wires, and rules that changed places take theirs along."""
    changed = {name: value for name, value in new.items() if value != old.get(name)}
    if new.get("type") != "switch" or "rules" not in changed:
        return [changed] if changed else []
    if not all(rule in new["rules"] for rule in old["rules"]):
        return [changed | {"wires": ports_of(new)}]
    # `update-flow` moves the wires unless it is given them with the rules.
    return [{"wires": changed.pop("wires")}, changed] if "wires" in changed else [changed]
