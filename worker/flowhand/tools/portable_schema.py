"""A tool's JSON Schema in the subset that every model server takes. Calls are checked against the full one.

llama.cpp turns patterns and lengths into a grammar, and refuses the request if it cannot. Ollama drops
`$ref`, `oneOf` and `const`. Anthropic and OpenAI want a plain object at the top, and OpenAI `items` for each
array. An MCP server may send anything, so each keyword's value is checked too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flowhand.llm.reply import tool_tokens
from flowhand.tools.tool_names import portable_parameter
from flowhand.typed.keywords import TYPES
from flowhand.typed.subschemas import Schema, place_of

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_LARGEST_BOUND = 2**31
_LARGEST_MINIMUM = 16
# References that fan out at each level would otherwise fill the memory.
_MOST_PARTS = 1000
_MOST_LEVELS = 16


@dataclass(frozen=True, eq=False)
class Definition:
    """A tool in OpenAI's function format, as every server takes it."""

    name: str
    tool: dict[str, Any]
    tokens: int

    @classmethod
    def of(cls, function: dict[str, Any]) -> "Definition":
        portable = function | {"parameters": portable_schema(function["parameters"])}
        tool = {"type": "function", "function": portable}
        return cls(function["name"], tool, tool_tokens([tool]))


def portable_schema(schema: Mapping[str, Any]) -> Schema:
    root = _Rewriter(schema).part(schema, ("#",), 0)
    if choices := root.get("anyOf"):
        root = _merged(root, _any_of(choices))
    names = {name: portable_parameter(name) for name in root.get("properties", ())}
    kept: Schema = {name: root[name] for name in ("description", "additionalProperties") if name in root}
    required = [names[name] for name in root.get("required", ()) if name in names]
    properties = {names[name]: part for name, part in root.get("properties", {}).items()}
    kept |= {"required": required} if required else {}
    return {"type": "object", "properties": properties, **kept}


class _Rewriter:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root
        self._parts_left = _MOST_PARTS

    def part(self, given: Any, within: tuple[str, ...], level: int) -> Schema:
        """`within` lists the references that are being written out. One that recurs keeps only its type."""
        if not isinstance(given, Mapping):
            return {}
        kept = _plain_keywords(given)
        self._parts_left -= 1
        if self._parts_left < 0 or level > _MOST_LEVELS:
            return kept

        def inner(member: Any) -> Schema:
            return self.part(member, within, level + 1)

        if isinstance(properties := given.get("properties"), Mapping):
            kept["properties"] = {name: inner(each) for name, each in properties.items() if each is not False}
        if isinstance(required := given.get("required"), list):
            kept["required"] = list(dict.fromkeys(name for name in required if isinstance(name, str)))
        if isinstance(more := given.get("additionalProperties"), Mapping | bool):
            kept["additionalProperties"] = more if isinstance(more, bool) else inner(more)
        if given.get("patternProperties"):
            kept["additionalProperties"] = True
        if items := given.get("prefixItems") or given.get("items"):
            kept["items"] = {"anyOf": list(map(inner, items))} if isinstance(items, list) else inner(items)
        if (choices := given.get("anyOf") or given.get("oneOf")) and isinstance(choices, list):
            kept["anyOf"] = list(map(inner, choices))
        for member in given["allOf"] if isinstance(given.get("allOf"), list) else ():
            kept = _merged(kept, inner(member))
        if isinstance(ref := given.get("$ref"), str):
            target = self._target(ref)
            whole = _plain_keywords(target) if ref in within else self.part(target, (*within, ref), level + 1)
            kept = _merged(kept, whole)
        return kept

    def _target(self, ref: str) -> Mapping[str, Any]:
        if (place := place_of(ref)) is None:
            return {}
        found: Any = self._root
        for step in place:
            named = {str(at): each for at, each in enumerate(found)} if isinstance(found, list) else found
            found = named.get(step) if isinstance(named, Mapping) else None
        return found if isinstance(found, Mapping) else {}


def _plain_keywords(given: Mapping[str, Any]) -> Schema:
    """Those that hold no further schema, in their order."""
    kept = {keyword: value for keyword, value in given.items() if _is_portable(keyword, value)}
    if "const" in given:
        kept["enum"] = [given["const"]]
    return kept | ({"items": {}} if "array" in kept.get("type", ()) else {})


def _is_portable(keyword: str, value: Any) -> bool:
    if keyword == "type":
        return bool(value) and all(kind in TYPES for kind in (value if isinstance(value, list) else [value]))
    if keyword in _BOUNDS:
        return type(value) in (int, float) and abs(value) < _LARGEST_BOUND
    if keyword in ("minLength", "minItems"):
        return type(value) is int and 0 <= value <= _LARGEST_MINIMUM
    if keyword == "enum":
        return isinstance(value, list) and bool(value)
    return keyword == "default" or (keyword in ("description", "format") and isinstance(value, str))


def _merged(own: Schema, other: Schema) -> Schema:
    """What both ask for. Where they differ, `own` counts."""
    both = other | {keyword: value for keyword, value in own.items() if value != {} or keyword not in other}
    if "properties" in own and "properties" in other:
        mine, theirs = own["properties"], other["properties"]
        both["properties"] = {
            name: _merged(mine.get(name, {}), theirs.get(name, {})) for name in mine | theirs
        }
    if "required" in own and "required" in other:
        both["required"] = list(dict.fromkeys([*own["required"], *other["required"]]))
    return both


def _any_of(choices: list[Schema]) -> Schema:
    """One object that takes the properties of every choice, and says in words which belong together."""
    choices = [_merged(each, _any_of(each["anyOf"])) if "anyOf" in each else each for each in choices]
    ways: dict[str, list[Schema]] = {}
    for choice in choices:
        for name, part in choice.get("properties", {}).items():
            ways[name] = ways.get(name, []) + [part] * (part not in ways.get(name, ()))
    needs = [choice.get("required", []) for choice in choices]
    union: Schema = {
        "properties": {
            name: parts[0] if len(parts) == 1 else {"anyOf": parts} for name, parts in ways.items()
        },
        "required": [name for name in needs[0] if all(name in each for each in needs)],
    }
    if all(needs) and len(sets := dict.fromkeys(", ".join(each) for each in needs)) > 1:
        union["description"] = f"Give one of these sets of parameters: {'; '.join(sets)}."
    return union
