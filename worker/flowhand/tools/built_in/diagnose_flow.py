"""The `diagnose-flow` tool: the evidence for "why is this flow not working?"."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from flowhand.changes.observations import Observed
from flowhand.changes.vetting import obstacle
from flowhand.errors import Failure
from flowhand.flows.check import check
from flowhand.flows.details import homes_named
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.graph import Graph, id_of, subflow_of, title_of
from flowhand.flows.key_settings import clip, leading
from flowhand.flows.palette import Palette
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.notices import NodeStatus, RuntimeState
from flowhand.redaction import Redactor
from flowhand.tools.declaration import Declaration, Resources
from flowhand.tools.tool import ToolContext

# Shares of the room: for each kind of evidence, and for one value.
_KIND, _VALUE = 0.15, 0.02
_MOST_NODE_CONTEXTS = 10
_BY_CONCERN = {"red": 0, "yellow": 1}


class DiagnoseFlow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, str_max_length=500)

    id: str | None = Field(
        None,
        description="A tab's id or label. Default: the selected flow, or else all flows",
        validation_alias=AliasChoices("id", "flowId", "label"),
    )


@dataclass(frozen=True)
class _Evidence:
    """Only `observed` is masked yet."""

    graph: Graph
    # None for all flows.
    home: str | None
    palette: Palette
    state: RuntimeState
    # None without `/comms`.
    statuses: Mapping[str, NodeStatus] | None
    observed: Observed
    # By "global", "flow" or a node's id.
    contexts: Mapping[str, dict[str, Any]]


async def _diagnose(worker: Resources, context: ToolContext, given: DiagnoseFlow) -> dict[str, Any]:
    graph = await worker.nodered.graph()
    home = _home(graph, given.id or context.flow_id)
    state, statuses = await worker.nodered.runtime()
    contexts = await _contexts(worker.nodered, graph, home)
    palette, observed = await worker.palette.get(), await worker.observations.read()
    found = _Evidence(graph, home, palette, state, statuses, observed, contexts)
    return await asyncio.to_thread(_Diagnosis(found, worker.redactor, context).result)


diagnose_flow = Declaration(
    "diagnose-flow",
    "Find out why a deployed flow does not work: its faults, node statuses, recent errors, "
    "debug output and context values.",
    DiagnoseFlow,
    _diagnose,
    intents=("modify_flow", "query"),
    scenarios=("development",),
    offered="with_flows",
    for_agents=True,
)


def _home(graph: Graph, name: str | None) -> str | None:
    if not name:
        return next(iter(graph.tabs)) if len(graph.tabs) == 1 else None
    if not (homes := homes_named(graph, name)):
        raise Failure("not_found", "flows.edit.no_tab", id=quote(name))
    if len(homes) > 1:
        raise Failure("invalid_request", "changes.which_flow", name=quote(name), ids=", ".join(homes[:10]))
    return homes[0]


async def _contexts(nodered: NodeRed, graph: Graph, home: str | None) -> dict[str, dict[str, Any]]:
    members = graph.members(home) if home else []
    keeping = [id_of(node) for node in members if "context." in f"{node.get('func')}{node.get('initialize')}"]
    found = {}
    try:
        if home:
            found["flow"] = await nodered.context("flow", home)
        for key in keeping[:_MOST_NODE_CONTEXTS]:
            found[key] = await nodered.context("node", key)
        found["global"] = await nodered.context("global")
    except Failure:
        pass  # The login may not read context. The rest is worth having without it.
    return found


class _Diagnosis:
    def __init__(self, found: _Evidence, redactor: Redactor, context: ToolContext) -> None:
        self._found, self._graph, self._redactor, self._locale = found, found.graph, redactor, context.locale
        self._budget, self._width = context.share(_KIND), context.share(_VALUE)
        self._nodes = _reach(found.graph, found.home)

    def result(self) -> dict[str, Any]:
        found, notes = self._found, self._notes()
        parts = {
            "findings": self._findings(),
            "errors": self._lines(found.observed.errors),
            "statuses": self._statuses(),
            "debug": self._lines(found.observed.debug),
            "context": self._context(),
        }
        shown = {name: leading(items, self._budget) for name, items in parts.items()}
        left_out = {name: len(parts[name]) - len(shown[name]) for name in parts if shown[name] != parts[name]}
        flow = (
            {"id": found.home, "label": title_of(self._graph.by_id.get(found.home, {}))} if found.home else {}
        )
        return {
            **flow,
            "runtime": "start" if found.state.credentials_unreadable else found.state.state,
            **({"notes": notes} if notes else {}),
            **shown,
            **({"notShown": left_out} if left_out else {}),
        }

    def _notes(self) -> list[str]:
        found, say = self._found, self._locale.text
        state, notes = found.state, []
        if state.safe_mode:
            notes.append(say("changes.diagnosis.safe_mode"))
        elif cause := obstacle(state):
            notes.append(say(cause.key, **cause.values))
        off = [
            key for key, node in self._nodes.items() if node.get("d") is True or node.get("disabled") is True
        ]
        if off:
            notes.append(say("changes.diagnosis.disabled", list=", ".join(map(self._name, off[:8]))))
        return notes + ([say("changes.diagnosis.no_comms")] if found.statuses is None else [])

    def _findings(self) -> list[dict[str, str]]:
        return [
            finding.render(self._locale)
            for finding in check(self._graph.nodes, self._found.palette, deployed=())
            if finding.node_id in self._nodes or finding.code == "unknown_type"
        ]

    def _statuses(self) -> list[dict[str, str]]:
        own = [status for key, status in (self._found.statuses or {}).items() if key in self._nodes]
        return [
            {"node": self._name(status.node_id), "fill": status.fill, "text": self._shown(status.text)}
            for status in sorted(own, key=lambda status: _BY_CONCERN.get(status.fill, 2))[:100]
        ]

    def _lines(self, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Each node's newest line goes ahead of any node's older ones."""
        home, now, ranked = self._found.home, time.time(), []
        for record in records:
            key = record["alias"] or record["nodeId"]
            if key not in self._nodes or (record["alias"] and home and home not in self._homes(record)):
                continue
            lines = {line["text"]: line for line in record["lines"]}.values()
            for rank, line in enumerate(sorted(lines, key=lambda line: -line["time"])):
                shown = {"node": self._name(key), "secondsAgo": max(0, round(now - line["time"]))}
                shown |= {name: value for name, value in line.items() if name != "time"}
                shown |= {"count": record["count"]} if not rank and record["count"] > 1 else {}
                shown |= {"beforeLastDeploy": True} if line["time"] < self._found.observed.deployed_at else {}
                ranked.append((rank, shown))
        return [shown for _, shown in sorted(ranked, key=lambda each: each[0])]

    def _homes(self, record: dict[str, Any]) -> list[str]:
        """Other tabs have instances of the same subflow."""
        return [*record["path"], str(self._graph.by_id[record["alias"]].get("z"))]

    def _context(self) -> list[dict[str, str]]:
        values = []
        for scope, stores in self._found.contexts.items():
            pairs = [pair for store in stores.values() if isinstance(store, dict) for pair in store.items()]
            for name, value in pairs[:200]:
                text = str(value.get("msg")) if isinstance(value, dict) else str(value)
                # The name decides whether a bare value is a secret.
                key, masked = (
                    self._redactor.text(name),
                    self._redactor.under(name, text[: self._width + 4000]),
                )
                where = scope if scope in ("flow", "global") else self._name(scope)
                values.append({"in": where, "name": quote(key), "value": clip(masked, self._width)})
        return values

    def _name(self, key: str) -> str:
        node = self._graph.by_id[key]
        return mention(self._redactor.json({n: node.get(n) for n in ("id", "type", "name", "label")}))

    def _shown(self, text: str) -> str:
        return clip(self._redactor.text(text[: self._width + 4000]), self._width)


def _reach(graph: Graph, home: str | None) -> dict[str, Node]:
    """The tab, its members, the insides of their subflows and their config nodes."""
    if not home:
        return graph.by_id
    homes, nodes = [home], []
    for key in homes:
        nodes += [graph.by_id.get(key, {"id": key}), *graph.members(key)]
        homes += {subflow_of(node) for node in graph.members(key)} - {"", *homes}
    return {
        id_of(node): node for node in (*nodes, *graph.configs_behind(nodes)) if id_of(node) in graph.by_id
    }
