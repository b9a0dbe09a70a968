"""Reads where the user is, for sunrise and sunset. Nothing is looked up outside this machine."""

import re
import unicodedata
import zoneinfo
from pathlib import Path

_NUMBER = re.compile(r"([-\u2212]?)(\d{1,3}(?:[.,]\d+)?)\s*°?\s*([NSEWO](?![^\W\d]))?")
_TABLE_ROW = re.compile(r"([+-])(\d\d)(\d\d)\d*([+-])(\d{3})(\d\d)\d*\t\S*/([^/\s]+)\s")


def read_place(text: str) -> dict[str, float] | None:
    """From "52.52, 13.40" or "33,9 S 151,2 E", or from a city that gives a time zone its name."""
    numbers = [
        float(digits.replace(",", ".")) * (-1 if sign or side in ("S", "W") else 1)
        for sign, digits, side in _NUMBER.findall(unicodedata.normalize("NFKC", text))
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
