"""The tools that read flows and nodes: the editor's copy where a request has one, else what is deployed.

Masking and summarising run in a thread, since a large flow would hold up every other turn.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from flowhand.errors import Failure
from flowhand.flows import details
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, text
from flowhand.flows.key_settings import clip, clipped, first_fit, leading, size
from flowhand.flows.summary import heading, summarise
from flowhand.tools.declaration import Declaration, NoParameters, Resources
from flowhand.tools.editor_flow import editor_graph
from flowhand.tools.tool import ToolContext

# Shares of the room. A flow takes little, since it is fetched before the model has asked for anything.
_FLOW, _LIST, _NODES, _HELP = 0.39, 0.78, 0.9, 0.4
_ROOM_FOR_A_NODE = 500


def _as_list(value: object) -> object:
    """Models also send one id, ids joined by commas, a list as text, and the editor's `{id, type}`."""
    if isinstance(value, str):
        value = [part for part in re.split(r"""[,\[\]"']""", value) if part.strip()]
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [item.get("id") if isinstance(item, dict) else item for item in items]


class _Arguments(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, str_max_length=500)


class FlowChoice(_Arguments):
    id: str | None = Field(
        None,
        description="A tab's id or label. Default: the selected flow",
        validation_alias=AliasChoices("id", "flowId", "label"),
    )
    page: int | None = Field(None, ge=1, description="For a large flow: a page of its nodes' settings")


class NodeChoice(_Arguments):
    ids: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        default_factory=list,
        description="Node ids, names or types. Default: the selected nodes",
        validation_alias=AliasChoices("ids", "id", "nodeIds", "nodeId"),
    )


class Search(_Arguments):
    query: str = Field(min_length=1)


async def _flow(worker: Resources, context: ToolContext, choice: FlowChoice) -> dict[str, Any]:
    name = choice.id or context.flow_id
    known: list[dict[str, Any]] = []
    async for graph, from_editor in _graphs(worker, context):
        homes = details.homes_named(graph, name) if name else []
        # The editor sends the selected flow, though perhaps under another id or with none.
        if from_editor and not homes and (not name or (name == context.flow_id and not choice.id)):
            homes = [home for home in _homes(graph) if home not in graph.subflows] or _homes(graph)
        if len(homes) == 1:
            arguments = graph, homes[0], worker.redactor, context.locale, context.share(_FLOW), choice.page
            shown = await asyncio.to_thread(summarise, *arguments)
            return shown | ({"fromEditor": True} if from_editor else {})
        if homes or not name:
            listed = _list(
                context, [heading(graph, home, worker.redactor) for home in homes or _homes(graph)]
            )
            return listed | {"note": context.locale.text("nodered.choose_flow")}
        known += [heading(graph, home, worker.redactor) for home in _homes(graph)]
    tabs = ", ".join(leading((f"{tab['label']} ({tab['id']})" for tab in known), 1000)) or "-"
    raise Failure("not_found", "nodered.no_such_flow", name=_shown(worker, name or ""), tabs=tabs)


async def _listing(worker: Resources, context: ToolContext, _: NoParameters) -> dict[str, Any]:
    graph = await _merged(worker, context)
    return _list(context, [heading(graph, home, worker.redactor) for home in _homes(graph)])


