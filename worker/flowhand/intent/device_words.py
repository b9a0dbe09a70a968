"""What a message says about devices: which to read for it, and whether it orders a command."""

from collections.abc import Sequence
from typing import Any

from flowhand.devices.devices import Devices
from flowhand.devices.home_assistant.home import Home
from flowhand.devices.home_assistant.naming import find, without_names
from flowhand.devices.home_assistant.orders import Order, read_order
from flowhand.devices.scope import is_well_formed
from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.plan import Plan
from flowhand.intent.text import is_question
from flowhand.intent.word_lists import starts_a_word
from flowhand.locales.locale import Locale

_LONGEST_ORDER = 160
_LONGEST_QUERY = 1000
# A sentence with more words that mean nothing here is about something else.
_MOST_STRANGE = 4


def speaks_of_flows(message: str, locale: Locale) -> bool:
    return starts_a_word(Mentions.of(message).blanked(message), locale, "devices.cues.editor")


async def order_in(
    message: str, earlier: Sequence[str], locale: Locale, devices: Devices | None
) -> str | None:
    """The words that make up an order to a device, if the message gives one.

    "Turn the pump off" is for now. With "when" or "every", or with a source and a target, it asks for a flow.
    """
    if not devices or len(message) > _LONGEST_ORDER:
        return None
    ids = [word for word in earlier if "." in word]
    if order := await entity_order(message, locale, devices.home):
        found = order.found
        if found.things or (len(found.kinds) == 1 and not found.strange_words):
            return message
        if ids and not (found.kinds or found.strange_words):  # "Turn it off" means what was last asked about.
            return f"{message}\n{' '.join(ids)}"
    return await _topic_order(message, [word for word in earlier if word not in ids], locale, devices)


async def entity_order(message: str, locale: Locale, home: Home) -> Order | None:
    """What it tells Home Assistant's entities to do now, even if none fits."""
    if not home.write or Mentions.of(message).topics or not (house := await home.named()):
        return None
    if not (order := read_order(message, house, home.lexicon(locale), is_question=is_question(message))):
        return None
    found, rest = order.found, without_names(message, house)
    if found.is_sure and not found.strange_words and "->" not in message:  # No word is left for a rule.
        return order
    if "->" in message or starts_a_word(rest, locale, "devices.cues.rule") or speaks_of_flows(rest, locale):
        return None
    is_terse = found.things and not found.strange_words
    return order if is_terse or (order.is_imperative and found.strange_words <= _MOST_STRANGE) else None


async def _topic_order(message: str, earlier: Sequence[str], locale: Locale, devices: Devices) -> str | None:
    if not devices.write:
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
    words = await devices.topic_words(rest, locale)
    if named.topics:
        return message if named.topics[0] in devices.write and (orders or not words) else None
    if not words:  # "Turn it off" means what was last asked about.
        words, message = list(earlier), f"{' '.join(earlier)}\n{message}"
    return message if words and await devices.can_command(" ".join(words), locale) else None


async def device_lookup(
    message: str, words: Sequence[str], plan: Plan, devices: Devices | None
) -> dict[str, Any] | None:
    """The arguments of a `read-topic` that is worth running. `words` are those that point at devices."""
    if not devices:
        return None
    locale, words = plan.locale, [word for word in words if "." not in word]
    lookup = await _topic_lookup(message, words, plan, devices) if devices.read else None
    if lookup and (lookup["topic"] != "#" or "quietSeconds" in lookup):
        return lookup
    if devices.home.read and (house := await devices.home.named()):
        found = find(message, house, devices.home.lexicon(locale), is_asked=True)
        is_about_flows = speaks_of_flows(without_names(message, house), locale)
        # That a device is unknown, or Home Assistant away, is an answer too.
        if (found.things and (found.is_sure or not is_about_flows)) or (
            found.kinds and is_question(message) and not is_about_flows
        ):
            return {"topic": "#", "query": message[:_LONGEST_QUERY]}
    return lookup


async def _topic_lookup(
    message: str, words: Sequence[str], plan: Plan, devices: Devices
) -> dict[str, Any] | None:
    locale = plan.locale
    for topic in filter(is_well_formed, Mentions.of(message).topics[:4]):
        if devices.read.meets(topic) and (await devices.find(topic, "", locale)).topics:
            return {"topic": topic}
    in_general = starts_a_word(message, locale, "devices.cues.any")
    if (words or in_general) and starts_a_word(message, locale, "devices.cues.quiet"):
        # The question's own "quiet" does not mean an air conditioner's quiet mode.
        rest = " ".join(word for word in words if not starts_a_word(word, locale, "devices.cues.quiet"))
        return _search(await devices.topic_words(rest, locale)) | {"quietSeconds": 0}
    return _search(words) if words or (in_general and plan.intent == "query") else None


def _search(words: Sequence[str]) -> dict[str, Any]:
    return {"topic": "#"} | ({"query": " ".join(words)} if words else {})
