"""Lets the model answer in its own words, with the tools that it may use."""

from functools import partial

from flowhand.assistant.handlers.build.vetting import vetted
from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing


async def reply_freely(loop: ToolLoop, *, may_need_tool: bool = False) -> Handled:
    """A capable model may propose here too, as after "yes do it", so its steps are vetted as in a build."""
    vet = partial(vetted, loop, [loop.runs.context.message], (), Briefing())
    reply = await loop.with_calls(loop.offered, vet) or await loop.with_calls(loop.choices(), vet)
    return Handled(reply or await loop.with_choices(may_need_tool=may_need_tool))
