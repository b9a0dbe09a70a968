"""The tools that read Node-RED itself: its settings, its system report and its node types."""

from collections import defaultdict
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from flowhand.errors import Failure
from flowhand.flows.details import folded
from flowhand.flows.key_settings import clip, clipped, first_fit, leading
from flowhand.nodered.admin import NodeSet
from flowhand.tools.declaration import Declaration, NoParameters, Resources
from flowhand.tools.tool import ToolContext


class TypeSearch(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str | None = Field(None, max_length=200, description="Part of a type's or a package's name")


async def _settings(worker: Resources, context: ToolContext, _: NoParameters) -> Any:
    return _fitted(worker.redactor.json(await worker.nodered.settings()), context)


async def _diagnostics(worker: Resources, context: ToolContext, _: NoParameters) -> Any:
    return _fitted(worker.redactor.json(await worker.nodered.diagnostics()), context)


def _fitted(report: dict[str, Any], context: ToolContext) -> Any:
    widths = (context.share(0.2), 600, 200, 60)
    if (shown := first_fit(context.share(0.78), partial(clipped, report), widths)) is None:
        raise Failure("too_large", "nodered.report_too_large")
    return shown


async def _types(worker: Resources, context: ToolContext, search: TypeSearch) -> dict[str, Any]:
    sets = await worker.nodered.node_sets()
    words = _plain(search.query or "").split()
    packages: dict[tuple[str, str], list[str]] = defaultdict(list)
    unusable = []
    for node_set in sets:
        if types := _matching(node_set, words):
            if node_set.usable:
                packages[node_set.module, node_set.version] += types
            else:
                cause = clip(worker.redactor.text(node_set.error or "disabled"), 120)
                unusable.append({"package": node_set.module, "types": types[:10], "cause": cause})

    def listed(most: int) -> list[dict[str, Any]]:
        return [
            {"package": module, "version": version, "types": types[:most]}
            | ({"moreTypes": len(types) - most} if len(types) > most else {})
            for (module, version), types in packages.items()
        ]

    room = context.share(0.31)
    shown = first_fit(room, listed, (1000, 60, 20, 8, 3)) or leading(listed(1), room)
    result: dict[str, Any] = {"packages": shown} | (
        {"unusable": leading(unusable, context.share(0.06))} if unusable else {}
    )
    if shown != listed(1000):
        result["note"] = context.locale.text("nodered.narrow_query")
    elif not packages:
        result["note"] = context.locale.text("nodered.no_such_type")
    return result


def _plain(name: str) -> str:
    return folded(name).replace("-", " ").replace("_", " ")


def _matching(node_set: NodeSet, words: list[str]) -> list[str]:
    """A set that did not load may name no types, and is then listed under its own name."""
    return [
        kind
        for kind in node_set.types or ([node_set.id] if node_set.error else [])
        if all(word in _plain(f"{kind} {node_set.module}") for word in words)
    ]


_reader = partial(Declaration, intents=("query",), offered="with_flows", for_agents=True, cacheable=True)

get_settings = _reader(
    "get-settings", "Read Node-RED's version and runtime settings.", NoParameters, _settings
)
get_diagnostics = _reader(
    "get-diagnostics",
    "Read Node-RED's system report: versions, memory, OS and packages. It has no node errors.",
    NoParameters,
    _diagnostics,
)
list_node_types = _reader(
    "list-node-types",
    "List the installed node types by package.",
    TypeSearch,
    _types,
    intents=("create_flow", "modify_flow", "query"),
)
