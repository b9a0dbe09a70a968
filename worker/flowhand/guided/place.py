"""Reads a latitude and a longitude."""

import re
import unicodedata

from flowhand.locales.locale import Locale

_NUMBER = re.compile(r"([-\u2212]?\d{1,3}(?:[.,]\d+)?)")


def read_place(text: str, locale: Locale) -> dict[str, float] | None:
    """From "52.52, 13.40" or "33,9 S 151,2 E"."""
    around = _NUMBER.split(unicodedata.normalize("NFKC", text).casefold())
    negative = [*locale.text("guided.words.south_west").split(), "s", "w", "south", "west"]
    numbers = [
        _degrees(around[at - 1], around[at], around[at + 1], negative) for at in range(1, len(around), 2)
    ]
    if len(numbers) == 2 and abs(numbers[0]) <= 90 and abs(numbers[1]) <= 180:
        return {"latitude": numbers[0], "longitude": numbers[1]}
    return None


def _degrees(before: str, written: str, after: str, negative: list[str]) -> float:
    """Chinese, Japanese and Korean put the side before the number."""
    number = float(written.replace(",", ".").replace("\u2212", "-"))
    following = re.findall(r"[\w']+", after)[:2]
    is_negative = any(
        before.rstrip().endswith(each) if unicodedata.east_asian_width(each[0]) == "W" else each in following
        for each in negative
    )
    return -abs(number) if is_negative else number
