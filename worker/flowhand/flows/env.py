"""Environment variables: where a node finds one, and where an import's global ones go."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.fresh import is_config_node
from flowhand.flows.graph import Graph, home_of, records, same, text
from flowhand.flows.palette import Palette

_VARIABLE = re.compile(r"\$\{([^\s{}]+)\}|\$\(([\w.]+)\)")
_PARENT = "$parent."


def variable_in(value: object) -> str:
    """The name in `${NAME}`. Node-RED replaces it at start, but only where it is the whole value."""
    found = _VARIABLE.fullmatch(value) if isinstance(value, str) else None
    return (found[1] or found[2]) if found else ""


def variables_of(*holders: Node) -> dict[str, Node]:
    """By name. A later one hides an earlier one."""
    return {text(variable, "name"): variable for node in holders for variable in records(node, "env")}


def globals_of(graph: Graph) -> dict[str, Node]:
    return variables_of(*(node for node in graph.by_id.values() if node.get("type") == "global-config"))


def looked_up(name: str, scopes: Sequence[Mapping[str, Node]]) -> Node | None:
    """The variable that gives `name` its value, from the innermost scope outward.

    None when none of them sets it. One of the type `env` is returned when it leads out of them.
    """
    last, seen = None, set()
    while scopes:
        if name.startswith(_PARENT):
            name, scopes = name.removeprefix(_PARENT), scopes[1:]
        elif name not in scopes[0] or (name, len(scopes)) in seen:
            scopes = scopes[1:]
        else:
            seen.add((name, len(scopes)))
            last = scopes[0][name]
            if not (name := _alias(last)):
                break
    return last


def _alias(variable: Node) -> str:
    """The variable that this one takes its value from, or ""."""
    value = text(variable, "value")
    if variable.get("type") == "env":
        return variable_in(value) or value
    return variable_in(value) if variable.get("type") == "conf-type" else ""


def missing_globals(export: Graph, deployed: Graph) -> dict[str, Node]:
    """The export's global variables that this Node-RED lacks, or has with another value."""
    present = globals_of(deployed)
    return {
        name: variable
        for name, variable in globals_of(export).items()
        if not all(same(variable.get(part), present.get(name, {}).get(part)) for part in _parts(variable))
    }


def _parts(variable: Node) -> tuple[str, ...]:
    return ("type",) if variable.get("type") == "cred" else ("type", "value")


def with_globals(own: Sequence[Node], shared: Mapping[str, Node]) -> list[Node]:
    """A tab's variables, and those global ones that it does not hide or merely pass on."""
    merged = deepcopy(dict(shared))
    for variable in own:
        name, outer = text(variable, "name"), _alias(variable)
        if outer in (name, _PARENT + name) and name in shared:
            continue
        inherited = shared.get(outer.removeprefix(_PARENT)) if outer.startswith(_PARENT) else None
        merged[name] = inherited | {"name": name} if inherited else variable
    return list(merged.values())


def with_values(node: Node, shared: Mapping[str, Node], export: Graph, palette: Palette) -> Node:
    """A config node on no tab sees no tab's variables, so it gets the values of the global ones."""
    at_home = home_of(node) in export.tabs or home_of(node) in export.subflows
    if not shared or at_home or node.get("type") == "global-config" or not is_config_node(node, palette):
        return node

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: filled(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        variable = looked_up(variable_in(value), [shared])
        return value if variable is None else _value(variable, node)

    return {name: value if name == "credentials" else filled(value) for name, value in node.items()}


def _value(variable: Node, user: Node) -> object:
    value, kind = variable.get("value"), variable.get("type", "str")
    if kind in ("str", "num"):
        return value
    if kind == "bool":
        return value in (True, "true")
    if kind == "env" and "$" not in _alias(variable):
        return f"${{{_alias(variable)}}}"
    name = quote(text(variable, "name"))
    raise Failure("invalid_flow", "flows.adopt.global_variable", node=mention(user), name=name)
