"""The `validate-flow` tool."""

import asyncio
from typing import Any

from pydantic import BaseModel, Field

from flowhand.devices.home_assistant.checking import entity_findings
from flowhand.flows.check import check
from flowhand.flows.check.stray_properties import stray_properties
from flowhand.flows.export import read_export
from flowhand.flows.fresh import completed, is_exported
from flowhand.flows.graph import Graph, id_of
from flowhand.flows.short_ids import export_with_full_ids
from flowhand.tools.declaration import Declaration, Resources
from flowhand.tools.tool import ToolContext


class ValidateFlow(BaseModel):
    flow: list[Any] | dict[str, Any] | str = Field(description="An editor export, or its JSON text.")


async def _validate(worker: Resources, context: ToolContext, given: ValidateFlow) -> dict[str, Any]:
    nodes = await asyncio.to_thread(read_export, given.flow)
    deployed = (await worker.nodered.graph()).nodes if worker.nodered.configured else None
    palette = await worker.palette.get()
    nodes = await asyncio.to_thread(export_with_full_ids, nodes, deployed or (), palette)
    findings = await asyncio.to_thread(check, nodes, palette, deployed=deployed)
    exported = {id_of(node) for node in nodes if is_exported(node, palette)}
    findings += await asyncio.to_thread(stray_properties, deployed or (), nodes, palette, exported)
    if deployed is not None:
        # A node that names no server would get the only one.
        graph = Graph([*deployed, *nodes])
        whole = await asyncio.to_thread(lambda: [completed(node, palette, graph) for node in nodes])
        findings += await entity_findings(worker.nodered, deployed, [*deployed, *whole])
    findings.sort(key=lambda finding: finding.severity != "error")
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
