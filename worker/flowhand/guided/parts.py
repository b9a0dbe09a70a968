"""A marked request's parts, in the shapes that a blueprint's blanks take."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

from flowhand.flows.blueprints.blanks import Json, seconds_of
from flowhand.flows.sketch.numbers import readings
from flowhand.guided.marks import OPERATORS, READS, THINGS, Mark, Marked
from flowhand.guided.quantities import other_days
from flowhand.guided.questions import Answers, Question, Unfit
from flowhand.guided.setting import Setting
from flowhand.guided.things import Things, distinct, is_url
from flowhand.guided.words import QUOTES

T = TypeVar("T")

_LOWER_BOUNDS, _UPPER_BOUNDS = (">", ">="), ("<", "<=")
LIMITS = {"notbefore": "earliest", "notafter": "latest"}
# The two words before a time, as in "every night at 11".
_LEAD = re.compile(r"(?:[^\W\d]{1,12}\s+)?[^\W\d]{1,12}\s*$")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


class Parts:
    """Each method raises `Question` for what is missing, and `Unfit` for what makes no sense."""

    def __init__(self, marked: Marked, setting: Setting) -> None:
        self.marked, self.locale, self.quantities = marked, setting.locale, setting.quantities
        self.setting = setting
        devices = (f"{mark.part} {mark.text}" for mark in marked.marks)
        self.answers = Answers(setting.replies, setting.quantities, devices)
        self.things = Things(marked, self.answers, setting)

    def seeing(self, marked: Marked) -> "Parts":
        """With other roles for the same marks. An answer is still used only once."""
        other = copy(self)
        other.marked = marked
        return other

    def read(self, mark: Mark, kind: str, read: Callable[[str], T | None]) -> T:
        if (found := read(mark.text)) is not None:
            return found
        return self.answers.to(Question(f"{kind} {mark.text}", "guided.ask.words", words=mark.text), read)

    def one(self, role: str, kind: str, read: Callable[[str], T | None]) -> T | None:
        """A request may say it twice, but not in two ways."""
        found = distinct([self.read(mark, kind, read) for mark in self.marked.of(role)])
        if len(found) > 1:
            raise Unfit
        return found[0] if found else None

    def tests(self, *roles: str, of_result: bool = False) -> list[Json]:
        """One for each source of each mark. That of a source with no value has no `is`."""
        found = []
        for mark in self.marked.of(*roles):
            if mark.part in THINGS:
                said = {} if mark.role in READS else self.things.device(mark).test
                found += [source | dict(said) for source in self.things.sources(mark)]
            elif of_result:
                found.append(self._comparison(mark))
            else:
                against = self.things.linked(mark.versus)
                minus = self.things.sources_among(against, needs_value=True)[:1] if against else []
                test = self._comparison(mark, is_difference=bool(minus)) | (
                    {"minus": minus[0]} if minus else {}
                )
                own = self.things.sources(mark, needs_value=True)
                found += [source | test for source in own if source not in minus]
        tested = [(each.get("topic"), each.get("field")) for each in found if "is" in each]
        return distinct(
            [each for each in found if "is" in each or (each["topic"], each.get("field")) not in tested]
        )

    def valued(self, tests: list[Json]) -> list[Json]:
        """For a condition such as "only when it is dark", the user is asked what that is."""
        questions = (
            Question(f"test {each.get('topic')}", "guided.ask.test", thing=each.get("topic"))
            for each in tests
        )
        return [
            test if "is" in test else test | self.answers.to(question, self._typed_test)
            for test, question in zip(tests, questions, strict=True)
        ]

    def starts(self, roles: Sequence[str], *, forwards: bool = False, calls: bool = False) -> list[Json]:
        """With `calls`, whatever begins with a slash is an HTTP path."""
        found = []
        for test in self.tests(*(role for role in roles if role in ("when", "until", "pause"))):
            if "minus" in test or is_url(test["topic"]):
                raise Unfit
            if test["topic"].startswith("/") and (
                calls or (test["topic"].count("/") < 4 and "is" not in test)
            ):
                has_body = forwards or test.keys() & {"field", "is"}
                method = self.method(test["topic"]) or ("POST" if has_body else "GET")
                found.append({"do": "on_http", "method": method, "path": test["topic"]})
            else:
                found.append({"do": "on_mqtt"} | test)
        for mark in self.marked.of(*roles):
            if mark.part in ("at", "offat"):
                days = {"days": days} if mark.part == "at" and (days := self._days_of(mark)) else {}
                found.append({"do": "at"} | self._moment(mark) | days)
            elif mark.part == "every":
                found.append(self._interval(self.read(mark, "duration", self.quantities.duration)))
        return distinct(found)

    def days(self) -> list[str | int]:
        on, off = (
            [day for mark in self.marked.of(role) for day in self.read(mark, "days", self.quantities.days)]
            for role in ("days", "notdays")
        )
        return distinct([day for day in on if day not in off] if on else off and other_days(off))

    def _days_of(self, time: Mark) -> list[str | int]:
        """In "at 6 on weekdays and at 8 at weekends", times and days alternate, and each time has its own."""
        marks = self.marked.of("at", "days")
        if len(marks) < 4 or len(marks) % 2 or any(one.part == other.part for one, other in pairwise(marks)):
            return self.days()
        own = marks[marks.index(time) ^ 1]
        return self.seeing(self.marked.without(lambda mark: mark.part == "days" and mark != own)).days()

    def window(self, *, with_days: bool) -> Json:
        found: Json = {}
        for end in ("from", "to"):
            moment = self.one(end, "time", self.quantities.moment) or {}
            found |= {end if name == "time" else f"{end}_{name}": value for name, value in moment.items()}
        if found.get("from") == "sunset":  # Nobody's night ends at midnight.
            found.setdefault("to", "sunrise")
        found = found or self.one("during", "daylight", self.quantities.daylight) or {}
        found |= {"days": days} if with_days and (days := self.days()) else {}
        return found | ({"not": True} if found and "outside" in self.marked.flags else {})

    def method(self, address: str) -> str | None:
        """The one that is named nearer to this address than to any other."""
        web = [
            mark
            for mark in self.marked.marks
            if mark.part in THINGS and re.match(r"(?i)/|https?:", mark.text)
        ]
        for mark in self.marked.of("method") if web else ():
            nearest = min(web, key=lambda each: min(abs(each.start - mark.end), abs(mark.start - each.end)))
            if nearest.text == address:
                return next((each for each in _METHODS if mark.text.upper().startswith(each)), None)
        return None

    def _moment(self, mark: Mark) -> Json:
        """With the limits that follow it, as in "at sunrise, but not before 7"."""
        lead = _LEAD.search(self.marked.text, 0, mark.start) if mark.part == "at" else None
        moment = self.read(mark, "time", partial(self.quantities.moment, lead=lead[0] if lead else ""))
        moment = self._in_the_afternoon(mark) or moment
        suns = [
            each
            for each in self.marked.of("at", "offat")
            if self.read(each, "time", self.quantities.moment)["time"].isalpha()
        ]
        for limit in self.marked.of(*LIMITS):
            if not suns:
                raise Unfit
            if mark == max(suns, key=lambda each: (each.start < limit.start, -abs(each.start - limit.start))):
                moment[LIMITS[limit.part]] = self.read(limit, "time", self.quantities.moment)["time"]
        return moment

    def _in_the_afternoon(self, mark: Mark) -> Json | None:
        """In "2 to 4:45 pm", the start is in the end's half of the day."""
        end = next((each for each in self.marked.of("offat") if 0 <= each.start - mark.end <= 7), None)
        if mark.part != "at" or not end or not re.fullmatch(r"[1-9]\d?(?:[:.]\d\d)?", mark.text):
            return None
        late, last = self.quantities.moment(f"{mark.text} pm"), self.quantities.moment(end.text)
        is_short = re.match(r"0?\d(?!\d)|1[01]", end.text)
        return late if late and last and is_short and "12" <= late["time"] < last["time"] < "24" else None

    def _interval(self, every: Json) -> Json:
        seconds = seconds_of(every)
        is_sharp = (
            ("sharp" in self.marked.flags or self.marked.of("minute"))
            and seconds >= 60
            and not 86_400 % seconds
        )
        if minute := self.one("minute", "number", self.quantities.minute):
            return {"do": "every"} | every | {"sharp": True, "offset": minute}
        return {"do": "every"} | every | ({"sharp": True} if is_sharp else {})

    def _comparison(self, mark: Mark, *, is_difference: bool = False) -> Json:
        operator, text = OPERATORS[mark.detail], mark.text.strip(QUOTES)
        if operator in ("on", "off"):
            return {"is": operator}
        if is_difference:
            return {
                "is": operator,
                "value": self.quantities.number(text) or 0 if re.search(r"\d", text) else 0,
            }
        if operator in (*_LOWER_BOUNDS, *_UPPER_BOUNDS):
            return {"is": operator, "value": self.read(mark, "number", self.quantities.number)}
        return {"is": operator, "value": text if operator == "contains" else self._payload(text)}

    def _payload(self, text: str) -> Any:
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        return self.quantities.number(text) if readings(text) else text

    def _typed_test(self, reply: str) -> Json | None:
        found = re.fullmatch(r"([<>]=?|!=|==?|)\s*(\S+)", reply)
        value = self._payload(found[2]) if found else None
        if not found or (found[1][:1] in ("<", ">") and isinstance(value, str)):
            return None
        return {"is": found[1] if found[1].strip("=") else "==", "value": value}


def joined(tests: Sequence[Json], how: str) -> Json:
    """`how` is `all` or `any`. Two tests of one value are joined so that the whole can be true or false."""
    groups: dict[str, list[Json]] = {}
    for test in tests:
        groups.setdefault(repr([test.get(name) for name in ("topic", "field", "minus")]), []).append(test)
    inner = [{"all" if _must_all_hold(each) else "any": each} for each in groups.values()]
    if len(inner) == 1:
        return inner[0]
    return {
        how: [each[0] if len(each) == 1 else one for each, one in zip(groups.values(), inner, strict=True)]
    }


def _must_all_hold(tests: Sequence[Json]) -> bool:
    lows, highs = (
        [each["value"] for each in tests if each.get("is") in ends] for ends in (_LOWER_BOUNDS, _UPPER_BOUNDS)
    )
    if lows and highs:
        return bool(max(lows) < min(highs))
    return len(tests) == 1 or any(each.get("is") == "!=" or each.get("not") for each in tests)
