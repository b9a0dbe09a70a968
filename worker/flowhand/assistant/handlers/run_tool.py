"""Runs the tool that `@tools:` names, and has the model explain its result."""

from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.errors import Failure
from flowhand.intent.routes import RunTool
from flowhand.llm.reply import Call
from flowhand.protocol.ids import new_id


async def run_tool(route: RunTool, loop: ToolLoop) -> Handled:
    command = route.command
    policy = ToolPolicy(loop.profile, route.plan.locale, loop.services.toolbox, loop.services.devices)
    if not policy.permits(command.name):
        raise Failure("forbidden", "turn.tool_not_allowed", tool=command.name)
    if not loop.runs.evidence:  # A smaller fallback model starts the handler again.
        await loop.runs.run([Call(new_id(), command.name, command.arguments)], policy.permits)
    return Handled(await loop.without_tools())
