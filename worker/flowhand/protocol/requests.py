"""A chat request."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, ValidationInfo, field_validator

from flowhand.protocol.wire import Incoming
from flowhand.userjson import parse, unfence


def _from_text(value: object) -> object:
    """Template and change nodes easily send an object or a list as JSON text."""
    if isinstance(value, str) and unfence(value).lstrip().startswith(("{", "[")):
        return parse(value, allow_nan=True)
    return value


def _schema_from_text(value: object) -> object:
    if isinstance(value, str):
        value = parse(value, allow_nan=True) if unfence(value).strip() else None
    if not isinstance(value, dict | bool | None):
        raise ValueError('a JSON Schema is an object, as in {"type": "boolean"}')
    return value


def _from_id(value: object) -> object:
    return {"id": value} if isinstance(value, str) else value


FromJsonText = BeforeValidator(_from_text)
_SchemaText = BeforeValidator(_schema_from_text, json_schema_input_type=dict[str, Any] | bool | str | None)
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=128)]


class SelectedFlow(Incoming):
    id: str = ""
    label: str = ""


class SelectedNode(Incoming):
    id: str
    type: str = ""
    name: str = ""


class HistoryEntry(Incoming):
    role: str = ""
    content: Any = None


SelectedNodes = Annotated[list[Annotated[SelectedNode, BeforeValidator(_from_id)]], FromJsonText]


class ChatRequest(Incoming):
    message: str = Field(strict=True)
    scenario: Name | None = None
    language: Name | None = None
    selected_flow: Annotated[SelectedFlow, BeforeValidator(_from_id), FromJsonText] | None = None
    selected_nodes: SelectedNodes = []
    flow_data: Annotated[list[Any] | dict[str, Any] | None, FromJsonText] = None
    dynamic_data: Annotated[dict[str, Any], FromJsonText] = {}
    history: Annotated[list[HistoryEntry], FromJsonText] = []
    silent: bool = False
    node_id: Name | None = None
    response_schema: Annotated[dict[str, Any] | bool | None, _SchemaText] = Field(
        None,
        description="A JSON Schema, or its JSON text, that `data` in `done` satisfies. Implies `literal`.",
    )
    literal: bool = Field(False, validate_default=True)

    @field_validator("literal")
    @classmethod
    def _implied_by_a_schema(cls, literal: bool, info: ValidationInfo) -> bool:
        return literal or info.data.get("response_schema") is not None

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_absent(cls, value: object, info: ValidationInfo) -> object:
        """An empty widget or template field sends an empty string."""
        if value != "" or (field := cls.model_fields[info.field_name or ""]).is_required():
            return value
        return field.get_default()
