"""Finds a message that an automation would hear itself send, and then send again without end."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.outcomes import Unsure, outcome
from flowhand.flows.blueprints.wiring import Placed
from flowhand.flows.connectors.address import is_address
from flowhand.flows.key_settings import as_text
from flowhand.flows.mqtt import Filters
from flowhand.flows.sketch.fields import PLACEHOLDER, inside_payload

# These let nothing through that follows at once on what they last let through.
_DAMPING = ("latch", "remember", "reset", "crosses", "only_changes", "moves", "at_most_every")
# These send only after something else has happened.
_ENDING = ("summary", "times", "stopwatch", "run_time")
_WAITING = ("timer", "delay", "silent_for")

# A step that sends, and the damping step that last let a message through.
_State = tuple[Placed, Placed | None]


def looping_topic(placed: Sequence[Placed]) -> str | None:
    finished = set[_State]()

    def loops(state: _State, path: list[_State]) -> bool:
        if state in path:
            return True
        found = state not in finished and any(loops(each, [*path, state]) for each in _echoes(placed, *state))
        finished.add(state)
        return found

    sending = (each for each in placed if each.step["do"] == "publish")
    return next((each.step["topic"] for each in sending if loops((each, None), [])), None)


def _echoes(placed: Sequence[Placed], sender: Placed, damper: Placed | None) -> Iterator[_State]:
    waiting = [(each, damper) for each in placed if _hears(each.step, sender.step["topic"])]
    for current, last in waiting:
        step, source, ports = current.step, current, _ports(current.step, sender.step)
        if step["do"] == "publish":
            yield current, last
        if step["do"] in _ENDING or (current is last and step["do"] in _DAMPING):
            continue
        if step["do"] == "reset":
            source, ports = next((each for each in placed if each.step.get("id") == step["of"]), current), [1]
        for port in ports:
            damps = step["do"] in _DAMPING or ("state" in step and not port)
            if not (damps and current is last):
                after = current if damps else None if step["do"] in _WAITING else last
                fed = ((each, after) for each in placed if (source, port) in each.feeds)
                waiting += [each for each in fed if each not in waiting]


def _hears(start: Json, topic: str) -> bool:
    """A wildcard leaves out the plain topics that its own flow sends to."""
    if start["do"] not in ("on_mqtt", "watch"):
        return False
    (filters := Filters()).add(start["topic"])
    is_plain = is_address(topic) or not PLACEHOLDER.search(topic)
    return start["topic"] == topic if is_plain else bool(filters.matching(PLACEHOLDER.sub("\0", topic)))


def _ports(step: Json, sent: Json) -> list[int]:
    """The outputs by which that message may leave the step."""
    if step["do"] in ("toggle", "during"):
        return list(range(step.get("number", 2)))
    if not step.keys() & {"is", "all", "any"} or step["do"] in ("moves", "read"):
        return [0]
    message = as_text(sent.get("message", "{{value}}"))
    is_of_it = all(each.keys().isdisjoint({"topic", "state"}) for each in tests_in({"all": [step]}))
    if (is_of_it or step["do"] == "on_mqtt") and not PLACEHOLDER.search(message):
        try:
            holds = outcome(step, lambda test: _value(message, test))
        except Unsure:
            holds = None  # The checker still warns of a loop that is not certain.
        return [] if holds is None else [int(not holds)]
    return [0, 1]


def _value(message: str, test: Json) -> Any:
    value: Any = message
    with suppress(ValueError):
        value = json.loads(message)
    for key in filter(None, (inside_payload(test.get("field", "")) or "").split(".")):
        value = value.get(key) if isinstance(value, dict) else None
    return value
