"""JavaScript for times of day in the user's zone, whichever zone Node-RED runs in."""

from typing import TYPE_CHECKING

from flowhand.flows.sketch.kind import Setting
from flowhand.flows.sketch.scripts import js, lines

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

SUN = ("sunrise", "sunset")
CLOCK_TIME = r"([01]?\d|2[0-3]):[0-5]\d"
TIME = f"{CLOCK_TIME}|sunrise|sunset"

WEEK = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_DAYS = {"daily": range(7), "weekdays": range(1, 6), "weekends": (0, 6)} | {
    day: (number,) for number, day in enumerate(WEEK)
}
# A local time is held as if it were UTC, and a day as its local midnight.
_TODAY = """
    const MINUTE = 60000, DAY = 1440 * MINUTE;
    const parts = { year: "numeric", month: "numeric", day: "numeric", hour: "numeric", minute: "numeric" };
    const format = new Intl.DateTimeFormat("en-US", { timeZone: %s, hourCycle: "h23", ...parts });
    const today = () => Math.floor(local(Date.now()) / DAY) * DAY;"""
_LOCAL = """
    function local(ms) {
        const [month, day, year, hour, minute] = format.format(ms).match(/\\d+/g).map(Number);
        return Date.UTC(year, month - 1, day, hour, minute);
    }
    // When the clocks first show that time. Times that summer time skips come, in order, as they jump.
    function moment(day, time) {
        const [hour, minute] = time.split(":").map(Number), wanted = day + (hour * 60 + minute) * MINUTE;
        const byOffsetAt = (ms) => wanted - (local(ms) - ms);
        let ms = byOffsetAt(wanted - DAY);
        if (local(ms) !== wanted) ms = byOffsetAt(wanted + DAY);
        while (local(ms) < wanted) ms += MINUTE;
        return ms - (local(ms) - wanted) / MINUTE;
    }"""
# The sunrise equation, with the sun's upper edge and refraction at 0.833 degrees.
_SUN = """
    // Where the sun stays up or down all day, `happens` is false, and the day lasts 24 hours or none.
    function sun(day) {
        const latitude = %s, longitude = %s, degree = Math.PI / 180;
        const sin = (angle) => Math.sin(angle * degree);
        const start = Date.UTC(2000, 0, 1, 12) - longitude / 360 * DAY;
        const noon = start + Math.round((moment(day, "12:00") - start) / DAY) * DAY;
        const days = (noon - Date.UTC(2000, 0, 1, 12)) / DAY, anomaly = 357.529 + 0.98560028 * days;
        const ecliptic = 280.459 + 0.98564736 * days + 1.915 * sin(anomaly) + 0.02 * sin(2 * anomaly);
        const highest = noon + (0.0053 * sin(anomaly) - 0.0069 * sin(2 * ecliptic)) * DAY;
        const tilt = Math.asin(sin(ecliptic) * sin(23.44)) / degree;
        const cos = (sin(-0.833) - sin(latitude) * sin(tilt)) / (sin(90 - latitude) * sin(90 - tilt));
        const half = cos < -1 ? DAY / 2 + MINUTE : Math.acos(Math.min(cos, 1)) / degree / 360 * DAY;
        const sunrise = Math.round(highest - half), sunset = Math.round(highest + half);
        return { sunrise, sunset, happens: Math.abs(cos) <= 1 };
    }"""


def clock(step: "Step", setting: Setting) -> tuple[str, str]:
    """The code that goes above and below that which uses `today`, `moment` and `sun`."""
    place = setting.place if step.uses_sun else None
    sun = [lines(_SUN % (js(place.latitude), js(place.longitude)))] if place else []
    above, below = calendar(setting.zone)
    return above, "\n".join([below, *sun])


def calendar(zone: str | None) -> tuple[str, str]:
    """The same without the sun."""
    return lines(_TODAY % (js(zone) if zone else "undefined")), lines(_LOCAL)


def moment(name: str, time: str, offset: float, day: str = "day") -> str:
    """An expression for when it is `time` on a day. The setting `name` holds a time that is not the sun's."""
    found = f"sun({day}).{time}" if time in SUN else f"moment({day}, {name})"
    return f"{found} + {name}_offset * MINUTE" if offset or time in SUN else found


def time_settings(name: str, time: str, offset: float) -> dict[str, object]:
    own: dict[str, object] = {} if time in SUN else {name: time}
    return own | ({f"{name}_offset": offset} if offset or time in SUN else {})


def is_listed(step: "Step") -> str:
    """An expression for whether `day` is among the step's days."""
    week = sorted({number for day in step.days for number in _DAYS.get(str(day), ())})
    month = sorted({day for day in step.days if isinstance(day, int)})
    tests = [f"{week}.includes(new Date(day).getUTCDay())"] if week else []
    tests += [f"{month}.includes(new Date(day).getUTCDate())"] if month else []
    tests += ["new Date(day + DAY).getUTCDate() === 1"] if "last" in step.days else []
    return " || ".join(tests) or "true"


def ends_next_day(start: str, start_offset: float, end: str, end_offset: float) -> bool:
    """Told once and for all, so that "sunset to 21:00" is empty in June and does not last 23 hours."""
    if start in SUN and end in SUN:
        return (SUN.index(end), end_offset) <= (SUN.index(start), start_offset)
    if start in SUN:
        return _minutes(end) < (180 if start == "sunrise" else 720)
    if end in SUN:
        return end == "sunrise" and _minutes(start) >= 720
    return _minutes(end) + end_offset <= _minutes(start) + start_offset


def limit_minutes(event: str, limit: str) -> int:
    """From the start of the event's day. A limit on sunset that lies before noon is in the night after it."""
    return _minutes(limit) + 1440 * (event == "sunset" and _minutes(limit) < 720)


def _minutes(time: str) -> int:
    hour, minute = time.split(":")
    return int(hour) * 60 + int(minute)
