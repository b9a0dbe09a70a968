"""Carries new ids into every place of an export that holds an old one."""

import re
from collections.abc import Mapping
from typing import Any

from flowhand.flows.env import variable_in
from flowhand.flows.export import Node
from flowhand.flows.fresh import is_config_node, is_editors_id
from flowhand.flows.graph import SUBFLOW_PREFIX, Graph, as_id, records, subflow_of, text
from flowhand.flows.palette import Palette

_ID_FIELDS = ("id", "z", "g", "wires", "links")
_WORDS = ("type", "name", "label", "info", "topic", "path")
_PLAIN = ("str", "num", "bool", "json", "env", "jsonata")
_CODE = ("func", "initialize", "finalize")
# A shorter id in the old dotted form, such as 21.5, is a number too.
_UNMISTAKABLE = 10
_QUOTED = re.compile(r"""(?<=["'`])[0-9a-f.]{10,17}(?=["'`])""")
_CALLED = re.compile(r"""((?:\btarget\s*[=:]|\blinkcall\s*\()\s*["'`])([^"'`]+)""")


class Renaming:
    """An id may be an ordinary word such as `payload`, and is then changed only where ids belong."""

    def __init__(self, ids: Mapping[str, str], source: Graph, palette: Palette) -> None:
        self._ids, self._palette = ids, palette
        known = {key: node for key, node in source.by_id.items() if key in ids}
        self._unmistakable = {
            key: ids[key] for key in known if is_editors_id(key) and len(key) >= _UNMISTAKABLE
        }
        # What a contributed node or a variable may name without declaring it.
        self._nameable = {
            key: ids[key]
            for key, node in known.items()
            if is_editors_id(key) or is_config_node(node, palette)
        }
        self._callable = {key: ids[key] for key, node in known.items() if node.get("type") == "link in"}
        self._references = {
            variable_in(node.get(name))
            for node in source.nodes
            if (kind := palette.of(node))
            for name in kind.references
        }

    def of(self, node: Node) -> Node:
        """Changes the node in place."""
        kind = self._palette.of(node)
        for name, value in node.items():
            if _holds_ids(node, name) or (kind and name in kind.references):
                node[name] = _mapped(value, self._ids)
            elif name == "env" and isinstance(value, list):
                node[name] = self.variables(records(node, "env"))
            elif name not in _WORDS:
                declared = kind and kind.is_stock
                node[name] = self._within(value if declared else _mapped(value, self._nameable))
        if subflow_of(node) in self._ids:
            node["type"] = SUBFLOW_PREFIX + self._ids[subflow_of(node)]
        if node.get("type") == "subflow":
            self._rename_ports(node)
        self._rename_link_targets(node)
        return node

    def variables(self, variables: list[Node]) -> list[Node]:
        """A subflow's default config node has that node's type, and an instance's has `conf-type`."""
        for variable in variables:
            if "value" in variable:
                # As text, a word names a config node only if a node takes its config from that variable.
                is_word = variable.get("type") in _PLAIN and text(variable, "name") not in self._references
                named = variable["value"] if is_word else _mapped(variable["value"], self._nameable)
                variable["value"] = self._within(named)
        return variables

    def _within(self, value: Any) -> Any:
        """Rules, code and nested settings name nodes too, such as the source of an error."""
        if isinstance(value, dict):
            return {self._unmistakable.get(name, name): self._within(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._within, value))
        if not isinstance(value, str):
            return value
        whole = self._unmistakable.get(value)
        return whole or _QUOTED.sub(lambda found: self._unmistakable.get(found[0], found[0]), value)

    def _rename_ports(self, subflow: Node) -> None:
        for port in (*records(subflow, "in"), *records(subflow, "out"), subflow.get("status")):
            for wire in records(port, "wires") if isinstance(port, dict) else ():
                wire["id"] = _mapped(wire.get("id"), self._ids)

    def _rename_link_targets(self, node: Node) -> None:
        """A dynamic `link call` goes to the id in `msg.target`."""
        if node.get("type") in ("change", "inject"):
            for entries, value in (("rules", "to"), ("props", "v")):
                for entry in records(node, entries):
                    if (
                        entry.get("p") == "target"
                        and entry.get(f"{value}t", "str") == "str"
                        and value in entry
                    ):
                        entry[value] = _mapped(entry[value], self._callable)
        for part in _CODE if node.get("type") == "function" else ():
            if code := text(node, part):
                node[part] = _CALLED.sub(
                    lambda found: found[1] + self._callable.get(found[2], found[2]), code
                )


def _holds_ids(node: Node, name: str) -> bool:
    listed = name == "scope" or (name, node.get("type")) == ("nodes", "group")
    return name in _ID_FIELDS or (listed and isinstance(node[name], list))


def _mapped(value: Any, ids: Mapping[str, str]) -> Any:
    return [_mapped(item, ids) for item in value] if isinstance(value, list) else ids.get(as_id(value), value)
