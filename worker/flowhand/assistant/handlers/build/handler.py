"""Builds or changes a flow: a capable model with its tools, a small one from blueprints and edits."""

import asyncio
from functools import partial

from flowhand.assistant.device_briefing import briefing_for, with_briefing
from flowhand.assistant.handlers.answer import reply_freely
from flowhand.assistant.handlers.build.vetting import vetted
from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.flows.graph import CONTAINERS
from flowhand.flows.key_settings import compact_json
from flowhand.flows.sketch.numbers import numbers_in, readings
from flowhand.intent.rearranging import Rearrangement
from flowhand.intent.routes import Build
from flowhand.intent.text import is_question
from flowhand.llm.reply import Call
from flowhand.memory.history import Asks, FlowRequest
from flowhand.memory.templates import Template
from flowhand.modules import preload
from flowhand.protocol.events import Token
from flowhand.protocol.ids import new_id
from flowhand.store.client import persist

_MOST_PREFERENCES = 12
_TEMPLATES = 2
_TEMPLATE_CHARS = 2500
_MOST_MESSAGES = 12


async def build(route: Build, loop: ToolLoop) -> Handled:
    if "build-flow" not in loop.offered:
        return await reply_freely(loop, may_need_tool=route.may_need_tool)
    services, request = loop.services, route.request
    briefing = await briefing_for(loop, "\n".join(request.said))
    loop = loop.with_prompt(background=[*loop.prompt.background, *await _preferences(loop)])
    if services.models.takes_tools(loop.profile):
        vet = partial(vetted, loop, request.said, request.numbers, briefing)
        if reply := await with_briefing(await _with_guide(loop), briefing).with_calls(loop.offered, vet):
            asks: Asks | None = "anything" if is_question(reply.text) else None
            return Handled(reply, flow_request=_left_open(request, asks, reply.text, loop))
    if loop.profile.tool_calls == "off" or not services.nodered.configured:
        return Handled(await with_briefing(loop, briefing).with_choices(may_need_tool=route.may_need_tool))
    if route.rearrangement:
        return await _rearrange(route.rearrangement, request, loop)
    await preload("flowhand.assistant.handlers.build.guided")  # With numpy and the blueprints.
    from flowhand.assistant.handlers.build.guided import GuidedBuild

    # Code words the outcome: a small model would be slow about it, and might claim that it is deployed.
    guided = GuidedBuild(loop, request, briefing)
    await loop.listener(Token(content=(text := await guided.run())))
    return Handled(flow_request=_left_open(guided.request, guided.asks, text, loop))


async def _rearrange(wanted: Rearrangement, request: FlowRequest, loop: ToolLoop) -> Handled:
    await preload("flowhand.assistant.handlers.build.rearranging")
    from flowhand.assistant.handlers.build.rearranging import Rearranging
    from flowhand.guided.questions import Question

    locale, graph = loop.plan.locale, await loop.services.nodered.graph()
    try:
        arguments = await asyncio.to_thread(
            Rearranging(wanted, request.said, loop.runs.context, graph).arguments
        )
    except Question as question:
        is_again = request.question == question.name
        await loop.listener(Token(content=locale.text("guided.no_answer" if is_again else question.key)))
        asking = request.model_copy(update={"asks": "blank", "question": question.name})
        return Handled(flow_request=None if is_again else asking)
    (run,) = await loop.runs.run([Call(new_id(), "update-flow", arguments)], lambda _: True)
    proposal = run.outcome.proposal
    await loop.listener(Token(content=proposal.summary if proposal else run.outcome.text))
    return Handled()


def _left_open(request: FlowRequest, asks: Asks | None, text: str, loop: ToolLoop) -> FlowRequest | None:
    """What the next message may answer or amend."""
    if len(request.said) > _MOST_MESSAGES or not (asks or loop.runs.proposals or request.proposal_id):
        return None
    if loop.runs.proposals:
        return request.model_copy(update={"asks": None, "proposal_id": loop.runs.proposals[-1].proposal_id})
    doubted = [each for each in numbers_in(text) if asks == "number" or len(readings(each)) > 1]
    return request.model_copy(
        update={
            "asks": asks,
            "numbers": tuple(dict.fromkeys((*request.numbers, *doubted))),
        }
    )


async def _with_guide(loop: ToolLoop) -> ToolLoop:
    prompt = loop.prompt
    return loop.with_prompt(
        instructions=f"{prompt.instructions}\n\n{prompt.locale.text('building.guide')}",
        background=[*prompt.background, *await _templates(loop, loop.runs.context.message)],
    )


async def _preferences(loop: ToolLoop) -> list[str]:
    if not loop.profile.memory:
        return []
    read, only = loop.services.memory.notes, loop.profile.conversation_only
    notes = await persist(
        partial(read, loop.runs.context.conversation, "preferences", conversation_only=only)
    )
    recalled = "\n".join(loop.prompt.background).splitlines()
    listed = (f"- {note.content}" for note in notes[:_MOST_PREFERENCES])
    lines = "\n".join(line for line in listed if line not in recalled)
    return [loop.prompt.locale.text("building.preferences", preferences=lines)] if lines else []


async def _templates(loop: ToolLoop, message: str) -> list[str]:
    if not loop.profile.memory:
        return []
    find, only = loop.services.memory.templates, loop.profile.conversation_only
    found = await persist(
        partial(find, loop.runs.context.conversation, message, _TEMPLATES, conversation_only=only)
    )
    text = loop.prompt.locale.text
    return [text("building.template", name=each.name, flow=_essence(each, loop)) for each in found]


def _essence(template: Template, loop: ToolLoop) -> str:
    """A blueprint's blanks; or the nodes without their places, or the description when they are too many."""
    if template.blueprint:
        return compact_json(loop.services.blueprints[template.blueprint].usage())
    nodes = [
        {name: value for name, value in node.items() if name not in ("x", "y", "z") and value != ""}
        for node in template.flow
        if node.get("type") not in (*CONTAINERS, "mqtt-broker")
    ]
    written = compact_json(nodes)
    return written if len(written) <= _TEMPLATE_CHARS else template.description[:_TEMPLATE_CHARS]
