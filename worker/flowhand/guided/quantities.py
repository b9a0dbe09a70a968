"""Reads a number, a duration, a time of day, days or a unit from the words that the tagger marked as one."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from flowhand.flows.sketch.numbers import SaidNumbers
from flowhand.guided.vocabulary import vocabulary
from flowhand.locales.catalogue import Locales
from flowhand.locales.locale import Locale

T = TypeVar("T")
# Words as their meanings, and numbers as numbers.
Tokens = list[str | float]

_SECONDS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_FRACTIONS = {"half": 0.5, "half_to": 0.5, "quarter": 0.25}
_WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY_GROUPS = {"weekdays": _WEEK[:5], "weekends": _WEEK[5:]}
_CLOCK = re.compile(r"#(\d{1,2})[:.](\d\d)(?::00)?|#(\d\d)(\d\d)")
_NEGATIVE = re.compile(r"\s*[-\u2212\u2013\uff0d]")


class Quantities:
    """Each method gives None for words that it cannot read."""

    def __init__(self, locales: Locales, locale: Locale, said: SaidNumbers) -> None:
        # A short request's language may have been mistaken, so the others are tried after it.
        self._locales, self._english, self._said = [locale, *locales], locales.english, said

    def number(self, text: str) -> float | None:
        """Raises `UnclearNumber`."""
        return self._read(text, ("numbers",), lambda found: _number(self._tokens(found), text))

    def duration(self, text: str) -> dict[str, Any] | None:
        if not (
            seconds := self._read(text, ("time", "numbers"), lambda found: _seconds(self._tokens(found)))
        ):
            return None
        unit = next((each for each in ("hours", "minutes") if not seconds % _SECONDS[each]), "seconds")
        return {"amount": whole(round(seconds / _SECONDS[unit], 3)), "unit": unit}

    def moment(self, text: str, lead: str = "") -> dict[str, Any] | None:
        """The `time` and any `offset` of an `at` step. `lead` comes before it, and may say "evening"."""
        led = vocabulary(self._locales[0], self._english, "time").meanings(lead * (text[:1] != "0"))
        late = [each for each in led if each in ("pm", "night")]
        return self._read(
            text,
            ("time", "numbers"),
            lambda found: self._moment(found + late * bool(found and "am" not in found)),
        )

    def daylight(self, text: str) -> dict[str, str] | None:
        """The window for "at night" or "by day"."""

        def window(found: list[str]) -> dict[str, str] | None:
            if {"night", "sunset"} & {*found}:
                return {"from": "sunset", "to": "sunrise"}
            return {"from": "sunrise", "to": "sunset"} if {"daytime", "days", "noon"} & {*found} else None

        return self._read(text, ("time",), window)

    def days(self, text: str) -> list[str | int] | None:
        """Days of the week, or of the month. "Every day" names none."""
        text = re.sub(r"(?<=\d)-(?=[^\W\d])", " ", text)  # Russian writes "1st" as 1-го.
        found = self._read(
            text, ("days", "numbers"), lambda found: found if _days(found) or "daily" in found else None
        )
        if found and "monthly" in found:  # In Chinese, a weekday and a date have the same numeral.
            found = self._read(text, ("numbers", "days"), lambda found: found)
        return _days(found) if found else None

    def says_too(self, text: str) -> bool:
        return bool(self._read(text, ("too",), lambda found: "too" in found or None))

    def unit(self, text: str) -> str | None:
        named = self._read(text, ("units",), lambda found: {each for each in found if each[0] != "#"} or None)
        return named.pop() if named and len(named) == 1 else None

    def time_unit(self, text: str) -> str | None:
        return self._read(
            text, ("time",), lambda found: next((each for each in found if each in _SECONDS), None)
        )

    def minute(self, text: str) -> float | None:
        """Of the hour, as in ":50", "ten to" or "half past"."""

        def read(found: list[str]) -> float | None:
            tokens = self._tokens(found)
            numbers = [each for each in tokens if isinstance(each, float)]
            minutes = numbers or [60 * _FRACTIONS[each] for each in found if each in _FRACTIONS]
            return (
                whole((-1 if {"before", "less"} & {*found} else 1) * minutes[0] % 60)
                if len(minutes) == 1
                else None
            )

        return self._read(text, ("time", "numbers"), read)

    def meanings(self, text: str, name: str) -> list[str]:
        """What its words mean by the list `guided.words.<name>`, in the first language that knows one."""
        return (
            self._read(text, (name,), lambda found: [each for each in found if each[0] != "#"] or None) or []
        )

    def _read(self, text: str, lists: tuple[str, ...], read: Callable[[list[str]], T | None]) -> T | None:
        found = (read(list(vocabulary(each, self._english, *lists).meanings(text))) for each in self._locales)
        return next((each for each in found if each is not None), None)

    def _tokens(self, found: Sequence[str]) -> Tokens:
        return list(_with_numbers(found, self._said.value_of))

    def _moment(self, found: list[str]) -> dict[str, Any] | None:
        if sun := next((each for each in found if each in ("sunrise", "sunset")), None):
            if not (seconds := _seconds(tokens := self._tokens(found))):
                return None if any(isinstance(each, float) for each in tokens) else {"time": sun}
            is_before = {"before", "less"} & {*found} and "after" not in found
            return {"time": sun, "offset": round(seconds / 60) * (-1 if is_before else 1)}
        parts = []
        for each in found:
            clock = _CLOCK.fullmatch(each)
            parts += [f"#{part}" for part in clock.groups() if part] if clock else [each]
        # What is counted "per day" ends at midnight.
        minutes = 0 if {*found} - {"a"} == {"days"} else _time_of_day(self._tokens(parts))
        return None if minutes is None else {"time": f"{minutes // 60 % 24:02}:{minutes % 60:02}"}


def other_days(days: Sequence[str | int]) -> list[str | int]:
    every: Sequence[str | int] = _WEEK if days[0] in _WEEK else range(1, 32)
    return [day for day in every if day not in days]


def whole(number: float) -> float:
    return int(number) if float(number).is_integer() else number


def _with_numbers(found: Sequence[str], value_of: Callable[[str], float | None]) -> Iterator[str | float]:
    """Joins "twenty", "five" into 25, and 二, 十, 五 as well."""
    terms: list[float] = []
    for at, each in enumerate([*found, "end"]):
        following = found[at + 1] if at + 1 < len(found) else ""
        if each == "a" and (following in _FRACTIONS or {*found[:at]} & _FRACTIONS.keys()):
            continue  # As in "a half hour" and "half an hour".
        if each == "a" or each[0].isdigit():
            number = 1 if each == "a" else float(each)
            multiplies = number in (10, 100, 1000, 10000) and terms and 0 < terms[-1] < number
            terms.append(terms.pop() * number if multiplies else number)
            continue
        if terms:
            yield float(sum(terms))
        written = value_of(each[1:]) if each[0] == "#" else None
        terms = [written] if written is not None and following in ("100", "1000", "10000") else []
        if not terms and each != "end":
            yield each if written is None else float(written)


def _number(tokens: Tokens, text: str) -> float | None:
    numbers = [each for each in tokens if isinstance(each, float)] or [0.5] * ("half" in tokens)
    if len(numbers) != 1:
        return None
    return whole(-numbers[0] if "minus" in tokens or _NEGATIVE.match(text) else numbers[0])


def _seconds(tokens: Tokens) -> float | None:
    total, unit = 0.0, 0.0
    amount: float | None = None
    for each in tokens:
        if isinstance(each, float):
            amount = each
        elif each in _FRACTIONS:
            amount = (amount or 1) / 4 if each == "quarter" else (amount or 0) + 0.5
        elif each in _SECONDS and (amount is not None or not unit):  # "De hora em hora" is one hour.
            if unit and tokens[0] in _SECONDS and _SECONDS[str(tokens[0])] > _SECONDS[each] == 60:
                return None  # "Hourly, 50 minutes" names a minute of the hour.
            unit = _SECONDS[each]
            total, amount = total + (1 if amount is None else amount) * unit, None
    if amount and unit:  # "An hour and a half", and "1h30".
        total += amount * unit / (1 if amount < 1 else 60)
    return total or (amount * 3600 if amount and "quarter" in tokens else None)


def _time_of_day(tokens: Tokens) -> int | None:
    """In minutes since midnight."""
    numbers = [each for each in tokens if isinstance(each, float)]
    numbers = (
        numbers or [0] * ("midnight" in tokens) or [12] * ("noon" in tokens) or [1] * ("hours" in tokens)
    )
    if not 0 < len(numbers) < 3 or any(number % 1 for number in numbers):
        return None
    if len(numbers) == 2 and {"before", "after"} & {*tokens} and "hours" not in tokens[:2]:
        numbers.reverse()  # "Ten past six".
    fraction = sum(_FRACTIONS[each] for each in tokens if each in _FRACTIONS)
    hour, minute = numbers[0], sum(numbers[1:]) + 60 * fraction
    if hour > 24 or minute > 59:
        return None
    # Russian has "3 of the day" for the afternoon, but the 日 of 毎日 comes first.
    is_day = ("noon" in tokens or tokens[-1] == "days") and "am" not in tokens
    if hour == 12 and {"am", "night", "midnight"} & {*tokens}:
        hour = 0
    elif hour < 12 and ("pm" in tokens or ("night" in tokens and hour > 5) or (is_day and hour < 7)):
        hour += 12
    return int(hour * 60 + (-minute if {"before", "less", "half_to"} & {*tokens} else minute))


def _days(found: Sequence[str]) -> list[str | int]:
    """A date outranks a weekday, since the 日 of 15日 is also Sunday."""
    tokens = list(_with_numbers([each for each in found if each != "a"], _date))
    dated = "last" in tokens or any(isinstance(each, float) for each in tokens)
    every: Sequence[str | int] = tuple(range(1, 32)) if dated else _WEEK * 2
    days: list[str | int] = []
    for before, each in zip(["", *tokens], tokens, strict=False):
        day = int(each) if isinstance(each, float) else each
        if day in every and before == "through" and days and days[-1] in every:
            first = every.index(days[-1])
            days += every[first + 1 : every.index(day, first) + 1] if day in every[first:] else [day]
        elif day in every or day == "last":
            days.append(day)
        elif not dated and not days:
            days += _DAY_GROUPS.get(str(day), ())
    return list(dict.fromkeys(days))


def _date(written: str) -> float | None:
    return int(written) if written.isdecimal() else None
