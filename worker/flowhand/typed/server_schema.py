"""Fits a user's JSON Schema to what model servers can enforce. The reply is validated in any case."""

from collections.abc import Mapping
from itertools import product
from math import ceil, floor
from typing import Any

from flowhand.typed.subschemas import Schema, rewritten, subschemas

# The one property of the object around an answer that is no object.
ENVELOPE = "answer"

_DEFINITIONS = ("$defs", "definitions")
_COMBINING = {"$ref", "allOf", "anyOf", "oneOf", "not", "if", "enum", "const"}
# llama.cpp and Ollama spell each repetition out in a grammar, and crash on a large one.
_REPETITIONS = ("minLength", "maxLength", "minItems", "maxItems")
_MOST_REPETITIONS = 200
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_LARGEST_BOUND = 2**31
# Ollama breaks off its stream on a range with nothing in it.
_RANGES = [("minLength", "maxLength"), ("minItems", "maxItems"), *product(_BOUNDS[::2], _BOUNDS[1::2])]
# All that OpenAI's strict mode takes. It refuses a request with anything else.
_STRICT = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf"}
_STRICT |= {"$ref", "$defs", "title", "description", "minItems", "maxItems", "multipleOf", *_BOUNDS}


def needs_envelope(schema: Schema) -> bool:
    """Providers want a plain object at the top."""
    return schema.get("type") != "object" or bool(schema.keys() & _COMBINING)


def enveloped(schema: Schema) -> Schema:
    def moved(part: Schema) -> Schema:
        ref = part.get("$ref", "")
        if ref == "#" or (ref.startswith("#/") and ref.split("/")[1] not in _DEFINITIONS):
            return part | {"$ref": f"#/properties/{ENVELOPE}{ref[1:]}"}
        return part

    inner = rewritten(schema, moved)
    definitions = {keyword: inner.pop(keyword) for keyword in _DEFINITIONS if keyword in inner}
    return {"type": "object", "properties": {ENVELOPE: inner}, "required": [ENVELOPE], **definitions}


def enforceable(schema: Schema) -> Schema:
    """Without what could bring a server down, and closed where that alone gains strict mode."""
    tame: Schema = rewritten(schema, _tamed)
    closed: Schema = rewritten(tame, _closed)
    return closed if is_strict(closed) else tame


def is_strict(schema: Mapping[str, Any]) -> bool:
    return schema.get("type") == "object" and all(_is_strict(part) for _, part in subschemas(schema))


def _tamed(part: Schema) -> Schema:
    dropped = {keyword for keyword, value in part.items() if _is_risky(keyword, value)}
    for low, high in _RANGES:
        if low in part and high in part and _may_be_empty(part, low, high):
            dropped |= {low, high}
    return {keyword: value for keyword, value in part.items() if keyword not in dropped}


def _may_be_empty(part: Schema, low: str, high: str) -> bool:
    """Of whole numbers, which is what a grammar is made for."""
    least = floor(part[low]) + 1 if low == "exclusiveMinimum" else ceil(part[low])
    return bool(least >= part[high] if high == "exclusiveMaximum" else least > part[high])


def _is_risky(keyword: str, value: Any) -> bool:
    if keyword in _REPETITIONS:
        return bool(value > _MOST_REPETITIONS)
    if keyword in _BOUNDS:
        return bool(abs(value) >= _LARGEST_BOUND)
    return keyword == "pattern"


def _closed(part: Schema) -> Schema:
    closes = part.get("properties") and "additionalProperties" not in part and "anyOf" not in part
    return part | {"additionalProperties": False} if closes else part


def _is_strict(part: Any) -> bool:
    if not isinstance(part, dict):
        return part is False
    if not part.keys() <= _STRICT or not part.keys() & {"type", "anyOf", "$ref"}:
        return False
    if "$ref" in part:
        return len(part) == 1 and (part["$ref"] == "#" or part["$ref"].startswith("#/$defs/"))
    kinds = part.get("type", ())
    if "array" in kinds and not isinstance(part.get("items"), dict):
        return False
    return "object" not in kinds or (
        part.get("additionalProperties") is False
        and set(part.get("required", ())) == set(part.get("properties", ()))
    )
