"""What a proposal shows of a change to flows. Everything is masked before it is cut short."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flowhand.flows.check import Finding
from flowhand.flows.diff import Patch, Step, effects, restarts
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.fresh import Need
from flowhand.flows.graph import CONTAINERS, Graph, home_of, id_of, ports_of, same, subflow_of, title_of
from flowhand.flows.key_settings import clip, gist
from flowhand.flows.palette import Palette
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor

_MOST_LINES = 40
_MOST_NAMES = 8
_MOST_CODE_LINES = 12
_WIDTH = 120


@dataclass(frozen=True)
class FlowChange:
    # "create", "update" or "delete"
    verb: str
    tab_id: str
    # Whole configurations, with real values.
    before: list[Node]
    after: list[Node]
    patch: Patch
    new_findings: Sequence[Finding]
    old_findings: Sequence[Finding]
    needs: Sequence[Need]
    losing_credentials: Sequence[Node]


def describe(
    change: FlowChange, palette: Palette, redactor: Redactor, locale: Locale
) -> tuple[list[str], dict[str, Any]]:
    """The summary's lines, and the other fields of the event. It blocks."""
    old, new = Graph(change.before), Graph(change.after)
    exported = _export(change, old if change.verb == "delete" else new)
    flow = [redactor.json(node) for node in exported]
    steps = [Step(s.id, redactor.json(s.before), redactor.json(s.after)) for s in change.patch.steps]
    concerned = {*map(id_of, exported), *(step.id for step in steps)}
    # An unknown type anywhere keeps every flow from starting.
    older = [each for each in change.old_findings if each.node_id in concerned or each.code == "unknown_type"]
    findings = sorted([*change.new_findings, *older], key=lambda finding: finding.severity != "error")
    fields = redactor.json(
        {
            "diff": change.patch.listing(),
            "findings": [finding.render(locale) for finding in findings],
            "restarts": restarts(change.before, change.after),
            "effects": effects(change.before, change.after, palette),
        }
    )
    fields |= {
        "flowId": change.tab_id,
        # These `credentials` are the names of fields, which masking would take for their values.
        "needs": [need.to_json() | {"name": redactor.text(title_of(need.node))} for need in change.needs],
        "flow": flow,
        "before": [step.before for step in steps if step.before],
        "masked": [
            {"nodeId": id_of(real), "property": name}
            for real, shown in zip(exported, flow, strict=True)
            for name in shown
            if shown[name] != real.get(name)
        ],
    }
    summary = _Summary(Graph([*change.before, *change.after]), redactor, locale)
    return summary.lines(change, steps, fields), fields


def _export(change: FlowChange, graph: Graph) -> list[Node]:
    """The tab as the editor would export it: with its subflows and config nodes."""
    added = (step.id for step in change.patch.steps if step.after and not step.before)
    wanted = dict.fromkeys([change.tab_id, *added])
    waiting = [graph.by_id[key] for key in wanted if key in graph.by_id]
    for node in waiting:
        inside = graph.members(id_of(node)) if node.get("type") in CONTAINERS else []
        for other in (*inside, *graph.configs_of(node), graph.subflows.get(subflow_of(node))):
            if other and id_of(other) not in wanted:
                wanted[id_of(other)] = None
                waiting.append(other)
    return [node for key, node in graph.by_id.items() if key in wanted]


