"""Takes a condition off an automation, as in "forget the lux" and "at any time"."""

import re

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.guided.marks import Mark
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Unfit
from flowhand.guided.values import values_in


def lift(blanks: Json, parts: Parts) -> None:
    """Raises `Question` and `Unfit`."""
    for mark in parts.marked.of("drop") if "only_if" in blanks else ():
        _drop(blanks, mark, parts)
    for mark in parts.marked.of("anytime"):
        window = blanks.pop("during", {})
        has_hours = bool(window.keys() & {"from", "to"})
        if has_hours and "days" in window:
            if "not" in window:
                raise Unfit
            options = [
                f"{window.get('from', '0:00')}-{window.get('to', '24:00')}",
                ", ".join(map(str, window["days"])),
            ]
            drops_days = bool(parts.answers.choice(f"drop {mark.text}", "guided.ask.drop", options))
            blanks["during"] = {name: each for name, each in window.items() if (name == "days") != drops_days}
        if not window:
            for start in [each.holder for each in values_in(blanks) if each.kind == "time"]:
                start.pop("days", None)


def _drop(blanks: Json, mark: Mark, parts: Parts) -> None:
    group = blanks.get("only_if", {})
    conditions = group.get("all") or group.get("any") or []
    shown = [" ".join(_shown(test) for test in tests_in({"all": [each]})) for each in conditions]
    said = re.findall(r"[\w/+]+", mark.text.casefold())
    places = [
        at for at, each in enumerate(shown) if any(word in each.casefold() for word in said if len(word) > 2)
    ]
    if not (places := places or [*range(len(shown))] * ("/" not in mark.text)):
        raise Unfit
    options = [shown[at] for at in places]
    chosen = len(places) > 1 and parts.answers.choice(f"drop {mark.text}", "guided.ask.drop", options)
    del conditions[places[chosen]]
    if not conditions:
        del blanks["only_if"]


def _shown(test: Json) -> str:
    return " ".join(str(test[name]) for name in ("topic", "field", "is", "value") if name in test)
