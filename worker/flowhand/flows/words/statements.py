"""Words for what a step says by itself: its source, its test, its time or what it sends."""

from collections.abc import Callable, Sequence
from typing import get_args

from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.clock import SUN
from flowhand.flows.sketch.conditions import ORDERINGS, Comparison, Reference, Source, limit_of
from flowhand.flows.sketch.fields import PLACEHOLDER, inside_payload
from flowhand.flows.sketch.kinds.timers import pace_of
from flowhand.flows.sketch.steps import SECONDS, Day, Statistic, Step
from flowhand.flows.words.arithmetic import computing
from flowhand.flows.words.clauses import Opening
from flowhand.flows.words.phrasing import Say

_WEEKDAYS = {"mon", "tue", "wed", "thu", "fri"}
_LIMITS = ("earliest", "latest")
_EQUALS = ("==", "on", "off")
_TESTS = {">": "over", ">=": "at_least", "<": "under", "<=": "at_most", "!=": "other"}
# An unknown value fails both a test and its opposite, so `not` can be spoken as the opposite.
_OPPOSITES = {">": "<=", ">=": "<", "==": "!=", "on": "off", "between": "outside", "contains": "lacks"}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}

# Words for whether the timer or latch with an id is on (or off). None if the id names neither.
Flags = Callable[[str, bool], str | None]


def field_of(say: Say, field: str, whole: str) -> str:
    if (name := inside_payload(field)) is None:
        return say("source.topic")
    return say("source.field", field=say.exact(name), source=whole) if name else whole


def source(say: Say, reference: Reference, subject: str, devices: str | None = None) -> str:
    """`subject` is what the current message is by now."""
    whole = say("source.state", name=say.exact(reference.state)) if reference.state else subject
    whole = say.exact(reference.topic) if reference.topic else whole
    named = field_of(say, reference.field, whole)
    return say(f"source.{devices}", source=named) if devices else named


def predicate(say: Say, test: Comparison, operator: str = "", under: str = "") -> str:
    """Such as "under 30". `under` is the topic of the current message, which may tell that it is a secret."""
    operator = operator or test.operator
    if operator in ("on", "off"):
        return operator.upper()
    if operator == "number":
        return say("test.number")
    if operator in ("between", "outside"):
        low, high = say.number(limit_of(operator, test.value)), say.number(test.upper or 0)
        return say(f"test.{operator}", low=low, high=high)
    return compared(say, operator, test.value, inside_payload(test.field) or test.topic or under)


def compared(say: Say, operator: str, value: object, under: str = "") -> str:
    shown = say.number(limit_of(operator, value)) if operator in ORDERINGS else say.exact(value, under)
    return shown if operator == "==" else say(f"test.{_TESTS.get(operator, operator)}", value=shown)


class Conditions:
    """`heard` is the topic that the current message came from, if it can be only one.

    `is_live` says that each topic in the condition sets it off, so that it tells of the present.
    """

    def __init__(self, say: Say, subject: str, flags: Flags, heard: str = "", is_live: bool = False) -> None:
        self._say, self._subject, self._flags, self._heard = say, subject, flags, heard
        self._is_live = is_live

    def of(self, step: Step) -> tuple[str, bool]:
        """The statement, and whether it is a group with "or"."""
        if step.do not in ("stays", "crosses"):
            return self._told(step, "", False)
        frame, time = "held" if step.seconds else "becomes", self._say.time(step.seconds)
        if step.parts or step.state or step.operator == "number":
            return self._say(f"{frame}.group", it=self._told(step, "is", False)[0], time=time), False
        return self._told(step, frame, False, time)

    def listed(self, step: Step) -> str:
        """Each part by itself, and for a wildcard each device."""
        parts = [each.model_copy(update={"devices": None}) for each in step.parts or [step]]
        told = [self._told(each, "is", False)[0] for each in parts]
        return self._say.joined("pause", told)

    def _told(self, test: Comparison, frame: str, negated: bool, time: str = "") -> tuple[str, bool]:
        say, negated = self._say, negated != test.negated
        if not test.parts:
            return self._comparison(test, frame, negated, time), False
        parts = [self._told(part, frame, negated) for part in test.parts]
        if len(parts) == 1:
            return parts[0]
        is_either = bool(getattr(test, "any_of", None)) != negated
        if not negated and _is_band(test.parts):
            limits = say.joined("or" if is_either else "and", (predicate(say, part) for part in test.parts))
            return self._comparison(test.parts[0], frame, False, time, limits), is_either
        texts = (
            say("bracketed", text=text) if part.parts and its_either != is_either else text
            for part, (text, its_either) in zip(test.parts, parts, strict=True)
        )
        return say.joined("or" if is_either else "and", texts), is_either

    def _comparison(self, test: Comparison, frame: str, negated: bool, time: str, limits: str = "") -> str:
        say = self._say
        if negated and test.operator == "number":
            return say("not", it=self._comparison(test, frame, False, time))
        operator = _OPPOSITES[test.operator] if negated else test.operator
        if operator in ("on", "off") and (flag := self._flags(test.state, operator == "on")):
            return flag
        devices = {"any": "all", "all": "any"}[test.devices] if negated and test.devices else test.devices
        named = source(say, test, self._subject, devices)
        if test.is_current and not self._heard and (name := inside_payload(test.field)):
            named = say("source.own_field", field=say.exact(name))
        if test.minus:
            named = say("source.minus", a=named, b=source(say, test.minus, self._subject))
        is_heard = test.is_current and bool(self._heard)
        is_latest = bool(test.topic) and not test.minus and not self._is_live
        frame = frame or ("last" if is_latest else "says" if is_heard and operator in _EQUALS else "is")
        said = limits or predicate(say, test, operator, self._heard)
        if operator in _EQUALS and frame in ("is", "last", "held"):
            said = say("test.equal", value=said)
        return say(frame, source=named, test=said, time=time)


