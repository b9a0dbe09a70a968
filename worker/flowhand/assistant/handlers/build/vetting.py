"""Holds the steps that a capable model wrote against what the user and the tools have said."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from flowhand.assistant.handlers.build.said_numbers import said_numbers, with_doubts
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import BUILDING_TOOLS
from flowhand.devices.briefing import Briefing
from flowhand.devices.report import topics_in
from flowhand.errors import Failure
from flowhand.flows.blueprints.origin import VARIABLE
from flowhand.flows.graph import records, text
from flowhand.flows.sketch.addresses import Known
from flowhand.llm.reply import Call
from flowhand.tools.built_in.devices import READ_TOPIC
from flowhand.tools.built_in.use_blueprint import USE_BLUEPRINT, UseBlueprint

# A template's topics are samples, a finding may quote what the model made up, and a payload may say anything.
_NO_SOURCE_OF_ADDRESSES = (
    "get_flow_templates",
    "get-node-info",
    "get-node-type",
    READ_TOPIC,
    *BUILDING_TOOLS,
)
# Parts of a blank that a step has under the same name, and those that hold neither address nor number.
_NAMED = ("topic", "url", "amount", "message")
_WORDS = ("do", "is", "field", "path", "time", "from", "to", "unit", "tounit", "reply")


async def vetted(
    loop: ToolLoop, said: Sequence[str], asked: Sequence[str], briefing: Briefing, call: Call
) -> Call:
    """A building tool then refuses a made-up address or a number in doubt, and tells the model to ask for it.

    `said` are the request's messages, and `asked` the numbers that the user has been asked about.
    """
    tool, prompt, nodered = loop.services.toolbox.tool(call.name), loop.prompt, loop.services.nodered
    if not tool or tool.name not in ("build-flow", USE_BLUEPRINT) or not isinstance(call.arguments, dict):
        return call
    found = (each for each in loop.runs.evidence if each.tool not in _NO_SOURCE_OF_ADDRESSES)
    texts = [prompt.question, *prompt.background, *(each for _, each in prompt.history)]
    texts += [each.outcome.text for each in found if not each.outcome.problem]
    try:
        deployed = (await nodered.graph()).nodes
    except Failure:
        deployed = []  # The tool meets the same failure, and reports it.
    read = (each.outcome for each in loop.runs.evidence if each.tool == READ_TOPIC)
    live = [*briefing.topics, *(topic for each in read if not each.problem for topic in topics_in(each.text))]
    nodes = [*deployed, *({"topic": topic} for topic in live)]
    # A blueprint's record on its tab names the topics that only code holds.
    texts += [
        text(each, "value")
        for node in deployed
        for each in records(node, "env")
        if each.get("name") == VARIABLE
    ]
    known, numbers = Known(texts, nodes), said_numbers(said, loop.plan)

    def vet(sketch: dict[str, Any]) -> dict[str, Any]:
        return with_doubts(known.vetted(sketch), numbers, asked)

    return replace(
        call,
        arguments=(_as_steps(call.arguments, vet) if tool.name == USE_BLUEPRINT else vet(call.arguments)),
    )


def _as_steps(arguments: dict[str, Any], vet: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    """Vets each part of the blanks as a step, and puts it back in its place."""
    try:
        automations = UseBlueprint.model_validate(arguments).model_dump()["automations"]
    except ValidationError:
        return arguments  # The tool names the fault.
    places = [place for each in automations for place in _places(each["blanks"])]
    steps = [{"do": "", key if key in _NAMED else "value": holder[key]} for holder, key in places]
    checked = vet(arguments | {"steps": steps})
    for (holder, key), given, step in zip(places, steps, checked.pop("steps"), strict=True):
        _, name = given
        holder[key] = step[name]
        if name != "amount" and "amount" in step:
            # A number in doubt comes back so. Every blueprint takes a `limit`, which is refused as unclear.
            automations[0]["blanks"]["limit"] = {"amount": step["amount"], "unit": "seconds"}
    return checked | {"automations": automations}


def _places(part: Any) -> Iterator[tuple[dict[str, Any], str]]:
    """Where the single values are. What is inside a message is no address, and `contains` takes no number."""
    for item in part if isinstance(part, list) else [part] * isinstance(part, dict):
        for key, value in item.items() if isinstance(item, dict) else ():
            if key == "message" or not isinstance(value, dict | list):
                yield from [(item, key)] * (
                    key not in _WORDS and (key, item.get("is")) != ("value", "contains")
                )
            else:
                yield from _places(value)
