"""Tells the model of the devices that a request for a flow, or an order, is about."""

from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import LARGE, SMALL, Briefing, brief
from flowhand.flows.sketch.addresses import Mentions
from flowhand.tools.built_in.devices import PUBLISH_TOPIC, READ_TOPIC

# In a smaller budget the tools for building do not fit, and guided steps take over.
_LARGE_FROM_TOKENS = 6000


async def briefing_for(loop: ToolLoop, request: str) -> Briefing:
    """A profile that may not read devices hears nothing of them."""
    services, profile, devices = loop.services, loop.profile, loop.services.devices
    if not devices or (READ_TOPIC if devices.read else PUBLISH_TOPIC) not in loop.offered:
        return Briefing()
    has_room = services.models.takes_tools(profile) and profile.prompt_tokens >= _LARGE_FROM_TOKENS
    named, size = Mentions.of(request).topics, LARGE if has_room else SMALL
    return await brief(devices, request, named, loop.plan.locale, services.redactor, size)


def with_briefing(loop: ToolLoop, briefing: Briefing) -> ToolLoop:
    """Beside the question, since what devices say has no place in the system message."""
    return loop.with_prompt(passing=[*loop.prompt.passing, briefing.text]) if briefing.text else loop
