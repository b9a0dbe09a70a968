"""Which entities some words mean: by id, by name, or by area and kind."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, zip_longest

from flowhand.devices.home_assistant.house import House, Place, Thing
from flowhand.devices.home_assistant.lexicon import Lexicon
from flowhand.devices.words import is_unspaced, words
from flowhand.flows.connectors.entity_actions import DOMAINS

LONGEST_TEXT = 1000
_REPORTING = (
    "sensor",
    "binary_sensor",
    "person",
    "zone",
    "sun",
    "weather",
    "event",
    "device_tracker",
    "calendar",
)
_TYPED_ID = re.compile(
    r"(?<![a-z0-9_./])(?:ha://)?([a-z_]+)(\.[a-z0-9_]+)(?:[./]([a-z0-9_]+))?", re.IGNORECASE
)
# Their names tell of other things, as in "Hall light on motion".
_ONLY_BY_NAME = ("automation", "script", "scene", "update", "zone", "conversation")
# What people also call a thing of that domain, where nothing fits better.
_ALSO = {
    "climate": "temperature",
    "weather": "temperature humidity outside",
    "lock": "door",
    "cover": "blind curtain",
    "switch": "plug",
    "input_boolean": "switch",
    "event": "button",
}
# A binary sensor of that class only tells of one.
_TOLD_OF = ("light", "lock", "plug")


@dataclass(frozen=True)
class Found:
    things: Sequence[Thing] = ()
    # Whether all of them are meant, and no others. Otherwise they are what to choose from.
    is_sure: bool = False
    # How many of the text's words are in no name and no list.
    strange_words: int = 0
    # The kinds of device that it has words for.
    kinds: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Called:
    """The meanings of all that an entity is called."""

    names: tuple[frozenset[str], ...]
    kinds: frozenset[str]
    every: frozenset[str]


def typed_ids(text: str, house: House | None) -> list[tuple[str, str]]:
    """Entity ids, whether or not they exist, each with the attribute that follows it."""
    domains = {*DOMAINS, *_REPORTING, *(each.domain for each in (house.things.values() if house else ()))}
    found = (each for each in _TYPED_ID.findall(text) if each[0].lower() in domains)
    return list(dict.fromkeys(((domain + name).lower(), attribute) for domain, name, attribute in found))


def without_names(text: str, house: House) -> str:
    """Its words less the ids and names in it, so that "Lights off" or "Second floor" is no verb or time."""
    rest = _folded(_TYPED_ID.sub(" ", text))
    names = {name for thing in house.things.values() for name in thing.names}
    names |= {name for thing in house.things.values() for place in thing.places for name in place.names}
    for name in sorted(filter(str.strip, map(_folded, names)), key=len, reverse=True):
        if name in rest and (len(name.split()) > 1 or is_unspaced(name.strip())):
            rest = rest.replace(name, " ")
    return rest


def find(
    text: str,
    house: House,
    lexicon: Lexicon,
    fits: Callable[[Thing], object] = lambda _: True,
    is_likelier: Callable[[Thing], object] = lambda _: False,
    *,
    is_asked: bool = False,
) -> Found:
    """Only among those that `fits`. `is_likelier` settles a tie. A question is about all that fit a kind."""
    if ids := typed_ids(text := text[:LONGEST_TEXT], house):
        others = sum(each.part == "word" for each in lexicon.read(_TYPED_ID.sub(" ", text)))
        things = [house.things.get(key) or Thing(key, (key,)) for key, _ in ids]
        return Found(things, True, others) if len(ids) == 1 or all(map(fits, things)) else Found()
    tokens, folded = lexicon.read(text), _folded(text)
    called = {thing: _called(thing, lexicon) for thing in house.things.values()}
    marks = {each.meaning for each in tokens if each.part == "grammar"}
    kinds, rooms, plain = (
        frozenset(each.meaning for each in tokens if each.part == part) for part in ("kind", "room", "word")
    )
    said = kinds | rooms | (plain & frozenset().union(*(each.every for each in called.values())))
    places = {
        place: name
        for place in {place for thing in called for place in thing.places}
        for name in map(lexicon.of_name, place.names)
        if name and name <= said
    }
    # "The master bedroom" does not name the bedroom too.
    places = {
        place: name for place, name in places.items() if not any(name < other for other in places.values())
    }
    where = rooms.union(*places.values())

    def is_named(thing: Thing) -> bool:
        return any(name and name <= said for name in called[thing].names)

    def spelt(thing: Thing) -> int:
        return max(
            (len(name) for name in map(_folded, thing.names) if name.strip() and name in folded), default=0
        )

    def is_possible(thing: Thing) -> bool:
        every = called[thing].every
        is_meant = thing.domain in kinds or (is_named(thing) and (said - kinds - where or spelt(thing)))
        if thing.domain in _ONLY_BY_NAME and not is_meant:
            return False
        if "and" in marks:
            return all(not each or each & every for each in (kinds, where)) and bool(said & every)
        return kinds | where <= every and bool(said & every or spelt(thing))

    best = [thing for thing in called if fits(thing) and is_possible(thing)]
    strange = len(plain - said)
    if "and" in marks and not any(said <= called[thing].every for thing in best):
        return Found(best, False, strange, kinds)
    best = _most(best, lambda thing: len(said & called[thing].every))
    is_all, is_plural = "all" in marks, any(each.is_plural for each in tokens)
    is_general = said <= kinds | where
    members = _most(best, lambda thing: not places.keys().isdisjoint(thing.places))
    members = _most(members, lambda thing: len(kinds & called[thing].kinds))
    members = _most(members, lambda thing: thing.domain not in _ONLY_BY_NAME)
    # "The light" of a room is all its lamps, which "the door" is not of its doors.
    is_placed = where or "home" in marks
    together = is_all or bool(is_general and is_placed and (is_plural or (places and kinds == {"light"})))
    # Nobody knows which room "this room" is.
    strange += "room" in marks and not where
    named = _most(list(filter(is_named, best)), lambda thing: thing.domain not in _ONLY_BY_NAME)
    whole = [
        thing for thing in best if spelt(thing) and any(name >= said - where for name in called[thing].names)
    ]
    if not kinds and is_general:  # A speaker may have its room's name, and not be what is spoken of.
        named = whole = (
            [] if strange or is_all else [each for each in whole if _folded(each.names[0]) in folded]
        )
    elif is_general and (is_all or (is_asked and not where)):
        named = whole = []
    if whole:
        chosen, together = _most(whole, spelt), False
        chosen = chosen if is_asked else _most(chosen, lambda thing: len(kinds & called[thing].kinds))
    elif named and not (is_general and (together or is_plural or is_asked)):
        chosen, together = _most(named, lambda thing: len(kinds & called[thing].kinds)), is_all
    elif kinds or is_all or not is_general:
        chosen, named = members, []
        chosen = chosen if kinds or where or is_all or not strange else []
    else:
        return Found(members, False, strange)
    chosen = _most(chosen, lambda thing: bool(is_likelier(thing)))
    is_explained = bool(chosen) and said <= called[chosen[0]].every and bool(whole or named or not strange)
    return Found(chosen, is_explained and (together or len(chosen) == 1), strange, kinds)


def related(text: str, house: House, lexicon: Lexicon, most: int) -> list[Thing]:
    """For a text about several things: each of its words has its best entity before any has its second."""
    said = {each.meaning for each in lexicon.read(_TYPED_ID.sub(" ", text[:LONGEST_TEXT])) if each.names}
    shared = {
        thing: both for thing in house.things.values() if (both := said & _called(thing, lexicon).every)
    }
    ranked = sorted(shared, key=lambda thing: (-len(shared[thing]), len(_called(thing, lexicon).every)))
    rounds = zip_longest(
        *([thing for thing in ranked if word in shared[thing]][:most] for word in sorted(said))
    )
    typed = (house.things.get(key) for key, _ in typed_ids(text, house))
    return list(dict.fromkeys(filter(None, chain(typed, *rounds))))[:most]


def whole_area(things: Sequence[Thing], house: House) -> Place | None:
    """The area of which these are all the entities of one domain."""
    area = things[0].area
    return area if area and set(things) == set(house.in_area(things[0].domain, area.id)) else None


def _most(things: Iterable[Thing], score: Callable[[Thing], int]) -> list[Thing]:
    scores = {thing: score(thing) for thing in things}
    highest = max(scores.values(), default=0)
    return [thing for thing, own in scores.items() if own == highest]


@lru_cache(50_000)
def _called(thing: Thing, lexicon: Lexicon) -> _Called:
    meanings = lexicon.of_name
    of_class = meanings("garage door gate" if thing.device_class == "garage" else thing.device_class)
    is_told_of = thing.domain == "binary_sensor" and thing.device_class in _TOLD_OF
    kinds = meanings(thing.domain) | (frozenset() if is_told_of else of_class)
    also = meanings("" if thing.domain == "cover" and of_class else _ALSO.get(thing.domain, ""))
    names = tuple(map(meanings, thing.names))
    places = (meanings(name) for place in thing.places for name in place.names)
    return _Called(names, kinds, kinds.union(of_class, also, *names, *places))


@lru_cache(50_000)
def _folded(text: str) -> str:
    """With a space at each end of a word that has ends."""
    folded = " ".join(words(text))
    return " " * (not is_unspaced(folded[:1])) + folded + " " * (not is_unspaced(folded[-1:]))
