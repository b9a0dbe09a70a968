"""A marked request's actions in their order, with the pauses between them."""

from itertools import groupby, pairwise

from flowhand.flows.blueprints.blanks import Json
from flowhand.guided.actions import Actions
from flowhand.guided.marks import Mark
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Unfit


def sequence_in(parts: Parts, actions: Actions) -> list[Json]:
    return (_in_turn if parts.marked.of("for", "else") else _as_named)(parts, actions)


def _in_turn(parts: Parts, actions: Actions) -> list[Json]:
    """Each target is switched on for its time, in the order in which the request names them."""
    order = [mark.text for mark in parts.marked.marks if mark.part == "target"]

    def place(action: Json) -> int:
        return order.index(action["topic"]) if action.get("topic") in order else len(order)

    on = sorted(actions.of("then"), key=place)
    off = sorted(actions.of("else") or actions.undoing(), key=place)
    times = [_delay(mark, parts) for mark in parts.marked.of("for")]
    if not on or len(on) != len(off) or len(times) not in (1, len(on)):
        raise Unfit
    gap, steps = parts.one("wait", "duration", parts.quantities.duration), list[Json]()
    for start, time, end in zip(on, times * (len(on) // len(times)), off, strict=True):
        steps += [{"do": "delay"} | gap] if gap and steps else []
        steps += [start, time, end]
    return steps


def _as_named(parts: Parts, actions: Actions) -> list[Json]:
    steps: list[Json] = []
    for is_pause, alike in groupby(parts.marked.of("then", "wait"), lambda mark: mark.part == "wait"):
        marks = list(alike)
        steps += [_delay(each, parts) for each in marks] if is_pause else actions.in_order(marks)
    if sum(each["do"] != "delay" for each in steps) < 2:
        raise Unfit
    for at in range(1, len(steps)):  # "Then B, after 5 seconds" names the pause last.
        is_late = at == len(steps) - 1 or (at > 1 and _undoes(steps[at - 2], steps[at - 1]))
        if is_late and steps[at]["do"] == "delay":
            steps[at - 1], steps[at] = steps[at], steps[at - 1]
    if any(_undoes(*pair) for pair in pairwise(steps)):
        raise Unfit
    return steps


def _undoes(first: Json, second: Json) -> bool:
    """With no pause between them, a target's second message would undo its first."""
    return "topic" in first and first["topic"] == second.get("topic")


def _delay(mark: Mark, parts: Parts) -> Json:
    return {"do": "delay"} | parts.read(mark, "duration", parts.quantities.duration)
