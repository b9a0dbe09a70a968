"""The call `forget`: memory, and every other place that holds a copy of what is forgotten."""

from flowhand.assistant.services import Services
from flowhand.protocol.calls import Forget
from flowhand.queue.jobs import Line, Origin
from flowhand.queue.traces import Traces
from flowhand.store.disk import ask_for_rewrite


async def forget(services: Services, line: Line, origin: Origin, call: Forget) -> int:
    """Returns how many messages and notes went. It is safe to repeat, as after a crash half way."""
    user, own, traces = origin.conversation.user, origin.conversation.session, Traces(services.store)
    apart = services.models.profiles.select(user, None).conversation_only
    # The conversation to forget, or None for all of them. A profile may keep the user to their own.
    session = call.key or (own if apart or call.scope == "conversation" else None)
    has_talk = call.scope in ("conversation", "history", "all") and (session == own or not apart)
    if has_talk:
        # First, so that a turn that ends meanwhile is either marked or has written what is erased below.
        await traces.mark_unfinished(user, session, origin.arrived_ms, but=line)
        await traces.erase_dead_letters(user, session)
        await services.proposals.showings.forget(user, session)
        if call.scope == "all":
            await services.proposals.forget(user, session)
    count = await services.memory.forget(origin.conversation, call.scope, call.key, conversation_only=apart)
    # An answer in any conversation may quote a note.
    await traces.erase_replies(user, own if apart else session if call.scope == "conversation" else None)
    await ask_for_rewrite(services.store)
    return count
