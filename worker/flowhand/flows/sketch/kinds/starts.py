"""The steps that start a flow."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.sketch.clock import SUN, clock, is_listed, limit_minutes, moment, time_settings
from flowhand.flows.sketch.connection import AWAY, needs_broker
from flowhand.flows.sketch.fields import inside_payload, javascript, reference
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.numbers import decimal
from flowhand.flows.sketch.payloads import payload
from flowhand.flows.sketch.readings import testing
from flowhand.flows.sketch.scripts import MARK, js, lines, script, setting_lines
from flowhand.flows.sketch.switches import switch_for, tested

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

_SCHEDULE = "the schedule is under On Start. The button before this node runs the flow at once."
_BUTTON = {"type": "inject", "props": [{"p": "payload"}], "payload": "", "payloadType": "date"}
# A restart takes less than this, and what is older may no longer be wanted.
_MADE_UP_MINUTES = 5
_HOUR = 3600
_NEXT_TIME = "(Math.floor((after + ahead) / interval) + 1) * interval"
_NEXT_TIME_SHIFTED = (
    "(Math.floor((after + ahead - every_offset * MINUTE) / interval) + 1) * interval + every_offset * MINUTE"
)
_NEXT_SHARP = """
    function next(after) {
        const interval = every_seconds * 1000, ahead = local(after) - Math.floor(after / MINUTE) * MINUTE;
        let time = NEXT_TIME;
        // These keep their pace through a change of summer time. Longer ones keep their times of day.
        if (interval <= 60 * MINUTE) return time - ahead;
        for (; ; time += interval) {
            const ms = moment(time - time % DAY, `0:${Math.round(time % DAY / MINUTE)}`);
            if (ms > after) return ms;
        }
    }"""


def is_schedule(node: Node) -> bool:
    """Whether it is the function node of an `at` or `every` step, which sends by itself."""
    return text(node, "func").startswith(MARK + _SCHEDULE)


def _heard(step: Step, setting: Setting) -> list[Node]:
    """What follows the listener, which the steps on one topic share."""
    if step.has_test and setting.in_order:
        current = step.model_copy(update={"topic": ""})
        return [testing(current, setting, "return holds ? msg : null;", 1) | {"role": "test"}]
    if step.has_test:
        return [switch_for(step.field, step.operator, step.value, step.upper) | {"role": "test"}]
    if inside_payload(step.field) == "":
        return []
    has_it = {"type": "switch", **tested(step.field), "rules": [{"t": "nnull"}], "outputs": 1}
    if setting.in_order:
        code = f"return ({javascript(step.field)} ?? null) === null ? null : msg;"
        has_it = script("drops a message without the field.", code)
    return [
        has_it | {"role": "test"},
        *(node | {"role": "take"} for node in payload(reference(step.field), step.field)),
    ]


def _endpoint(step: Step, _: Setting) -> list[Node]:
    return [{"type": "http in", "method": step.method.lower(), "url": f"/{step.path.lstrip('/')}"}]


def counts_in_context(step: Step) -> bool:
    """An inject counts anew at each restart, so with a long interval it might never fire."""
    return step.do == "every" and not step.sharp and step.seconds >= _HOUR


def _at(step: Step, setting: Setting) -> list[Node]:
    """An inject's own schedule would follow the zone of Node-RED's machine."""
    limits = {name: time for name in ("earliest", "latest") if (time := getattr(step, name))}
    ms = "own"
    for name, time in limits.items():
        day = "day + DAY" if limit_minutes(step.time, time) >= 1440 else "day"
        ms = f"Math.{'max' if name == 'earliest' else 'min'}({ms}, moment({day}, {name}))"
    # Where the sun stays up or down, a limit still comes.
    happens = [f"({is_listed(step)})"] * bool(step.days)
    happens += ["(sun(day).happens || ms !== own)"] * (step.time in SUN)
    following = f"""
        function next(after) {{
            for (let day = Math.floor(local(after) / DAY - 2) * DAY; day < after + 800 * DAY; day += DAY) {{
                const own = {moment("time", step.time, step.offset)}, ms = {ms};
                if ({" && ".join(["ms > after", *happens])}) return ms;
            }}
            return after + 800 * DAY;
        }}"""
    return _by_the_clock(step, setting, time_settings("time", step.time, step.offset) | limits, following)


def _check_limits(step: Step) -> None:
    if (step.earliest or step.latest) and step.time not in SUN:
        raise ValueError("earliest and latest go with sunrise or sunset")
    minutes = [limit_minutes(step.time, time) for time in (step.earliest, step.latest) if time]
    if minutes != sorted(minutes):
        raise ValueError("earliest is after latest")


def _every(step: Step, setting: Setting) -> list[Node]:
    settings = {"every_seconds": step.seconds}
    if step.sharp and step.offset:
        shifted = _NEXT_SHARP.replace("NEXT_TIME", _NEXT_TIME_SHIFTED)
        return _by_the_clock(step, setting, settings | {"every_offset": step.offset}, shifted)
    if step.sharp:
        return _by_the_clock(step, setting, settings, _NEXT_SHARP.replace("NEXT_TIME", _NEXT_TIME))
    if not counts_in_context(step):
        return [_BUTTON | {"repeat": decimal(step.seconds)}]
    code = f"""
        const MINUTE = 60000, interval = every_seconds * 1000;
        const next = (after) => due + (Math.floor((after - due) / interval) + 1) * interval;
        // The count goes on through a restart. What came due meanwhile is made up once.
        let due = Math.min(flow.get({js(setting.key)}) ?? Infinity, Date.now() + interval);"""
    return _schedule(setting, settings, lines(code), is_late=True)


def _check_sharp(step: Step) -> None:
    if step.offset and not step.sharp:
        raise ValueError("offset needs sharp")
    if step.sharp and (not step.seconds or step.seconds % 1 or 24 * _HOUR % step.seconds):
        raise ValueError("sharp needs an interval that divides the day, such as 15 minutes or 6 hours")


def _by_the_clock(step: Step, setting: Setting, settings: Mapping[str, object], following: str) -> list[Node]:
    above, below = clock(step, setting)
    resume = f"""
        // A time that came while Node-RED was down counts, unless the schedule has changed since.
        let due = flow.get({js(setting.key)});
        if (!(due < Date.now() && next(due - 1) === due)) due = next(Date.now());"""
    code = "\n".join([above, lines(following), below, lines(resume)])
    return _schedule(setting, settings, code, is_late=step.late)


def _schedule(setting: Setting, settings: Mapping[str, object], code: str, *, is_late: bool) -> list[Node]:
    """`code` gives `due`, and `next` for the time after a given one."""
    in_time = "" if is_late else f"if (now - due < {_MADE_UP_MINUTES} * MINUTE) "
    waits = f"if (due <= now && {AWAY}) return setTimeout(wake, 1000);" * needs_broker(setting)
    wake = f"""
        function wake() {{
            const now = Date.now();
            {waits}
            if (due <= now) {{
                {in_time}node.send({{ payload: now }});
                due = next(now);
            }}
            flow.set({js(setting.key)}, due);
            // It looks again each hour, since the machine's clock may be set meanwhile.
            setTimeout(wake, Math.min(due - now, 60 * MINUTE));
        }}
        setTimeout(wake, 1000);"""
    on_start = "\n".join([*setting_lines(settings), code, lines(wake)])
    return [_BUTTON | {"role": "button"}, script(_SCHEDULE, "return msg;", on_start=on_start)]


KINDS = (
    Kind(
        "on_mqtt",
        "Starts",
        "topic field? is? value? upper?",
        "each new message, or each that passes the test",
        _heard,
    ),
    Kind("watch", "Starts", "topic field?", "follows a state, so its retained message counts too", _heard),
    Kind("on_http", "Starts", "method? path", "", _endpoint),
    Kind(
        "every",
        "Starts",
        "amount unit sharp? offset?",
        "sharp is by the clock, as on the hour, plus offset minutes",
        _every,
        _check_sharp,
    ),
    Kind(
        "at",
        "Starts",
        "time offset? earliest? latest? days? late?",
        '"07:30", sunrise or sunset, plus offset minutes. late makes up a missed time, for switching off',
        _at,
        _check_limits,
    ),
)
