"""The tools as a model is told of them, for checks that run with no worker."""

from typing import Any

from flowhand.settings import Settings
from flowhand.tools import plugin_tools
from flowhand.tools.built_in import declarations
from flowhand.tools.tool_names import ToolNames


def tool_definitions(settings: Settings) -> list[dict[str, Any]]:
    """The built-in tools and the plugins', in OpenAI's function format. No MCP server is reached."""
    names = ToolNames()
    plugins = {named.name: named.definition for _, tool in plugin_tools.load() if (named := names.add(tool))}
    built_in = {name: each.definition(settings) for name, each in declarations().items()}
    return [{"type": "function", "function": each} for each in (plugins | built_in).values()]
