"""What a request says of an HTTP call's body. A path has no latest message, as a topic has."""

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.blueprints.hearing import valued
from flowhand.guided.parts import Parts, joined
from flowhand.guided.questions import Unfit


def takes_body(blueprint: Blueprint) -> bool:
    return "if" in blueprint.blanks and blueprint.blanks["if"].type == "result"


def with_body(blanks: Json, parts: Parts, blueprint: Blueprint) -> Json:
    """Its tests fill the blank `if`, and a field that is only named is the value."""
    starts = [each for name in ("when", "until", "start") for each in _listed(blanks.get(name))]
    paths = {each["path"] for each in starts if each["do"] == "on_http"}
    said = [each for each in parts.tests("when", "if") if each["topic"] in paths] if paths else []
    if fields := {each["field"] for each in said if "field" in each and "is" not in each}:
        if len(fields) > 1 or "then" not in blanks:
            raise Unfit
        blanks = blanks | {"then": [valued(each, min(fields)) for each in blanks["then"]]}
    side = [*tests_in(blanks.get("only_if", {}))]
    if tests := [each for each in said if "is" in each]:
        others = [each for each in side if each not in tests]
        if not takes_body(blueprint) or (others != side and "anyif" in parts.marked.flags):
            raise Unfit
        own = [{name: part for name, part in each.items() if name != "topic"} for each in tests]
        blanks = blanks | {"if": joined(own, "all")}
        if others != side:
            side, blanks["only_if"] = others, others and {"all": others}
    if any(each["topic"] in paths for each in side):
        raise Unfit
    return {name: value for name, value in blanks.items() if value != []}


def _listed(blank: object) -> list[Json]:
    return blank if isinstance(blank, list) else []
