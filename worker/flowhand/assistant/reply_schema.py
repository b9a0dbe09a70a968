"""Parts of the JSON Schemas that hold a guided model's reply to the choices it has."""

from collections.abc import Iterable
from typing import Any

Schema = dict[str, Any]


def object_of(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def one_of(values: Iterable[str]) -> Schema:
    return {"enum": list(dict.fromkeys(values))}
