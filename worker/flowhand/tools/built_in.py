"""The tools that every worker has."""

from typing import Any

from flowhand.changes.drafting import FlowDrafts
from flowhand.changes.observations import Observations
from flowhand.changes.proposals import Proposals
from flowhand.devices.devices import Devices
from flowhand.memory.memory import Memory
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.tools import plugin_tools
from flowhand.tools.build import build_tool
from flowhand.tools.changes import change_tools
from flowhand.tools.devices import DeviceTools
from flowhand.tools.diagnose import diagnose_tool
from flowhand.tools.memory import memory_tools
from flowhand.tools.nodered import nodered_tools
from flowhand.tools.rehearsable import rehearsable
from flowhand.tools.tool import Tool
from flowhand.tools.toolbox import Toolbox
from flowhand.tools.validate import validate_tool


def built_in_tools(
    nodered: NodeRed,
    palette: LivePalette,
    observations: Observations,
    proposals: Proposals,
    drafts: FlowDrafts,
    memory: Memory,
    device_tools: DeviceTools,
    redactor: Redactor,
    rehearsal_seconds: float | None,
) -> list[Tool]:
    tools = [
        *nodered_tools(nodered, redactor),
        validate_tool(nodered, palette),
        diagnose_tool(nodered, palette, observations, redactor),
        *change_tools(proposals, drafts),
        *memory_tools(memory),
        *device_tools.tools(),
    ]
    tools.append(build_tool(nodered, palette, tools))
    return tools if rehearsal_seconds is None else [rehearsable(tool, rehearsal_seconds) for tool in tools]


def tool_definitions(settings: Settings, redactor: Redactor) -> list[dict[str, Any]]:
    """Those of a worker with these settings, but for MCP servers'. No server is reached, and none can run."""
    absent: Any = None
    nodered, devices = NodeRed(settings, None), Devices(settings, Store(settings), redactor)
    device_tools = DeviceTools(devices, absent, absent, settings, redactor)
    seconds = 0 if settings.rehearsal_url else None
    tools = built_in_tools(nodered, absent, absent, absent, absent, absent, device_tools, redactor, seconds)
    toolbox = Toolbox(settings, redactor, [*tools, *(tool for _, tool in plugin_tools.load())])
    return toolbox.schemas(toolbox.names)