def _is_band(tests: Sequence[Comparison]) -> bool:
    """Limits on one source, which need be named only once."""
    sources = {(each.topic, each.state, each.field, each.minus) for each in tests}
    return len(sources) == 1 and all(e.operator in ORDERINGS and not (e.negated or e.devices) for e in tests)


def opening(say: Say, step: Step) -> Opening:
    if step.do == "on_http":
        return Opening(say("start.http", call=call(say, step)))
    if step.do == "every":
        every = say.time(step.seconds, "every")
        return Opening(say("every.sharp", every=every, times=_first_times(step)) if step.sharp else every)
    if step.do == "at":
        return Opening(schedule(say, step))
    if step.do == "node":
        return Opening(say("start.node", type=_own(say, step, step.type)))
    if not step.has_test:
        return Opening(say("start.message", source=source(say, step, "")))
    frame = "says" if step.operator in _EQUALS else "is"
    return Opening(say(frame, source=source(say, step, ""), test=predicate(say, step)), is_statement=True)


def _first_times(step: Step) -> str:
    seconds = int(step.seconds)
    times = [
        f"{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}"
        for at in range(int(step.offset * 60) % seconds, 86400, seconds)[:4]
    ]
    shown = [time if seconds % 60 else time[:5] for time in times]
    return ", ".join(shown) if seconds >= 86400 / 4 else ", ".join(shown[:3]) + "…"


def call(say: Say, step: Step) -> str:
    return f"{step.method} {say.exact('/' + step.path.lstrip('/'))}"


def schedule(say: Say, step: Step) -> str:
    when = say(f"at.{step.time}") if step.time in SUN else say("at.time", time=step.time)
    when = _moment(say, step.time, step.offset, "at") if step.offset else when
    when = say("at.days", at=when, days=days) if (days := _days(say, step.days)) else when
    if limits := [say(f"at.{name}", time=time) for name in _LIMITS if (time := getattr(step, name))]:
        when = say("aside", text=when, aside=say.joined("list", limits))
    return say("at.late", at=when) if step.late else when


def window(say: Say, step: Step) -> str:
    days, key = _days(say, step.days), "window.not" if step.negated else "window"
    if days and not (step.source or step.to or step.from_offset or step.to_offset):
        return say(f"{key}.day", days=days)
    start = _moment(say, step.source or "00:00", step.from_offset, "window")
    end = _moment(say, step.to or "24:00", step.to_offset, "window")
    end = say("window.included", end=end) if step.sharp else end
    return say(f"{key}.days" if days else key, start=start, end=end, days=days)


def _moment(say: Say, time: str, minutes: float, use: str) -> str:
    named = say(time) if time in SUN else time
    if not minutes:
        return named
    return say(
        f"{use}.{'before' if minutes < 0 else 'after'}", time=say.time(abs(minutes) * 60), moment=named
    )


def _days(say: Say, days: Sequence[str | int]) -> str:
    if not days or "daily" in days:
        return ""
    days = ["weekdays"] if set(days) == _WEEKDAYS else days
    names = [
        say("day.of_month", day=day)
        if isinstance(day, int)
        else say.choice("day.names", get_args(Day).index(day) - 1)
        for day in days
    ]
    return say.listed(names, "list.or")


def sent(say: Say, step: Step, payload: str) -> str:
    """`payload` is what the step sends if it has no message."""
    if step.message in (None, ""):
        return payload
    if isinstance(step.message, str) and (found := PLACEHOLDER.fullmatch(step.message)):
        return payload if inside_payload(found["field"]) == "" else say.exact(step.message)
    return say.exact(step.message, step.topic)


