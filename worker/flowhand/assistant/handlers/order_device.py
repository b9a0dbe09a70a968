"""Proposes a command to a device. A model that cannot call tools only picks among what the devices take."""

from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage

from flowhand.assistant.device_briefing import briefing_for, with_briefing
from flowhand.assistant.handlers.answer import reply_freely
from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.reply_schema import Schema, object_of, one_of
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing
from flowhand.devices.scope import ENTITIES, Scope
from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.device_words import entity_order
from flowhand.intent.routes import OrderDevice
from flowhand.llm.models import Question
from flowhand.llm.reply import Call
from flowhand.protocol.events import Token
from flowhand.protocol.ids import new_id
from flowhand.tools.built_in.devices import PUBLISH_TOPIC
from flowhand.userjson import parse

_NONE = "none"
_MOST_CHOICES = 12


async def order_device(route: OrderDevice, loop: ToolLoop) -> Handled:
    if PUBLISH_TOPIC in loop.offered:
        briefing = await briefing_for(loop, route.order)
        if said := await _for_entities(loop, route.order, briefing) or await _guided(
            loop, route.order, briefing
        ):
            await loop.listener(Token(content=said))
            return Handled()
        if not loop.runs.evidence:
            loop = with_briefing(loop, briefing)
    return await reply_freely(loop)


async def _for_entities(loop: ToolLoop, message: str, briefing: Briefing) -> str | None:
    """Words that name entities for certain need no model. A capable one looks into the others itself."""
    devices, locale, mask = loop.services.devices, loop.prompt.locale, loop.services.redactor.text
    if not (order := await entity_order(message, locale, devices.home)):
        return None
    things, domains = order.found.things, {each.domain for each in order.found.things}
    if order.found.is_sure:
        addresses = (
            ",".join(each.id for each in things if each.domain == domain) for domain in sorted(domains)
        )
        return "\n\n".join([await _proposed(loop, ENTITIES + each, order.message) for each in addresses])
    if loop.services.models.takes_tools(loop.profile) or _payloads_by_topic(message, briefing, devices.write):
        return None
    if choices := [f"- {mask(each.title)}" for each in things if each.id in devices.home.write]:
        return "\n".join(
            [
                locale.text("home.order.which"),
                *choices[:_MOST_CHOICES],
                *["…"][: len(choices) > _MOST_CHOICES],
            ]
        )
    house = await devices.home.named()
    return locale.text("home.order.none" if house and house.is_connected else "home.down")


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
    return await _proposed(loop, **arguments)


async def _proposed(loop: ToolLoop, topic: str, payload: object) -> str:
    call = Call(new_id(), PUBLISH_TOPIC, {"topic": topic, "payload": payload})
    (found,) = await loop.runs.run([call], lambda _: True)
    if not (proposal := found.outcome.proposal):
        return found.outcome.text
    return loop.prompt.locale.text("building.proposed", summary=proposal.summary, id=proposal.proposal_id)


def _payloads_by_topic(message: str, briefing: Briefing, write: Scope) -> dict[str, Schema]:
    """With no discovery, any topic that may be written could be the command's. With it, only its own."""
    announced = [each.command_topic for each in briefing.commands]
    topics = filter(write.__contains__, [*Mentions.of(message).topics, *(announced or briefing.topics)])
    fixed = {topic: briefing.fixed_payloads(topic) for topic in topics}
    return {topic: one_of(payloads) if payloads else {"type": "string"} for topic, payloads in fixed.items()}
