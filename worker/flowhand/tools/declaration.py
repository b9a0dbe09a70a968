"""All that there is to say about a built-in tool, and what it may use of the worker."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from flowhand.changes.drafting import FlowDrafts
from flowhand.changes.observations import Observations
from flowhand.changes.proposals import Proposals
from flowhand.devices.devices import Devices
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.memory.memory import Memory
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.protocol.events import DecisionStatus, Intent
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.tools.proposing import Replaces, proposing
from flowhand.tools.tool import Effect, Tool, ToolContext, validated
from flowhand.tools.tool_schema import compact, with_parameters


@dataclass(frozen=True)
class Resources:
    """The parts of a worker that its built-in tools work with."""

    settings: Settings
    redactor: Redactor
    store: Store
    nodered: NodeRed
    palette: LivePalette
    observations: Observations
    proposals: Proposals
    drafts: FlowDrafts
    memory: Memory
    devices: Devices
    blueprints: Blueprints
    # The longest that a rehearsal takes.
    rehearsal_seconds: float


class NoParameters(BaseModel):
    pass


@dataclass(frozen=True)
class Declaration:
    name: str
    # For the model. A small one reads only the first sentence.
    description: str | Callable[[Settings], str]
    # Checks the arguments, and gives their schema.
    parameters: type[BaseModel]
    # Gets the checked arguments. Returns text or anything that JSON can hold, and raises `Failure` to refuse.
    run: Callable[[Resources, ToolContext, Any], Awaitable[Any]]
    effect: Effect = "reads"
    # The intents that it is offered for.
    intents: tuple[Intent, ...] = ()
    # The scenarios that have it, beside those that list it in `scenarios.json`.
    scenarios: tuple[str, ...] = ()
    # A model with native tool calls gets it whatever the intent: always, where there are flows to read, or
    # along with any tool that proposes.
    offered: Literal["always", "with_flows", "with_proposals"] | None = None
    # Every model gets it once this filter on devices' topics is set, and none until then.
    device_filter: Literal["read", "write"] | None = None
    # A profile without memory may not use it.
    uses_memory: bool = False
    # The strangers behind a shared user may use it.
    for_visitors: bool = False
    # `flowhand mcp` passes it on.
    for_agents: bool = False
    # Its result may be reused for a short while.
    cacheable: bool = False
    # Where proposals are rehearsed, it takes longer, and these parameters in place of `parameters`.
    rehearsed_with: type[BaseModel] | None = None
    # What carries out its proposals once they are approved, by their kind.
    performers: Mapping[str, Callable[..., Awaitable[tuple[DecisionStatus, str]]]] = field(
        default_factory=dict
    )

    def definition(self, settings: Settings) -> dict[str, Any]:
        """What a model is told of the tool. It takes no running worker."""
        schema = compact(self._parameters(settings).model_json_schema())
        return {
            "name": self.name,
            "description": self.description(settings) if callable(self.description) else self.description,
            "parameters": with_parameters(schema, Replaces) if self.effect == "proposes" else schema,
        }

    def tool(self, resources: Resources) -> Tool:
        parameters = self._parameters(resources.settings)

        async def run(context: ToolContext, arguments: dict[str, Any]) -> Any:
            return await self.run(resources, context, validated(self.name, parameters, arguments))

        return Tool(
            **self.definition(resources.settings),
            run=proposing(self.name, run, resources.redactor) if self.effect == "proposes" else run,
            effect=self.effect,
            cacheable=self.cacheable,
            more_seconds=resources.rehearsal_seconds if self.rehearsed_with else 0,
        )

    def _parameters(self, settings: Settings) -> type[BaseModel]:
        return self.rehearsed_with if self.rehearsed_with and settings.rehearses else self.parameters
