"""Reads a sentence such as "dim the sofa lamp to 40%" as entities and the message for them."""

import re
from dataclasses import dataclass

from flowhand.devices.home_assistant.house import House, Thing
from flowhand.devices.home_assistant.lexicon import Lexicon
from flowhand.devices.home_assistant.naming import Found, find, typed_ids, without_names
from flowhand.devices.words import words
from flowhand.flows.connectors.entity_actions import DOMAINS, Actions

_NUMBER = re.compile(r"(?<![a-z0-9_.])(-?\d+(?:[.,]\d+)?)\s*(%|°[cf]?)?(?![a-z0-9_])", re.IGNORECASE)
_MOVING = ("cover", "valve")


@dataclass(frozen=True)
class Order:
    found: Found
    message: str
    # Whether it begins as an order does. "Kitchen lights on" does not.
    is_imperative: bool


def read_order(text: str, house: House, lexicon: Lexicon, *, is_question: bool) -> Order | None:
    """None for a question, a negation, a change by so much, or two verbs."""
    rest = without_names(text, house)
    rest = (
        rest
        if any(each.part == "verb" or each.meaning in ("set", "do") for each in lexicon.read(rest))
        else text
    )
    tokens, verb = lexicon.read(rest), lexicon.verb_in(rest)
    marks = {each.meaning for each in tokens if each.part == "grammar"}
    if marks & {"ask", "not"}:
        return None
    is_imperative = bool(marks & {"do", "set"}) or any(
        each.part == "verb" and not each.is_weak for each in tokens
    )
    # "Curtains open?" asks, and "open the curtains?" does not.
    first = next((each for each in tokens if each.meaning != "nothing"), None)
    if is_question and "please" not in marks and (not first or first.names or first.meaning == "all"):
        return None
    number = next(reversed(list(_NUMBER.finditer(text))), None)
    is_set = "set" in marks or "unit" in marks
    if number and (number[2] or is_set) and words(number[1])[0] in words(rest):
        without = f"{text[: number.start()]} {text[number.end() :]}"
        found = find(without, house, lexicon, lambda thing: _actions(thing).number)
        if found.things or not verb:
            return Order(found, number[1].replace(",", "."), is_imperative)
    if is_set and (chosen := _option(text, house, lexicon)):
        return chosen
    if not verb:
        return None

    def is_likelier(thing: Thing) -> bool:
        return (thing.domain in _MOVING) == (verb in ("open", "close"))

    return Order(
        find(text, house, lexicon, lambda thing: takes(thing, verb), is_likelier), verb, is_imperative
    )


def takes(thing: Thing, verb: str) -> bool:
    actions = _actions(thing)
    return verb in actions.words or bool(actions.pulse and verb in ("on", "press", "start"))


def _option(text: str, house: House, lexicon: Lexicon) -> Order | None:
    """ "Set the thermostat to heat": what is left without the option must name its entity."""
    said, typed = f" {' '.join(words(text))} ", [key for key, _ in typed_ids(text, house)]
    for thing in house.things.values():
        for option in sorted(thing.options if _actions(thing).text else (), key=len, reverse=True):
            before, spelt, after = said.rpartition(f" {' '.join(words(option))} ")
            if spelt.strip() and typed in ([], [thing.id]):
                found = find(
                    text if typed else f"{before} {after}", house, lexicon, lambda each: each.options
                )
                if found.is_sure and found.things == [thing]:
                    return Order(found, option, True)
    return None


def _actions(thing: Thing) -> Actions:
    return DOMAINS.get(thing.domain, Actions())
