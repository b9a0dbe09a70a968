"""What all messages on the wire share."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel


class Outgoing(BaseModel):
    """Built by Flowhand, and sent with camelCase names."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,
    )


class Incoming(Outgoing):
    """Written by a user. Names match in any letter case, and null is the same as absent."""

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        names = _names_by_lower_case(cls)
        present = {key: value for key, value in given.items() if value is not None}
        return {names.get(key.strip().lower(), key): value for key, value in present.items()} | present


@cache
def _names_by_lower_case(model: type[BaseModel]) -> dict[str, str]:
    return {field.alias.lower(): field.alias for field in model.model_fields.values() if field.alias}
