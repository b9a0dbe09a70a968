"""What all tools that propose share: `replaces`, and the record of the call that made a proposal."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from flowhand.changes.amending import Amending
from flowhand.changes.proposal import Draft
from flowhand.changes.proposals import Proposals
from flowhand.errors import Failure
from flowhand.protocol.events import Proposal
from flowhand.queue.jobs import Origin
from flowhand.redaction import Redactor
from flowhand.tools.tool import Run, ToolContext, validated


class Replaces(BaseModel):
    replaces: str | None = Field(
        None, max_length=100, description="The id of an open proposal that this one amends"
    )


def proposing(name: str, run: Run, redactor: Redactor, *, takes_replaces: bool = True) -> Run:
    """`run` gets the arguments without `replaces`, and a context from which `propose` reads the rest."""

    async def recorded(context: ToolContext, arguments: dict[str, Any]) -> Any:
        if takes_replaces:
            context = replace(context, replaces=validated(name, Replaces, arguments).replaces)
            arguments = {key: value for key, value in arguments.items() if key != "replaces"}
        masked = await asyncio.to_thread(redactor.json, arguments)
        return await run(replace(context, made_by={"tool": name, "arguments": masked}), arguments)

    return recorded


async def propose(
    proposals: Proposals, context: ToolContext, wish: object, draft: Callable[[], Awaitable[Draft]]
) -> Proposal:
    """`wish` is the tool's name and arguments, as JSON can hold them."""
    amending = Amending(context.replaces, context.guess)
    return await proposals.propose(
        origin_of(context), context.locale, wish, draft, made_by=context.made_by, amending=amending
    )


def origin_of(context: ToolContext) -> Origin:
    if not context.origin:
        raise Failure("forbidden", "changes.no_request")
    return context.origin
