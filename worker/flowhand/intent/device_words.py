"""What a message says about devices: which to read for it, and whether it orders a command."""

from collections.abc import Sequence
from typing import Any

from flowhand.devices.devices import Devices
from flowhand.devices.scope import is_well_formed
from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.plan import Plan
from flowhand.intent.word_lists import starts_a_word
from flowhand.locales.locale import Locale

_LONGEST_ORDER = 160


def speaks_of_flows(message: str, locale: Locale) -> bool:
    return starts_a_word(Mentions.of(message).blanked(message), locale, "devices.cues.editor")


async def order_in(
    message: str, earlier: Sequence[str], locale: Locale, devices: Devices | None
) -> str | None:
    """The words that make up an order to a device, if the message gives one.

    "Turn the pump off" is for now. With "when" or "every", or with a source and a target, it asks for a flow.
    """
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
    if not words:  # "Turn it off" means what was last asked about.
        words, message = list(earlier), f"{' '.join(earlier)}\n{message}"
    return message if words and await devices.can_command(" ".join(words), locale) else None


async def device_lookup(
    message: str, words: Sequence[str], plan: Plan, devices: Devices | None
) -> dict[str, Any] | None:
    """The arguments of a `read-topic` that is worth running. `words` are those that point at devices."""
    if not devices or not devices.read:
        return None
    locale = plan.locale
    for topic in filter(is_well_formed, Mentions.of(message).topics[:4]):
        if devices.read.meets(topic) and (await devices.find(topic, "", locale)).topics:
            return {"topic": topic}
    in_general = starts_a_word(message, locale, "devices.cues.any")
    if (words or in_general) and starts_a_word(message, locale, "devices.cues.quiet"):
        # The question's own "quiet" does not mean an air conditioner's quiet mode.
        rest = " ".join(word for word in words if not starts_a_word(word, locale, "devices.cues.quiet"))
        return _search(await devices.words_in(rest, locale)) | {"quietSeconds": 0}
    return _search(words) if words or (in_general and plan.intent == "query") else None


def _search(words: Sequence[str]) -> dict[str, Any]:
    return {"topic": "#"} | ({"query": " ".join(words)} if words else {})
