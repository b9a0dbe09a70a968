"""Tells the model of the devices that a request for a flow, or an order, is about."""

from dataclasses import replace

from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.devices.briefing import LARGE, SMALL, Briefing, brief, brief_entities
from flowhand.flows.sketch.addresses import Mentions
from flowhand.tools.built_in.devices import PUBLISH_TOPIC, READ_TOPIC

# In a smaller budget the tools for building do not fit, and guided steps take over.
_LARGE_FROM_TOKENS = 13_000


async def briefing_for(loop: ToolLoop, request: str) -> Briefing:
    """A profile that may not read devices hears nothing of them."""
    services, profile, devices = loop.services, loop.profile, loop.services.devices
    has_room = services.models.takes_tools(profile) and profile.prompt_tokens >= _LARGE_FROM_TOKENS
    named, size = Mentions.of(request).topics, LARGE if has_room else SMALL
    briefing, locale = Briefing(), loop.plan.locale
    if devices.has_topics and (READ_TOPIC if devices.read else PUBLISH_TOPIC) in loop.offered:
        briefing = await brief(devices, request, named, locale, services.redactor, size)
    may_hear = ToolPolicy(profile, locale, services.toolbox).permits(READ_TOPIC) and not profile.visitor
    is_wanted = devices.home or loop.plan.intent in ("create_flow", "modify_flow")
    if may_hear and is_wanted and (house := await devices.home.named()):
        entities = brief_entities(house, request, devices.home.lexicon(locale), locale, size)
        briefing = replace(briefing, text=f"{briefing.text}\n{services.redactor.text(entities)}".strip())
    return briefing


def with_briefing(loop: ToolLoop, briefing: Briefing) -> ToolLoop:
    """Beside the question, since what devices say has no place in the system message."""
    return loop.with_prompt(passing=[*loop.prompt.passing, briefing.text]) if briefing.text else loop
