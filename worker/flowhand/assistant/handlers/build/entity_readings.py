"""Corrects the tagger's readings by what is known of the entities that they name."""

from collections.abc import Mapping
from dataclasses import replace

from flowhand.devices.home_assistant.lexicon import Lexicon
from flowhand.flows.connectors.address import address_in
from flowhand.flows.connectors.home_assistant import SCHEME
from flowhand.guided.marks import MESSAGES, TESTS, Mark, Marked
from flowhand.guided.quantities import Quantities
from flowhand.guided.setting import Setting

_DIRECTIONS = {"on": "on", "open": "on", "off": "off", "close": "off"}
# Their state is on or off, or open or closed, whatever people call it.
_TWO_WAY = {"binary_sensor", "light", "switch", "input_boolean", "fan", "siren", "cover", "valve"}
_TWO_STATES = {"on": "on", "open": "on", "off": "off", "closed": "off"}
_LOCK_STATES = {"locked": "locked", "closed": "locked", "unlocked": "unlocked", "open": "unlocked"}


def corrected(readings: Mapping[Marked, float], setting: Setting, lexicon: Lexicon) -> dict[Marked, float]:
    """Those that come to the same add up. One whose flow could never act, or would lose words, is out."""
    found: dict[Marked, float] = {}
    for marked, weight in readings.items():
        marks = [_corrected(mark, marked, setting, lexicon) for mark in marked.marks]
        if all(marks):
            mended = replace(marked, marks=tuple(filter(None, marks)))
            mended = _with_detections(mended, setting)
            found[mended] = found.get(mended, 0) + weight
    return dict(sorted(found.items(), key=lambda each: -each[1]))


def _corrected(mark: Mark, marked: Marked, setting: Setting, lexicon: Lexicon) -> Mark | None:
    if mark.part == "source" and _names_nothing(mark, marked, lexicon):
        return replace(mark, part="", detail="")
    domains = {_domain(marked.marks[at], setting) for at in mark.links}
    if not domains or "" in domains:
        return mark
    if mark.part in MESSAGES and mark.detail in ("on", "off") and "lock" not in domains:
        return replace(mark, detail=_DIRECTIONS.get(lexicon.verb_in(mark.text), mark.detail))
    if mark.part in TESTS and mark.detail in ("on", "off", "eq", "ne"):
        return _as_state(mark, domains, setting.quantities)
    # An entity reports when it changes, so nothing would come of "every minute".
    return None if mark.part == "about" and setting.quantities.time_unit(mark.text) else mark


def _with_detections(marked: Marked, setting: Setting) -> Marked:
    """A sensor reports the end of motion too, which "when there is motion" does not mean."""
    marks, tests, kind = list(marked.marks), [], marked.kind
    for at, mark in enumerate(marked.marks):
        if mark.role not in TESTS or _domain(mark, setting) != "binary_sensor":
            continue
        meant = _with_denial(mark, marked, setting.quantities)
        is_denied = "not" in meant
        is_tested = any(at in each.links for each in marked.of(*TESTS))
        sent = [each for each in marked.of(*MESSAGES) if each.cases == mark.cases]
        is_passed_on = sent and all(each.part == "target" for each in sent)
        if "on" not in meant or is_tested or is_passed_on or (kind == "watchdog" and not is_denied):
            continue
        if is_denied and mark.role == "when" and marked.of("for"):
            if kind not in ("watchdog", "held_for"):
                continue
            kind = "held_for"  # It is silent during steady motion too.
        marks[at] = replace(mark, detail="")
        tests.append(replace(mark, part=mark.role, detail="off" if is_denied else "on", links=(at,)))
    return replace(marked, kind=kind, marks=(*marks, *tests))


def _with_denial(mark: Mark, marked: Marked, quantities: Quantities) -> list[str]:
    """What its words mean, with a "no" or "no motion" before them that the tagger has left out."""
    start = max((each.end for each in marked.marks if each.end <= mark.start), default=0)
    before = quantities.meanings(" ".join(marked.text[start : mark.start].split()[-2:]), "state")
    return (before if before[:1] == ["not"] else []) + quantities.meanings(
        mark.text.replace("_", " "), "state"
    )


def _names_nothing(mark: Mark, marked: Marked, lexicon: Lexicon) -> bool:
    """As the "there" of "there's motion in the hall" does, right before the words that name the source."""
    at = marked.marks.index(mark)
    is_before = any(each.part == "source" and each.start - mark.end < 5 for each in marked.marks[at + 1 :])
    is_filler = all((each.part, each.meaning) == ("grammar", "nothing") for each in lexicon.read(mark.text))
    is_used = "/" in mark.text or any(at in (*each.links, *each.versus) for each in marked.marks)
    return is_before and is_filler and not is_used


def _as_state(mark: Mark, domains: set[str], quantities: Quantities) -> Mark | None:
    """A lock is never on, and a leak sensor never says "wet"."""
    meant = quantities.meanings(mark.text, "state")
    is_denied = ("not" in meant) != (mark.detail == "ne")
    if domains == {"lock"}:
        if state := next((_LOCK_STATES[each] for each in meant if each in _LOCK_STATES), ""):
            return replace(mark, text=state, detail="ne" if is_denied else "eq")
    elif not domains <= _TWO_WAY:
        return mark
    # The tagger knows better what a phrase with "off" means, as in "the alarm goes off".
    elif (state := next((_TWO_STATES[each] for each in meant if each in _TWO_STATES), "")) and (
        mark.detail in ("eq", "ne") or {"open", "closed"} & {*meant}
    ):
        return replace(mark, detail="on" if (state == "on") != is_denied else "off")
    if mark.detail in ("on", "off"):
        return None if domains == {"lock"} or {"locked", "unlocked"} & {*meant} else mark
    return mark if "own" in meant or mark.text in ("0", "1") else None


def _domain(mark: Mark, setting: Setting) -> str:
    """Nothing for what is no entity, or is an attribute of one."""
    device = setting.devices.get((mark.part, mark.text))
    address = address_in(device.topic or next(iter(device.choices), "")) if device else None
    return address.head.partition(".")[0] if address and address.scheme == SCHEME and not address.path else ""
