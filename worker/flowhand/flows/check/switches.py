"""Switch rules that never match, or match what was meant for another."""

import math
import re
from collections.abc import Hashable

from flowhand.flows.check.survey import Survey
from flowhand.flows.export import Node
from flowhand.flows.graph import records, text
from flowhand.flows.rules import condition_of, number_in

_ORDERING = ("lt", "lte", "gt", "gte", "btwn")
# A number as people write it, with a comma, another script's digits or a unit.
_WRITTEN_NUMBER = re.compile(r"\s*[-+\u2212]?\d+([.,]\d+)*\s*(%|°\w?)?\s*")
# Keeps the work linear.
_COMPARED_RULES = 100

# The lowest and the highest number that a rule takes.
_Range = tuple[float, float]


def check(survey: Survey) -> None:
    for node in survey.of_type("switch"):
        rules = records(node, "rules")
        _limits(survey, node, rules)
        # The runtime takes the boolean for a setting that was left out.
        if node.get("checkall") is False and len(rules) > 1:
            survey.loose_end(node, "bad_rule.checkall")
        elif node.get("checkall") == "false":
            _hidden_rules(survey, node, rules)
        else:
            _early_else(survey, node, rules)


def _early_else(survey: Survey, node: Node, rules: list[Node]) -> None:
    places = [at for at, rule in enumerate(rules, 1) if rule.get("t") == "else"]
    if places and places[0] < len(rules):
        # Each `else` answers for the rules since the one before it, so a list may hold several groups.
        grouped = places[-1] == len(rules) and places[0] > 1
        report = survey.warning if grouped else survey.loose_end
        report(node, "else_not_last", rule=places[0] if places[-1] == len(rules) else places[-1])


def _hidden_rules(survey: Survey, node: Node, rules: list[Node]) -> None:
    """The switch stops at the first match."""
    first: dict[Hashable, int] = {}
    ranges: list[tuple[int, _Range]] = []
    for at, rule in enumerate(rules, 1):
        if rule.get("t") == "else" and at < len(rules):
            survey.loose_end(node, "else_not_last", rule=at)
            return
        earlier = first.setdefault(condition_of(rule), at) if "jsonata" not in rule.values() else at
        if own := _range(rule):
            wider = (place for place, (low, high) in ranges if low <= own[0] and own[1] <= high)
            earlier = next(wider, earlier)
            # `eq` compares loosely, so it does not take all that another rule of the same number does.
            ranges += [(at, own)] if len(ranges) < _COMPARED_RULES and rule["t"] != "eq" else []
        if earlier != at:
            survey.loose_end(node, "hidden_rule", rule=at, earlier=earlier)


def _range(rule: Node) -> _Range | None:
    limit, other = number_in(rule.get("v")), number_in(rule.get("v2"))
    if limit is None or rule.get("vt", "num") != "num":
        return None
    if rule.get("t") == "btwn" and other is not None and rule.get("v2t", "num") == "num":
        return min(limit, other), max(limit, other)
    return {
        "eq": (limit, limit),
        "gte": (limit, math.inf),
        "gt": (math.nextafter(limit, math.inf), math.inf),
        "lte": (-math.inf, limit),
        "lt": (-math.inf, math.nextafter(limit, -math.inf)),
    }.get(text(rule, "t"))


def _limits(survey: Survey, node: Node, rules: list[Node]) -> None:
    """A limit of the type `str` is compared as a number too, if JavaScript can read it as one."""
    for at, rule in enumerate(rules):
        for name in ("v", "v2")[: 1 + (rule.get("t") == "btwn")] if rule.get("t") in _ORDERING else ():
            limit = text(rule, name)
            is_text = rule.get(f"{name}t", "str") == "str"
            if (
                is_text
                and _WRITTEN_NUMBER.fullmatch(limit)
                and number_in(limit) is None
                and limit.count(".") < 2
            ):
                survey.loose_end(node, "bad_number", property=f"rules[{at}].{name}")
