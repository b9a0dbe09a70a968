"""Which tools of an MCP server run at once. A `readOnlyHint` is the server's own claim, and is ignored."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NoReturn

from flowhand.errors import Failure
from flowhand.tools.tool import Tool, ToolContext


def is_listed(server: str, tool: Tool, allowed: Collection[str]) -> bool:
    entries = (tool.name, f"{server}.{tool.name}", f"{server}__{tool.name}", f"{server}.*")
    return any(entry in allowed for entry in entries)


def held_back(server: str, tool: Tool) -> Tool:
    """What stands in for a tool that the operator has not listed. Every call of such a tool ends here."""

    async def refuse(context: ToolContext, arguments: dict[str, Any]) -> NoReturn:
        raise Failure("forbidden", "tools.mcp_unlisted", server=server, tool=tool.name)

    return replace(tool, run=refuse)
