"""A turn that may build or change a flow, with native tool calls or in guided steps."""

import json
from dataclasses import replace
from functools import partial

from flowhand.assistant.building_steps import GuidedBuild
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import BUILDING_TOOLS
from flowhand.errors import Failure
from flowhand.flows.graph import CONTAINERS
from flowhand.flows.sketch.addresses import Known
from flowhand.intent.plan import Plan
from flowhand.llm.models import ToolsRejected
from flowhand.llm.reply import Call, Reply
from flowhand.memory.templates import Template
from flowhand.protocol.events import Token
from flowhand.store.client import persist

_MOST_PREFERENCES = 12
_TEMPLATES = 2
_TEMPLATE_CHARS = 2500
# A template's topics are samples, and a finding may quote what the model made up.
_NO_SOURCE_OF_ADDRESSES = ("get_flow_templates", "get-node-info", *BUILDING_TOOLS)


async def answer_or_build(
    loop: ToolLoop, plan: Plan, message: str, tools: list[str], *, worth_a_step: bool
) -> Reply:
    services = loop.services
    if "build-flow" not in tools:
        return await loop.answer(tools, worth_a_step=worth_a_step)
    if asks_for_change := plan.intent in ("create_flow", "modify_flow"):
        loop = _with_background(loop, await _preferences(loop))
    if services.models.takes_tools(loop.profile):
        try:
            prepared = await _with_guide(loop, message) if asks_for_change else loop
            return await prepared.with_calls(tools, partial(_vetted, loop))
        except ToolsRejected:
            pass
    if asks_for_change and loop.profile.tool_calls != "off" and services.nodered.configured:
        # Code words the outcome: a small model would be slow about it, and might claim that it is deployed.
        await loop.listener(Token(content=await GuidedBuild(loop, plan, message).run()))
        return Reply([], None)
    return await loop.answer(
        [name for name in tools if name not in BUILDING_TOOLS], worth_a_step=worth_a_step
    )


def _with_background(loop: ToolLoop, more: list[str]) -> ToolLoop:
    return replace(loop, prompt=replace(loop.prompt, background=[*loop.prompt.background, *more]))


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


async def _vetted(loop: ToolLoop, call: Call) -> Call:
    """`build-flow` then refuses a made-up address, and tells the model to ask for it."""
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
    return replace(call, arguments=Known(texts, deployed).vetted(call.arguments))
