"""The `get-node-type` tool."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph, id_of, title_of
from flowhand.flows.key_settings import clip, clipped, first_fit, leading, size
from flowhand.flows.palette import NodeType, Palette
from flowhand.flows.sketch.packages import remedy
from flowhand.nodered.examples import shipped_nodes
from flowhand.protocol.spelling import fold
from flowhand.redaction import Redactor
from flowhand.tools.declaration import Declaration, Resources
from flowhand.tools.tool import ToolContext

_WIDTHS = (2000, 400, 120, 40)
_MOST_CONFIGS = 5


class TypeChoice(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    type: str = Field(
        min_length=1,
        max_length=200,
        description="Such as modbus-read",
        validation_alias=AliasChoices("type", "nodeType"),
    )


async def _describe(worker: Resources, context: ToolContext, choice: TypeChoice) -> dict[str, Any]:
    palette = await worker.palette.get()
    kind = palette.types.get(choice.type) or _spelt_otherwise(choice.type, palette)
    if kind is None:
        raise await _absence(worker, choice.type, palette)
    graph, help_text, example = Graph([]), "", None
    rejected: list[str] = []
    # The definition is worth having without any of these.
    with suppress(Failure):
        graph = await worker.nodered.graph()
    with suppress(Failure):
        help_text = (await worker.nodered.help_texts(context.locale.tag)).get(kind.name, "")
    with suppress(Failure):
        example = await _example(worker, kind, graph)
    with suppress(Failure):
        rejected = await asyncio.to_thread(_rejected, kind, await worker.nodered.nodes_html())
    result = _definition(kind, rejected, graph, worker.redactor, context.share(0.4))
    if example and (shown := first_fit(context.share(0.2), partial(clipped, example), _WIDTHS)):
        result["example"] = shown
    if help_text:
        result["help"] = clip(help_text, max(20, min(context.share(0.3), context.share(0.8) - size(result))))
    return result


def _spelt_otherwise(name: str, palette: Palette) -> NodeType | None:
    """`ui_gauge` is another package's type than `ui-gauge`, so a known package's spelling is not mended."""
    alike = [kind for kind in palette if fold(kind.name) == fold(name)]
    return alike[0] if len(alike) == 1 and remedy(name, palette)[0] != ".known" else None


async def _absence(worker: Resources, name: str, palette: Palette) -> Failure:
    for node_set in await worker.nodered.node_sets() if palette.live else ():
        if name in node_set.types:
            cause = clip(worker.redactor.text(node_set.error or "disabled"), 200)
            about = {"type": quote(name), "package": node_set.module, "cause": cause}
            return Failure("not_found", "types.unusable", **about)
    case, values = remedy(name, palette)
    return Failure("not_found", f"building.not_installed{case}", type=quote(name), **values)


def _rejected(kind: NodeType, html: str) -> list[str]:
    # Loaded here, since a worker that only chats needs no JavaScript engine.
    from flowhand.flows.validators import rejected_defaults

    return rejected_defaults(kind, html)


def _definition(
    kind: NodeType, rejected: list[str], graph: Graph, redactor: Redactor, room: int
) -> dict[str, Any]:
    properties = {name: kind.defaults.get(name) for name in kind.current if name not in kind.references}
    if properties.get("name") == "_DEFAULT_":
        properties["name"] = ""
    choices = [(name, list(values)) for name, values in kind.choices.items() if name in properties]
    configs = {
        name: {"type": config.type, "required": config.required or name in rejected}
        | {"deployed": _deployed(config.type, graph, redactor)}
        for name, config in kind.references.items()
    }
    needed = {*kind.required, *rejected, *(name for name in configs if configs[name]["required"])}
    required = [name for name in kind.current if name in needed]
    ports = {"isConfig": True} if kind.is_config else {"inputs": kind.inputs, "outputs": kind.outputs}
    head = {"type": kind.name, "package": kind.module} | ports

    def render(width: int) -> dict[str, Any]:
        values = [(name, clipped(value, width)) for name, value in properties.items()]
        return head | {
            "properties": dict(leading(values, room * 3 // 5)),
            "required": required,
            "mustBeSet": [
                name for name in required if name in rejected or kind.defaults.get(name) in (None, "")
            ],
            "choices": dict(leading(choices, room // 5)),
            "configs": dict(leading(configs.items(), room // 5)),
            "credentials": list(kind.credentials),
        }

    whole = (shown for shown in map(render, _WIDTHS) if len(shown["properties"]) == len(properties))
    shown = next(whole, None) or render(_WIDTHS[-1])
    if left_out := len(properties) - len(shown["properties"]):
        shown["propertiesNotShown"] = left_out
    return shown


def _deployed(config_type: str, graph: Graph, redactor: Redactor) -> list[dict[str, str]]:
    shared = [node for node in graph.members("") if node.get("type") == config_type][:_MOST_CONFIGS]
    return [{"id": id_of(node), "name": quote(title_of(redactor.json(node)))} for node in shared]


async def _example(worker: Resources, kind: NodeType, graph: Graph) -> dict[str, Any] | None:
    """A node of an earlier version has other properties, so it is the last choice."""

    def shown(source: str, node: Node) -> dict[str, Any]:
        masked = worker.redactor.json(node)
        return {"from": source, "node": {name: masked[name] for name in kind.properties if name in masked}}

    deployed = [node for node in graph.nodes if node.get("type") == kind.name]
    if deployed:
        best = max(deployed, key=lambda node: (not kind.is_newer_than(node), graph.is_enabled(node)))
        return shown("deployed", best)
    first = None
    async for node in shipped_nodes(worker.nodered, kind):
        if not kind.is_newer_than(node):
            return shown("package", node)
        first = first or node
    return first and shown("package", first)


get_node_type = Declaration(
    "get-node-type",
    "Read a node type's properties, defaults, config nodes, help and an example.",
    TypeChoice,
    _describe,
    intents=("create_flow", "modify_flow", "query"),
    offered="with_flows",
    for_agents=True,
    cacheable=True,
)
