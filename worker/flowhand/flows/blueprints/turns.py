"""Sorts actions that take turns."""

from collections import defaultdict
from collections.abc import Sequence

from flowhand.flows.blueprints.blanks import Json


def turns_of(actions: Sequence[Json]) -> list[list[Json]]:
    """The first message of each target, then the second of each, and so on."""
    by_target: dict[str, list[Json]] = defaultdict(list)
    for action in actions:
        by_target[action.get("topic", "")].append(action)
    count = max(map(len, by_target.values()))
    if count == 1:
        return [[action] for action in actions]
    return [[own[at % len(own)] for own in by_target.values()] for at in range(count)]


def offs_of(sequence: Sequence[Json]) -> list[Json]:
    """What ends each turn: the last message to each topic, and every second call."""
    last = {each["topic"]: each for each in sequence if each["do"] == "publish"}
    return [*last.values(), *[each for each in sequence if each["do"] == "request"][1::2]]
