"""Lets the model answer in its own words, with the tools that it may use."""

from functools import partial

from flowhand.assistant.handlers.build.vetting import vetted
from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing
from flowhand.devices.home_assistant.states import entities_in
from flowhand.protocol.events import Token
from flowhand.tools.built_in.devices import READ_TOPIC

_MOST_NAMED = 6


async def reply_freely(loop: ToolLoop, *, may_need_tool: bool = False) -> Handled:
    """A capable model may propose here too, as after "yes do it", so its steps are vetted as in a build."""
    vet = partial(vetted, loop, [loop.runs.context.message], (), Briefing())
    reply = await loop.with_calls(loop.offered, vet) or await loop.with_calls(loop.choices(), vet)
    reply = reply or await loop.with_choices(may_need_tool=may_need_tool)
    await _name_entities(loop)
    return Handled(reply)


async def _name_entities(loop: ToolLoop) -> None:
    """The words may have fitted another entity than was meant, and a model need not say which it read."""
    read = (each.outcome.text for each in loop.runs.evidence if each.tool == READ_TOPIC)
    if ids := list(dict.fromkeys(entity for text in read for entity in entities_in(text))):
        listed = ", ".join(ids[:_MOST_NAMED]) + ", …" * (len(ids) > _MOST_NAMED)
        await loop.listener(Token(content="\n\n" + loop.plan.locale.text("home.read_from", list=listed)))
