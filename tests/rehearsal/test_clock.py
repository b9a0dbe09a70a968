"""Simulated delay and trigger nodes send what the real ones do, in the same order."""

import json

import pytest

from tests.changes.site import Admin, tab
from tests.rehearsal.flows import code, injects, row

UNIT_MS = 200
# Each message with the units of time before it is sent. None falls on a timer's end, which would be a race.
SCRIPT = [
    (0, {"payload": 1, "topic": "a"}),
    (2, {"payload": 2, "topic": "b", "delay": 9 * UNIT_MS}),
    (4, {"payload": 3, "topic": "a"}),
    (12, {"payload": 4, "topic": "a"}),
    (14, {"payload": 5, "topic": "b"}),
    (16, {"reset": True, "topic": "a"}),
    (18, {"payload": 6, "topic": "a"}),
    (20, {"flush": True, "topic": "a"}),
    (28, {"reset": True, "topic": "a"}),
]
SENDER = f"for (const [at, each] of {json.dumps(SCRIPT)}) setTimeout(() => node.send(each), at * {UNIT_MS});"
WAIT = 5 * UNIT_MS
DELAY = {"type": "delay", "timeout": WAIT, "timeoutUnits": "milliseconds", "outputs": 1}
RATE = DELAY | {"pauseType": "rate", "rate": "1", "nbRateUnits": 4.9 * UNIT_MS / 1000, "rateUnits": "second"}
TRIGGER = {
    "type": "trigger",
    "op1": "on",
    "op2": "off {{payload}}",
    "duration": str(WAIT),
    "units": "ms",
    "outputs": 1,
}
TIMERS = [
    DELAY | {"pauseType": "delay"},
    DELAY | {"pauseType": "delayv"},
    RATE,
    RATE | {"drop": True},
    TRIGGER,
    TRIGGER | {"extend": True},
    TRIGGER | {"duration": "0", "reset": "3"},
    TRIGGER | {"op1type": "nul", "op2type": "payl", "bytopic": "topic"},
    TRIGGER | {"op1type": "pay", "op2type": "pay", "extend": True, "overrideDelay": True},
    TRIGGER | {"op1": '{"a":1}', "op1type": "json", "op2type": "nul", "duration": str(-WAIT)},
]


def timed(timer, last, prefix="n"):
    return row(injects(once=True), code(SENDER), timer, *last, prefix=prefix)


@pytest.mark.slow
async def test_the_simulation_agrees_with_the_stock_nodes(author, scratch):
    note = "msg.seen = [...(context.get('seen') ?? []), msg.payload ?? null]; context.set('seen', msg.seen);"
    ends = [[code(f"{note} flow.set('t{at}', JSON.stringify(msg.seen));")] for at in range(len(TIMERS))]
    done = row(injects(once=True, onceDelay=38 * UNIT_MS / 1000), code("flow.set('done', 1);"), prefix="end")
    rows = [node for at, timer in enumerate(TIMERS) for node in timed(timer, ends[at], f"r{at}n")]
    admin = Admin(scratch)
    await admin.deploy([tab("t1", "Real"), *rows, *done], "full")
    await admin.shows("flow/t1", "done", "1")
    real = await admin.context("flow/t1")
    await admin.deploy([], "full")

    collect = code(
        f"{note} clearTimeout(context.get('t'));"
        "context.set('t', setTimeout(() => node.send({payload: msg.seen}), 1e5));"
    )
    for at, timer in enumerate(TIMERS):
        (case,) = (await author.tries(timed(timer, [collect, {"type": "debug", "complete": "payload"}])))[
            "cases"
        ]
        assert case["sent"][-1]["payload"] == json.loads(real[f"t{at}"]), timer
