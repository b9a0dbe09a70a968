"""The steps that let some messages go on."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.sketch.clock import TIME, clock, ends_next_day, is_listed, moment, time_settings
from flowhand.flows.sketch.kind import CONDITION, Kind, Setting
from flowhand.flows.sketch.readings import counting, testing
from flowhand.flows.sketch.scripts import limiting, on_reset, opened, saved, script
from flowhand.flows.sketch.switches import switch_for

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step


def _if(step: Step, setting: Setting) -> list[Node]:
    outputs = max(setting.used, default=0) + 1
    if step.is_current and not (step.parts or step.minus or step.negated or setting.in_order) and outputs < 3:
        return [switch_for(step.field, step.operator, step.value, step.upper, has_else=outputs > 1)]
    ports = [f"holds === {outcome} ? msg : null" for outcome in ("true", "false", "undefined")[:outputs]]
    return [testing(step, setting, f"return [{', '.join(ports)}];", len(ports))]


def _how_many(step: Step, setting: Setting) -> list[Node]:
    code = """
        msg.payload = each.filter((holds) => holds === true).length;
        const unknown = each.filter((holds) => holds === undefined).length;
        if (unknown === each.length) return null;"""
    if not step.number:
        return [counting(step, setting, [code, "return msg;"], {})]
    ports = "return msg.payload >= count ? [msg, null] : [null, msg.payload + unknown < count ? msg : null];"
    return [counting(step, setting, [code, ports], {"count": step.number})]


def _check_how_many(step: Step) -> None:
    parts = step.parts or [step]
    if step.parts and step.negated:
        raise ValueError("how_many takes not in each of its conditions")
    if step.number > len(parts) and not any(each.devices for each in parts):
        raise ValueError("number is more than there are conditions")


def _during(step: Step, setting: Setting) -> list[Node]:
    start, end = step.source or "00:00", step.to or "00:00"
    if step.uses_sun or step.from_offset or step.to_offset:
        overnight = not step.to or ends_next_day(start, step.from_offset, end, step.to_offset)
        last_day = "day + DAY" if overnight else "day"
    else:
        # Read as it runs, so that it stays right when either time is edited.
        last_day = 'to.padStart(5, "0") > from.padStart(5, "0") ? day : day + DAY'
    above, below = clock(step, setting)
    code = f"""
        const now = Date.now(), inside = [today() - DAY, today(), today() + DAY].some((day) =>
            {f"({is_listed(step)}) &&" if step.days else ""}
            now >= {moment("from", start, step.from_offset)} &&
            now < {moment("to", end, step.to_offset, last_day)}{" + 1000" * step.sharp});
        return {"!" * step.negated}inside ? [msg, null] : [null, msg];"""
    settings = time_settings("from", start, step.from_offset) | time_settings("to", end, step.to_offset)
    about = (
        "outside the time window, or inside it." if step.negated else "inside the time window, or outside it."
    )
    return [script(about, above, code, below, outputs=2, settings=settings)]


def _check_window(step: Step) -> None:
    if not (step.source or step.to or step.days):
        raise ValueError("during needs from, to or days")
    if not all(re.fullmatch(TIME, time) for time in (step.source, step.to) if time):
        raise ValueError("from and to are times such as 07:30, sunrise or sunset")


def _cheapest(step: Step, setting: Setting) -> list[Node]:
    """The list is spread over the day as it really is, so the 23 or 25 hours of a clock change fit too."""
    above, below = clock(step, setting)
    code = """
        const prices = Array.isArray(msg.payload) ? msg.payload.map((each) => numberIn(each)) : [];
        if (!prices.length || prices.includes(undefined)) return [null, null, msg];
        const start = moment(today(), "00:00"), end = moment(today() + DAY, "00:00");
        const slot = (end - start) / prices.length, now = Math.floor((Date.now() - start) / slot);
        const before = prices.filter((each, at) => each < prices[now] || (each === prices[now] && at < now));
        const spent = before.length * slot + (Date.now() - start - now * slot);
        return spent < seconds * 1000 ? [msg, null, null] : [null, msg, null];"""
    about = "in the day's cheapest time, or outside it. Output 3: the payload is no list of prices."
    return [script(about, above, code, below, outputs=3, settings={"seconds": step.seconds})]


def _check_cheapest(step: Step) -> None:
    if step.seconds >= 86_400:
        raise ValueError("cheapest takes less than a day")


def _only_changes(step: Step, setting: Setting) -> list[Node]:
    """The stock filter node forgets at each restart."""
    too_soon, passed = limiting(step.limit, setting)
    code = f"""
        if (msg.payload === undefined) return null;
        if (RED.util.compareObjects(plain(all[key]), plain(msg.payload))) return null;
        all[key] = RED.util.cloneMessage(msg).payload;
        {saved(setting)}
        {passed}
        return msg;
        function plain(value) {{
            return numberIn(value) ?? truthIn(value) ?? value;
        }}"""
    return [script("drops repeats.", opened(setting), too_soon, code)]


def _at_most_every(step: Step, setting: Setting) -> list[Node]:
    has_else = 1 in setting.used
    code = f"""
        if (Math.abs(Date.now() - all[key]) < seconds * 1000) return {"[null, msg]" if has_else else "null"};
        all[key] = Date.now();
        {saved(setting)}
        return msg;"""
    about, settings = "drops what comes too soon.", {"seconds": step.seconds}
    return [script(about, opened(setting), on_reset(setting), code, outputs=1 + has_else, settings=settings)]


KINDS = (
    Kind("if", "Filters", CONDITION, "", _if, forks=True),
    Kind(
        "how_many",
        "Filters",
        f"{CONDITION} number?",
        "the number of its conditions or devices that hold. With number, passes if that many do",
        _how_many,
        _check_how_many,
        forks=True,
    ),
    Kind(
        "else",
        "Filters",
        "",
        "goes on with the second output of the last if, during, stays, crosses or toggle, or of `after`",
        lambda *_: [],
    ),
    Kind(
        "during",
        "Filters",
        "from? to? from_offset? to_offset? days? not? sharp?",
        "inside a window of times as in at. sharp includes its end",
        _during,
        _check_window,
        forks=True,
    ),
    Kind(
        "cheapest",
        "Filters",
        "amount unit",
        "passes in that much of the day's cheapest time. The payload is the list of today's prices",
        _cheapest,
        _check_cheapest,
        forks=True,
    ),
    Kind("only_changes", "Filters", "limit? per?", "", _only_changes, per="topic", keeps="state"),
    Kind(
        "at_most_every",
        "Filters",
        "amount unit per?",
        "",
        _at_most_every,
        resets=True,
        per="all",
        keeps="state",
    ),
)
