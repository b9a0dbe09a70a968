"""The calls: operations that are no chat turn."""

from collections.abc import Mapping
from typing import assert_never

from flowhand.assistant.services import Services
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.errors import Failure
from flowhand.locales.locale import Locale
from flowhand.protocol import calls
from flowhand.protocol.ids import Conversation
from flowhand.tools.tool import ToolContext

Fields = Mapping[str, object]
MemoryCall = (
    calls.MemoryStats
    | calls.History
    | calls.Search
    | calls.Templates
    | calls.SaveTemplate
    | calls.Sessions
    | calls.Forget
)


async def answer_call(
    services: Services,
    conversation: Conversation,
    call: calls.Scenarios | calls.ExecuteTool | MemoryCall,
    locale: Locale,
) -> Fields:
    """The result's fields. A call sees only the data of the conversation's user."""
    match call:
        case calls.Scenarios():
            return _scenarios(services, conversation, locale)
        case calls.ExecuteTool():
            return await _execute_tool(services, conversation, call, locale)
        case _:
            return await _ask_memory(services, conversation, call)


def _scenarios(services: Services, conversation: Conversation, locale: Locale) -> Fields:
    allowed = services.models.profiles.select(conversation.user, None).scenarios or locale.scenarios
    shown = {
        key: each.model_dump(exclude={"hints"}, exclude_none=True) for key, each in locale.scenarios.items()
    }
    return {"lang": locale.tag, "scenarios": {key: shown[key] for key in shown if key in allowed}}


async def _execute_tool(
    services: Services, conversation: Conversation, call: calls.ExecuteTool, locale: Locale
) -> Fields:
    profile = services.models.profiles.select(conversation.user, call.node_id)
    if not ToolPolicy(profile, locale, services.toolbox).permits(call.tool_name):
        problem = locale.problem(Failure("forbidden", "turn.tool_not_allowed", tool=call.tool_name))
        return {"success": False, "result": problem.message, "error": problem}
    context = ToolContext(conversation, locale, conversation_only=profile.conversation_only)
    outcome = await services.toolbox.run(call.tool_name, call.parameters, context)
    fields: dict[str, object] = {"success": not outcome.problem, "result": outcome.text}
    return fields | ({"error": outcome.problem} if outcome.problem else {})


async def _ask_memory(services: Services, conversation: Conversation, call: MemoryCall) -> Fields:
    memory, user = services.memory, conversation.user
    only = services.models.profiles.select(user, None).conversation_only
    session = conversation.session if only else None
    match call:
        case calls.MemoryStats():
            return {"stats": await memory.stats(user, only_session=session)}
        case calls.History():
            return {"history": await memory.recent(conversation, call.limit)}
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
            details = (call.name, call.flow, call.description, call.tags)
            return {"template": await memory.save_template(conversation, *details, conversation_only=only)}
        case calls.Sessions():
            return {"sessions": await memory.sessions(user, call.limit, only_session=session)}
        case calls.Forget():
            return {
                "forgotten": await memory.forget(conversation, call.scope, call.key, conversation_only=only)
            }
        case _:
            assert_never(call)
