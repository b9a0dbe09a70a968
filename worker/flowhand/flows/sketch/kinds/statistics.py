"""The steps that work over several readings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.sketch.conditions import limit_of
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.kinds.memory import NO_EVENT
from flowhand.flows.sketch.scripts import limiting, on_reset, opened, saved, script

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

NUMBERS_ONLY = "const value = numberIn(msg.payload);\nif (value === undefined) return null;"

_SUM = "%s + %s"
_JOINED = {
    "sum": _SUM,
    "mean": _SUM,
    "product": "%s * %s",
    "min": "Math.min(%s, %s)",
    "max": "Math.max(%s, %s)",
}
# Beyond this many readings in a stretch of time, those that are close together are kept as one.
_EXACT_READINGS = 1000
_MOST_READINGS = 10_000


def statistic_of(how: str, values: str, count: str = "") -> str:
    if how == "spread":
        return f"tidy(Math.max(...{values}) - Math.min(...{values}))"
    total = f"{values}.reduce((a, b) => {_JOINED[how] % ('a', 'b')})"
    return f"tidy({total} / {count or f'{values}.length'})" if how == "mean" else f"tidy({total})"


def _window(**joined: str) -> str:
    """Code that adds `value` to `recent`, the readings of the last `seconds`, in bounded memory."""
    merged = " ".join(
        f"last.{name} = {_JOINED[how] % (f'last.{name}', 'value')};" for name, how in joined.items()
    )
    return f"""
        const now = Date.now(), recent = (all[key] ?? []).filter((each) => now - each.at <= seconds * 1000);
        const last = recent[recent.length - 1];
        // To bound the memory, a flood of readings is kept in slices of a thousandth of the time.
        if (recent.length >= {_EXACT_READINGS} && now - last.at < seconds) {{ last.count += 1; {merged} }}
        else recent.push({{ at: now, count: 1, {", ".join(f"{name}: value" for name in joined)} }});
        all[key] = recent;"""


def _aggregate(step: Step, setting: Setting) -> list[Node]:
    how, settings = step.how or "mean", dict[str, object]()
    if not (step.number or step.amount):
        return [_so_far(how, step.once, setting)]
    if step.do == "aggregate" and step.seconds:
        count = "recent.reduce((sum, each) => sum + each.count, 0)"
        settings["seconds"], kept = step.seconds, _window(value=how)
        result = statistic_of(how, "recent.map((each) => each.value)", count)
    else:
        settings["count"], kept = (
            step.number or step.amount,
            "all[key] = [...(all[key] ?? []), value].slice(-count);",
        )
        result = statistic_of(how, "all[key]")
    parts = (opened(setting), on_reset(setting), NO_EVENT, NUMBERS_ONLY, kept, saved(setting))
    return [
        script(
            f"the {how} of the last readings.",
            *parts,
            f"msg.payload = {result};\nreturn msg;",
            settings=settings,
        )
    ]


def _so_far(how: str, once: bool, setting: Setting) -> Node:
    code = f"""
        const old = all[key], joined = old ? {_JOINED[how] % ("old.value", "value")} : value;
        const count = (old?.count ?? 0) + 1;
        msg.payload = tidy({"joined / count" if how == "mean" else "joined"});
        all[key] = {{ count, value: joined, result: msg.payload }};
        {saved(setting)}
        return {"msg.payload === old?.result ? null : " * once}msg;"""
    parts = (opened(setting), on_reset(setting), NO_EVENT, NUMBERS_ONLY, code)
    return script(f"the {how} of the readings since the last reset.", *parts)


def _check_aggregate(step: Step) -> None:
    if sum(map(bool, (step.number, step.seconds, step.once))) > 1:
        raise ValueError("aggregate takes only one of number, amount and unit, and once")
    if step.number > _MOST_READINGS:
        raise ValueError(f"aggregate keeps {_MOST_READINGS} readings at most: give amount and unit")


def _check_average(step: Step) -> None:
    if step.amount % 1:
        raise ValueError("average needs a whole amount")


def _summary(step: Step, setting: Setting) -> list[Node]:
    how = step.how or "mean"
    if step.seconds:
        return [_looking_back(how, step.seconds, setting)]
    joined = _JOINED[how] % ("old.value", "value")
    result = "old.value / old.count" if how == "mean" else "old.value"
    reset = on_reset(setting, f"node.send({{ ...reply, payload: tidy({result}) }});")
    code = f"""
        const old = all[key];
        all[key] = {{ count: (old?.count ?? 0) + 1, value: old ? {joined} : value }};"""
    about = f"at each reset, sends the {how} of the readings since the last."
    return [script(about, opened(setting), reset, NO_EVENT, NUMBERS_ONLY, code, saved(setting))]


def _looking_back(how: str, seconds: float, setting: Setting) -> Node:
    """A rain gauge says nothing while it is dry, so the sum of no readings is 0. The others have no value."""
    count = "kept.reduce((sum, each) => sum + each.count, 0)"
    result = statistic_of(how, "kept.map((each) => each.value)", count)
    device = ", device: own.slice(1) || msg.device" * (setting.per == "device")
    keys = 'key === "/" ? Object.keys(all) : [key]' if setting.per == "device" else "Object.keys(all)"
    asked = f"""
        if (msg.reset) {{
            delete msg.reset;
            const keys = {keys};
            for (const own of keys.length ? keys : {"[]" if setting.per == "device" else "[key]"}) {{
                const kept = (all[own] ?? []).filter((each) => Date.now() - each.at <= seconds * 1000);
                const payload = kept.length ? {result} : {0 if how == "sum" else "undefined"};
                if (payload !== undefined) node.send({{ ...msg{device}, payload }});
            }}
            return null;
        }}"""
    parts = (opened(setting), asked, NO_EVENT, NUMBERS_ONLY, _window(value=how), saved(setting))
    return script(
        f"at each reset, sends the {how} of the last readings.", *parts, settings={"seconds": seconds}
    )


def _difference(step: Step, setting: Setting) -> list[Node]:
    if step.direction == "up":
        # What a meter has counted while Node-RED was away is news, though a retained message tells of it.
        rise = f"""
            const before = all[key];
            all[key] = value;
            {saved(setting)}
            if (msg.retain && value === before) return null;
            return {{ ...msg, retain: false, payload: Math.max(tidy(value - (before ?? value)), 0) }};"""
        return [script("how far the reading has risen.", opened(setting), NUMBERS_ONLY, rise)]
    code = f"""
        const before = all[key];
        all[key] = value;
        {saved(setting)}
        if (before === undefined || (msg.retain && value === before)) return null;
        msg.payload = tidy(value - before);
        return msg;"""
    return [script("the reading minus the one before.", opened(setting), NUMBERS_ONLY, code)]


def _check_difference(step: Step) -> None:
    if step.direction == "down":
        raise ValueError("difference takes direction: up, or none")


def _no_spikes(step: Step, setting: Setting) -> list[Node]:
    """A level that lasts is no spike. Without that, one true jump would shut out all readings for good."""
    code = f"""
        const own = (all[key] ??= {{ good: value }});
        const isNear = (other) => tidy(Math.abs(value - other)) <= limit;
        own.run = isNear(own.good) ? 0 : own.run && isNear(own.odd) ? own.run + 1 : 1;
        own.odd = value;
        const isGood = !own.run || own.run >= count;
        if (isGood) all[key] = {{ good: value }};
        {saved(setting)}
        return isGood ? msg : null;"""
    settings = {"limit": limit_of("no_spikes", step.value), "count": step.number}
    return [script("drops a spike.", opened(setting), NUMBERS_ONLY, code, settings=settings)]


def _check_no_spikes(step: Step) -> None:
    if limit_of("no_spikes", step.value) <= 0 or step.number < 2:
        raise ValueError("no_spikes takes a value over 0, and a number from 2 up")


def _moves(step: Step, setting: Setting) -> list[Node]:
    settings = {"limit": limit_of("moves", step.value)} | ({"seconds": step.seconds} if step.seconds else {})
    rise, fall = "value - low", "high - value"
    moved = {"up": rise, "down": fall, "either": f"Math.max({rise}, {fall})"}[step.direction]
    test = f"const hasMoved = tidy({moved}) {'>' if step.operator == '>' else '>='} limit;"
    if step.seconds:
        ends = """
            const low = Math.min(...recent.map((each) => each.low));
            const high = Math.max(...recent.map((each) => each.high));"""
        parts = [NO_EVENT, _window(low="min", high="max"), ends, test]
    elif step.since == "sent":
        first = test.replace("= ", "= low === undefined || ", 1)
        too_soon, passed = limiting(step.limit, setting)
        parts = [too_soon, "const low = all[key], high = low;", first, "if (hasMoved) all[key] = value;"]
        parts += [passed and f"if (hasMoved) {passed}"]
    else:
        parts = ["const low = all[key], high = low;", test, "all[key] = value;"]
    parts += [saved(setting), "return hasMoved ? msg : null;"]
    return [
        script(
            "passes a reading that has moved far enough.",
            opened(setting),
            NUMBERS_ONLY,
            *parts,
            settings=settings,
        )
    ]


def _check_moves(step: Step) -> None:
    if step.operator not in (">", ">=", "==") or limit_of("moves", step.value) < 0:
        raise ValueError("moves takes > or >= and a value of 0 or more: for a fall, give direction")
    if step.seconds and step.since == "sent":
        raise ValueError("moves takes since or amount, not both")
    if step.limit and step.since != "sent":
        raise ValueError("moves takes limit only with since: sent")


KINDS = (
    Kind(
        "average",
        "Values",
        "amount per?",
        "",
        _aggregate,
        _check_average,
        resets=True,
        hears="events",
        per="all",
        keeps="readings",
        needs_number=True,
    ),
    Kind(
        "aggregate",
        "Values",
        "how number? amount? unit? once? per?",
        "over the last N readings, that time, or all since a reset (with once, only a new result)",
        _aggregate,
        _check_aggregate,
        resets=True,
        hears="events",
        keeps="readings",
        needs_number=True,
    ),
    Kind(
        "summary",
        "Values",
        "how amount? unit? per?",
        "collects readings, and sends at each reset: of those since the last, or of that time",
        _summary,
        resets=True,
        hears="events",
        keeps="readings",
        needs_number=True,
    ),
    Kind(
        "difference",
        "Values",
        "direction? per?",
        "from the reading before. With up, 0 for the first and for a fall",
        _difference,
        _check_difference,
        keeps="readings",
        needs_number=True,
    ),
    Kind(
        "no_spikes",
        "Filters",
        "value number per?",
        "drops a reading further than value from the last good one, unless `number` in a row agree",
        _no_spikes,
        _check_no_spikes,
        hears="states",
        per="topic",
        keeps="readings",
        needs_number=True,
    ),
    Kind(
        "moves",
        "Filters",
        "is? value direction? since? amount? unit? limit? per?",
        "passes a reading that is that far from the previous one, the last one sent, or any within that time",
        _moves,
        _check_moves,
        hears="states",
        keeps="readings",
        needs_number=True,
    ),
)
