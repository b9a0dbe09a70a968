"""The steps that wait. The stock trigger and delay nodes forget at a restart, and these go on."""

from __future__ import annotations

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
_KEPT = "const { retain, heard, holds, req, res, ...kept } = msg;"
# Time for the broker's state and its retained messages to arrive.
_AFTER_START_MS = 1000
_ENDS = "delete all[key];"
_STAYS_DONE = "timer.done = true;"
_REPEATS = "timer.due = (timer.due + timer.ms > now ? timer.due : now) + timer.ms;"


def _timed(
    about: str, step: Step, setting: Setting, code: str, when_due: str, *, is_watchdog: bool = False
) -> Node:
    """`code` deals with a message, and may call `start`. On Start has its own copy of `wait`, and resumes."""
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
                node.send(RED.util.cloneMessage(timer.msg));
                {"wait(key, began, timer.due - now);" if when_due == _REPEATS else ""}
            }}, ms);
        }}"""
    start = f"""
        function start() {{
            {_KEPT}
            const ms = seconds * 1000, due = Date.now() + ms;
            const runs = all[key] && !all[key].done && all[key].due <= due;
            all[key] = {{ began: runs ? all[key].began : Date.now(), due, ms, msg: kept }};
            if (!runs) wait(key, all[key].began, ms);
        }}
        function update() {{
            {_KEPT}
            all[key].msg = kept;
        }}"""
    if "update()" not in code:
        start = start.partition("function update")[0]
    resume = f"""
        for (const [key, timer] of Object.entries(flow.get({js(setting.key)}) ?? {{}})) {{
            {"if (timer.due < Date.now()) timer.due = Date.now() + timer.ms;" if is_watchdog else ""}
            wait(key, timer.began, {_AFTER_START_MS});
        }}"""
    return script(
        about,
        opened(setting),
        on_reset(setting, "node.send([null, reply]);" if step.do == "timer" else ""),
        code,
        saved(setting),
        start,
        wait,
        outputs=2,
        settings={"seconds": step.seconds},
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
    return [_timed(about, step, setting, code, _REPEATS if step.repeat else _ENDS)]


def _silent_for(step: Step, setting: Setting) -> list[Node]:
    code = """
        if (all[key]?.done && !msg.retain) node.send([null, msg]);
        all[key] && msg.retain ? update() : start();"""
    about = "sends when messages have stopped. Output 2: they are back."
    return [_timed(about, step, setting, code, _STAYS_DONE, is_watchdog=True)]


def _tested(step: Step, setting: Setting) -> Node:
    """One wire takes all three outcomes to the timer, so that none overtakes another."""
    return testing(step, setting, "msg.holds = holds;\nreturn msg;", 1) | {"role": "test"}


def _stays(step: Step, setting: Setting) -> list[Node]:
    code = """
        if (msg.holds) all[key] ? update() : start();
        else delete all[key];
        if (msg.holds === false) node.send([null, msg]);"""
    about = "sends when the condition has held that long. Output 2: it is false."
    return [_tested(step, setting), _timed(about, step, setting, code, _ENDS)]


def _crosses(step: Step, setting: Setting) -> list[Node]:
    about = "sends once when the condition has become true. Output 2: it is false again."
    # What has changed is news, though a retained message told of it.
    ends = """
        if (msg.holds === false && all[key]?.done) node.send([null, { ...msg, retain: false }]);
        if (msg.holds === false || (!msg.holds && !all[key]?.done)) delete all[key];"""
    if step.seconds:
        code = f"{ends}\n        if (msg.holds) all[key] ? update() : start();"
        return [_tested(step, setting), _timed(about, step, setting, code, _STAYS_DONE)]
    begins = """
        if (msg.holds && !all[key]) {
            all[key] = { done: true };
            node.send({ ...msg, retain: false });
        }"""
    return [_tested(step, setting), script(about, opened(setting), ends, begins, saved(setting), outputs=2)]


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
        {_KEPT}
        const queue = msg.reset ? [] : {queue};
        if (!msg.reset) queue.push({{ due: Date.now() + seconds * 1000, msg: kept }});
        flow.set({js(setting.key)}, queue);
        if (queue.length === 1) wait(seconds * 1000);"""
    on_start = f"if (({queue}).length) wait({_AFTER_START_MS});\n{lines(waits)}"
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
        "amount unit again? repeat? per?",
        'passes when the time is up, and "id:1" when a reset stops it. A message restarts it by default',
        _timer,
        resets=True,
        hears="events",
        keeps="timer",
    ),
)
