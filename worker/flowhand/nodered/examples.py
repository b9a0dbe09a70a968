"""The example flows that installed packages ship, from Node-RED's library."""

from collections.abc import AsyncIterator

from flowhand.flows.export import Node
from flowhand.flows.near_names import by_nearness
from flowhand.flows.palette import NodeType
from flowhand.nodered.admin import NodeRed

_MOST_FOLDERS = 60
_MOST_FLOWS = 30


async def shipped_nodes(nodered: NodeRed, kind: NodeType) -> AsyncIterator[Node]:
    """The nodes of a type in its package's examples, starting with the flows that are named most like it."""
    if kind.module not in await nodered.example_library(""):
        return
    folders, flows = [kind.module], []
    for at, folder in enumerate(folders):
        for entry in await nodered.example_library(folder) if at < _MOST_FOLDERS else ():
            if isinstance(entry, str):
                folders.append(f"{folder}/{entry}")
            elif isinstance(entry, dict):
                flows.append(f"{folder}/{entry.get('fn')}")
    # A flow is named after its node, or lies in a folder that is.
    parts = by_nearness(kind.name, sorted({part for flow in flows for part in flow.split("/")[1:]}))
    flows.sort(key=lambda flow: min(map(parts.index, flow.split("/")[1:])))
    for flow in flows[:_MOST_FLOWS]:
        for node in await nodered.example_library(flow):
            if isinstance(node, dict) and node.get("type") == kind.name:
                yield node