def action(say: Say, step: Step, payload: str) -> str:
    what = sent(say, step, payload)
    if step.do == "publish":
        return say("do.retain" if step.retain else "do.publish", what=what, topic=say.exact(step.topic))
    if step.do == "respond":
        return say("do.status" if step.status else "do.respond", what=what, status=step.status)
    if step.do == "debug":
        return say("do.debug", what=what)
    key = "do.fetch" if step.method == "GET" else "do.request"
    return say(key, what=what, url=say.exact(step.url), method=step.method)


def statistic(say: Say, step: Step) -> str:
    if step.how == "spread":
        return say("spread")
    return say.choice("statistics", get_args(Statistic).index(step.how or "mean"))


def working(say: Say, step: Step, payload: str) -> str:
    """What a step does that makes a new payload."""
    match step.do:
        case "read":
            return _reading(say, step, payload)
        case "aggregate" if step.seconds:
            return say("do.rolling", how=statistic(say, step), time=say.time(step.seconds))
        case "aggregate" if not step.number:
            return say("do.so_far", how=statistic(say, step))
        case "difference" if step.direction == "up":
            return say("do.rise")
        case "count" if any(each is not None for each in (step.by, step.first, step.floor, step.ceiling)):
            return _stepping(say, step)
        case "aggregate" | "average":
            return say.counted("do.recent", step.number or step.amount, how=statistic(say, step))
        case "take":
            name = inside_payload(step.field)
            return (
                say("do.field", field=say.exact(name)) if name else say("do.take", what=say("source.topic"))
            )
        case "set":
            return say("do.take", what=say.exact("") if step.message == "" else sent(say, step, payload))
        case "convert":
            return say("do.convert", source=_unit(say, step.source), target=_unit(say, step.to))
        case "round":
            return say.counted("do.round", step.number) if step.number else say("do.round_whole")
        case "compute":
            return computing(say, step.formula)
        case "count" if step.direction == "down":
            return say("do.count_down")
        case "code":
            return _own(say, step, "", say("do.code"))
        case "node":
            return say("do.node", type=_own(say, step, step.type))
    return say(f"do.{step.do}")


def _stepping(say: Say, step: Step) -> str:
    first = next((each for each in (step.first, step.floor) if each is not None), 0)
    bounds = {"count.first": first, "test.at_least": step.floor, "test.at_most": step.ceiling}
    aside = say.joined("list", (say(key, value=say.number(n)) for key, n in bounds.items() if n is not None))
    text = say("do.lower" if step.direction == "down" else "do.raise", n=say.number(step.by or 1))
    return say("aside", text=text, aside=aside)


def ramping(say: Say, step: Step) -> str:
    by, seconds = pace_of(step)
    numbers = {"first": step.first or 0, "last": step.last or 0, "by": float(f"{by:.4g}")}
    every = say.time(round(seconds, 2), "every")
    return say("ramp", every=every, **{name: say.number(each) for name, each in numbers.items()})


def _reading(say: Say, step: Step, payload: str) -> str:
    def named(each: Source) -> str:
        text = source(say, each, payload, "all" if each.devices and has_wildcard(each.topic) else None)
        return say("aside", text=text, aside=say.exact(f"{{{{{each.called}}}}}")) if each.called else text

    added = [named(each) for each in step.sources if not (each.subtract or each.divide)]
    taken = [named(each) for each in step.sources if each.subtract]
    sources = say.joined("source.minus", [say.listed(added) if added else "0", *taken])
    if divisors := [named(each) for each in step.sources if each.divide]:
        rest = step.model_copy(update={"sources": [each for each in step.sources if not each.divide]})
        is_plain = len(rest.sources) == 1 and not rest.sources[0].devices
        divided = say("do.read", sources=sources) if is_plain else _reading(say, rest, payload)
        divisor = say.listed(divisors)
        if len(divisors) > 1 or any(each.devices for each in step.sources if each.divide):
            divisor = say("aside", text=statistic(say, step), aside=divisor)
        return say("then", a=divided, b=say("do.divide", sources=divisor))
    is_one = len(step.sources) == 1 and not step.sources[0].devices
    if taken and len(added) < 2 and not any(each.devices for each in step.sources):
        return say("do.read", sources=sources)
    if step.how:
        return say("do.combine", how=statistic(say, step), sources=sources)
    return say("do.read" if is_one else "do.join", sources=sources)


def _unit(say: Say, name: str) -> str:
    if name in SECONDS:
        return say.choice("unit.short", list(SECONDS).index(name), n="").strip()
    return say.exact(
        {
            "milliseconds": "ms",
            "tonne": "t",
            "celsius": "°C",
            "fahrenheit": "°F",
            "kelvin": "K",
            "litre": "l",
            "m3": "m³",
            "m3/h": "m³/h",
        }.get(name, name)
    )


def _own(say: Say, step: Step, kind: str, text: str = "") -> str:
    """Code and other nodes are only named, by their author's words if there are any."""
    text = text or say.exact(kind)
    return say("aside", text=text, aside=say.exact(step.name)) if step.name else text
