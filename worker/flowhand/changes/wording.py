"""What a proposal shows of a change to flows: all that will run, masked, and what will be lost."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flowhand.changes.proposal import Line
from flowhand.flows.check import Finding
from flowhand.flows.context import Loss, Runtime, context_lost
from flowhand.flows.diff import Patch
from flowhand.flows.effects import effects
from flowhand.flows.export import Node
from flowhand.flows.findings import brief, quote
from flowhand.flows.fresh import Need
from flowhand.flows.graph import CONTAINERS, Graph, id_of, is_config, subflow_of, title_of
from flowhand.flows.listing import Listing
from flowhand.flows.palette import Palette
from flowhand.flows.restarts import restarts
from flowhand.flows.whole_settings import full_name
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor

_MOST_KEYS = 20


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
    losing_context: Sequence[Loss] = ()
    # The further tabs and subflows that it changes or makes.
    others: Sequence[str] = ()
    # The ids of the connectors' nodes whose work the proposal's words tell.
    told: Collection[str] = ()


def describe(
    change: FlowChange, listing: Listing, palette: Palette, redactor: Redactor, locale: Locale
) -> tuple[list[str], dict[str, Any]]:
    """The summary's lines, and the other fields of the event. It blocks."""
    old, new = Graph(change.before), Graph(change.after)
    exported = _export(change, old if change.verb == "delete" else new)
    flow = [redactor.json(node) for node in exported]
    steps = change.patch.steps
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
        "contextLost": _losses(change.losing_context, redactor),
        "flow": flow,
        "before": [redactor.json(step.before) for step in steps if step.before],
        "masked": [
            {"nodeId": id_of(real), "property": name}
            for real, shown in zip(exported, flow, strict=True)
            for name in shown
            if shown[name] != real.get(name)
        ],
    }
    homes = old.by_id | new.by_id
    labels = [quote(redactor.text(title_of(homes[key]) or key)) for key in (change.tab_id, *change.others)]
    lines = [
        locale.text("changes.summary.update_several", labels=", ".join(f'"{each}"' for each in labels))
        if change.others
        else locale.text(f"changes.summary.{change.verb}", label=labels[0]),
        *_consequences(change, fields, listing, locale),
        # Last, since their code may be too long for anything after it to be read.
        *listing.lines(change.patch, change.tab_id),
    ]
    return lines, fields


async def lost_now(
    before: Sequence[Node], after: Sequence[Node], runtime: Runtime, redactor: Redactor
) -> list[Line]:
    """For a decision's message. Ask just before the deploy, while the context is still there."""
    losses = [loss for loss in await context_lost(before, after, runtime) if loss.keys]
    return [Line.of("changes.summary.context_gone", list=_holders(_losses(losses, redactor)))] * bool(losses)


def not_restored(action: Mapping[str, Any]) -> list[Line]:
    """For the message of an undo or a rollback: the context that the change itself destroyed."""
    losses = action.get("contextLost", ())
    return [Line.of("changes.summary.context_not_back", list=_holders(losses))] * bool(losses)


def _losses(losses: Sequence[Loss], redactor: Redactor) -> list[dict[str, Any]]:
    return [
        redactor.json(brief(loss.node)) | {"scope": loss.scope, "keys": list(map(redactor.text, loss.keys))}
        for loss in losses
    ]


def _holders(losses: Sequence[Node]) -> str:
    """`function "Count" (a1) [context.n], tab "Boiler" (t2) [flow.seen]`, which needs no translation."""
    named = []
    for loss in losses:
        store = "flow" if loss["scope"] == "flow" else "context"
        keys = [f"{store}.{quote(key)}" for key in loss["keys"][:_MOST_KEYS]]
        more = [f"+{len(loss['keys']) - len(keys)}"] * (len(loss["keys"]) > len(keys))
        named.append(full_name(loss) + (f" [{', '.join(keys + more)}]" if keys else ""))
    return ", ".join(named)


def _export(change: FlowChange, graph: Graph) -> list[Node]:
    """The tab as the editor would export it: with its subflows and config nodes."""
    added = (step.id for step in change.patch.steps if step.after and not step.before)
    configs = (step.id for step in change.patch.steps if step.after and is_config(step.after))
    wanted = dict.fromkeys([change.tab_id, *change.others, *added, *configs])
    waiting = [graph.by_id[key] for key in wanted if key in graph.by_id]
    for node in waiting:
        inside = graph.members(id_of(node)) if node.get("type") in CONTAINERS else []
        for other in (*inside, *graph.configs_of(node), graph.subflows.get(subflow_of(node))):
            if other and id_of(other) not in wanted:
                wanted[id_of(other)] = None
                waiting.append(other)
    return [node for key, node in graph.by_id.items() if key in wanted]


def _consequences(
    change: FlowChange, fields: dict[str, Any], listing: Listing, locale: Locale
) -> Iterator[str]:
    """The warnings, and then what the change touches."""

    def say(key: str, **values: object) -> str:
        return locale.text(f"changes.summary.{key}", **values)

    def named(key: str, nodes: Sequence[Node]) -> list[str]:
        return [say(key, list=", ".join(listing.name(id_of(node)) for node in nodes))] if nodes else []

    restarting, found = fields["restarts"], fields["effects"]
    yield from (f"! {' '.join(finding['message'].split())}" for finding in fields["findings"])
    if losses := fields["contextLost"]:
        yield "! " + say("context", list=_holders(losses))
    yield from named("irreversible", change.losing_credentials)
    yield from named("timers", [node for node in restarting if node["losesTimers"]])
    for kind, key in (("atStart", "at_start"), ("fromMessage", "from_message")):
        yield from named(key, found[kind])
    yield from named("opaque", [node for node in found["unknown"] if id_of(node) not in change.told])
    for need in change.needs:
        yield say("needs", node=listing.name(id_of(need.node)), fields=", ".join(need.credentials))
    for kind in ("topics", "hosts", "files", "commands"):
        if found[kind]:
            yield say(kind, list=", ".join(found[kind]))
    yield from named("restarts", restarting) or [say("no_restarts")]
