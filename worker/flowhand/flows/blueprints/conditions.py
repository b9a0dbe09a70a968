"""Makes one condition out of others."""

from copy import deepcopy
from itertools import islice, product

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.outcomes import Unsure, candidates, outcome

# A step holds a list of conditions, each of which may hold one more.
DEEPEST = 2
_MOST_TRIES = 2000


def flat(condition: Json) -> Json:
    """A group of one is that one."""
    parts = condition.get("all") or condition.get("any") or []
    if len(parts) != 1 or (condition.get("not") and parts[0].get("not")):
        return dict(condition)
    return flat(parts[0]) | ({"not": True} if condition.get("not") else {})


def negated(condition: Json) -> Json:
    rest = {name: part for name, part in condition.items() if name != "not"}
    return rest if condition.get("not") else rest | {"not": True}


def all_of(*conditions: Json) -> Json:
    groups = (each["all"] if each.keys() == {"all"} else [each] for each in map(flat, conditions))
    return {"all": [part for group in groups for part in group]}


def depth(condition: Json) -> int:
    return max((depth(each) + 1 for each in condition.get("all") or condition.get("any") or ()), default=0)


def giving_way(condition: Json, rival: Json) -> Json:
    """The condition, narrowed so that it never holds together with its rival."""
    parts = rival["any"] if rival.keys() == {"any"} else [rival]
    overlapping = [negated(flat(deepcopy(each))) for each in parts if _may_hold(all_of(condition, each))]
    return all_of(condition, *overlapping) if overlapping else condition


def _may_hold(condition: Json) -> bool:
    def source(test: Json) -> str:
        return repr([test.get(name) for name in ("topic", "field", "minus")])

    tests: dict[str, list[Json]] = {}
    for test in tests_in(condition):
        tests.setdefault(source(test), []).append(test)

    def holds(values: dict[str, object]) -> bool:
        # A difference is one value here, so what it subtracts, which has no test, is 0.
        return bool(outcome(condition, lambda each: values[source(each)] if "is" in each else 0))

    tries = list(islice(product(*(candidates(each, lambda _: 0) for each in tests.values())), _MOST_TRIES))
    try:
        return len(tries) == _MOST_TRIES or any(holds(dict(zip(tests, each, strict=True))) for each in tries)
    except Unsure:
        return True
