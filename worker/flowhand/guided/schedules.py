"""Amends an automation's days and times, as in "not on Sundays" and "also at 18:00"."""

import re

from flowhand.flows.blueprints.blanks import Json
from flowhand.flows.blueprints.moments import named_days
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Unfit
from flowhand.guided.things import distinct
from flowhand.guided.values import values_in

# The next word, or two characters of a script that has no spaces.
_NEXT = re.compile(r"\s*(?:as well|[\u3040-\ud7af]{1,2}|\w+)")


def set_days(blanks: Json, parts: Parts) -> None:
    """Days that are only left out are taken from those that it has."""
    for holder in _dated(blanks) if (days := parts.days()) else ():
        earlier = [] if parts.marked.of("days") else named_days(holder.get("days"))
        if not (kept := [day for day in days if not earlier or day in earlier]) or holder.get("not"):
            raise Unfit
        holder["days"] = kept


def adds_times(parts: Parts) -> bool:
    """The tagger often misses the one word between "on Saturdays" and "on Saturdays too"."""
    marked = parts.marked
    for mark in marked.of("days"):
        before, after = (
            re.split(r"[,.;，。、]", marked.text[: mark.start])[-1].split()[-2:],
            _NEXT.match(marked.text, mark.end),
        )
        if parts.quantities.says_too(" ".join([*before, mark.text, after[0] if after else ""])):
            return True
    return marked.kind == "also" and bool(marked.of("days", "at"))


def add_times(blanks: Json, parts: Parts) -> None:
    """A further time has the days of the first, unless it names its own."""
    if {mark.role for mark in parts.marked.marks} - {"at", "days"}:
        raise Unfit
    if added := parts.starts(["at"]):
        # With an end at a set time, a further beginning would need an end of its own.
        if "offat" in blanks or not (starts := blanks.get("at") or blanks.get("start")):
            raise Unfit
        starts += [({"days": starts[0]["days"]} if "days" in starts[0] else {}) | each for each in added]
        return
    for holder in _dated(blanks):
        if not (earlier := named_days(holder.get("days"))) or holder.get("not"):
            raise Unfit
        holder["days"] = distinct([*earlier, *parts.days()])


def _dated(blanks: Json) -> list[Json]:
    """Its times, or else its window."""
    times = [each.holder for each in values_in(blanks) if each.kind == "time" and each.blank != "offat"]
    return times or [blanks.setdefault("during", {})]
