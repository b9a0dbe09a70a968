"""A tab that is in Node-RED only for a moment. Adding and removing it restarts no other node."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from flowhand.flows.export import Node
from flowhand.flows.graph import home_of
from flowhand.nodered.admin import NodeRed

_LABEL = "Flowhand order"
# Begins the id of each of its nodes, since Node-RED chooses that of the tab.
PREFIX = "flowhand-order-"


async def add(nodered: NodeRed, nodes: Sequence[Node]) -> None:
    """It returns before the nodes have started."""
    body = json.dumps({"label": _LABEL, "nodes": list(nodes)}).encode()
    reply = await nodered._connection.request("POST", "/flow", {"Content-Type": "application/json"}, body)
    if reply.status != 200:
        raise nodered._connection.unexpected(reply, "/flow")


async def present(nodered: NodeRed) -> list[str]:
    """The ids of such tabs. One to which a user has added a node is the user's."""
    graph = await nodered.graph()
    homes = {home_of(node) for key, node in graph.by_id.items() if key.startswith(PREFIX)} & graph.tabs.keys()
    return [
        tab for tab in homes if all(str(node.get("id")).startswith(PREFIX) for node in graph.members(tab))
    ]


async def remove(nodered: NodeRed, tab: str) -> None:
    reply = await nodered._connection.request("DELETE", f"/flow/{quote(tab, safe='')}")
    if reply.status not in (204, 404):
        raise nodered._connection.unexpected(reply, "/flow")
