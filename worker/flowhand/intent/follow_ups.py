"""Messages that go on from what came before: an answer to a question, an amendment, or "fix it"."""

import re

from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.numbers import numbers_in
from flowhand.intent.text import is_question
from flowhand.intent.word_lists import UNSPACED_FROM, cues
from flowhand.locales.locale import Locale
from flowhand.memory.history import FlowRequest

_LONGEST_REPLY = 120
_MOST_WORDS_IN_A_NAME = 4
_MOST_WORDS_IN_AN_AMENDMENT = 8


def answers(message: str, request: FlowRequest, locale: Locale) -> bool:
    """Whether the message gives what the last turn asked for, as "It's hall/light" does."""
    if not request.asks or not _is_short_statement(message):
        return False
    if _addresses(message, locale) or ((request.numbers or request.asks == "blank") and numbers_in(message)):
        return True
    words = len(message.split())
    if request.asks == "blank":
        return words <= _MOST_WORDS_IN_AN_AMENDMENT
    if request.asks == "flow":
        return words <= _MOST_WORDS_IN_A_NAME
    return words == 1 and request.asks in ("source", "target", "broker")


def amends(message: str, locale: Locale) -> bool:
    """Whether a reply to a proposal is little more than a new value, as "hmm no, 40" is."""
    is_brief = _is_short_statement(message) and len(message.split()) <= _MOST_WORDS_IN_AN_AMENDMENT
    return is_brief and bool(numbers_in(message) or _addresses(message, locale))


def orders_repair(message: str, locale: Locale) -> bool:
    """A closing "fix it" outweighs the symptoms before it, which read like a query or like a new flow."""
    body = message.strip().rstrip(" .!?\u3002\uff01\uff1f")
    last = re.split(r"[.!?,;:]\s|[\n\u00bf\u3002\uff01\uff0c\uff1f]", body)[-1].strip().casefold()
    # Chinese, Japanese and Korean put other words before the verb.
    orders = [
        last if cue >= UNSPACED_FROM else last.removeprefix(cue).lstrip()
        for cue in cues(locale, "building.cues.can_you")
        if cue in last
    ]
    if not is_question(message.strip()[len(body) :]):
        orders.append(last)
    return any(
        cue in order if cue >= UNSPACED_FROM else re.match(rf"{re.escape(cue)}\w{{0,2}}\b", order)
        for order in orders
        for cue in cues(locale, "building.cues.repair")
    )


def _is_short_statement(message: str) -> bool:
    return len(message) <= _LONGEST_REPLY and not is_question(message.rstrip()[-1:])


def _addresses(message: str, locale: Locale) -> bool:
    return bool(Mentions.of(message, cues(locale, "building.cues.topic")).addresses)
