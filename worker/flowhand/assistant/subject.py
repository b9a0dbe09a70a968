"""What "this flow" and "this node" mean in a turn."""

from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from flowhand.nodered.admin import NodeRed
from flowhand.protocol.requests import ChatRequest, SelectedFlow, SelectedNode, SelectedNodes
from flowhand.tools.nodered_mentions import mentioned

_NODES: TypeAdapter[list[SelectedNode]] = TypeAdapter(SelectedNodes)


@dataclass(frozen=True)
class Subject:
    flow: SelectedFlow | None = None
    nodes: tuple[SelectedNode, ...] = ()

    @property
    def flow_id(self) -> str | None:
        return self.flow.id or self.flow.label if self.flow else None

    @property
    def node_ids(self) -> tuple[str, ...]:
        return tuple(node.id for node in self.nodes)


async def find_subject(request: ChatRequest, discussed: str | None, nodered: NodeRed | None) -> Subject:
    """Ids in the message win, then the selection, then the flow last discussed.

    Without `nodered`, the message is not searched.
    """
    flow, nodes = _selected_flow(request), _selected_nodes(request)
    if nodered and (nodered.configured or request.flow_data):
        flow_id, node_ids = await mentioned(nodered, request.message, request.flow_data, labels=flow is None)
        if flow_id and not (flow and flow.id == flow_id):
            flow = SelectedFlow(id=flow_id)
        nodes = [SelectedNode(id=node_id) for node_id in node_ids] or nodes
    if not flow and not request.flow_data:
        flow = SelectedFlow(id=discussed) if discussed else None
    return Subject(flow, tuple(nodes))


def _selected_flow(request: ChatRequest) -> SelectedFlow | None:
    if (flow := request.selected_flow) and flow.id:
        return flow
    if (stand_in := request.dynamic_data.get("flowId")) and isinstance(stand_in, str):
        return SelectedFlow(id=stand_in)
    return flow if flow and flow.label else None


def _selected_nodes(request: ChatRequest) -> list[SelectedNode]:
    if request.selected_nodes or not (stand_in := request.dynamic_data.get("selectedNodes")):
        return request.selected_nodes
    try:
        return _NODES.validate_python(stand_in)
    except ValidationError:
        return []  # Then it is only a value for the prompt.