async def _search(worker: Resources, context: ToolContext, search: Search) -> dict[str, Any]:
    matches = details.search(await _merged(worker, context), search.query, worker.redactor)
    found = await asyncio.to_thread(lambda: list(islice(matches, context.room // 100)))
    shown = leading(found, context.share(_FLOW) - 200)
    more = {"note": context.locale.text("nodered.narrow_query")} if len(shown) < len(found) else {}
    return {"matches": shown} | more


async def _nodes(worker: Resources, context: ToolContext, choice: NodeChoice) -> dict[str, Any]:
    names = list(dict.fromkeys(filter(None, choice.ids or context.node_ids)))
    if not names:
        raise Failure("invalid_request", "nodered.no_node_selected")
    graph = await _merged(worker, context)
    helps: dict[str, str] = {}
    # The nodes are worth having without their help.
    with suppress(Failure):
        helps = await worker.nodered.help_texts(context.locale.tag)
    return await asyncio.to_thread(_describe, worker, context, graph, names, helps)


def _describe(
    worker: Resources, context: ToolContext, graph: Graph, names: list[str], helps: dict[str, str]
) -> dict[str, Any]:
    found: dict[str, Node] = {}
    types, missing, most = [], [], max(1, context.room // _ROOM_FOR_A_NODE)
    spellings = {details.folded(kind): kind for kind in helps}
    for name in names[: most * 5]:
        nodes = details.nodes_named(graph, name, context.flow_id)
        found |= {id_of(node): node for node in nodes}
        if kind := spellings.get(details.folded(name)):
            types.append(kind)
        elif not nodes:
            missing.append(_shown(worker, name))
    if not found and not types:
        raise Failure("not_found", "nodered.no_such_node", names=", ".join(missing[:10]))
    described = [details.describe_node(graph, node, worker.redactor) for node in islice(found.values(), most)]
    shown = _fitted(described, context.share(_NODES))
    for_help = min(context.share(_HELP), context.share(0.97) - size(shown))
    types = [kind for kind in dict.fromkeys(types + [text(node, "type") for node in shown]) if kind in helps]
    left_out = len(found) - len(shown) + len(names[most * 5 :])
    more = {
        "help": {kind: clip(helps[kind], max(20, for_help // len(types))) for kind in types},
        "notFound": missing[:10],
        "nodesNotShown": left_out,
        "note": context.locale.text("nodered.fewer_nodes") if left_out or shown != described else "",
    }
    return {"nodes": shown} | {name: value for name, value in more.items() if value}


async def _graphs(worker: Resources, context: ToolContext) -> AsyncIterator[tuple[Graph, bool]]:
    """Node-RED is asked only if the editor's flow did not have the answer."""
    if context.flow_data:
        yield editor_graph(context.flow_data, context.flow_id), True
    if worker.nodered.configured or not context.flow_data:
        yield await worker.nodered.graph(), False


async def _merged(worker: Resources, context: ToolContext) -> Graph:
    """What is deployed, with the editor's tabs in place of their deployed versions."""
    if not context.flow_data:
        return await worker.nodered.graph()
    editor = editor_graph(context.flow_data, context.flow_id)
    try:
        deployed = await worker.nodered.graph()
    except Failure:
        return editor
    replaced = set(_homes(editor))
    return Graph([*(node for node in deployed.nodes if home_of(node) not in replaced), *editor.nodes])


def _list(context: ToolContext, headings: list[dict[str, Any]]) -> dict[str, Any]:
    shown = leading(headings, context.share(_LIST))
    return {"flows": shown} | ({"flowsNotShown": len(headings) - len(shown)} if shown != headings else {})


def _shown(worker: Resources, name: str) -> str:
    return clip(worker.redactor.text(name), 80)


def _homes(graph: Graph) -> list[str]:
    """Tabs first, with those that nodes name and the list lacks."""
    tabs = [home for home in {**graph.tabs, **graph.homes} if home and home not in graph.subflows]
    return [*tabs, *graph.subflows]


def _fitted(nodes: list[dict[str, Any]], room: int) -> list[dict[str, Any]]:
    def cut(width: int) -> list[dict[str, Any]]:
        return [clipped(node, width) for node in nodes]

    widths = (room, room * 9 // 10, room * 2 // 3, room // 2, room // 4, room // 10, room // 25)
    return first_fit(room, cut, widths) or leading(cut(100), room)


_reader = partial(
    Declaration,
    intents=("create_flow", "modify_flow", "query"),
    offered="with_flows",
    for_agents=True,
    cacheable=True,
)

get_flow = _reader(
    "get-flow", "Read a Node-RED flow (tab) or subflow: nodes, settings, wires.", FlowChoice, _flow
)
get_node_info = _reader(
    "get-node-info",
    "Read nodes in full: properties, code, neighbours, config nodes and the type's help text.",
    NodeChoice,
    _nodes,
)
list_flows = _reader("list-flows", "List the flows (tabs) and subflows.", NoParameters, _listing)
search_flows = _reader(
    "search-flows", "Find nodes in all flows by name, type, topic, URL or code.", Search, _search
)
