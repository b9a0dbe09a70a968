"""Where proposals are rehearsed, the tools that write flows take longer, and take `examples`."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from flowhand.flows.key_settings import size
from flowhand.protocol.requests import FromJsonText
from flowhand.tools.tool import Tool, ToolContext, bad_argument
from flowhand.tools.tool_schema import compact

_WRITE_FLOWS = ("create-flow", "update-flow", "build-flow")
_MOST_EXAMPLES = 8
_EXAMPLE_CHARS = 8000


def _short(payload: object) -> object:
    if size(payload) > _EXAMPLE_CHARS:
        raise ValueError(f"it has more than {_EXAMPLE_CHARS} characters")
    return payload


class Example(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    topic: str = Field("", max_length=500, description="Or the path of an HTTP input. Default: every input")
    payload: Annotated[str | bool | int | float | dict[str, Any] | list[Any], AfterValidator(_short)]


class Examples(BaseModel):
    examples: Annotated[list[Example], FromJsonText] = Field(
        [], max_length=_MOST_EXAMPLES, description="Messages like the real ones, to try the flow with"
    )


def rehearsable(tool: Tool, seconds: float) -> Tool:
    """Other tools are returned as they are."""
    if tool.name not in _WRITE_FLOWS:
        return tool

    async def run(context: ToolContext, arguments: dict[str, Any]) -> Any:
        try:
            given = Examples.model_validate(arguments)
        except ValidationError as error:
            raise bad_argument(tool.name, error) from None
        examples = tuple((each.topic.strip(), each.payload) for each in given.examples)
        rest = {name: value for name, value in arguments.items() if name != "examples"}
        return await tool.run(replace(context, examples=examples), rest)

    own, more = tool.parameters, compact(Examples.model_json_schema())
    merged = {part: own.get(part, {}) | more[part] for part in ("properties", "$defs")}
    return replace(tool, parameters={**own, **merged}, run=run, more_seconds=seconds)
