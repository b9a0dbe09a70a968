"""Reads what a route's handler needs: the subject, the evidence, memory and the prompt."""

from collections.abc import Sequence
from typing import Any

from flowhand.assistant import situation
from flowhand.assistant.placeholders import placeholder_values
from flowhand.assistant.prompt import Prompt, background, instructions, remembered
from flowhand.assistant.services import Services
from flowhand.assistant.subject import Subject
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.assistant.tool_runs import ToolRuns
from flowhand.changes.proposal import Standing
from flowhand.devices.briefing import LARGE, SMALL
from flowhand.intent.plan import Plan
from flowhand.intent.routes import Lookups, Route
from flowhand.llm.profiles import Profile
from flowhand.llm.reply import Call
from flowhand.memory.finder import MESSAGES_IN_PROMPT
from flowhand.memory.history import Message
from flowhand.memory.ranking import Hit
from flowhand.protocol.ids import new_id
from flowhand.protocol.requests import ChatRequest
from flowhand.tools.built_in.devices import READ_TOPIC


async def look_up(
    services: Services, route: Route, subject: Subject, runs: ToolRuns, policy: ToolPolicy
) -> None:
    """Run the route's lookups. An unknown scenario is plain chat, and has none."""
    if route.plan.scenario not in route.plan.locale.scenarios:
        return
    has_flow_data = bool(runs.context.flow_data)
    names = (
        _flow_tools(route.lookups, subject, has_flow_data)
        if services.nodered.configured or has_flow_data
        else []
    )
    tools = (tool for name in (*route.lookups.tools, *names) if (tool := services.toolbox.tool(name)))
    wanted: dict[str, dict[str, Any]] = {tool.name: {} for tool in tools}
    if (devices := route.lookups.devices) is not None:
        few = (LARGE if policy.profile.tool_calls == "native" else SMALL).topics
        wanted[READ_TOPIC] = {**devices, "limit": few * (2 if "quietSeconds" in devices else 1)}
    if calls := [Call(new_id(), name, given) for name, given in wanted.items() if policy.permits(name)]:
        await runs.run(calls, policy.permits)


def _flow_tools(lookups: Lookups, subject: Subject, has_flow_data: bool) -> list[str]:
    has_flow = bool(subject.flow) or has_flow_data
    wanted = {
        "get-flow": lookups.flow and has_flow,
        "list-flows": lookups.listing and not has_flow,
        "get-node-info": lookups.nodes and subject.nodes,
        "diagnose-flow": lookups.diagnosis and subject.flow,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


async def make_prompt(
    services: Services,
    profile: Profile,
    request: ChatRequest,
    plan: Plan,
    subject: Subject,
    runs: ToolRuns,
    stored: Sequence[Message],
    recalled: Sequence[Hit],
    proposals: Sequence[Standing],
) -> Prompt:
    locale, message = plan.locale, runs.context.message
    if any(each.tool == READ_TOPIC for each in runs.evidence):
        # Beside a device's value of now, a model would repeat the one in an answer from another day.
        recalled = [hit for hit in recalled if hit.role != "assistant"]
    # Beside the question, a model may take a memory for the user's words. That is worth it only for a
    # small local model, which needs most of a minute to read the history again.
    is_small = profile.tool_calls != "native"
    passing = [hit for hit in recalled if is_small and hit.category != "preferences"]
    lasting = [hit for hit in recalled if hit not in passing]
    own = instructions(plan, await placeholder_values(plan, subject, request.dynamic_data, services))
    told = ["" if is_small else situation.now(locale), situation.standings(locale, proposals)]
    return Prompt(
        locale=locale,
        budget=profile.prompt_tokens,
        instructions=f"{own}\n\n{situation.today(locale)}" if is_small else own,
        background=background(locale, subject, lasting, services.redactor),
        history=[(past.role, past.content or "…") for past in stored] or _given_history(request, services),
        question=f"{plan.preface}\n\n{message}" if plan.preface else message,
        passing=remembered(locale, passing),
        situation="\n".join(filter(None, told)),
    )


def _given_history(request: ChatRequest, services: Services) -> list[tuple[str, str]]:
    given = [(entry.role.strip().lower(), entry.content) for entry in request.history]
    usable = [(role, text) for role, text in given if role in ("user", "assistant") and isinstance(text, str)]
    limit, mask = services.settings.max_message_chars, services.redactor.text
    return [(role, mask(text[: 2 * limit])[:limit]) for role, text in usable[-MESSAGES_IN_PROMPT:] if text]
