"""Tells whether a start may take the retained message that a broker repeats at each connection."""

from typing import Literal

from flowhand.flows.cycles import reachable
from flowhand.flows.sketch.conditions import ORDERINGS
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.placeholders import fields_in
from flowhand.flows.sketch.steps import Step
from flowhand.flows.sketch.wiring import Wiring

# What a message means by the time it gets to a step: the device's value, a tested state, or an event.
Meaning = Literal["value", "state", "event"]

_ALSO_ACT = ("latch", "remember", "node")


def takes_retained(wiring: Wiring, at: int) -> bool:
    """All that follows a start is decided as one, so nothing is switched on whose timer does not start."""
    steps, start = wiring.steps, wiring.steps[at]
    if start.do == "watch" or start.has_test:
        return start.do == "watch"

    def onward(place: tuple[int, Meaning]) -> list[tuple[int, Meaning]]:
        step = steps[place[0]]
        meaning = _after(step, place[1], start, has_else=1 in wiring.used(place[0]))
        return [] if step.kind.hears == "states" else [(to, meaning) for to in wiring.fed_by(place[0])]

    first: list[tuple[int, Meaning]] = [(to, "value") for to in wiring.fed_by(at)]
    return not any(_is_event(steps[each], meaning) for each, meaning in reachable(first, onward))


def _after(step: Step, meaning: Meaning, start: Step, *, has_else: bool) -> Meaning:
    reads_start = any(each.is_current or each.topic == start.topic for each in step.readings)
    if meaning == "state":
        return meaning
    if step.do == "if" and reads_start:
        is_limit = any(each.operator in (*ORDERINGS, "between") for each in step.comparisons())
        return "state" if is_limit or has_else else "event"
    is_replaced = (step.do == "read" and not reads_start) or (step.do == "set" and not _sends_value(step))
    return "event" if is_replaced else meaning


def _is_event(step: Step, meaning: Meaning) -> bool:
    acts = step.is_output or step.do in _ALSO_ACT
    is_harmless = meaning == "state" or (meaning == "value" and _sends_value(step))
    return step.kind.hears == "events" or (acts and not is_harmless)


def _sends_value(step: Step) -> bool:
    """Whether it passes on what the device said, and gives no order of its own."""
    if step.do in ("reset", "latch"):
        return False
    sent = step.url if step.do == "request" and step.method == "GET" else step.message
    named = (field for field in fields_in(sent) if field != "device" and inside_payload(field) is not None)
    return sent in (None, "") or any(named)
