"""The steps that wait. The stock trigger and delay nodes forget at a restart, and these go on."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.connection import AWAY, needs_broker
from flowhand.flows.sketch.kind import CONDITION, Kind, Setting
from flowhand.flows.sketch.numbers import decimal
from flowhand.flows.sketch.readings import testing
from flowhand.flows.sketch.scripts import js, lines, on_reset, opened, saved, script, setting_lines

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

# What is sent later is no retained message, reads the values of that moment, and answers no caller.
KEPT = "const { retain, heard, holds, req, res, ...kept } = msg;"
# Time for the broker's state and its retained messages to arrive.
AFTER_START_MS = 1000
_ENDS = "delete all[key];"
_STAYS_DONE = "timer.done = true;"
_REPEATS = "timer.due = (timer.due + timer.ms > now ? timer.due : now) + timer.ms;"


def _timed(
    about: str,
    step: Step,
    setting: Setting,
    code: str,
    when_due: str,
    *,
    is_watchdog: bool = False,
    numbers: Mapping[str, object] | None = None,
) -> Node:
    """`code` deals with a message, and may call `start`. On Start has its own copy of `wait`, and resumes.

    `numbers` are further settings, of which each timer keeps a copy.
    """
    numbers = numbers or {}
    copies = "".join(f"{name}, " for name in numbers)
    spent = "timer.count < 1 ? [null, null, timer.msg] : " * ("count" in numbers)
    # A watchdog hears nothing while the broker or Node-RED is away, so that is no silence of the device.
    postpone = "now + timer.ms" if is_watchdog else "now + 1000"
    wait = f"""
        function wait(key, began, ms) {{
            setTimeout(() => {{
                const all = flow.get({js(setting.key)}) ?? {{}}, timer = all[key], now = Date.now();
                if (timer?.began !== began || timer.done) return;
                {f"if (timer.due <= now && {AWAY}) timer.due = {postpone};" * needs_broker(setting)}
                if (timer.due > now) return wait(key, began, timer.due - now);
                {when_due}
                {saved(setting)}
                node.send({spent}RED.util.cloneMessage(timer.msg));
                {"wait(key, began, timer.due - now);" if when_due.startswith(_REPEATS) else ""}
            }}, ms);
        }}"""
    start = f"""
        function start() {{
            {KEPT}
            const ms = seconds * 1000, due = Date.now() + ms;
            const runs = all[key] && !all[key].done && all[key].due <= due;
            all[key] = {{ began: runs ? all[key].began : Date.now(), due, ms, {copies}msg: kept }};
            if (!runs) wait(key, all[key].began, ms);
        }}
        function update() {{
            {KEPT}
            all[key].msg = kept;
        }}"""
    if "update()" not in code:
        start = start.partition("function update")[0]
    resume = f"""
        for (const [key, timer] of Object.entries(flow.get({js(setting.key)}) ?? {{}})) {{
            {"if (timer.due < Date.now()) timer.due = Date.now() + timer.ms;" if is_watchdog else ""}
            wait(key, timer.began, {AFTER_START_MS});
        }}"""
    return script(
        about,
        opened(setting),
        on_reset(setting, "node.send([null, reply]);" if step.do == "timer" else ""),
        code,
        saved(setting),
        start,
        wait,
        outputs=2 + bool(spent),
        settings={"seconds": step.seconds, **numbers},
        on_start="\n".join([*_awaited(step, setting), lines(resume), lines(wait)]),
    )


def _awaited(step: Step, setting: Setting) -> list[str]:
    """On Start code that begins the wait for what has never been heard. A wildcard names no device."""
    first = {
        "/" + topic * (setting.per == "topic"): {"topic": topic, "payload": "unknown"}
        for topic in setting.topics
        if setting.per == "all" or not has_wildcard(topic)
    }
    code = f"""
        const all = flow.get({js(setting.key)}) ?? {{}}, ms = seconds * 1000;
        for (const [key, msg] of Object.entries({js(first)})) {{
            all[key] ??= {{ began: Date.now(), due: Date.now() + ms, ms, msg }};
        }}
        {saved(setting)}"""
    return [*setting_lines({"seconds": step.seconds}), lines(code)] if first else []


def _timer(step: Step, setting: Setting) -> list[Node]:
    code = (
        "if (!all[key] || !msg.retain) start();"
        if step.again == "restart"
        else "all[key] ? update() : start();"
    )
    about = "sends when the time is up. Output 2: a reset stopped it."
    if step.number:
        about, when_due = f"{about} Output 3: its last round.", f"{_REPEATS} if (--timer.count < 1) {_ENDS}"
        return [_timed(about, step, setting, code, when_due, numbers={"count": step.number})]
    return [_timed(about, step, setting, code, _REPEATS if step.repeat else _ENDS)]


def _check_timer(step: Step) -> None:
    if step.number and not step.repeat:
        raise ValueError("timer takes number only with repeat")


def pace_of(ramp: Step) -> tuple[float, float]:
    """The size of its steps, and the seconds between them."""
    if ramp.first is None or ramp.last is None or ramp.first == ramp.last:
        raise ValueError("ramp needs a first and another last")
    if not (ramp.seconds or ramp.lasting):
        raise ValueError("ramp needs amount and unit, or lasting")
    span, by = abs(ramp.last - ramp.first), abs(ramp.by or 0)
    if not ramp.lasting:
        return by or 1, ramp.seconds
    if by:
        seconds = ramp.lasting / math.ceil(round(span / by, 9))
        if ramp.seconds and abs(ramp.lasting - ramp.lasting / seconds * ramp.seconds) > ramp.seconds:
            raise ValueError("steps of that size and interval do not last that long")
        return by, ramp.seconds or seconds
    # Whole steps where they are fine enough, and at most one a second.
    count = min(span if 10 <= span <= 255 and not span % 1 else 100 if span > 10 else 10, ramp.lasting)
    count = max(round(ramp.lasting / ramp.seconds if ramp.seconds else count), 1)
    return span / count, ramp.seconds or ramp.lasting / count


def _ramp(step: Step, setting: Setting) -> list[Node]:
    by, seconds = pace_of(step)
    code = """
        if (all[key] || msg.retain) return null;
        msg.payload = first;
        start();
        node.send(msg);"""
    when_due = f"""{_REPEATS}
                timer.steps = (timer.steps ?? 0) + 1;
                const span = timer.last - timer.first, gone = timer.steps * timer.by;
                const isOver = gone >= Math.abs(span) - 1e-9;
                timer.msg.payload = isOver ? timer.last : +(timer.first + Math.sign(span) * gone).toFixed(10);
                if (isOver) {_ENDS}"""
    paced = step.model_copy(update={"amount": seconds, "unit": "seconds"})
    numbers = {"first": step.first, "last": step.last, "by": by}
    return [
        _timed("goes from one number to another in steps.", paced, setting, code, when_due, numbers=numbers)
    ]


def _silent_for(step: Step, setting: Setting) -> list[Node]:
    code = """
        if (all[key]?.done && !msg.retain) node.send([null, msg]);
        all[key] && msg.retain ? update() : start();"""
    about = "sends when messages have stopped. Output 2: they are back."
    return [_timed(about, step, setting, code, _STAYS_DONE, is_watchdog=True)]


def tested(step: Step, setting: Setting) -> Node:
    """One wire takes all three outcomes to the timer, so that none overtakes another."""
    return testing(step, setting, "msg.holds = holds;\nreturn msg;", 1) | {"role": "test"}


def _stays(step: Step, setting: Setting) -> list[Node]:
    code = """
        if (msg.holds) all[key] ? update() : start();
        else delete all[key];
        if (msg.holds === false) node.send([null, msg]);"""
    about = "sends when the condition has held that long. Output 2: it is false."
    return [tested(step, setting), _timed(about, step, setting, code, _ENDS)]


def _crosses(step: Step, setting: Setting) -> list[Node]:
    about = "sends once when the condition has become true. Output 2: it is false again."
    # What has changed is news, though a retained message told of it.
    ends = """
        if (msg.holds === false && all[key]?.done) node.send([null, { ...msg, retain: false }]);
        if (msg.holds === false || (!msg.holds && !all[key]?.done)) delete all[key];"""
    if step.seconds:
        code = f"{ends}\n        if (msg.holds) all[key] ? update() : start();"
        return [tested(step, setting), _timed(about, step, setting, code, _STAYS_DONE)]
    begins = """
        if (msg.holds && !all[key]) {
            all[key] = { done: true };
            node.send({ ...msg, retain: false });
        }"""
    return [tested(step, setting), script(about, opened(setting), ends, begins, saved(setting), outputs=2)]


def _delay(step: Step, setting: Setting) -> list[Node]:
    if "respond" in setting.leads_to:
        # A caller cannot be stored, and would not wait through a restart.
        wait = {"timeout": decimal(step.amount), "timeoutUnits": step.unit}
        return [{"type": "delay", "pauseType": "delay", **wait}]
    queue = f"flow.get({js(setting.key)}) ?? []"
    waits = f"""
        function wait(ms) {{
            setTimeout(() => {{
                const queue = {queue};
                {f"if (queue.length && {AWAY}) return wait(1000);" * needs_broker(setting)}
                while (queue[0]?.due <= Date.now()) node.send(queue.shift().msg);
                flow.set({js(setting.key)}, queue);
                if (queue.length) wait(queue[0].due - Date.now());
            }}, ms);
        }}"""
    code = f"""
        {KEPT}
        const queue = msg.reset ? [] : {queue};
        if (!msg.reset) queue.push({{ due: Date.now() + seconds * 1000, msg: kept }});
        flow.set({js(setting.key)}, queue);
        if (queue.length === 1) wait(seconds * 1000);"""
    on_start = f"if (({queue}).length) wait({AFTER_START_MS});\n{lines(waits)}"
    return [
        script("holds each message back.", code, waits, settings={"seconds": step.seconds}, on_start=on_start)
    ]


KINDS = (
    Kind(
        "stays",
        "Timers and memory",
        f"{CONDITION} amount unit per?",
        "passes each time that the condition has held that long",
        _stays,
        forks=True,
        hears="states",
        per="topic",
        keeps="timer",
    ),
    Kind(
        "crosses",
        "Timers and memory",
        f"{CONDITION} amount? unit? per?",
        "passes once when it becomes true (and has held that long), and else once when it is false again",
        _crosses,
        forks=True,
        hears="states",
        keeps="state",
    ),
    Kind(
        "silent_for",
        "Timers and memory",
        "amount unit from_start? per?",
        'passes when messages stop (with from_start, or never come), and "id:1" when they are back',
        _silent_for,
        hears="states",
        per="topic",
        keeps="timer",
    ),
    Kind(
        "delay",
        "Timers and memory",
        "amount unit",
        "holds each message",
        _delay,
        hears="events",
        keeps="timer",
    ),
    Kind(
        "timer",
        "Timers and memory",
        "amount unit again? repeat? number? per?",
        'passes when the time is up, and "id:1" when a reset stops it. A message restarts it by default. '
        'With repeat, round `number` is the last, and leaves by "id:2"',
        _timer,
        _check_timer,
        resets=True,
        hears="events",
        keeps="timer",
    ),
    Kind(
        "ramp",
        "Timers and memory",
        "first last by? amount? unit? lasting? per?",
        "sends first, then a step at each interval, or evenly for `lasting` seconds",
        _ramp,
        pace_of,
        resets=True,
        hears="events",
        keeps="timer",
    ),
)
