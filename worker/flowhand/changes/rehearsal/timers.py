"""Shortens the waits of stock nodes to fractions of a second. A longer wait stays the longer one."""

import math
from dataclasses import dataclass

from flowhand.flows.export import Node
from flowhand.flows.graph import text

SHORTEST_MS = 25
MS_PER_DOUBLING = 15

_SECONDS = {
    "ms": 0.001,
    "milliseconds": 0.001,
    "min": 60,
    "minutes": 60,
    "hr": 3600,
    "hours": 3600,
    "days": 86400,
}


@dataclass(frozen=True)
class Timer:
    # The wait in the real flow, or 0 when it depends on the traffic.
    seconds: float
    # Every message that leaves the node has waited.
    always: bool = False
    # `msg.delay` overrides it.
    from_message: bool = False

    @property
    def ms(self) -> int:
        return round(SHORTEST_MS + MS_PER_DOUBLING * math.log2(1 + self.seconds))


def shortened(node: Node) -> tuple[Node, Timer] | None:
    match node.get("type"):
        case "delay":
            return _delay(node)
        case "trigger" if seconds := _seconds(node, "duration", text(node, "units") or "ms", 250):
            timer = Timer(abs(seconds), node.get("op1type") == "nul", bool(node.get("overrideDelay")))
            # A negative duration means that it repeats.
            duration = str(int(math.copysign(timer.ms, seconds)))
            return node | {"duration": duration, "units": "ms", "overrideDelay": False}, timer
        case "join" if node.get("mode") == "custom":
            return _in_seconds(node, "timeout")
        case "batch" if node.get("mode") == "interval":
            return _in_seconds(node, "interval")
    return None


def _delay(node: Node) -> tuple[Node, Timer]:
    kind = node.get("pauseType")
    if kind == "random":
        seconds = (
            sum(_seconds(node, end, text(node, "randomUnits")) for end in ("randomFirst", "randomLast")) / 2
        )
    elif kind in ("delay", "delayv"):
        seconds = _seconds(node, "timeout", text(node, "timeoutUnits"))
    else:
        rate = {"rate": "1", "nbRateUnits": SHORTEST_MS / 1000, "rateUnits": "second", "allowrate": False}
        return node | rate, Timer(0)
    timer = Timer(max(seconds, 0), always=True, from_message=kind == "delayv")
    return node | {"pauseType": "delay", "timeout": timer.ms, "timeoutUnits": "milliseconds"}, timer


def _in_seconds(node: Node, name: str) -> tuple[Node, Timer] | None:
    if (seconds := _seconds(node, name, "s")) <= 0:
        return None
    timer = Timer(seconds)
    return node | {name: timer.ms / 1000}, timer


def _seconds(node: Node, name: str, unit: str, default: float = 0) -> float:
    try:
        amount = float(node.get(name, ""))
    except (TypeError, ValueError, OverflowError):
        amount = default
    return (amount if abs(amount) < 1e12 else default) * _SECONDS.get(unit, 1)
