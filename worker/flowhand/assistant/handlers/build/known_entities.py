"""What the words for a source or a target mean among Home Assistant's entities."""

import re
from collections.abc import Sequence
from functools import partial

from flowhand.devices.home_assistant.house import House, Thing
from flowhand.devices.home_assistant.lexicon import Lexicon
from flowhand.devices.home_assistant.naming import find, typed_ids, whole_area
from flowhand.flows.connectors.address import written
from flowhand.flows.connectors.entity_actions import DOMAINS
from flowhand.flows.connectors.home_assistant import SCHEME
from flowhand.flows.sketch.numbers import readings
from flowhand.guided.marks import MESSAGES, TESTS, Mark, Marked
from flowhand.guided.setting import Device

_MOST_CHOICES = 8
# Its state is the number of people in it.
_AT_HOME = written(SCHEME, "zone.home")
_MEASURED = {
    "climate": {"temperature": "current_temperature", "humidity": "current_humidity"},
    "weather": {"temperature": "temperature", "humidity": "humidity"},
}


def known_entity(mark: Mark, marked: Marked, house: House | None, lexicon: Lexicon | None) -> Device:
    """An id is kept as it is typed, even a wrong one, for which the check names the nearest."""
    is_source = mark.part == "source"
    if ids := typed_ids(mark.text, house):
        entity, attribute = ids[0]
        address = written(SCHEME, entity, attribute if is_source else "")
        test = _presence(mark.text.replace(entity, " "), lexicon) if entity.startswith("person.") else {}
        return Device(address, payloads=_payloads(entity, marked, lexicon), test=test)
    if not (house and lexicon):
        return Device()
    if is_source and (at_home := _who_is_home(mark.text, house, lexicon)):
        return at_home
    fits = partial(_fits, mark, marked, lexicon)
    found = find(mark.text, house, lexicon, fits)
    # The tagger may mark only "fan" of "the ceiling fan".
    if not found.is_sure and (name := _whole_name(mark, marked, found.things)):
        found = find(name, house, lexicon, fits)
    things = found.things

    def address_of(thing: Thing) -> str:
        measured = _MEASURED.get(thing.domain, {}) if is_source else {}
        return written(
            SCHEME, thing.id, next((measured[each] for each in found.kinds if each in measured), "")
        )

    payloads = _payloads(things[0].id, marked, lexicon) if things and not is_source else {}
    if found.is_sure and len(things) == 1:
        test = _presence(mark.text, lexicon) if things[0].domain == "person" else {}
        return Device(address_of(things[0]), payloads=payloads, test=test)
    if found.is_sure and not is_source and len({each.domain for each in things}) == 1:
        return Device(_together(things, house), payloads=payloads)
    choices = {address_of(each): each.title for each in things}
    return Device(payloads=payloads, choices=choices if 1 < len(choices) <= _MOST_CHOICES else {})


def _fits(mark: Mark, marked: Marked, lexicon: Lexicon, thing: Thing) -> bool:
    """Whether it can be in the state that the request tests, or take the number that it is sent."""
    own = [each for each in marked.marks if any(marked.marks[at].text == mark.text for at in each.links)]
    if mark.part == "source":
        states = (token for each in own if each.part in TESTS for token in lexicon.read(each.text))
        if any(each.meaning in ("lock", "unlock") for each in states):
            return thing.domain == "lock"
        is_compared = any(each.detail in ("gt", "ge", "lt", "le") for each in own)
        return not is_compared or thing.domain != "binary_sensor"
    numbers = {each.text for each in own if each.part in MESSAGES and readings(each.text)} - {"0", "1"}
    actions = DOMAINS.get(thing.domain)
    return bool(actions and all(map(actions.for_message, numbers)))


def _whole_name(mark: Mark, marked: Marked, things: Sequence[Thing]) -> str:
    """The longest of their names that the request spells out around the mark."""
    spelt = (
        found
        for name in {name for thing in things for name in thing.names}
        for found in re.finditer(rf"(?i)(?<![a-z]){re.escape(name)}(?![a-z])", marked.text)
    )
    around = (each[0] for each in spelt if each.start() <= mark.start and mark.end <= each.end())
    return max(around, key=len, default="")


def _together(things: Sequence[Thing], house: House) -> str:
    if area := whole_area(things, house):
        return written(SCHEME, things[0].domain, area=area.id)
    return written(SCHEME, ",".join(each.id for each in things))


def _who_is_home(text: str, house: House, lexicon: Lexicon) -> Device | None:
    tokens = lexicon.read(text)
    marks = {each.meaning for each in tokens if each.part != "word"}
    if any(each.part in ("kind", "room") and each.meaning != "person" for each in tokens):
        return None
    people = (each for each in house.things.values() if each.domain == "person")
    if any(
        lexicon.of_name(name) & lexicon.of_name(text) - {"person"} for each in people for name in each.names
    ):
        return None
    is_away = "away" in marks and marks & {"all", "we", "last"}
    if "nobody" in marks or is_away or ("not" in marks and marks & {"person", "we"}):
        return Device(_AT_HOME, test={"is": "==", "value": 0})
    # An unknown word may be the one that says that we are out.
    is_us = "we" in marks and all(each.part != "word" for each in tokens)
    if "home" in marks and ("person" in marks or is_us) and "away" not in marks:
        return Device(_AT_HOME, test={"is": ">", "value": 0})
    return None


def _presence(text: str, lexicon: Lexicon | None) -> dict[str, str]:
    """Away is any state but `home`, since a person in another zone has its name."""
    marks = {each.meaning for each in lexicon.read(text)} if lexicon else set()
    if not marks & {"home", "away"}:
        return {}
    return {"is": "!=" if marks & {"away", "not"} else "==", "value": "home"}


def _payloads(entity: str, marked: Marked, lexicon: Lexicon | None) -> dict[str, str]:
    """A cover opens and closes. Which way a lock turns is read from the verb, and never from on or off."""
    domain = entity.partition(".")[0]
    if domain in ("cover", "valve"):
        return {"on": "open", "off": "close"}
    if not lexicon or domain not in DOMAINS:
        return {}
    verbs: dict[str, set[str]] = {}
    for mark in (
        each for each in marked.marks if each.part in MESSAGES and (domain == "lock" or not each.detail)
    ):
        if (verb := lexicon.verb_in(mark.text)) in DOMAINS[domain].words:
            verbs.setdefault(mark.detail or mark.text.casefold(), set()).add(verb)
    return {key: found.pop() for key, found in verbs.items() if len(found) == 1}
