"""Holds the steps that a capable model wrote against what the user and the tools have said."""

from collections.abc import Sequence
from dataclasses import replace

from flowhand.assistant.handlers.build.building_numbers import said_numbers, with_doubts
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import BUILDING_TOOLS
from flowhand.devices.briefing import Briefing
from flowhand.devices.report import topics_in
from flowhand.errors import Failure
from flowhand.flows.sketch.addresses import Known
from flowhand.llm.reply import Call
from flowhand.tools.built_in.devices import READ_TOPIC

# A template's topics are samples, a finding may quote what the model made up, and a payload may say anything.
_NO_SOURCE_OF_ADDRESSES = ("get_flow_templates", "get-node-info", READ_TOPIC, *BUILDING_TOOLS)


async def vetted(
    loop: ToolLoop, said: Sequence[str], asked: Sequence[str], briefing: Briefing, call: Call
) -> Call:
    """`build-flow` then refuses a made-up address or a number in doubt, and tells the model to ask for it.

    `said` are the request's messages, and `asked` the numbers that the user has been asked about.
    """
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
    return replace(
        call,
        arguments=with_doubts(
            Known(texts, nodes).vetted(call.arguments), said_numbers(said, loop.plan), asked
        ),
    )
