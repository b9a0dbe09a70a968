"""Which tools of an MCP server run at once. A `readOnlyHint` is the server's own claim, and is ignored."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from flowhand.changes.proposal import Draft
from flowhand.changes.proposals import Proposals
from flowhand.errors import Failure
from flowhand.protocol.events import Proposal
from flowhand.redaction import Redactor, has_placeholder
from flowhand.store.journal import Journal
from flowhand.tools.proposing import Replaces, propose, proposing
from flowhand.tools.tool import Tool, ToolContext
from flowhand.tools.tool_schema import with_parameters

# The kind of the proposals made here.
MCP_CALL = "mcp"

_KEPT_CHARS = 64_000


def is_listed(server: str, tool: Tool, allowed: Collection[str]) -> bool:
    entries = (tool.name, f"{server}.{tool.name}", f"{server}__{tool.name}", f"{server}.*")
    return any(entry in allowed for entry in entries)


@dataclass(frozen=True)
class McpPolicy:
    proposals: Proposals
    journal: Journal
    redactor: Redactor

    def held_back(self, server: str, tool: Tool) -> Tool:
        """What stands in for a tool that the operator has not listed. Every call of one ends here."""

        async def ask_first(context: ToolContext, arguments: dict[str, Any]) -> Proposal:
            if has_placeholder(arguments):
                raise Failure("invalid_request", "changes.masked_argument", tool=tool.name)
            action = {"server": server, "tool": tool.name, "arguments": arguments}

            async def draft() -> Draft:
                shown, say = self.redactor.json(action), context.locale.text
                lines = [
                    say("changes.summary.tool", server=server, tool=shown["tool"]),
                    # Whole, since the approval is for exactly these.
                    json.dumps(shown["arguments"], ensure_ascii=False),
                    say("changes.summary.tool_is_final"),
                ]
                return Draft(MCP_CALL, action, lines, fields={"call": shown})

            return await propose(self.proposals, context, action, draft)

        description = f"{tool.description}\nIt runs only once the user has approved the call."
        # A server's own parameter of that name keeps its meaning.
        is_free = "replaces" not in tool.parameters.get("properties", {})
        parameters = with_parameters(tool.parameters, Replaces) if is_free else tool.parameters
        run = proposing(tool.name, ask_first, self.redactor, takes_replaces=is_free)
        return replace(tool, description=description, parameters=parameters, run=run, effect="proposes")

    def journalled(self, server: str, tool: Tool) -> Tool:
        """A listed tool may write too, so a request's next attempt does not make the same call again."""

        async def once(context: ToolContext, arguments: dict[str, Any]) -> Any:
            if not (origin := context.origin):
                return await tool.run(context, arguments)
            call = json.dumps([server, tool.name, arguments], sort_keys=True)
            effect = hashlib.sha256(call.encode()).hexdigest()
            if earlier := await self.journal.begin(origin.request, origin.attempt, effect):
                if earlier.result is None:
                    raise Failure("tool_failed", "changes.maybe_ran", tool=tool.name)
                return earlier.result
            result = await tool.run(context, arguments)
            kept = self.redactor.text(result[: 2 * _KEPT_CHARS])[:_KEPT_CHARS]
            await self.journal.finish(origin.request, effect, kept.encode(errors="replace").decode())
            return result

        return replace(tool, run=once)
