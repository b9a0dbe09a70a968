"""What must hold of a change to flows, both when it is proposed and when it is deployed."""

import asyncio
from collections.abc import Iterable, Sequence

from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.export import Node
from flowhand.flows.findings import Finding, mention, quote
from flowhand.flows.fresh import login_of
from flowhand.flows.graph import Graph, id_of, records, subflow_of, text
from flowhand.flows.key_settings import clip
from flowhand.flows.palette import Palette
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.notices import RuntimeState

_ASKED_AT_ONCE = 8
# Of other config nodes it is not known whether they work with no credentials.
_NEED_THEIR_LOGIN = ("telegram bot", "influxdb", "OpcUa-Endpoint")


def obstacle(state: RuntimeState) -> Failure | None:
    """Why no change can be tried: a deploy would do harm, or could not be judged by its start."""
    if state.running:
        return None
    if state.safe_mode:
        return Failure("conflict", "changes.safe_mode")
    if state.credentials_unreadable:
        return Failure("conflict", "changes.unreadable_credentials")
    if state.missing_types:
        return Failure("conflict", "changes.missing_types", list=_listed(state.missing_types))
    if state.missing_modules:
        return Failure("conflict", "changes.missing_modules", list=_listed(state.missing_modules))
    if state.error:
        return Failure("conflict", "changes.not_started", cause=quote(state.error))
    return Failure("conflict", "changes.stopped")


def _listed(names: Sequence[str]) -> str:
    return clip(", ".join(map(quote, names)), 300)


async def losing_credentials(patch: Patch, palette: Palette, nodered: NodeRed) -> list[Node]:
    """The removed nodes that have credentials, which Node-RED destroys and nobody can put back."""
    removed = (step.before for step in patch.steps if step.before and not step.after)
    slots = asyncio.Semaphore(_ASKED_AT_ONCE)

    async def has_some(node: Node) -> bool:
        async with slots:
            return await nodered.may_have_credentials(text(node, "type"), id_of(node))

    asked = list(_able_to_hold_credentials(removed, palette))
    answers = await asyncio.gather(*map(has_some, asked))
    return [node for node, answer in zip(asked, answers, strict=True) if answer]


async def lacking_credentials(
    patch: Patch, before: Sequence[Node], palette: Palette, nodered: NodeRed
) -> list[Finding]:
    """For each deployed config node that a new node uses, and whose login nobody has entered."""
    deployed, findings = Graph(before), []
    added = (step.after for step in patch.steps if step.after and not step.before)
    for key, node in {id_of(used): used for each in added for used in deployed.configs_of(each)}.items():
        kind = palette.of(node)
        if not kind or kind.name not in _NEED_THEIR_LOGIN or not (names := list(login_of(node, kind))):
            continue
        if not await nodered.may_have_credentials(kind.name, key):
            values = {"fields": ", ".join(names)}
            findings.append(Finding("warning", "no_login", key, mention(node), "flows.no_login", values))
    return findings


def _able_to_hold_credentials(nodes: Iterable[Node], palette: Palette) -> Iterable[Node]:
    for node in nodes:
        kind = palette.of(node)
        if (
            (kind and (kind.credentials or not (kind.is_stock or kind.category)))
            or subflow_of(node)
            or any(variable.get("type") == "cred" for variable in records(node, "env"))
        ):
            yield node
