"""A tool's JSON Schema, cut down to what a model needs to read."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from flowhand.typed.subschemas import Schema, rewritten

_NOISE = {"title", "$schema", "discriminator"}


def compact(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Drop titles and the null of optional parameters. Every provider wants an object with `properties`."""
    shorter: dict[str, Any] = rewritten(dict(schema), _compact)
    shorter.pop("description", None)
    return {"type": "object", "properties": {}} | shorter


def with_parameters(schema: Mapping[str, Any], more: type[BaseModel]) -> dict[str, Any]:
    """`more` has optional parameters of plain types."""
    added = compact(more.model_json_schema())["properties"]
    return {**schema, "properties": schema.get("properties", {}) | added}


def _compact(part: Schema) -> Schema:
    return {keyword: value for keyword, value in _without_null(part).items() if keyword not in _NOISE}


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """Where null is the default, leaving the parameter out says the same."""
    if schema.get("default", ...) is not None:
        return schema
    rest = {keyword: value for keyword, value in schema.items() if keyword not in ("default", "anyOf")}
    choices = [choice for choice in schema.get("anyOf", []) if choice != {"type": "null"}]
    if len(choices) == 1 and isinstance(choices[0], dict):
        return choices[0] | rest
    return ({"anyOf": choices} if choices else {}) | rest
