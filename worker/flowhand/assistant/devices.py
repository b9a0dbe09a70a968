"""When a message is about devices: what is looked up for it, and whether it orders a command."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flowhand.assistant.building_cues import starts_a_word
from flowhand.assistant.services import Services
from flowhand.devices.briefing import LARGE, SMALL, Briefing, brief
from flowhand.devices.scope import is_well_formed
from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.plan import Plan
from flowhand.llm.profiles import Profile
from flowhand.locales.locale import Locale
from flowhand.memory.memory import Message

_CHANGES = ("create_flow", "modify_flow")
_LONGEST_ORDER = 160

# In a smaller budget the tools for building do not fit, and guided steps take over.
_LARGE_FROM_TOKENS = 6000


def speaks_of_flows(message: str, locale: Locale) -> bool:
    return starts_a_word(Mentions.of(message).blanked(message), locale, "devices.cues.editor")


async def order_in(
    message: str, history: Sequence[tuple[str, str]], locale: Locale, services: Services
) -> str | None:
    """The words that make up an order to a device, if the message gives one.

    "Turn the pump off" is for now. With "when" or "every", or with a source and a target, it asks for a flow.
    """
    devices = services.devices
    if not devices or not devices.write or len(message) > _LONGEST_ORDER:
        return None
    named = Mentions.of(message)
    rest = named.blanked(message)
    orders, sends, automates = (
        starts_a_word(rest, locale, f"devices.cues.{kind}") for kind in ("order", "send", "rule")
    )
    if automates or speaks_of_flows(message, locale):
        return None
    if len(named.topics) > 1 or not (orders or (sends and named.topics)):
        return None
    words = await devices.words_in(rest, locale)
    if named.topics:
        return message if named.topics[0] in devices.write and (orders or not words) else None
    if not words and (before := [text for role, text in history if role == "user"]):
        # "Turn it off" means what was last asked about.
        message = f"{before[-1][:_LONGEST_ORDER]}\n{message}"
        words = await devices.words_in(message, locale)
    return message if words and await devices.can_command(" ".join(words), locale) else None


async def about_devices(plan: Plan, message: str, stored: Sequence[Message], services: Services) -> Plan:
    """The cascade knows no devices, and takes an order to one for a change to a flow."""
    if not services.devices or plan.intent not in _CHANGES or plan.tools:
        return plan
    history = [(past.role, past.content) for past in stored]
    return replace(plan, intent="chat") if await order_in(message, history, plan.locale, services) else plan


async def device_lookup(
    services: Services, plan: Plan, message: str, profile: Profile
) -> dict[str, Any] | None:
    """The arguments of a `read-topic` that is worth running before the model is asked."""
    devices, locale = services.devices, plan.locale
    if not devices or plan.intent in _CHANGES or plan.stage == "literal":
        return None
    few = {"limit": (LARGE if profile.tool_calls == "native" else SMALL).topics}
    for topic in filter(is_well_formed, Mentions.of(message).topics[:4]):
        if devices.read.meets(topic) and (await devices.find(topic, "", locale)).topics:
            return {"topic": topic} | few
    words = await devices.words_in(message, locale)
    in_general = starts_a_word(message, locale, "devices.cues.any")
    if (words or in_general) and starts_a_word(message, locale, "devices.cues.quiet"):
        # The question's own "quiet" does not mean an air conditioner's quiet mode.
        rest = " ".join(word for word in words if not starts_a_word(word, locale, "devices.cues.quiet"))
        return _search(await devices.words_in(rest, locale)) | {"quietSeconds": 0, "limit": 2 * few["limit"]}
    return _search(words) | few if words or (in_general and plan.intent == "query") else None


def _search(words: list[str]) -> dict[str, Any]:
    return {"topic": "#"} | ({"query": " ".join(words)} if words else {})


async def briefing_for(services: Services, request: str, locale: Locale, profile: Profile) -> Briefing:
    if not services.devices:
        return Briefing()
    has_room = services.models.takes_tools(profile) and profile.prompt_tokens >= _LARGE_FROM_TOKENS
    size = LARGE if has_room else SMALL
    return await brief(
        services.devices, request, Mentions.of(request).topics, locale, services.redactor, size
    )
