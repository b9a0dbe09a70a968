"""`/approve`, `/reject` and `/undo` in a chat. No model reads them, and none words the answer."""

import asyncio
from collections.abc import Awaitable, Callable

from flowhand.assistant.handlers.handled import Handled
from flowhand.changes.proposals import Proposals
from flowhand.intent.routes import Decide
from flowhand.protocol.events import Token
from flowhand.queue.jobs import Origin
from flowhand.tasks import running


async def decide(
    route: Decide, proposals: Proposals, origin: Origin, say: Callable[[Token], Awaitable[None]]
) -> Handled:
    """Says when the change has begun, so that a turn that is cut short still tells the truth."""
    command, locale, begun = route.command, route.plan.locale, asyncio.Event()

    async def announce() -> None:
        await begun.wait()
        await say(Token(content=locale.text("changes.begun") + "\n"))

    async with running(announce()):
        decision = await proposals.decide(command.verb, command.proposal_id, origin, locale, begun)
    await say(Token(content=decision.message))
    return Handled(decision=decision)
