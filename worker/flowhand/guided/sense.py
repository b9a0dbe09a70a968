"""Rules out readings that nobody would mean, so that a likelier one among the rest can win."""

import re
from itertools import combinations, pairwise

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.blueprints.opposites import PAIRS
from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.conditions import ORDERINGS
from flowhand.guided.marks import MESSAGES, TESTS, THINGS, Marked
from flowhand.guided.questions import Unfit
from flowhand.redaction import PLACEHOLDER

_ODD, _RARE, _UNSHOWN_FIELD = 0.02, 0.1, 0.4
# A serial port is neither a topic nor an HTTP path.
_SERIAL_PORT = re.compile(r"/dev/.+")
_ORDERED = ("gt", "ge", "lt", "le")
_OPPOSITES = list(map(set, PAIRS))


def require_all_used(marked: Marked) -> None:
    """A topic or field that the request names and nothing uses was meant for something that would be lost."""
    places = {at for mark in marked.marks for at in (*mark.links, *mark.versus) if mark.role}
    used = [mark for at, mark in enumerate(marked.marks) if mark.role or at in places]
    used += [marked.marks[at] for mark in used for at in mark.links]
    texts = {(mark.part, mark.text) for mark in used}
    _require(not marked.of("minute") or bool(marked.of("every")))
    _require(all((mark.part, mark.text) in texts for mark in marked.marks if mark.part in THINGS))


def plausibility(marked: Marked) -> float:
    """What the probability of a marking is multiplied by. The tagger judges each mark by itself."""
    shown = [each.casefold() for each in Mentions.of(marked.text).fields]
    if any(
        PLACEHOLDER.strip("[]") in mark.text or _SERIAL_PORT.fullmatch(mark.text) for mark in marked.marks
    ):
        return 0
    weight = 1.0
    for one, other in combinations((mark for mark in marked.marks if mark.detail == "eq"), 2):
        # "It says on or off" describes a sensor. A test for either would always hold.
        is_alike = one.part == other.part and one.cases == other.cases and {*one.links} & {*other.links}
        weight *= _ODD if is_alike and {one.text.casefold(), other.text.casefold()} in _OPPOSITES else 1
    for one, other in pairwise(marked.marks):
        # Two payloads have a sign or a word between them.
        is_pair = one.part in (*TESTS, *MESSAGES) and (one.part, one.detail) == (other.part, other.detail)
        is_parted = one.detail not in ("", "eq") or marked.text[one.end : other.start].strip()
        weight *= _ODD if is_pair and not is_parted else 1
    for mark in marked.marks:
        # The "l" of "l'humidité" is no device, and the "2" of "2 to 4" no date.
        is_scrap = mark.part in ("source", "target") and re.fullmatch("[a-z]{1,2}", mark.text)
        is_bare = mark.part == "days" and mark.text.isdecimal()
        weight *= _RARE if is_scrap or is_bare else 1
    for name, mark in {mark.text.casefold(): mark for mark in marked.marks if mark.part == "field"}.items():
        homes = " ".join(marked.marks[at].text for at in mark.links).casefold()
        if not any(f".{each}".endswith(f".{name}") for each in shown):
            # "The temperature on room/temp" is more often the whole payload than a field of it.
            is_odd = shown or not name.isascii() or name[:4] in homes
            weight *= _ODD if is_odd else _UNSHOWN_FIELD
    for mark in (mark for mark in marked.marks if mark.part in TESTS):
        fields = {marked.marks[at].text for at in mark.links if marked.marks[at].part == "field"}
        weight *= _RARE if len(fields) > 1 else 1
        # A field that the sample shows as true or false is never another word.
        is_flag = any(re.search(rf'"{re.escape(each)}": ?(true|false)', marked.text) for each in fields)
        weight *= not is_flag or mark.detail != "eq" or mark.text.lower() in ("true", "false")
    return weight * _oddness_of_topics(marked)


def _oddness_of_topics(marked: Marked) -> float:
    marks, weight = marked.marks, 1.0
    sides = {(mark.text, mark.part) for mark in marks if "/" in mark.text and mark.part in THINGS}
    weight *= _RARE ** (len(sides) - len({text for text, _ in sides}))
    for mark in marked.of("about"):
        # Nothing more is said of an MQTT topic, and what is said of nothing would be lost.
        weight *= _ODD if all(re.fullmatch(r"[^/:.=]+(/[^/]+)+", marks[at].text) for at in mark.links) else 1
    ends = {text.rpartition("/")[2]: text for text, _ in sides}
    tested: dict[frozenset[str], set[bool]] = {}
    for mark in (mark for mark in marks if mark.part in (*TESTS, *MESSAGES)):
        own = {marks[at].text for at in mark.links}
        # "Starting with pump_a" calls a topic by its last level.
        is_name = mark.detail in ("", "eq") and ends.get(mark.text, "") not in ("", *own)
        weight *= _RARE if is_name and f"{mark.text}/" not in " ".join(own) else 1
        # A source has numbers or words, not both.
        is_word = mark.detail == "eq" and not re.search(r"(?i)\d|unavailable|unknown", mark.text)
        if is_word or mark.detail in _ORDERED:
            fields = {marks[at].text for at in mark.links if marks[at].part == "field"}
            for source in [fields | own] if fields else [{each} for each in own]:
                tested.setdefault(frozenset(source), set()).add(is_word)
    return weight * _ODD ** sum(len(each) > 1 for each in tested.values())


def require_sense(blanks: Json, blueprint: Blueprint) -> None:
    types = {name: blank.type for name, blank in blueprint.takes.items() if name in blanks}
    sent = [blanks[name] for name in types if types[name] == "actions"]
    sent += [case["then"] for case in blanks.get("cases", ())]
    conditions = [[*tests_in(blanks[name])] for name in types if types[name] == "condition"]
    conditions += [[*tests_in(case["when"])] for case in blanks.get("cases", ())]
    starts = (blanks[name] for name in types if types[name] == "starts")
    conditions += [[{name: each[name] for name in each if name != "do"} for each in own] for own in starts]
    if types.get("when") == "starts":
        # "When it opens, every minute" is no list of two things that each set it off.
        _require(not {"every", "on_mqtt"} <= {each["do"] for each in blanks["when"]})
    # Whoever wants several readings made one says how.
    _require("subtract" not in blueprint.blanks or bool(blanks.keys() & {"subtract", "divisor", "how"}))
    # A target gets one message at a time, unless the blueprint goes through them.
    for actions in sent if not blueprint.option("cycle") else ():
        _require(len({each.get("topic") or each.get("url") for each in actions}) == len(actions))
    for tests in conditions:
        _require(not any(_clash(*pair) for pair in combinations(tests, 2)))
    for one, other in combinations(conditions, 2):
        _require(not any(test in other for test in one if "is" in test))


def _clash(one: Json, other: Json) -> bool:
    """Of one value: two limits on the same side, or a limit beside "is on"."""
    if any(one.get(name) != other.get(name) for name in ("topic", "field", "minus")):
        return False
    first, second = sorted((one.get("is", ""), other.get("is", "")), key=lambda each: each not in ORDERINGS)
    return first in ORDERINGS and (first[0] == second[:1] or second in ("on", "off"))


def _require(holds: bool) -> None:
    if not holds:
        raise Unfit
