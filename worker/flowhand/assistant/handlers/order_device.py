"""Proposes a command to a device. A model that cannot call tools only picks among what the devices take."""

from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage

from flowhand.assistant.device_briefing import briefing_for, with_briefing
from flowhand.assistant.handlers.answer import reply_freely
from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.reply_schema import Schema, object_of, one_of
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing
from flowhand.devices.scope import Scope
from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.routes import OrderDevice
from flowhand.llm.models import Question
from flowhand.llm.reply import Call
from flowhand.protocol.events import Token
from flowhand.protocol.ids import new_id
from flowhand.tools.built_in.devices import PUBLISH_TOPIC
from flowhand.userjson import parse

_NONE = "none"


async def order_device(route: OrderDevice, loop: ToolLoop) -> Handled:
    if PUBLISH_TOPIC in loop.offered:
        briefing = await briefing_for(loop, route.order)
        if said := await _guided(loop, route.order, briefing):
            await loop.listener(Token(content=said))
            return Handled()
        if not loop.runs.evidence:
            loop = with_briefing(loop, briefing)
    return await reply_freely(loop)


async def _guided(loop: ToolLoop, message: str, briefing: Briefing) -> str | None:
    """What to tell the user, if this way fits. Code words it: a model would say that it is done."""
    devices = loop.services.devices
    if not devices or loop.profile.tool_calls == "off" or loop.services.models.takes_tools(loop.profile):
        return None
    if not (offered := _payloads_by_topic(message, briefing, devices.write)):
        return None
    options = [object_of(topic=one_of([topic]), payload=payload) for topic, payload in offered.items()]
    schema = {"anyOf": [*options, object_of(topic=one_of([_NONE]))]}
    locale = loop.prompt.locale
    asked = [SystemMessage(locale.text("devices.order")), HumanMessage(f"{briefing.text}\n{message}".strip())]
    reply = await loop.ask(Question(asked, schema=schema))
    try:
        chosen: Any = parse(reply.text)
        arguments = {"topic": chosen["topic"], "payload": chosen["payload"]}
        if arguments["topic"] not in offered:  # Not every server enforces a schema.
            return None
    except (ValueError, KeyError, TypeError):
        return None
    (found,) = await loop.runs.run([Call(new_id(), PUBLISH_TOPIC, arguments)], lambda _: True)
    if not (proposal := found.outcome.proposal):
        return found.outcome.text
    return locale.text("building.proposed", summary=proposal.summary, id=proposal.proposal_id)


def _payloads_by_topic(message: str, briefing: Briefing, write: Scope) -> dict[str, Schema]:
    """With no discovery, any topic that may be written could be the command's. With it, only its own."""
    announced = [each.command_topic for each in briefing.commands]
    topics = filter(write.__contains__, [*Mentions.of(message).topics, *(announced or briefing.topics)])
    fixed = {topic: briefing.fixed_payloads(topic) for topic in topics}
    return {topic: one_of(payloads) if payloads else {"type": "string"} for topic, payloads in fixed.items()}
