"""What must hold of a change to flows, both when it is proposed and when it is deployed."""

import asyncio
from collections.abc import Iterable, Sequence

from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.graph import Graph, home_of, id_of, records, subflow_of, text
from flowhand.flows.palette import Palette
from flowhand.nodered.admin import NodeRed

_ASKED_AT_ONCE = 8


def require_unlocked(patch: Patch, deployed: Sequence[Node]) -> None:
    """Node-RED enforces no lock."""
    tabs = Graph(deployed).tabs
    for step in patch.steps:
        for key in (step.id, *(home_of(node) for node in (step.before, step.after) if node)):
            if tabs.get(key, {}).get("locked"):
                raise Failure("conflict", "flows.edit.locked", node=mention(tabs[key]))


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


def _able_to_hold_credentials(nodes: Iterable[Node], palette: Palette) -> Iterable[Node]:
    for node in nodes:
        kind = palette.of(node)
        if (
            (kind and (kind.credentials or not (kind.is_stock or kind.category)))
            or subflow_of(node)
            or any(variable.get("type") == "cred" for variable in records(node, "env"))
        ):
            yield node
