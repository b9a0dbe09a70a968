"""Every kind of step, and the description of them that a model gets."""

from typing import get_args

from flowhand.flows.connectors.systems import CONNECTORS
from flowhand.flows.sketch.kind import Group, Kind
from flowhand.flows.sketch.kinds import (
    durations,
    filters,
    memory,
    outputs,
    sources,
    starts,
    statistics,
    timers,
    values,
)

KINDS: dict[str, Kind] = {
    kind.name: kind
    for module in (starts, filters, timers, durations, memory, sources, statistics, values, outputs)
    for kind in module.KINDS
}

_INTRODUCTION = """Propose a new flow from a list of steps. Ids, defaults, the broker and the layout are \
added. Each step feeds the next. Starts in a row feed the same step, and a later start begins another chain. \
For other wiring, use `id` and `after`. `do` and what it takes (? is optional):"""
_RULES = """CONDITION is field?, is, value? on the current message; with topic, on that topic's latest \
message; with state, on what remember stored, or on whether the timer or latch with that id is on. \
minus: {topic, field?} tests a difference. `between` takes value and upper. on, off and number take no \
value. not negates. all or any take a list of conditions instead. With a wildcard topic it is the message's \
own device, or with devices, any or all of them. A value that is missing, unavailable, no number, or older \
than stale seconds is unknown, and neither branch runs.
`field` is a name or path in the payload, or "value" for all of it. `message` is text or JSON with {{value}} \
or {{field}}; without it the payload is sent. A url or a topic to publish to may hold them too, and each is \
encoded for its place. {{device}} is the level that a wildcard matched. State is kept for each device, but \
count, average and at_most_every need per: "device" for that. With limit, a step passes at most once in \
that many seconds.
The step after an output gets the same message as it did. An `if` right after an output is another case \
beside the last `if`."""

TOOL_DESCRIPTION = "\n".join(
    [
        _INTRODUCTION,
        *(
            f"{group}: " + "; ".join(kind.line for kind in KINDS.values() if kind.group == group) + "."
            for group in get_args(Group)
        ),
        "Any topic may be the address of a place in another system:",
        *(each.says for each in CONNECTORS.values()),
        _RULES,
    ]
)
