"""A turn that may build or change a flow, with native tool calls or in guided steps."""

import json
from dataclasses import replace
from functools import partial

from flowhand.assistant.building_numbers import said_numbers, with_doubts
from flowhand.assistant.building_request import asked_numbers, thread
from flowhand.assistant.building_steps import GuidedBuild
from flowhand.assistant.device_order import guided_order
from flowhand.assistant.devices import briefing_for, order_in, speaks_of_flows
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import BUILDING_TOOLS
from flowhand.devices.briefing import Briefing
from flowhand.devices.report import topics_in
from flowhand.errors import Failure
from flowhand.flows.graph import CONTAINERS
from flowhand.flows.sketch.addresses import Known
from flowhand.intent.plan import Plan
from flowhand.llm.models import ToolsRejected
from flowhand.llm.reply import Call, Reply
from flowhand.memory.templates import Template
from flowhand.protocol.events import Token
from flowhand.store.client import persist
from flowhand.tools.built_in.devices import PUBLISH_TOPIC, READ_TOPIC

_MOST_PREFERENCES = 12
_TEMPLATES = 2
_TEMPLATE_CHARS = 2500
# A template's topics are samples, a finding may quote what the model made up, and a payload may say anything.
_NO_SOURCE_OF_ADDRESSES = ("get_flow_templates", "get-node-info", READ_TOPIC, *BUILDING_TOOLS)


async def answer_or_build(
    loop: ToolLoop, plan: Plan, message: str, tools: list[str], *, worth_a_step: bool
) -> Reply:
    services = loop.services
    asks_for_change = plan.intent in ("create_flow", "modify_flow")
    has_read = any(each.tool == READ_TOPIC for each in loop.runs.evidence)
    if has_read and plan.intent == "query" and not services.toolbox.outside:
        # With the values at hand, a small model would only spend minutes on tools for flows.
        worth_a_step = worth_a_step and speaks_of_flows(message, plan.locale)
    may_order = PUBLISH_TOPIC in tools and not asks_for_change
    if may_order and (order := await order_in(message, loop.prompt.history, plan.locale, services)):
        briefing = await _briefing(loop, order, tools)
        if said := await guided_order(loop, order, briefing):
            await loop.listener(Token(content=said))
            return Reply([], None)
        if not has_read:
            loop = _with_devices(loop, briefing)
    if "build-flow" not in tools:
        return await loop.answer(tools, worth_a_step=worth_a_step)
    briefing = Briefing()
    if asks_for_change:
        briefing = await _briefing(loop, "\n".join(thread(message, loop.prompt.history, plan.locale)), tools)
        loop = _with_background(loop, await _preferences(loop))
    if services.models.takes_tools(loop.profile):
        try:
            prepared = await _with_guide(loop, message) if asks_for_change else loop
            return await _with_devices(prepared, briefing).with_calls(
                tools, partial(_vetted, loop, plan, message, briefing)
            )
        except ToolsRejected:
            pass
    if asks_for_change and loop.profile.tool_calls != "off" and services.nodered.configured:
        # Code words the outcome: a small model would be slow about it, and might claim that it is deployed.
        await loop.listener(Token(content=await GuidedBuild(loop, plan, message, briefing).run()))
        return Reply([], None)
    return await _with_devices(loop, briefing).answer(
        [name for name in tools if name not in BUILDING_TOOLS], worth_a_step=worth_a_step
    )


def _with_background(loop: ToolLoop, more: list[str]) -> ToolLoop:
    return replace(loop, prompt=replace(loop.prompt, background=[*loop.prompt.background, *more]))


async def _briefing(loop: ToolLoop, request: str, tools: list[str]) -> Briefing:
    """A profile that may not read devices hears nothing of them."""
    devices = loop.services.devices
    if (READ_TOPIC if devices and devices.read else PUBLISH_TOPIC) not in tools:
        return Briefing()
    return await briefing_for(loop.services, request, loop.prompt.locale, loop.profile)


def _with_devices(loop: ToolLoop, briefing: Briefing) -> ToolLoop:
    """Beside the question, since what devices say has no place in the system message."""
    passing = [*loop.prompt.passing, briefing.text]
    return replace(loop, prompt=replace(loop.prompt, passing=passing)) if briefing.text else loop


async def _with_guide(loop: ToolLoop, message: str) -> ToolLoop:
    instructions = f"{loop.prompt.instructions}\n\n{loop.prompt.locale.text('building.guide')}"
    guided = replace(loop, prompt=replace(loop.prompt, instructions=instructions))
    return _with_background(guided, await _templates(loop, message))


async def _preferences(loop: ToolLoop) -> list[str]:
    if not loop.profile.memory:
        return []
    read, only = loop.services.memory.preferences, loop.profile.conversation_only
    notes = await persist(partial(read, loop.runs.context.conversation, conversation_only=only))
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
    return [text("building.template", name=each.name, flow=_essence(each)) for each in found]


def _essence(template: Template) -> str:
    """Its nodes without their places, or its description when they are too many."""
    nodes = [
        {name: value for name, value in node.items() if name not in ("x", "y", "z") and value != ""}
        for node in template.flow
        if node.get("type") not in (*CONTAINERS, "mqtt-broker")
    ]
    written = json.dumps(nodes, ensure_ascii=False, separators=(",", ":"))
    return written if len(written) <= _TEMPLATE_CHARS else template.description[:_TEMPLATE_CHARS]


async def _vetted(loop: ToolLoop, plan: Plan, message: str, briefing: Briefing, call: Call) -> Call:
    """`build-flow` then refuses a made-up address or a number in doubt, and tells the model to ask for it."""
    tool, prompt, nodered = loop.services.toolbox.tool(call.name), loop.prompt, loop.services.nodered
    if not tool or tool.name != "build-flow" or not isinstance(call.arguments, dict):
        return call
    found = (each for each in loop.runs.evidence if each.tool not in _NO_SOURCE_OF_ADDRESSES)
    texts = [prompt.question, *prompt.background, *(text for _, text in prompt.history)]
    texts += [each.outcome.text for each in found if not each.outcome.problem]
    try:
        deployed = (await nodered.graph()).nodes
    except Failure:
        deployed = []  # The tool meets the same failure, and reports it.
    read = (each.outcome for each in loop.runs.evidence if each.tool == READ_TOPIC)
    live = [*briefing.topics, *(topic for each in read if not each.problem for topic in topics_in(each.text))]
    nodes = [*deployed, *({"topic": topic} for topic in live)]
    said = said_numbers(thread(message, prompt.history, plan.locale), plan)
    asked = [each for role, text in prompt.history if role == "assistant" for each in asked_numbers(text)]
    return replace(call, arguments=with_doubts(Known(texts, nodes).vetted(call.arguments), said, asked))
