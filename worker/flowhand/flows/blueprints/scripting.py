"""Writes one scenario out as beats, for one automation, one start time and one reading `x`."""

import math
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, Literal

from flowhand.flows.blueprints.blanks import SCHEDULES, Json, seconds_of, tests_in
from flowhand.flows.blueprints.blueprint import ANSWER, NODE
from flowhand.flows.blueprints.expectations import Results
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.meanings import meanings
from flowhand.flows.blueprints.messages import DEVICE, Message, Messages, Unfit, concrete, field_of
from flowhand.flows.blueprints.moments import CLOCK_LEEWAY, SUN_LEEWAY, Calendar
from flowhand.flows.blueprints.outcomes import outcome
from flowhand.flows.blueprints.scenario import Formula, Line, Scenario
from flowhand.flows.blueprints.timeline import Beat, Input, Output
from flowhand.flows.blueprints.turns import turns_of
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.clock import SUN

# The attached blank that is to hold the action back, the test of the result, or "" for none.
HeldBy = Literal["", "only_if", "during", "pause", "result"]

_MOST_TIMES = 30
# A schedule by the clock still fires at the end of a window.
_END = timedelta(seconds=1)


class WrongTime(Unfit):
    """Another start may do."""


class Script:
    def __init__(
        self, filled: Filled, calendar: Calendar, start: datetime, x: float, held_by: HeldBy
    ) -> None:
        self._filled, self._values, self._calendar, self._start = filled, filled.values, calendar, start
        self._x, self._held_by = x, held_by
        self._messages = Messages(filled, only_if=held_by != "only_if")
        # Those of the lines that are finished.
        self.beats: list[Beat] = []
        self._open: list[Beat] = []
        self._seconds, self._last_sent = 0.0, -math.inf
        self._turns: Counter[str] = Counter()
        self._results = Results(filled, held_by)
        self._is_off = False
        # The tests that `another` has made hold.
        self._holding: list[Json] = []
        self._schedules = [
            (name, each)
            for name in filled.of_type("starts")
            for each in self._values[name]
            if each["do"] in SCHEDULES
        ]
        # How far the flow's clock may be from this one's.
        self._leeway = 0.0
        # Where in `during` the events are to lie, if that matters.
        self._window = "inside" if filled.attached("during") else ""

    def write(self, scenario: Scenario) -> None:
        """Raises `Unfit`. The beats until then still hold."""
        self._window = "outside" if self._held_by == "during" else scenario.window or self._window
        self._send(self._messages.setting_up())
        if self._held_by == "pause":
            self._event({"pause": True}, "")
        for line in scenario.lines:
            times = self._number(line.times) if line.times else 1
            if not 0 <= times <= _MOST_TIMES:
                raise Unfit
            for case in self._cases(line) * int(times):
                is_held = self._line(line, case)
                self.beats += self._open
                self._open = []
                if is_held:
                    return

    def _cases(self, line: Line) -> list[int]:
        named = [name for name in self._filled.of_type("cases") if line.terms.get(name) and not line.manner]
        return list(range(len(self._values[named[0]]))) if named else [0]

    def _line(self, line: Line, case: int) -> bool:
        """Whether it came to the action that is held back."""
        count = len(self._open)
        if line.wait:
            self._pass(self._number(line.wait))
        elif line.reading:
            self._read(line.reading[0], self._number(line.reading[1]), line.manner)
        elif line.manner == "another":
            self._another(*next(iter(line.terms.items())))
        else:
            self._event(line.terms, line.manner, case)
        outputs = dict(
            filter(None, (self._results.of(*each, self._names()) for each in line.outputs.items()))
        )
        is_first = bool(outputs.keys() & (self._filled.first or {NODE, ANSWER}))
        if outputs and not is_first and self._held_by in self._filled.followed:
            raise Unfit
        if is_first or not line.wait or self._filled.followed:
            self._require_window()
        if "stale" in self._values and self._seconds + self._leeway >= seconds_of(self._values["stale"]):
            raise Unfit
        if self._held_by == "pause" and self._seconds + self._leeway >= seconds_of(self._values["pausefor"]):
            raise Unfit
        if is_first and self._held_by:
            return True
        if is_first and "limit" in self._values:
            if self._seconds - self._last_sent <= seconds_of(self._values["limit"]) + self._leeway:
                raise Unfit
            self._last_sent = self._seconds
        if line.outputs and len(self._open) == count:
            raise Unfit
        for name, number in outputs.items():
            self._expect(name, number, line, case)
        return self._held_by == "result" and bool(line.outputs)

    def _another(self, name: str, holds: bool) -> None:
        """Makes one more of a condition's tests hold, or one fewer. Each has a topic of its own."""
        tests = list(tests_in(self._values[name]))
        left = [each for each in tests if (each in self._holding) != holds]
        if not left or len({each["topic"] for each in tests}) < len(tests):
            raise Unfit
        self._holding = [each for each in tests if (each in self._holding) != (each is left[0])]
        self._send(self._messages.making([({"all": left[:1]}, holds)], {}))

    def _event(self, terms: dict[str, bool], manner: str, case: int = 0) -> None:
        if not all(name in self._values for name in terms):
            raise Unfit
        goals, fires = list[tuple[Json, bool]](), dict[str, Json | None]()
        for name, holds in terms.items():
            kind, value = self._filled.types[name], self._values[name]
            if kind == "starts":
                fires[name] = value[self._turns[name] % len(value)] if holds else None
                self._turns[name] += holds
            elif kind == "cases":
                # No other case may win, and in a mapping none may hold as well.
                rivals = value[: case + 1] if holds and self._is_ranked else value
                goals += [(each["when"], holds and at == case) for at, each in enumerate(rivals)]
            elif kind == "condition":
                goals.append((value, holds))
        name, start = next(iter(fires.items()), ("", None))
        if manner == "unknown":
            if heard := self._filled.heard(next(iter(terms))):
                self._send(
                    [self._messages.unknown(heard[0], {"any": [g for g, _ in goals]} if goals else None)]
                )
        elif start and start["do"] != "on_mqtt":
            if not manner:
                self._call(start) if start["do"] == "on_http" else self._until_due(name)
        elif goals or start or (name and all("is" in each for each in self._values[name])):
            self._send(self._messages.making(goals, fires), retained=manner == "retained")

    @property
    def _is_ranked(self) -> bool:
        return not self._filled.blueprint.option("event")

    def _read(self, name: str, value: float, manner: str) -> None:
        """Of the first source, of `all`, or of `another`, which is the second of two."""
        sources, is_all = self._values.get(name), manner == "all"
        if not sources or (manner == "another" and len(sources) != 2):
            raise Unfit
        self._results.require_new(value)
        if "url" in sources[0]:
            if len(sources) > 1:
                raise Unfit
            self._open.append(
                Beat(Input("answer", sources[0]["url"], self._messages.text({field_of(sources[0]): value})))
            )
            return
        shares = any(each["topic"] == sources[0]["topic"] for each in sources[1:])
        is_joined = len(sources) > 1 and re.search(r"\{\{\s*value\d", str(list(self._filled.actions)))
        if not is_all and (shares or is_joined):
            raise Unfit
        self._send(self._messages.reading(sources if is_all else [sources[manner == "another"]], value))

    def _send(self, messages: list[Message], *, retained: bool = False) -> None:
        for message in messages:
            self._open.append(Beat(self._messages.sent(message, retained=retained)))
            if self._held_by in self._filled.followed and self._ends_state(message[0]):
                self._is_off = True
                for action in self._values["else"]:
                    self._due(self._output(action, None))

    def _ends_state(self, topic: str) -> bool:
        """Whether a message sends the off of a state that the conditions which it follows hold back."""
        filled, values = self._filled, self._values
        heard = [
            each for name in {"when", "only_if"} & {"when", *filled.followed} for each in filled.heard(name)
        ]
        devices = {each["topic"] for each in heard if has_wildcard(each["topic"]) and "devices" not in each}
        is_for_none = bool(devices) and not devices & self._messages.latest.keys()
        is_repeat = self._is_off and bool(values.keys() & {"once", "until"})
        if topic not in (each["topic"] for each in heard) or is_for_none or is_repeat:
            return False
        return self._held_by == "during" or outcome(values["only_if"], self._messages.value) is False

    def _call(self, start: Json) -> None:
        call = Input(
            "http",
            re.sub(r":\w+", "1", start["path"]),
            self._messages.text({"": 1}),
            start.get("method", "GET"),
        )
        reply = (
            "{{value}}"
            if "reply" in self._filled.blueprint.blanks
            else self._values.get("reply", "{{value}}")
        )
        self._open.append(Beat(call, outputs=[Output("respond", message=reply)]))

    def _pass(self, seconds: float) -> None:
        due = self._next_due()
        if seconds < 0 or (due and due[0][0] <= self._seconds + seconds + due[0][1] + self._leeway):
            raise WrongTime
        self._seconds += seconds
        self._open.append(Beat(seconds=seconds))

    def _until_due(self, name: str) -> None:
        if not (due := self._next_due()) or due[0][2] != name:
            raise WrongTime
        seconds, leeway, _ = due[0]
        if any(other - seconds <= leeway + its for other, its, _ in due[1:]):
            raise Unfit
        self._seconds, self._leeway = seconds, leeway * (leeway > CLOCK_LEEWAY)
        self._open.append(Beat(seconds=seconds, leeway=leeway))

    def _next_due(self) -> list[tuple[float, float, str]]:
        """For each schedule: the seconds from the start, its leeway and its blank. The soonest first."""
        due = []
        for name, each in self._schedules:
            if each["do"] == "every":
                interval = seconds_of({key: each[key] for key in ("amount", "unit")})
                seconds = (math.floor(self._seconds / interval + 1e-9) + 1) * interval
                if each.get("sharp"):
                    seconds = (
                        self._calendar.next_sharp(interval, self._now, each.get("offset", 0)) - self._start
                    ).total_seconds()
                due.append((seconds, min(CLOCK_LEEWAY, interval / 4), name))
            elif moment := next(self._calendar.firings(each, self._now), None):
                leeway = SUN_LEEWAY if each["time"] in SUN else CLOCK_LEEWAY
                due.append(((moment - self._start).total_seconds(), leeway, name))
            else:
                raise Unfit
        return sorted(due)

    @property
    def _now(self) -> datetime:
        return self._start + timedelta(seconds=self._seconds)

    def _require_window(self) -> None:
        if not self._window or not (during := self._values.get("during")):
            return
        margin = timedelta(
            seconds=self._leeway + SUN_LEEWAY * bool({during.get("from"), during.get("to")} & {*SUN})
        )
        if not (window := next(self._calendar.windows(during, self._now - margin - _END), None)):
            raise Unfit
        opens, closes = window
        is_within, is_apart = opens + margin <= self._now < closes - margin, self._now + margin < opens
        if not (is_within if (self._window == "inside") != bool(during.get("not")) else is_apart):
            raise WrongTime

    def _expect(self, name: str, number: float | None, line: Line, case: int) -> None:
        if name == NODE:
            self._due(Output("node"))
        elif name == ANSWER:
            answer = self._output(
                {"do": "respond", "message": self._values.get("reply", "{{value}}")}, number
            )
            self._open[-1] = replace(self._open[-1], outputs=[answer])
        actions = self._values.get(name, [])
        if name in self._filled.of_type("cases"):
            actions = actions[case]["then"]
        elif line.in_turn and actions:
            turns = turns_of(actions)
            actions = turns[self._turns[name] % len(turns)]
            self._turns[name] += 1
        for action in actions:
            if action["do"] == "delay":
                self._pass(seconds_of({key: action[key] for key in ("amount", "unit")}))
            else:
                self._due(self._output(action, number))

    def _due(self, output: Output) -> None:
        self._open[-1] = replace(self._open[-1], outputs=[*self._open[-1].outputs, output])

    def _output(self, action: Json, number: float | None) -> Output:
        place = action.get("topic") or action.get("url", "")
        if "topic" in action and self._messages.hears(concrete(place.replace("{{device}}", DEVICE))):
            raise Unfit
        message = action.get("message", "{{value}}")
        sources = [each for name in self._filled.of_type("sources") for each in self._values[name]]
        is_fetch = action["do"] == "request" and action.get("method", "GET") == "GET"
        if (
            message != "{{value}}"
            or number is None
            or is_fetch
            or not all(map(self._messages.is_plain, sources))
        ):
            return Output(action["do"], place, message)
        return Output(action["do"], place, number, margin=0.5001 * 10 ** -self._values.get("round", 5))

    def _names(self) -> dict[str, Any]:
        return meanings(self._filled, self._x, self._messages.value)

    def _number(self, formula: Formula) -> float:
        value = round(formula.value(self._names()), 9)
        return int(value) if value == int(value) else float(value)
