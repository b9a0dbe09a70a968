"""Where a JSON Schema holds further schemas. A property called `pattern` or `$ref` is no keyword."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]
Place = tuple[str, ...]

HOLDS_ONE = frozenset(
    {"items", "additionalItems", "unevaluatedItems", "contains", "propertyNames", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "not", "if", "then", "else"}
)
HOLDS_LIST = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
HOLDS_NAMED = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)


def subschemas(schema: object, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """`schema` and all within it, each before its members. They need not be valid."""
    yield place, schema
    for steps, member in members(schema):
        yield from subschemas(member, place + steps)


def members(schema: object) -> Iterator[tuple[Place, Any]]:
    for keyword, value in schema.items() if isinstance(schema, dict) else ():
        if keyword in HOLDS_NAMED and isinstance(value, dict):
            for name, member in value.items():
                if keyword != "dependencies" or not isinstance(member, list):
                    yield (keyword, name), member
        elif (keyword in HOLDS_LIST or keyword == "items") and isinstance(value, list):
            yield from (((keyword, str(at)), member) for at, member in enumerate(value))
        elif keyword in HOLDS_ONE:
            yield (keyword,), value


def rewritten(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """A copy of a schema, in which each subschema has been through `change`, the innermost first."""
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in HOLDS_NAMED and isinstance(value, dict):
            copy[keyword] = {name: rewritten(member, change) for name, member in value.items()}
        elif (keyword in HOLDS_LIST or keyword == "items") and isinstance(value, list):
            copy[keyword] = [rewritten(member, change) for member in value]
        elif keyword in HOLDS_ONE:
            copy[keyword] = rewritten(value, change)
    return change(copy)


def place_of(ref: str) -> Place | None:
    """None unless it is a pointer within the schema."""
    start, *steps = unquote(ref).split("/")
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in steps) if start == "#" else None


def pointer(place: Place) -> str:
    return "#" + "".join("/" + step.replace("~", "~0").replace("/", "~1") for step in place)
