"""The node types that a Node-RED has installed, and what its editor knows about each."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from flowhand.flows.export import Node
from flowhand.flows.graph import text

STOCK_FILE = Path(__file__).with_name("stock_palette.json")
STOCK_MODULE = "node-red"
# Part of every flow file, but never listed by the Admin API.
BUILT_IN = frozenset({"tab", "subflow", "group"})
_MAX_PARTS = 2000


@dataclass(frozen=True)
class Reference:
    """A property that holds the id of a config node."""

    type: str
    required: bool


@dataclass(frozen=True)
class NodeType:
    name: str
    module: str = STOCK_MODULE
    # None where the definition could not be read, and for a computed number of ports.
    category: str | None = None
    inputs: int | None = None
    outputs: int | None = None
    # What the editor gives a new node.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    references: Mapping[str, Reference] = field(default_factory=dict)
    # "text" or "password", by name.
    credentials: Mapping[str, str] = field(default_factory=dict)
    # All that the editor saves. Empty where the definition could not be read.
    properties: Sequence[str] = ()
    # Those that the editor does not let stay empty, apart from `references`.
    required: Sequence[str] = ()
    # Those that are listed with the value `undefined`, as packages do to carry old nodes over.
    retired: Sequence[str] = ()
    # The values in the edit dialog's drop-down lists, by property.
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def current(self) -> list[str]:
        return [name for name in self.properties if name not in self.retired]

    def is_newer_than(self, node: Node) -> bool:
        """A node that names an earlier `version` has that one's properties, and is migrated at start."""
        own, current = node.get("version"), self.defaults.get("version")
        return isinstance(own, int) and isinstance(current, int) and own < current

    @property
    def is_config(self) -> bool:
        return self.category == "config"

    @property
    def is_stock(self) -> bool:
        return self.module == STOCK_MODULE


class Palette:
    def __init__(self, types: Iterable[NodeType], *, live: bool = True) -> None:
        self.types = {kind.name: kind for kind in types}
        # It came from the user's Node-RED, so a type that it lacks is really not installed.
        self.live = live

    def __contains__(self, name: str) -> bool:
        return name in self.types or name in BUILT_IN

    def __iter__(self) -> Iterator[NodeType]:
        return iter(self.types.values())

    def of(self, node: Node) -> NodeType | None:
        return self.types.get(text(node, "type"))

    @classmethod
    def read(
        cls,
        modules: Mapping[str, str],
        html: str,
        settings: Mapping[str, Any] | None = None,
        catalogs: Mapping[str, Any] | None = None,
    ) -> "Palette":
        """From each usable type's package and the HTML of `/nodes`. It blocks, so keep it off the loop.

        Some defaults come from the editor's `settings`, or from the `catalogs` of its translations.
        """
        from flowhand.flows.definitions import read_definitions

        definitions, choices = read_definitions(html, settings, catalogs or {})
        return cls(
            _described(name, module, definitions.get(name, {}), choices.get(name, {}))
            for name, module in modules.items()
        )


@cache
def stock_palette() -> Palette:
    """The types that come with Node-RED, for when none is configured."""
    types = json.loads(STOCK_FILE.read_text("utf-8"))
    for kind in types:
        kind["references"] = {name: Reference(**found) for name, found in kind["references"].items()}
    return Palette((NodeType(**kind) for kind in types), live=False)


def _described(name: str, module: str, definition: Node, choices: Mapping[str, list[str]]) -> NodeType:
    from flowhand.flows.script_values import UNDEFINED

    declared = definition.get("defaults")
    properties = _objects(declared)
    inputs, outputs = (definition.get(key, 0) if definition else None for key in ("inputs", "outputs"))
    return NodeType(
        name,
        module,
        # Dashboards translate their category's name in code. "config" is always written out.
        category=text(definition, "category") or ("other" if "category" in definition else None),
        inputs=inputs if isinstance(inputs, int) else None,
        outputs=outputs if isinstance(outputs, int) else None,
        defaults={
            # Dashboard's page names the theme "default", which is no config node's id.
            key: "" if text(rule, "type") and text(rule, "value") else rule["value"]
            for key, rule in properties.items()
            if "value" in rule and _is_json(rule["value"])
        },
        references={
            key: Reference(rule["type"], _needs_config(rule))
            for key, rule in properties.items()
            # `link in[]` and `*[]` are lists of flow nodes.
            if text(rule, "type") and not rule["type"].endswith("[]")
        },
        credentials={
            key: text(rule, "type") for key, rule in _objects(definition.get("credentials")).items()
        },
        properties=tuple(declared) if isinstance(declared, dict) else (),
        required=tuple(
            key for key, rule in properties.items() if rule.get("required") is True and not text(rule, "type")
        ),
        retired=tuple(
            key
            for key, rule in properties.items()
            if module != STOCK_MODULE and rule.get("value") is UNDEFINED and "validate" not in rule
        ),
        choices={key: values for key, values in choices.items() if key in properties},
    )


def _objects(value: object) -> dict[str, Node]:
    if not isinstance(value, dict):
        return {}
    return {key: rule for key, rule in value.items() if isinstance(rule, dict)}


def _needs_config(rule: Node) -> bool:
    """The editor demands a config node unless the definition opts out or has a test of its own."""
    return rule["required"] is True if "required" in rule else "validate" not in rule


def _is_json(value: object) -> bool:
    """Not if it is huge, as a list that holds another twice, which holds another twice, soon is."""
    pending = [value]
    for _ in range(_MAX_PARTS):
        part = pending.pop()
        if isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part
        elif not isinstance(part, str | int | float | None):
            return False
        if not pending or len(pending) > _MAX_PARTS:
            break
    return not pending
