"""Checks a model's call of an MCP or plugin tool against the rules that the model's server was not given."""

import contextlib
from dataclasses import replace
from typing import Any

from flowhand.errors import Failure
from flowhand.llm.reply import Call
from flowhand.tools.portable_schema import portable_schema
from flowhand.tools.toolbox import Toolbox
from flowhand.typed.checker import Checker
from flowhand.typed.keywords import LATEST
from flowhand.typed.subschemas import subschemas


async def checked(call: Call, toolbox: Toolbox, checker: Checker, user: str) -> Call:
    """Flowhand's own tools check for themselves. So must one whose schema the validator cannot read."""
    tool = toolbox.tool(call.name)
    if not tool or tool.name not in toolbox.outside or call.arguments is None:
        return call
    if portable_schema(schema := dict(tool.parameters)) == schema:
        return call
    with contextlib.suppress(Failure):
        arguments = toolbox.arguments(tool.name, call.arguments)
        # The schema has lost the null of its optional parameters, which the tool still takes.
        faults = await checker.faults(user, _draft(schema), schema, [arguments, _without_nulls(arguments)])
        if faults and all(faults):
            place, _, reason = faults[0][0].partition(": ")
            parameter = place.removeprefix("$").removeprefix(".") or "parameters"
            fault = Failure(
                "invalid_request", "tools.bad_argument", tool=tool.name, parameter=parameter, reason=reason
            )
            return replace(call, fault=fault)
    return call


def _draft(schema: dict[str, Any]) -> str:
    """Only in draft 4 is an exclusive bound true or false."""
    parts = (part for _, part in subschemas(schema) if isinstance(part, dict))
    bounds = (part.get(name) for part in parts for name in ("exclusiveMinimum", "exclusiveMaximum"))
    return "04" if any(isinstance(bound, bool) for bound in bounds) else LATEST


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
