"""The `validate-flow` tool."""

import asyncio
from typing import Any

from pydantic import BaseModel, Field

from flowhand.flows.check import check
from flowhand.flows.export import read_export
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.tools.tool import Tool, ToolContext


class ValidateFlow(BaseModel):
    flow: list[Any] | dict[str, Any] | str = Field(description="An editor export, or its JSON text.")


def validate_tool(nodered: NodeRed, palette: LivePalette | None = None) -> Tool:
    """Pass the `palette` that other tools use, so that it is read once."""
    live = palette or LivePalette(nodered)

    async def validate(context: ToolContext, parameters: ValidateFlow) -> dict[str, Any]:
        nodes = await asyncio.to_thread(read_export, parameters.flow)
        deployed = (await nodered.graph()).nodes if nodered.configured else None
        findings = await asyncio.to_thread(check, nodes, await live.get(), deployed=deployed)
        return {"findings": [finding.render(context.locale) for finding in findings]}

    description = "Find the faults in Node-RED flow JSON without deploying it. Each finding names its remedy."
    return Tool.typed("validate-flow", description, ValidateFlow, validate)
