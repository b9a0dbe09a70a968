"""The steps that remember what has happened."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.payloads import setter
from flowhand.flows.sketch.placeholders import fields_in, typed_value
from flowhand.flows.sketch.readings import state_key
from flowhand.flows.sketch.scripts import js, limiting, on_reset, opened, saved, script

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

NO_EVENT = "if (msg.retain) return null;"
_MOST_OUTPUTS = 20


def _remember(step: Step, setting: Setting) -> list[Node]:
    own, before, value = replace(setting, key=state_key(step.called)), [], "msg.payload"
    if any(fields_in(step.message)):
        before, value = [setter("state", *typed_value(step.message)) | {"role": "message"}], "msg.state"
    elif step.message not in (None, ""):
        value = js(step.message)
    too_soon, passed = limiting(step.limit, setting)
    code = f"""
        const value = {value};
        {"if (RED.util.compareObjects(all[key]?.payload, value)) return null;" if step.once else ""}
        all[key] = RED.util.cloneMessage({{ payload: value, at: Date.now() }});
        {saved(own)}
        {passed}
        return {"{ ...msg, retain: false }" if step.once else "msg"};"""
    about = "stores a state, and goes on" + (" only if that changes it." if step.once else ".")
    return [*before, script(about, opened(own), too_soon, code)]


def _latch(step: Step, setting: Setting) -> list[Node]:
    too_soon, passed = limiting(step.limit, setting)
    code = f"""
        if (all[key]) return null;
        all[key] = true;
        {saved(setting)}
        {passed}
        return {{ ...msg, retain: false }};"""
    about = "passes one message, and no more until a reset. Output 2: that reset."
    reset = on_reset(setting, "node.send([null, reply]);")
    return [script(about, opened(setting), reset, too_soon, code, outputs=2)]


def _toggle(step: Step, setting: Setting) -> list[Node]:
    outputs = step.number or 2
    code = f"""
        const turn = (all[key] ?? 0) % {outputs};
        all[key] = turn + 1;
        {saved(setting)}
        return [...Array(turn).fill(null), msg];"""
    about = "each message leaves by the next output."
    return [script(about, opened(setting), on_reset(setting), NO_EVENT, code, outputs=outputs)]


def _check_toggle(step: Step) -> None:
    if step.number == 1 or step.number > _MOST_OUTPUTS:
        raise ValueError(f"toggle has 2 to {_MOST_OUTPUTS} outputs")


def _times(step: Step, setting: Setting) -> list[Node]:
    if step.seconds:
        counted = "[...(all[key] ?? []), Date.now()].filter((at) => Date.now() - at <= seconds * 1000)"
        settings, so_far = {"count": step.number, "seconds": step.seconds}, "all[key].length"
    else:
        counted, settings, so_far = "(all[key] ?? 0) + 1", {"count": step.number}, "all[key]"
    code = f"""
        all[key] = {counted};
        const isReached = {so_far} >= count;
        if (isReached) delete all[key];
        {saved(setting)}
        return isReached ? msg : null;"""
    about = "passes when that many messages have come, and counts anew."
    return [script(about, opened(setting), on_reset(setting), NO_EVENT, code, settings=settings)]


def _count(step: Step, setting: Setting) -> list[Node]:
    own = replace(setting, key=state_key(step.called)) if step.called else setting
    settings = {
        name: each
        for name in ("first", "by", "floor", "ceiling")
        if (each := getattr(step, name)) is not None
    }
    first = next((name for name in ("first", "floor") if name in settings), "0")
    value = (
        f"(all[key]?.payload ?? {first}) {'-' if step.direction == 'down' else '+'} {'by' if step.by else 1}"
    )
    value = f"tidy({value})" if settings else value
    for name, bound in (("floor", "max"), ("ceiling", "min")):
        value = f"Math.{bound}({value}, {name})" if name in settings else value
    code = f"""
        msg.payload = {value};
        all[key] = {{ payload: msg.payload, at: Date.now() }};
        {saved(own)}
        return msg;"""
    reset = on_reset(own, f"node.send([null, {{ ...reply, payload: {first} }}]);")
    parts = (opened(own), reset, NO_EVENT, code)
    return [script("counts messages.", *parts, outputs=1 + setting.is_reset, settings=settings)]


def _check_count(step: Step) -> None:
    if step.by is not None and step.by <= 0:
        raise ValueError("by is over 0: to count down, give direction")
    if step.floor is not None and step.ceiling is not None and step.floor >= step.ceiling:
        raise ValueError("floor is below ceiling")


def _tally(_: Step, setting: Setting) -> list[Node]:
    """A device that was once counted stays known, so that its idle period is sent as 0."""
    is_apart = setting.per == "device"
    keys = 'key === "/" ? Object.keys(all) : [key]' if is_apart else "Object.keys(all)"
    code = f"""
        if (msg.reset) {{
            delete msg.reset;
            for (const own of {"[key]" if setting.per == "all" else keys}) {{
                node.send({{ ...msg{", device: own.slice(1)" * is_apart}, payload: all[own] ?? 0 }});
                all[own] = 0;
            }}
        }} else if (!msg.retain) all[key] = (all[key] ?? 0) + 1;"""
    return [script("at each reset, sends the count since the last.", opened(setting), code, saved(setting))]


KINDS = (
    Kind(
        "latch",
        "Timers and memory",
        "limit? per?",
        'passes one message until a reset, which leaves by "id:1" if it was set',
        _latch,
        resets=True,
        keeps="state",
    ),
    Kind(
        "remember",
        "Timers and memory",
        "as message? once? limit? per?",
        "stores a state. With once, passes only if that changes it",
        _remember,
        keeps="state",
    ),
    Kind(
        "toggle",
        "Timers and memory",
        "number? per?",
        "each message leaves by the next of its 2 or more outputs",
        _toggle,
        _check_toggle,
        forks=True,
        resets=True,
        hears="events",
        keeps="state",
    ),
    Kind(
        "times",
        "Timers and memory",
        "number amount? unit? per?",
        "passes at each Nth message (within that time)",
        _times,
        resets=True,
        hears="events",
        keeps="count",
    ),
    Kind(
        "count",
        "Values",
        "as? direction? first? by? floor? ceiling? per?",
        "steps with the same `as` share one count",
        _count,
        _check_count,
        resets=True,
        hears="events",
        per="all",
        keeps="count",
    ),
    Kind(
        "tally",
        "Values",
        "per?",
        "at each reset, sends how many messages have come since the last",
        _tally,
        resets=True,
        hears="events",
        keeps="count",
    ),
    Kind(
        "reset",
        "Outputs",
        "of quiet?",
        "stops or empties the step with that id. With quiet, a run_time sends nothing",
        lambda step, _: [setter("reset", *(("quiet", "str") if step.quiet else ("true", "bool")))],
    ),
)
