"""Arguments as people and models write them, matched to a tool's parameters."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from flowhand.errors import Failure
from flowhand.tools.tool import Tool
from flowhand.tools.tool_names import fold, portable_parameter
from flowhand.userjson import parse

_KINDS = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_ANY_KIND = frozenset(_KINDS.values())


def by_name(tool: Tool, given: list[Any] | Mapping[str, Any]) -> dict[str, Any]:
    parameters = tool.parameters.get("properties", {})
    if isinstance(given, list):
        given = _from_list(tool.name, parameters, given)
    missing = [name for name in parameters if name not in given]
    spellings = {fold(spelling): name for name in missing for spelling in (name, portable_parameter(name))}
    named = {key if key in parameters else spellings.get(fold(key), key): given[key] for key in given}
    # Models send null for an optional parameter that they mean to leave out.
    required = tool.parameters.get("required", ())
    return {
        name: _from_json_text(value, parameters.get(name))
        for name, value in named.items()
        if value is not None or name in required
    }


def _from_list(tool: str, parameters: Mapping[str, Any], values: list[Any]) -> dict[str, Any]:
    """A list fills the parameters in order. Where it cannot, it is the first parameter, if that is a list."""
    in_order = dict(zip(parameters, values, strict=False))
    enough = len(values) <= len(parameters)
    if enough and all(_fits(value, parameters[name]) for name, value in in_order.items()):
        return in_order
    if not parameters:
        raise Failure("invalid_request", "tools.no_arguments", tool=tool)
    first = next(iter(parameters))
    if "array" in _kinds(parameters[first]):
        return {first: values}
    if enough:
        return in_order
    raise Failure("invalid_request", "tools.too_many_arguments", tool=tool, parameters=", ".join(parameters))


def _fits(value: object, schema: object) -> bool:
    return value is None or _KINDS.get(type(value)) in _kinds(schema)


def _kinds(schema: object) -> frozenset[str]:
    """The kinds of JSON value that a parameter takes."""
    if not isinstance(schema, dict):
        return _ANY_KIND
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return frozenset().union(*map(_kinds, choices))
    declared = schema.get("type", _ANY_KIND)
    kinds = [declared] if isinstance(declared, str) else declared
    return frozenset("number" if kind == "integer" else kind for kind in kinds)


def _from_json_text(value: Any, schema: object) -> Any:
    """Read `"[1]"` or `"5"` where the parameter takes no text. The rest is for the tool to refuse."""
    if isinstance(value, str) and not _fits(value, schema):
        with suppress(ValueError):
            parsed = parse(value)
            if parsed is not None and _fits(parsed, schema):
                return parsed
    return value
