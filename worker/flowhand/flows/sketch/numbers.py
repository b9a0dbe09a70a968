"""Reads numbers as people write them: 21,5 and ２５, 1 000 and 1.234,5."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flowhand.errors import Failure

# Dashes, and full-width and Arabic marks. NFKC would also turn 10² into 102.
_MARKS = str.maketrans(
    "\u2212\u2013\uff0d\uff0b\uff0e\uff0c\u066b\u066c\u2019\u00a0\u2009\u202f", "---+.,.''   "
)
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?(?!0)\d{1,3}(?P<mark>[., '])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
# Not the end of a name such as PM2.5, and not a value in JSON, where a point has one meaning.
_IN_TEXT = re.compile(
    r"""(?<![\dA-Za-z_])(?<!\d[.,])(?<!":)(?<!": )(?<!":-)(?<!": -)"""
    r"-?\d+(?:[.,']\d+| (?:0\d\d|\d00)(?!\d))*"
)
_CUT_SHORT = re.compile(r"(-?\d+(?:\.\d+)?)(?:[,' ]|(?<=\.\d{3})\.)(\d+).*")
_LONGEST = 40


class UnclearNumber(Failure):
    """The user has to be asked which number is meant."""

    def __init__(self, written: str, one: float, other: float) -> None:
        super().__init__(
            "invalid_request", "building.unclear_number", number=written, one=plain(one), other=plain(other)
        )


class MiscopiedNumber(UnclearNumber):
    """The model hears of it first."""

    def __init__(self, written: str, said: float, copied: float) -> None:
        super().__init__(written, said, copied)
        self.key = "building.miscopied_number"


def readings(written: str) -> list[float]:
    """Nothing for what is no number, and both 2000 and 2 for 2.000."""
    text = written.translate(_MARKS).strip()
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), re.sub(r"^([+-]) ", r"\1", text))
    found = []
    if grouped := _GROUPED.fullmatch(text):
        found.append(float(text.replace(grouped["mark"], "").replace(",", ".")))
    if len(text) <= _LONGEST and _PLAIN.fullmatch(text):
        found.append(float(text.replace(",", ".")))
    return [int(each) if each.is_integer() else each for each in found if math.isfinite(each)]


def read_number(value: object) -> float | None:
    """None for what is no number. Raises `UnclearNumber` for what can be two."""
    if not isinstance(value, str):
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None
    found = readings(value)
    if len(found) > 1:
        raise UnclearNumber(value.strip(), *found)
    return found[0] if found else None


def plain(number: float) -> str:
    """A spelling that JavaScript reads, and that has only one reading here."""
    written = repr(number).removesuffix(".0")
    return f"{written}0" if len(readings(written)) > 1 else written


@dataclass(frozen=True)
class SaidNumbers:
    """The numbers in a request's own words, which a model may have misread."""

    # The user's messages, oldest first, with no addresses in them.
    said: Sequence[str]
    # That of the request's language, or "" if it is unknown.
    decimal_mark: str = ""

    @property
    def answered(self) -> dict[str, float]:
        """For each number with two readings, the one that a later message chose."""
        chosen: dict[str, float] = {}
        waiting: list[str] = []
        for message in self.said:
            written = numbers_in(message)
            for meant in map(self._meant, written):
                asked = next((each for each in waiting if each not in chosen and meant in readings(each)), "")
                if asked and meant is not None:
                    chosen[asked] = meant
            waiting += [each for each in written if len(readings(each)) > 1]
        return chosen

    def clarified(self, text: str) -> str:
        """The text with the user's answers in place of the numbers that were asked about."""
        for written, meant in self.answered.items():
            text = re.sub(rf"(?<![\d/]){re.escape(written)}(?![\d/]|[.,]\d)", plain(meant), text)
        return text

    def value_of(self, written: str) -> float | None:
        """None for what is no number. Raises `UnclearNumber` unless custom or the user has settled it."""
        meant = self.answered.get(written, self._meant(written))
        return read_number(written) if meant is None else meant

    def misread(self, used: Iterable[float]) -> UnclearNumber | None:
        """The first number with two readings, of which a flow uses one that the user may not have meant."""
        numbers, answered = set(used), self.answered
        for written in numbers_in("\n".join(self.said)):
            meant, found = answered.get(written, self._meant(written)), readings(written)
            if len(found) > 1 and meant not in numbers and numbers & {*found}:
                return UnclearNumber(written, *found)
        return None

    def require_copied(self, limits: Iterable[float], used: Iterable[float]) -> None:
        """A small model drops the minus of a number that it copies, or stops at its comma."""
        written, numbers = numbers_in("\n".join(self.said)), set(used)
        unsaid = set(limits) - {number for each in written for number in readings(each)}
        for each in written:
            if (meant := self._meant(each)) is None or meant in numbers:
                continue
            copies = {abs(meant)}
            # With both of its halves in use, 1,2 was a list.
            if (cut := _CUT_SHORT.fullmatch(each.translate(_MARKS))) and float(cut[2]) not in numbers - {0}:
                copies.add(float(cut[1]))
            for copy in sorted(copies & unsaid):
                raise MiscopiedNumber(each, meant, copy)

    def _meant(self, written: str) -> float | None:
        """By the language's custom. Decimals that end in 0, as in 1.500, look too much like thousands."""
        found = readings(written)
        if len(found) < 2:
            return found[0] if found else None
        if not self.decimal_mark:
            return None
        if self.decimal_mark not in written.translate(_MARKS):
            return found[0]
        return found[1] if int(written[-1]) else None


def numbers_in(text: str) -> list[str]:
    """As they are written there."""
    return [text[found.start() : found.end()] for found in _IN_TEXT.finditer(text.translate(_MARKS))]


def decimal(value: float) -> str:
    """With no exponent, as the forms of Node-RED's editor want it."""
    return f"{value:f}".rstrip("0").removesuffix(".")