class _Summary:
    def __init__(self, graph: Graph, redactor: Redactor, locale: Locale) -> None:
        self._graph, self._redactor, self._locale = graph, redactor, locale

    def lines(self, change: FlowChange, steps: list[Step], fields: dict[str, Any]) -> list[str]:
        label = quote(self._redactor.text(title_of(self._graph.by_id[change.tab_id]) or change.tab_id))
        own = [step for step in steps if step.id != change.tab_id or change.verb == "update"]
        warnings = [f"! {one_line(finding['message'])}" for finding in fields["findings"]]
        return [
            self._say(change.verb, label=label),
            *self._leading([line for step in own for line in self._step(step, change)], _MOST_LINES),
            *self._consequences(fields),
            *(
                self._say("needs", node=self._name(id_of(need.node)), fields=", ".join(need.credentials))
                for need in change.needs
            ),
            *self._named("irreversible", change.losing_credentials),
            *self._leading(warnings, _MOST_NAMES),
        ]

    def _step(self, step: Step, change: FlowChange) -> Iterator[str]:
        node = step.after or step.before or {}
        elsewhere = home_of(node) not in ("", change.tab_id)
        name = mention(node) + (f" @ {self._name(home_of(node))}" if elsewhere else "")
        if not step.after:
            yield f"- {name}"
        elif not step.before:
            yield f"+ {name}: {one_line(gist(node, _WIDTH))}".removesuffix(": ")
            yield from self._wires({}, node)
        else:
            yield f"~ {name}"
            real = next(each for each in change.patch.steps if each.id == step.id)
            for key in real.changed:
                if key != "wires":
                    yield from _values(quote(key), step.before.get(key), node.get(key))
            yield from self._wires(step.before, node)

    def _wires(self, before: Node, after: Node) -> Iterator[str]:
        was, now = (
            [(port, target) for port, targets in enumerate(ports_of(node)) for target in targets]
            for node in (before, after)
        )
        for key, these, others in (("wired", now, set(was)), ("unwired", was, set(now))):
            for port, target in (wire for wire in these if wire not in others):
                yield "    " + self._say(key, port=port + 1, node=self._name(target))

    def _consequences(self, fields: dict[str, Any]) -> Iterator[str]:
        restarting, found = fields["restarts"], fields["effects"]
        yield from self._named("restarts", restarting) or [self._say("no_restarts")]
        yield from self._named("timers", [node for node in restarting if node["losesTimers"]])
        for kind in ("topics", "hosts", "files", "commands"):
            if found[kind]:
                yield self._say(kind, list=self._joined([one_line(each) for each in found[kind]]))
        for kind, key in (("atStart", "at_start"), ("fromMessage", "from_message"), ("unknown", "opaque")):
            yield from self._named(key, found[kind])

    def _named(self, key: str, nodes: Sequence[Node]) -> list[str]:
        names = [self._name(id_of(node)) for node in nodes[:_MOST_NAMES]]
        return [self._say(key, list=self._joined(names, len(nodes)))] if nodes else []

    def _joined(self, names: list[str], count: int = 0) -> str:
        return ", ".join(self._leading(names, _MOST_NAMES, count))

    def _leading(self, items: list[str], most: int, count: int = 0) -> list[str]:
        more = (count or len(items)) - most
        return items[:most] + ([self._say("more", count=more)] if more > 0 else [])

    def _name(self, key: str) -> str:
        node = self._graph.by_id.get(key, {"id": key})
        return mention(self._redactor.json({n: node.get(n) for n in ("id", "type", "name", "label")}))

    def _say(self, key: str, **values: object) -> str:
        return self._locale.text(f"changes.summary.{key}", **values)


def _values(name: str, before: object, after: object) -> Iterator[str]:
    """Code and other long values show the lines that differ."""
    was, now = _shown(before), _shown(after)
    if max(len(was), len(now)) <= _WIDTH // 2 or same(before, after):
        yield f"    {name}: {one_line(was)} → {one_line(now)}"
        return
    yield f"    {name}:"
    compared = list(difflib.unified_diff(_rows(before), _rows(after), n=0, lineterm=""))[2:]
    rows = [f"      {row[0]} {one_line(row[1:])}" for row in compared if not row.startswith("@@")]
    yield from rows[:_MOST_CODE_LINES] + ["      …"] * (len(rows) > _MOST_CODE_LINES or not rows)


def _rows(value: object) -> list[str]:
    if isinstance(value, str):
        return value.splitlines()[:2000]
    return [] if value is None else list(map(_shown, value[:2000] if isinstance(value, list) else [value]))


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def one_line(text: str) -> str:
    """Text from a flow must not pass for a line of the summary."""
    return "".join(c if c.isprintable() else " " for c in clip(" ".join(text.split()), 3 * _WIDTH))
