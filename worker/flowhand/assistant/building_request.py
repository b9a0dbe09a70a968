"""A request for a flow may take several messages, when something had to be asked."""

import re
from collections.abc import Sequence
from dataclasses import replace

from flowhand.assistant.services import Services
from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.numbers import numbers_in, readings
from flowhand.intent.plan import Plan
from flowhand.locales.locale import Locale
from flowhand.memory.memory import Message

_LONGEST_ANSWER = 120
_MOST_WORDS_IN_A_NAME = 4


def cues(locale: Locale, key: str) -> list[str]:
    return [cue.strip().casefold() for cue in locale.text(key).split(",") if cue.strip()]


def has_cue(message: str, locale: Locale, key: str) -> bool:
    folded = message.casefold().replace("\u2019", "'")
    return any(cue in folded for cue in cues(locale, key))


def orders_repair(message: str, locale: Locale) -> bool:
    """ "Fix it" at the end outweighs the symptoms before it, which read like a query or like a new flow."""
    body = message.strip().rstrip(" .!?\u3002\uff01\uff1f")
    last = re.split(r"[.!?,;:]\s|[\n\u00bf\u3002\uff01\uff0c\uff1f]", body)[-1].strip().casefold()
    # Chinese, Japanese and Korean put other words before the verb.
    orders = [
        last if cue >= "\u2e80" else last.removeprefix(cue).lstrip()
        for cue in cues(locale, "building.cues.can_you")
        if cue in last
    ]
    if not _asks(message.strip()[len(body) :]):
        orders.append(last)
    return any(
        cue in order if cue >= "\u2e80" else re.match(rf"{re.escape(cue)}\w{{0,2}}\b", order)
        for order in orders
        for cue in cues(locale, "building.cues.repair")
    )


def thread(message: str, history: Sequence[tuple[str, str]], locale: Locale) -> list[str]:
    """The user's messages that make up the request, oldest first."""
    said, past = [message], list(history)
    while len(past) >= 2 and (past[-2][0], past[-1][0]) == ("user", "assistant"):
        if not _answers(said[0], past[-1][1], locale):
            break
        said.insert(0, past[-2][1])
        del past[-2:]
    return said


async def resumed(plan: Plan, message: str, stored: Sequence[Message], services: Services) -> Plan:
    """ "It's hall/light" has the intent of the request that it completes."""
    if plan.intent in ("query", "create_flow") and orders_repair(message, plan.locale):
        return replace(plan, intent="modify_flow")
    if plan.stage == "literal" or not stored:
        return plan
    said = thread(message, [(past.role, past.content) for past in stored], plan.locale)
    if len(said) == 1:
        return plan
    first = await services.planner.plan(
        said[0], language=plan.locale.tag, scenario=None, previous_language=None, literal=False
    )
    return replace(plan, intent=first.intent) if first.intent in ("create_flow", "modify_flow") else plan


def _answers(message: str, question: str, locale: Locale) -> bool:
    if not _asks(question) or _asks(message.rstrip()[-1:]) or len(message) > _LONGEST_ANSWER:
        return False
    if message.lstrip().startswith(("/approve", "/reject", "/undo", "@tools:")):
        return False
    if _is_worded_as(question, locale, "building.gave_up"):
        return False  # It asks for the whole request.
    if numbers_in(message) and (
        _is_worded_as(question, locale, "building.ask.number") or asked_numbers(question)
    ):
        return True
    if Mentions.of(message, cues(locale, "building.cues.topic")).addresses:
        return True
    words = len(message.split())
    if question.startswith(locale.text("building.ask.flow")):
        return words <= _MOST_WORDS_IN_A_NAME
    kinds = ("source", "target", "broker")
    return words == 1 and question.startswith(tuple(locale.text(f"building.ask.{kind}") for kind in kinds))


def asked_numbers(question: str) -> list[str]:
    """Those with two readings, in a question of the assistant's."""
    return [each for each in numbers_in(question) if len(readings(each)) > 1] if _asks(question) else []


def _is_worded_as(text: str, locale: Locale, key: str) -> bool:
    return text.startswith(locale.text(key).partition("{{")[0])


def _asks(text: str) -> bool:
    return "?" in text or "\uff1f" in text
