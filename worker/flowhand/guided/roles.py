"""Which marks fill which of a blueprint's blanks."""

from dataclasses import replace

from flowhand.flows.blueprints.blanks import ARITHMETIC, STATISTICS
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.guided.marks import NUMBERS, READS, Marked
from flowhand.guided.things import distinct

ATTACHED = ("if", "unless", "from", "to", "during", "days", "notdays", "limit", "stale", "pause", "pausefor")
_ANYWHERE = (*ATTACHED, "place", "method", "reply", "notbefore", "notafter", "key", "about", "minute")
# The roles that can fill a blank of each type. One that is not named for a role takes the first free one.
_ROLES = {
    "starts": ("when", "until", "at", "offat", "every"),
    "condition": ("when", "until"),
    "sources": READS,
    "actions": ("then", "else", "first"),
    "duration": ("for", "wait", "every"),
    "number": (*NUMBERS, "floor", "ceiling"),
    "unit": ("unit", "tounit"),
}
_ALL_OF = {
    "cases": ("when", "then"),
    "sequence": ("then", "wait", "for", "else"),
    "arithmetic": ARITHMETIC,
    "statistic": STATISTICS,
    "result": ("when",),
    "formula": ("formula",),
}
_STARTS_TOO = {"when": ("at", "every"), "until": ("offat",)}
# The blueprint for one of several rules, by the roles that it has.
PLAIN_RULES = {"at": "at_time", "every": "interval", "for": "held_for", "when": "on_event"}
SEVERAL = frozenset((*PLAIN_RULES, "then", *_ANYWHERE))


def roles_of(blueprint: Blueprint) -> dict[str, tuple[str, ...]]:
    """For each blank, the roles of the marks that fill it."""
    found: dict[str, tuple[str, ...]] = {}
    for name, blank in blueprint.blanks.items():
        possible = () if name in ATTACHED else _ROLES.get(blank.type, ())
        taken = {*blueprint.blanks, *(roles[0] for roles in found.values() if roles)}
        own = [name] if name in possible else [role for role in possible if role not in taken][:1]
        own = ["when"] * ("when" not in taken or has_result(blueprint)) if name == "start" else own
        more = _STARTS_TOO.get(own[0] if own else "when", ()) if blank.type == "starts" else ()
        if name in ("when", "every") and getattr(blueprint.blanks.get("every"), "type", "") == "starts":
            more = ("at",) if name == "every" else ()
        own += [role for role in more if role not in taken]
        found[name] = () if name in ATTACHED else _ALL_OF.get(blank.type, tuple(own))
    return found


def has_result(blueprint: Blueprint) -> bool:
    return any(blank.type == "result" for name, blank in blueprint.blanks.items() if name not in ATTACHED)


def all_roles(blueprint: Blueprint) -> frozenset[str]:
    return frozenset((*_ANYWHERE, *(role for roles in roles_of(blueprint).values() for role in roles)))


def in_declared_order(marked: Marked, blueprint: Blueprint) -> Marked:
    """For a blueprint that the tagger has not learned: messages and durations fill its blanks in turn."""
    roles, marks = roles_of(blueprint), list(marked.marks)
    for kind in ("actions", "duration"):
        free = [
            roles[name][0] for name, blank in blueprint.blanks.items() if blank.type == kind and roles[name]
        ]
        texts = distinct([mark.text for mark in marks if mark.part in _ROLES[kind]])
        if len(texts) == len(free):
            marks = [
                replace(mark, part=free[texts.index(mark.text)]) if mark.part in _ROLES[kind] else mark
                for mark in marks
            ]
    return replace(marked, marks=tuple(marks))
