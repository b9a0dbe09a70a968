"""The nodes that wait, and what becomes of them in a rehearsal."""

from flowhand.changes.rehearsal.code_reads import number_or_truth
from flowhand.flows.export import Node

# `stage/timers.js` does their job.
SIMULATED = ("delay", "trigger")
# What is left of a join's or a batch's wait.
GATHER_MS = 120

_WAITS = {("join", "custom"): "timeout", ("batch", "interval"): "interval"}


def shortened(node: Node) -> tuple[Node, float] | None:
    """With the milliseconds that it really waits."""
    name = _WAITS.get((str(node.get("type")), str(node.get("mode"))), "")
    if name and (seconds := number_or_truth(str(node.get(name)))) and seconds > 0:
        return node | {name: GATHER_MS / 1000}, seconds * 1000
    return None


def waits(node: Node) -> bool:
    return node.get("type") in SIMULATED or shortened(node) is not None
