"""The steps that measure time, in seconds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.sketch.connection import AWAY, needs_broker
from flowhand.flows.sketch.kind import CONDITION, Kind, Setting
from flowhand.flows.sketch.kinds.memory import NO_EVENT
from flowhand.flows.sketch.kinds.timers import AFTER_START_MS, KEPT, tested
from flowhand.flows.sketch.scripts import js, lines, on_reset, opened, saved, script, setting_lines

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step


def _stopwatch(_: Step, setting: Setting) -> list[Node]:
    reset = on_reset(setting, "node.send({ ...reply, payload: (Date.now() - old) / 1000 });")
    about = "a message starts it, and a reset sends the seconds since."
    return [script(about, opened(setting), reset, NO_EVENT, "all[key] ??= Date.now();", saved(setting))]


def _run_time(step: Step, setting: Setting) -> list[Node]:
    """`ms` is the total of the runs that have ended, and `since` when the present one began."""
    is_apart, has_limit = setting.per == "device", bool(step.seconds)
    keys = 'key === "/" ? Object.keys(all) : [key]' if is_apart else "Object.keys(all)"
    device = ", device: each.slice(1)" * is_apart
    reset = f"""
        if (msg.reset) {{
            const {{ reset, ...reply }} = msg;
            for (const each of {keys}) {{
                if (!all[each]) continue;
                const payload = Math.round(total(all[each]) / 1000);
                if (reset !== "quiet") node.send([null, {{ ...reply{device}, payload }}]);
                all[each] = {{ ...all[each], ms: 0, done: false, since: all[each].since && Date.now() }};
                {"wait(each, all[each].since, 0);" * has_limit}
            }}
            {saved(setting)}
            return null;
        }}"""
    ended = "if (msg.holds === false && own.ran) node.send({ ...kept, payload: Math.round(own.ms / 1000) });"
    code = f"""
        {KEPT}
        const own = (all[key] ??= {{ ms: 0 }});
        if (msg.holds && !own.since) {{
            Object.assign(own, {{ since: Date.now(), ran: true, msg: kept }});
            {"wait(key, own.since, 0);" * has_limit}
        }}
        if (!msg.holds) Object.assign(own, {{ ms: total(own), since: 0 }});
        {"" if has_limit else ended}
        if (msg.holds === false) own.ran = false;
        {saved(setting)}"""
    total = "function total(own) { return own.ms + (own.since ? Date.now() - own.since : 0); }"
    wait = f"""
        function wait(key, since, ms) {{
            setTimeout(() => {{
                const all = flow.get({js(setting.key)}) ?? {{}}, own = all[key];
                if (!since || own?.since !== since || own.done) return;
                const left = seconds * 1000 - total(own);
                if (left > 0) return wait(key, since, Math.min(left, 3600000));
                {f"if ({AWAY}) return wait(key, since, 1000);" * needs_broker(setting)}
                own.done = true;
                {saved(setting)}
                node.send({{ ...RED.util.cloneMessage(own.msg), payload: Math.round(total(own) / 1000) }});
            }}, ms);
        }}"""
    resume = f"""
        for (const [key, own] of Object.entries(flow.get({js(setting.key)}) ?? {{}})) {{
            wait(key, own.since, {AFTER_START_MS});
        }}"""
    settings = {"seconds": step.seconds} if has_limit else {}
    node = script(
        "adds up the seconds for which the condition holds. Output 2: the total at a reset.",
        *(opened(setting), reset * setting.is_reset, code, total, wait * has_limit),
        outputs=2,
        settings=settings,
        on_start="\n".join([*setting_lines(settings), lines(resume), total, lines(wait)]) * has_limit,
    )
    return [tested(step, setting), node]


KINDS = (
    Kind(
        "stopwatch",
        "Timers and memory",
        "per?",
        "a reset sends the seconds since the first message",
        _stopwatch,
        resets=True,
        hears="events",
        keeps="state",
    ),
    Kind(
        "run_time",
        "Timers and memory",
        f"{CONDITION} amount? unit? per?",
        'the total seconds that it held, after each run or once at that total, and by "id:1" at a reset',
        _run_time,
        resets=True,
        hears="states",
        keeps="count",
    ),
)
