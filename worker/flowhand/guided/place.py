"""Reads where the user is, for sunrise and sunset. Nothing is looked up outside this machine."""

import re
import unicodedata
import zoneinfo
from pathlib import Path

from flowhand.locales.locale import Locale

_NUMBER = re.compile(r"([-\u2212]?\d{1,3}(?:[.,]\d+)?)")
_TABLE_ROW = re.compile(r"([+-])(\d\d)(\d\d)\d*([+-])(\d{3})(\d\d)\d*\t\S*/([^/\s]+)\s")


def read_place(text: str, locale: Locale) -> dict[str, float] | None:
    """From "52.52, 13.40" or "33,9 S 151,2 E", or from a city that gives a time zone its name."""
    around = _NUMBER.split(unicodedata.normalize("NFKC", text).casefold())
    negative = [*locale.text("guided.words.south_west").split(), "s", "w", "south", "west"]
    numbers = [
        _degrees(around[at - 1], around[at], around[at + 1], negative) for at in range(1, len(around), 2)
    ]
    if len(numbers) == 2 and abs(numbers[0]) <= 90 and abs(numbers[1]) <= 180:
        return {"latitude": numbers[0], "longitude": numbers[1]}
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    tables = [path for folder in zoneinfo.TZPATH if (path := Path(folder, "zone.tab")).is_file()]
    for north, lat, lat_minutes, east, lon, lon_minutes, city in _TABLE_ROW.findall(
        tables[0].read_text("utf-8") if tables else ""
    ):
        if re.search(rf"(?i)\b{re.escape(city.replace('_', ' '))}\b", plain):
            return {
                "latitude": round(float(f"{north}1") * (int(lat) + int(lat_minutes) / 60), 2),
                "longitude": round(float(f"{east}1") * (int(lon) + int(lon_minutes) / 60), 2),
            }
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
