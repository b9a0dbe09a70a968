"""Rules out readings that nobody would mean, so that a likelier one among the rest can win."""

from itertools import combinations

from flowhand.flows.blueprints.blanks import tests_in
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.guided.marks import THINGS, Marked
from flowhand.guided.questions import Unfit
from flowhand.guided.things import Json

_ORDERINGS = (">", ">=", "<", "<=")


def require_all_used(marked: Marked) -> None:
    """A topic or field that the request names and nothing uses was meant for something that would be lost."""
    places = {at for mark in marked.marks for at in (*mark.links, *mark.versus) if mark.role}
    used = [mark for at, mark in enumerate(marked.marks) if mark.role or at in places]
    used += [marked.marks[at] for mark in used for at in mark.links]
    texts = {(mark.part, mark.text) for mark in used}
    _require(all((mark.part, mark.text) in texts for mark in marked.marks if mark.part in THINGS))


def require_sense(blanks: Json, blueprint: Blueprint) -> None:
    types = {name: blank.type for name, blank in blueprint.takes.items() if name in blanks}
    sent = [blanks[name] for name in types if types[name] == "actions"]
    sent += [case["then"] for case in blanks.get("cases", ())]
    conditions = [[*tests_in(blanks[name])] for name in types if types[name] == "condition"]
    conditions += [[*tests_in(case["when"])] for case in blanks.get("cases", ())]
    conditions += [blanks[name] for name in types if types[name] == "starts"]
    # A target gets one message at a time, unless the blueprint goes through them.
    for actions in sent if blueprint.id != "toggle" else ():
        _require(
            not any(one.get("topic", 0) == other.get("topic") for one, other in combinations(actions, 2))
        )
    for tests in conditions:
        _require(not any(_clash(*pair) for pair in combinations(tests, 2)))
    for one, other in combinations(conditions, 2):
        _require(not any(test in other for test in one if "is" in test))


def _clash(one: Json, other: Json) -> bool:
    """Of one value: two limits on the same side, or a limit beside "is on"."""
    if any(one.get(name) != other.get(name) for name in ("topic", "field", "minus")):
        return False
    first, second = sorted((one.get("is", ""), other.get("is", "")), key=lambda each: each not in _ORDERINGS)
    return first in _ORDERINGS and (first[0] == second[:1] or second in ("on", "off"))


def _require(holds: bool) -> None:
    if not holds:
        raise Unfit
