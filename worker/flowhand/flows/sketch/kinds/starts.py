"""The steps that start a flow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.sketch.clock import SUN, clock, is_listed, moment, time_settings
from flowhand.flows.sketch.connection import AWAY, needs_broker
from flowhand.flows.sketch.fields import inside_payload, reference
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.numbers import decimal
from flowhand.flows.sketch.payloads import payload
from flowhand.flows.sketch.scripts import MARK, js, lines, script, setting_lines
from flowhand.flows.sketch.switches import switch_for, tested

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

_SCHEDULE = "the schedule is under On Start. The button before this node runs the flow at once."
_BUTTON = {"type": "inject", "props": [{"p": "payload"}], "payload": "", "payloadType": "date"}
# A restart takes less than this, and what is older may no longer be wanted.
_MADE_UP_MINUTES = 5


def is_schedule(node: Node) -> bool:
    """Whether it is the function node of an `at` step, which sends by itself."""
    return text(node, "func").startswith(MARK + _SCHEDULE)


def _heard(step: Step, _: Setting) -> list[Node]:
    """What follows the listener, which the steps on one topic share."""
    if step.has_test:
        return [switch_for(step.field, step.operator, step.value, step.upper) | {"role": "test"}]
    if inside_payload(step.field) == "":
        return []
    has_it = {"type": "switch", **tested(step.field), "rules": [{"t": "nnull"}], "outputs": 1, "role": "test"}
    return [has_it, *(node | {"role": "take"} for node in payload(reference(step.field), step.field))]


def _endpoint(step: Step, _: Setting) -> list[Node]:
    return [{"type": "http in", "method": step.method.lower(), "url": f"/{step.path.lstrip('/')}"}]


def _at(step: Step, setting: Setting) -> list[Node]:
    """An inject's own schedule would follow the zone of Node-RED's machine."""
    above, below = clock(step, setting)
    happens = [f"({is_listed(step)})"] * bool(step.days) + ["sun(day).happens"] * (step.time in SUN)
    in_time = "" if step.late else f"if (now - due < {_MADE_UP_MINUTES} * MINUTE) "
    waits = f"if (due <= now && {AWAY}) return setTimeout(wake, 1000);" * needs_broker(setting)
    own = f"""
        function next(after) {{
            for (let day = Math.floor(local(after) / DAY - 2) * DAY; day < after + 800 * DAY; day += DAY) {{
                const ms = {moment("time", step.time, step.offset)};
                if ({" && ".join(["ms > after", *happens])}) return ms;
            }}
            return after + 800 * DAY;
        }}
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
        // A time that came while Node-RED was down counts, unless the schedule has changed since.
        let due = flow.get({js(setting.key)});
        if (!(due < Date.now() && next(due - 1) === due)) due = next(Date.now());
        setTimeout(wake, 1000);"""
    settings = setting_lines(time_settings("time", step.time, step.offset))
    on_start = "\n".join([*settings, above, lines(own), below])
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
    Kind("every", "Starts", "amount unit", "", lambda step, _: [_BUTTON | {"repeat": decimal(step.seconds)}]),
    Kind(
        "at",
        "Starts",
        "time offset? days? late?",
        '"07:30", sunrise or sunset, plus offset minutes. late makes up a missed time, for switching off',
        _at,
    ),
)
