"""Reads flows and nodes for the tools: the editor's copy where a request has one, else what is deployed."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from flowhand.errors import Failure
from flowhand.flows import details
from flowhand.flows.export import Node, read_export
from flowhand.flows.graph import Graph, home_of, id_of, is_config, text
from flowhand.flows.key_settings import clip, clipped, first_fit, leading
from flowhand.flows.summary import BUDGET, heading, summarise
from flowhand.nodered.admin import NodeRed
from flowhand.redaction import Redactor
from flowhand.tools.tool import ToolContext

_MOST_NODES = 20
_NODES_BUDGET = 10_000
_HELP_BUDGET = 4000
# The tab of editor nodes that name none.
_UNNAMED = "flow"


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


class FlowReader:
    """Masking and summarising run in a thread: a large flow would hold up every other turn."""

    def __init__(self, nodered: NodeRed, redactor: Redactor) -> None:
        self._nodered, self._redactor = nodered, redactor

    async def flow(self, context: ToolContext, choice: FlowChoice) -> dict[str, Any]:
        name = choice.id or context.flow_id
        known: list[dict[str, Any]] = []
        async for graph, from_editor in self._graphs(context):
            homes = details.homes_named(graph, name) if name else []
            # The editor sends the selected flow, though perhaps under another id or with none.
            if from_editor and not homes and (not name or (name == context.flow_id and not choice.id)):
                homes = [home for home in _homes(graph) if home not in graph.subflows] or _homes(graph)
            if len(homes) == 1:
                arguments = graph, homes[0], self._redactor, context.locale, choice.page
                shown = await asyncio.to_thread(summarise, *arguments)
                return shown | ({"fromEditor": True} if from_editor else {})
            if homes or not name:
                listed = self._list([heading(graph, home, self._redactor) for home in homes or _homes(graph)])
                return listed | {"note": context.locale.text("nodered.choose_flow")}
            known += [heading(graph, home, self._redactor) for home in _homes(graph)]
        tabs = ", ".join(leading((f"{tab['label']} ({tab['id']})" for tab in known), 1000)) or "-"
        raise Failure("not_found", "nodered.no_such_flow", name=self._shown(name or ""), tabs=tabs)

    async def listing(self, context: ToolContext, _: BaseModel) -> dict[str, Any]:
        graph = await self._merged(context)
        return self._list([heading(graph, home, self._redactor) for home in _homes(graph)])

    async def search(self, context: ToolContext, search: Search) -> dict[str, Any]:
        matches = details.search(await self._merged(context), search.query, self._redactor)
        found = await asyncio.to_thread(lambda: list(islice(matches, 100)))
        shown = leading(found, BUDGET - 200)
        more = {"note": context.locale.text("nodered.narrow_query")} if len(shown) < len(found) else {}
        return {"matches": shown} | more

    async def nodes(self, context: ToolContext, choice: NodeChoice) -> dict[str, Any]:
        names = list(dict.fromkeys(filter(None, choice.ids or context.node_ids)))
        if not names:
            raise Failure("invalid_request", "nodered.no_node_selected")
        graph = await self._merged(context)
        helps: dict[str, str] = {}
        # The nodes are worth having without their help.
        with suppress(Failure):
            helps = await self._nodered.help_texts(context.locale.tag)
        return await asyncio.to_thread(self._describe, context, graph, names, helps)

    def _describe(
        self, context: ToolContext, graph: Graph, names: list[str], helps: dict[str, str]
    ) -> dict[str, Any]:
        found: dict[str, Node] = {}
        types, missing = [], []
        spellings = {details.folded(kind): kind for kind in helps}
        for name in names[: _MOST_NODES * 5]:
            nodes = details.nodes_named(graph, name, context.flow_id)
            found |= {id_of(node): node for node in nodes}
            if kind := spellings.get(details.folded(name)):
                types.append(kind)
            elif not nodes:
                missing.append(self._shown(name))
        if not found and not types:
            raise Failure("not_found", "nodered.no_such_node", names=", ".join(missing[:10]))
        described = [
            details.describe_node(graph, node, self._redactor) for node in islice(found.values(), _MOST_NODES)
        ]
        shown = _fitted(described)
        types = [
            kind for kind in dict.fromkeys(types + [text(node, "type") for node in shown]) if kind in helps
        ]
        left_out = len(found) - len(shown) + len(names[_MOST_NODES * 5 :])
        more = {
            "help": {kind: clip(helps[kind], _HELP_BUDGET // len(types)) for kind in types},
            "notFound": missing[:10],
            "nodesNotShown": left_out,
            "note": context.locale.text("nodered.fewer_nodes") if left_out or shown != described else "",
        }
        return {"nodes": shown} | {name: value for name, value in more.items() if value}

    async def _graphs(self, context: ToolContext) -> AsyncIterator[tuple[Graph, bool]]:
        """Node-RED is asked only if the editor's flow did not have the answer."""
        if context.flow_data:
            yield editor_graph(context.flow_data, context.flow_id), True
        if self._nodered.configured or not context.flow_data:
            yield await self._nodered.graph(), False

    async def _merged(self, context: ToolContext) -> Graph:
        """What is deployed, with the editor's tabs in place of their deployed versions."""
        if not context.flow_data:
            return await self._nodered.graph()
        editor = editor_graph(context.flow_data, context.flow_id)
        try:
            deployed = await self._nodered.graph()
        except Failure:
            return editor
        replaced = set(_homes(editor))
        return Graph([*(node for node in deployed.nodes if home_of(node) not in replaced), *editor.nodes])

    def _list(self, headings: list[dict[str, Any]]) -> dict[str, Any]:
        shown = leading(headings, 2 * BUDGET)
        return {"flows": shown} | ({"flowsNotShown": len(headings) - len(shown)} if shown != headings else {})

    def _shown(self, name: str) -> str:
        return clip(self._redactor.text(name), 80)


def _homes(graph: Graph) -> list[str]:
    """Tabs first, with those that nodes name and the list lacks."""
    tabs = [home for home in {**graph.tabs, **graph.homes} if home and home not in graph.subflows]
    return [*tabs, *graph.subflows]


def _fitted(nodes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def cut(width: int) -> list[dict[str, Any]]:
        return [clipped(node, width) for node in nodes]

    widths = (_NODES_BUDGET, 8000, 4000, 2000, 1000, 400)
    return first_fit(_NODES_BUDGET, cut, widths) or leading(cut(100), _NODES_BUDGET)
