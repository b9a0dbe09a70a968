"""The calls: operations that are no chat turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import assert_never

from flowhand.assistant.services import Services
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.errors import Failure
from flowhand.locales.locale import Locale
from flowhand.protocol import calls
from flowhand.protocol.ids import Conversation
from flowhand.queue.jobs import Origin
from flowhand.store.client import Write
from flowhand.tools.tool import ToolContext, room_for

Fields = Mapping[str, object]
MemoryCall = (
    calls.MemoryStats | calls.History | calls.Search | calls.Templates | calls.SaveTemplate | calls.Sessions
)
ProposalCall = calls.Decide | calls.ListProposals | calls.Audit
# What a message holds only for the next turn's router.
_INTERNAL = {"flow_request", "device_words"}


@dataclass(frozen=True)
class Answer:
    fields: Fields
    # To be committed together with the result.
    writes: Sequence[Write] = ()


async def answer_call(
    services: Services,
    origin: Origin,
    call: calls.Scenarios | calls.ListTools | calls.ExecuteTool | ProposalCall | MemoryCall,
    locale: Locale,
) -> Answer:
    """A call sees only the data of its own user, but for an approver, who sees everyone's proposals."""
    match call:
        case calls.Scenarios():
            return Answer(_scenarios(services, origin.conversation, locale))
        case calls.ListTools():
            return Answer({"tools": _tools(services, origin.conversation, call, locale)})
        case calls.ExecuteTool():
            return await _execute_tool(services, origin, call, locale)
        case calls.Decide():
            decision = await services.proposals.decide(call.op, call.proposal_id, origin, locale)
            return Answer(decision.model_dump(exclude_none=True))
        case calls.ListProposals():
            listed = await services.proposals.listing(origin, call.limit, call.proposal_id)
            return Answer({"proposals": listed, "approver": services.proposals.approvers.include(origin)})
        case calls.Audit():
            return Answer({"audit": await services.proposals.audit(origin, call.limit)})
        case _:
            return Answer(await _ask_memory(services, origin.conversation, call))


def _scenarios(services: Services, conversation: Conversation, locale: Locale) -> Fields:
    allowed = services.models.profiles.select(conversation.user, None).scenarios or locale.scenarios
    shown = {
        key: each.model_dump(exclude={"hints"}, exclude_none=True) for key, each in locale.scenarios.items()
    }
    return {"lang": locale.tag, "scenarios": {key: shown[key] for key in shown if key in allowed}}


def _tools(
    services: Services, conversation: Conversation, call: calls.ListTools, locale: Locale
) -> list[Fields]:
    toolbox = services.toolbox
    policy = ToolPolicy(services.models.profiles.select(conversation.user, call.node_id), locale, toolbox)
    return [schema["function"] for schema in toolbox.schemas(filter(policy.permits, toolbox.names))]


async def _execute_tool(
    services: Services, origin: Origin, call: calls.ExecuteTool, locale: Locale
) -> Answer:
    conversation = origin.conversation
    profile = services.models.profiles.select(conversation.user, call.node_id)
    if not ToolPolicy(profile, locale, services.toolbox).permits(call.tool_name):
        problem = locale.problem(Failure("forbidden", "turn.tool_not_allowed", tool=call.tool_name))
        return Answer({"success": False, "result": problem.message, "error": problem})
    only, room = profile.conversation_only, room_for(profile.prompt_tokens)
    context = ToolContext(
        conversation, locale, conversation_only=only, origin=origin, room=room, has_memory=profile.memory
    )
    outcome = await services.toolbox.run(call.tool_name, call.parameters, context)
    fields: dict[str, object] = {"success": not outcome.problem, "result": outcome.whole}
    if proposal := outcome.proposal:
        return Answer(
            fields, await services.proposals.showings.with_outcome(conversation, proposal.proposal_id)
        )
    return Answer(fields | ({"error": outcome.problem} if outcome.problem else {}))


async def _ask_memory(services: Services, conversation: Conversation, call: MemoryCall) -> Fields:
    memory, user = services.memory, conversation.user
    profile = services.models.profiles.select(user, None)
    only = profile.conversation_only
    session = conversation.session if only else None
    match call:
        case calls.MemoryStats():
            return {"stats": await memory.stats(user, only_session=session)}
        case calls.History():
            messages = await memory.history.recent(conversation, call.limit)
            return {"history": [each.model_dump(exclude=_INTERNAL, exclude_none=True) for each in messages]}
        case calls.Search():
            category = None if call.category == "all" or call.category == "" else call.category
            return {
                "results": await memory.search(
                    conversation, call.query, call.limit, category, conversation_only=only
                )
            }
        case calls.Templates():
            return {
                "templates": await memory.templates(
                    conversation, call.query, call.limit, conversation_only=only
                )
            }
        case calls.SaveTemplate():
            if profile.visitor:
                raise Failure("forbidden", "turn.tool_not_allowed", tool=call.op)
            details = (call.name, call.flow, call.description, call.tags)
            return {"template": await memory.save_template(conversation, *details, conversation_only=only)}
        case calls.Sessions():
            return {"sessions": await memory.history.titled(user, call.limit, session)}
        case _:
            assert_never(call)
