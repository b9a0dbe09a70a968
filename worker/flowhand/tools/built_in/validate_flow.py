"""The `validate-flow` tool."""

import asyncio
from typing import Any

from pydantic import BaseModel, Field

from flowhand.flows.check import check
from flowhand.flows.export import read_export
from flowhand.tools.declaration import Declaration, Resources
from flowhand.tools.tool import ToolContext


class ValidateFlow(BaseModel):
    flow: list[Any] | dict[str, Any] | str = Field(description="An editor export, or its JSON text.")


async def _validate(worker: Resources, context: ToolContext, given: ValidateFlow) -> dict[str, Any]:
    nodes = await asyncio.to_thread(read_export, given.flow)
    deployed = (await worker.nodered.graph()).nodes if worker.nodered.configured else None
    findings = await asyncio.to_thread(check, nodes, await worker.palette.get(), deployed=deployed)
    return {"findings": [finding.render(context.locale) for finding in findings]}


validate_flow = Declaration(
    "validate-flow",
    "Find the faults in Node-RED flow JSON without deploying it. Each finding names its remedy.",
    ValidateFlow,
    _validate,
    intents=("create_flow", "modify_flow"),
    scenarios=("development",),
    offered="with_flows",
    for_agents=True,
)
