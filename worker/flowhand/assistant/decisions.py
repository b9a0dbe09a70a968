"""`/approve`, `/reject` and `/undo` in a chat. No model reads them, and none words the answer."""

import asyncio
from collections.abc import Awaitable, Callable

from flowhand.changes.proposals import Proposals
from flowhand.intent.commands import DecisionCommand
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Decision, Token
from flowhand.queue.jobs import Origin


async def run_decision(
    proposals: Proposals,
    command: DecisionCommand,
    origin: Origin,
    locale: Locale,
    say: Callable[[Token], Awaitable[None]],
) -> Decision:
    """It says when the change has begun, so that a turn that is cut short still tells the truth."""
    begun = asyncio.Event()

    async def announce() -> None:
        await begun.wait()
        await say(Token(content=locale.text("changes.begun") + "\n"))

    announcing = asyncio.create_task(announce())
    try:
        decision = await proposals.decide(command.verb, command.proposal_id, origin, locale, begun)
    finally:
        announcing.cancel()
    await say(Token(content=decision.message))
    return decision
