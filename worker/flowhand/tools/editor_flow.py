"""The flow that a request brings from the editor, perhaps undeployed."""

from typing import Any

from flowhand.flows.export import Node, read_export
from flowhand.flows.graph import Graph, home_of, id_of, is_config

# The tab of editor nodes that name none.
_UNNAMED = "flow"


def editor_graph(flow_data: list[Any] | dict[str, Any], flow_id: str | None = None) -> Graph:
    """Nodes that name no tab are taken to be on the selected one."""
    nodes = read_export(flow_data)
    tabs = [id_of(node) for node in nodes if node.get("type") == "tab"]
    home = tabs[0] if len(tabs) == 1 else flow_id or _UNNAMED
    homeless = not any(map(home_of, nodes))

    def placed(position: int, node: Node) -> Node:
        node = node if id_of(node) else node | {"id": f"#{position}"}
        if home_of(node) or node.get("type") in ("tab", "subflow") or (is_config(node) and not homeless):
            return node
        return node | {"z": home}

    return Graph(placed(*entry) for entry in enumerate(nodes, 1))
