"""When schedules fire and windows are open, worked out apart from the flow that a scenario checks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from flowhand.flows.sketch.clock import SUN

WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# Seconds by which a flow may differ from the times worked out here.
CLOCK_LEEWAY, SUN_LEEWAY = 2, 600

_GROUPS = {"daily": WEEK, "weekdays": WEEK[:5], "weekends": WEEK[5:]}
# The 31st comes at least that often.
_MOST_DAYS = 63


def named_days(days: Any) -> list[Any]:
    """Weekdays, days of the month and "last". Empty for every day."""
    listed = [str(day).strip().lower() for day in (days if isinstance(days, list) else [days] * bool(days))]
    found = [each for day in listed for each in _GROUPS.get(day, [int(day) if day.isdecimal() else day])]
    return [] if set(WEEK) <= set(found) else found


def _is_on(day: date, days: Any) -> bool:
    names = {WEEK[day.weekday()], day.day, *["last"] * ((day + timedelta(1)).day == 1)}
    return not (wanted := named_days(days)) or bool(names & set(wanted))


@dataclass(frozen=True)
class Calendar:
    """All its moments are in UTC, in which Python adds elapsed time."""

    zone: tzinfo
    # Latitude and longitude.
    place: tuple[float, float] | None = None

    def moment(self, day: date, when: str, offset: float = 0) -> datetime | None:
        """None where the sun does not rise or set that day."""
        if when in SUN:
            found = self._sun(day, when)
        else:
            found = datetime.combine(day, time.fromisoformat(when.zfill(5)), self.zone).astimezone(UTC)
        return found and found + timedelta(minutes=offset or 0)

    def firings(self, start: Mapping[str, Any], after: datetime) -> Iterator[datetime]:
        """Those of an `at` step."""
        first = after.astimezone(self.zone).date() - timedelta(1)
        for day in (first + timedelta(count) for count in range(_MOST_DAYS)):
            found = _is_on(day, start.get("days")) and self.moment(day, start["time"], start.get("offset", 0))
            for name, pick in (("earliest", max), ("latest", min)):
                if found and (limit := start.get(name)):
                    is_next = start["time"] == "sunset" and int(limit.partition(":")[0]) < 12
                    found = pick(found, self.moment(day + timedelta(is_next), limit) or found)
            if found and found > after:
                yield found

    def next_sharp(self, seconds: float, after: datetime, minutes: float = 0) -> datetime:
        """When the clock next shows a multiple of that interval, plus those minutes."""
        local = after.astimezone(self.zone)
        midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)
        wait = timedelta(seconds=seconds - ((local - midnight).total_seconds() - minutes * 60) % seconds)
        return after + wait if seconds <= 3600 else (local + wait).astimezone(UTC)

    def windows(self, during: Mapping[str, Any], after: datetime) -> Iterator[tuple[datetime, datetime]]:
        """Each stretch in which `during` is open. Its day is that on which it opens."""
        first = after.astimezone(self.zone).date() - timedelta(1)
        for day in (first + timedelta(count) for count in range(_MOST_DAYS)):
            following = day + timedelta(1)
            opens = self.moment(day, during.get("from") or "0:00", during.get("from_offset", 0))
            ends: Sequence[datetime | None] = [self.moment(following, "0:00")]
            if during.get("to"):
                ends = [
                    self.moment(each, during["to"], during.get("to_offset", 0)) for each in (day, following)
                ]
            closes = next((end for end in ends if end and opens and end > opens), None)
            if opens and closes and closes > after and _is_on(day, during.get("days")):
                yield opens, closes

    def _sun(self, day: date, event: str) -> datetime | None:
        """The textbook approximation, which is good to a few minutes outside the polar regions."""
        if not self.place or abs(self.place[0]) > 64:
            return None
        latitude, longitude = math.radians(self.place[0]), self.place[1]
        days = (day - date(2000, 1, 1)).days
        anomaly = math.radians(357.529 + 0.98560028 * days)
        ecliptic = math.radians(280.459 + 0.98564736 * days + 1.915 * math.sin(anomaly))
        declination = math.asin(math.sin(math.radians(23.439)) * math.sin(ecliptic))
        height = math.sin(math.radians(-0.833)) - math.sin(latitude) * math.sin(declination)
        half_day = math.degrees(math.acos(height / (math.cos(latitude) * math.cos(declination)))) / 15
        hours = 12 - longitude / 15 + 0.1277 * math.sin(anomaly) - 0.1645 * math.sin(2 * ecliptic)
        noon = datetime.combine(day, time(), UTC) + timedelta(hours=hours)
        # Near the date line, a zone's day is not that of its longitude.
        noon += day - noon.astimezone(self.zone).date()
        return noon + timedelta(hours=half_day if event == "sunset" else -half_day)
