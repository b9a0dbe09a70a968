"""The tools that read Node-RED."""

from collections import defaultdict
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from flowhand.errors import Failure
from flowhand.flows.details import folded
from flowhand.flows.key_settings import clip, clipped, first_fit, leading
from flowhand.flows.summary import BUDGET
from flowhand.nodered.admin import NodeRed, NodeSet
from flowhand.redaction import Redactor
from flowhand.tools.nodered_flows import FlowChoice, FlowReader, NodeChoice, Search
from flowhand.tools.nodered_mentions import mentioned
from flowhand.tools.tool import Tool, ToolContext

__all__ = ["mentioned", "nodered_tools"]

_WIDTHS = (2000, 600, 200, 60)


class Nothing(BaseModel):
    pass


class TypeSearch(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str | None = Field(None, max_length=200, description="Part of a type's or a package's name")


def nodered_tools(nodered: NodeRed, redactor: Redactor) -> list[Tool]:
    flows, runtime = FlowReader(nodered, redactor), _RuntimeReader(nodered, redactor)
    tools: list[tuple[str, str, type[BaseModel], Any]] = [
        (
            "get-flow",
            "Read a Node-RED flow (tab) or subflow: nodes, settings, wires.",
            FlowChoice,
            flows.flow,
        ),
        (
            "get-node-info",
            "Read nodes in full: properties, code, neighbours, config nodes and the type's help text.",
            NodeChoice,
            flows.nodes,
        ),
        ("get-settings", "Read Node-RED's version and runtime settings.", Nothing, runtime.settings),
        (
            "get-diagnostics",
            "Read Node-RED's system report: versions, memory, OS and packages. It has no node errors.",
            Nothing,
            runtime.diagnostics,
        ),
        ("list-flows", "List the flows (tabs) and subflows.", Nothing, flows.listing),
        ("search-flows", "Find nodes in all flows by name, type, topic, URL or code.", Search, flows.search),
        ("list-node-types", "List the installed node types by package.", TypeSearch, runtime.types),
    ]
    return [Tool.typed(*tool, cacheable=True) for tool in tools]


class _RuntimeReader:
    def __init__(self, nodered: NodeRed, redactor: Redactor) -> None:
        self._nodered, self._redactor = nodered, redactor

    async def settings(self, _context: ToolContext, _: Nothing) -> Any:
        return self._fitted(await self._nodered.settings())

    async def diagnostics(self, _context: ToolContext, _: Nothing) -> Any:
        return self._fitted(await self._nodered.diagnostics())

    async def types(self, context: ToolContext, search: TypeSearch) -> dict[str, Any]:
        sets = await self._nodered.node_sets()
        words = _plain(search.query or "").split()
        packages: dict[tuple[str, str], list[str]] = defaultdict(list)
        unusable = []
        for node_set in sets:
            if types := _matching(node_set, words):
                if node_set.usable:
                    packages[node_set.module, node_set.version] += types
                else:
                    cause = clip(self._redactor.text(node_set.error or "disabled"), 120)
                    unusable.append({"package": node_set.module, "types": types[:10], "cause": cause})

        def listed(most: int) -> list[dict[str, Any]]:
            return [
                {"package": module, "version": version, "types": types[:most]}
                | ({"moreTypes": len(types) - most} if len(types) > most else {})
                for (module, version), types in packages.items()
            ]

        shown = first_fit(BUDGET - 800, listed, (1000, 60, 20, 8, 3)) or leading(listed(1), BUDGET - 800)
        result: dict[str, Any] = {"packages": shown} | (
            {"unusable": leading(unusable, 600)} if unusable else {}
        )
        if shown != listed(1000):
            result["note"] = context.locale.text("nodered.narrow_query")
        elif not packages:
            result["note"] = context.locale.text("nodered.no_such_type")
        return result

    def _fitted(self, report: dict[str, Any]) -> Any:
        masked = self._redactor.json(report)
        if (shown := first_fit(2 * BUDGET, lambda width: clipped(masked, width), _WIDTHS)) is None:
            raise Failure("too_large", "nodered.report_too_large")
        return shown


def _plain(name: str) -> str:
    return folded(name).replace("-", " ").replace("_", " ")


def _matching(node_set: NodeSet, words: list[str]) -> list[str]:
    """A set that did not load may name no types, and is then listed under its own name."""
    return [
        kind
        for kind in node_set.types or ([node_set.id] if node_set.error else [])
        if all(word in _plain(f"{kind} {node_set.module}") for word in words)
    ]
