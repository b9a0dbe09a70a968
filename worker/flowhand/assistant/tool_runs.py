"""Runs a turn's tools, and tells the user of each."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from flowhand.assistant.prompt import Evidence
from flowhand.assistant.services import Services
from flowhand.errors import Failure
from flowhand.llm.reply import Call
from flowhand.protocol.events import Error, Event, Proposal, ToolCall, ToolResult
from flowhand.tools.tool import ToolContext

Emit = Callable[[Event], Awaitable[None]]

_MAX_CALLS_AT_ONCE = 32
_ABOUT_A_FLOW = ("get-flow", "diagnose-flow")


class ToolRuns:
    def __init__(self, services: Services, context: ToolContext, emit: Emit) -> None:
        self._toolbox = services.toolbox
        self._redactor = services.redactor
        self._showings = services.proposals.showings
        self._slots = asyncio.Semaphore(services.settings.tool_parallel)
        self._emit = emit
        self.context = context
        # Everything that has run in this turn, in the order of the calls.
        self.evidence: list[Evidence] = []
        self.proposals: list[Proposal] = []
        # The flow that a tool was last asked about, which later turns take for "this flow".
        self.flow_id = context.flow_id

    async def run(self, calls: Sequence[Call], allowed: Callable[[str], bool]) -> list[Evidence]:
        """Side by side, under the cap. A tool that fails or is refused is evidence too.

        Those that propose take turns, so that their proposals are in the order of the calls.
        """
        async with asyncio.TaskGroup() as tasks:
            runs = []
            for place, call in enumerate(calls):
                runs.append(tasks.create_task(self._one(call, place, allowed)))
                if (tool := self._toolbox.tool(call.name)) and tool.effect == "proposes":
                    await asyncio.wait(runs[-1:])
        found = [run.result() for run in runs]
        self.evidence += found
        return found

    async def _one(self, call: Call, place: int, allowed: Callable[[str], bool]) -> Evidence:
        tool = self._toolbox.tool(call.name)
        name = tool.name if tool else self._redactor.text(call.name)[:128]
        async with self._slots:
            try:
                arguments = self._toolbox.arguments(name, call.arguments or {})
            except Failure:
                arguments = {}  # Running it gives the same failure, in words.
            arguments = self._with_subject(name, arguments)
            await self._emit(ToolCall(tool=name, params=self._redactor.json(arguments), call_id=call.id))
            if refusal := _refusal(call, name, place, allowed(name)):
                outcome = self._toolbox.refusal(refusal, self.context)
            else:
                outcome = await self._toolbox.run(name, call.arguments or {}, self.context)
        await self._emit(ToolResult(tool=name, result=outcome.whole, call_id=call.id, ok=not outcome.problem))
        if outcome.problem:
            await self._emit(Error(code="tool_failed", message=outcome.problem.message))
        elif outcome.proposal:
            await self._show(outcome.proposal)
        elif name in _ABOUT_A_FLOW and isinstance(arguments.get("id"), str):
            self.flow_id = arguments["id"]
        return Evidence(name, outcome)

    async def _show(self, proposal: Proposal) -> None:
        if proposal not in self.proposals:
            async with self._showings.showing(self.context.conversation, proposal.proposal_id):
                await self._emit(proposal)
                self.proposals.append(proposal)

    def _with_subject(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Show the selection that these tools fall back on."""
        if name in _ABOUT_A_FLOW and self.context.flow_id:
            return {"id": self.context.flow_id} | arguments
        if name == "get-node-info" and self.context.node_ids:
            return {"ids": list(self.context.node_ids)} | arguments
        return arguments


def _refusal(call: Call, name: str, place: int, allowed: bool) -> Failure | None:
    if not allowed:
        return Failure("forbidden", "turn.tool_not_allowed", tool=name)
    if call.arguments is None:
        return Failure("invalid_request", "turn.bad_arguments", tool=name)
    if place >= _MAX_CALLS_AT_ONCE:
        return Failure("too_large", "turn.too_many_calls", tool=name)
    return call.fault
