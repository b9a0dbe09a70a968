"""The times at which something that began on certain days ends, and at which a window opens and closes."""

from flowhand.flows.blueprints.blanks import Json
from flowhand.flows.blueprints.moments import WEEK, named_days
from flowhand.flows.sketch.clock import SUN, ends_next_day

_NOON = 12 * 60


def edges_of(window: Json) -> list[Json]:
    """As `at` steps. The one that switches off is made up for if Node-RED missed it."""
    first: Json
    second: Json
    first, second = (
        {"do": "at", "time": window.get(name) or "00:00"}
        | ({"offset": offset} if (offset := window.get(f"{name}_offset")) else {})
        for name in ("from", "to")
    )
    if first == second:
        return [first | {"late": True}]
    if days := named_days(window.get("days")):
        times = first["time"], first.get("offset", 0), second["time"], second.get("offset", 0)
        is_next = not window.get("to") or ends_next_day(*times)
        first["days"] = window["days"]
        second["days"] = (
            [*{each: 0 for day in days for each in _days_after(day)}] if is_next else window["days"]
        )
    (first if window.get("not") else second)["late"] = True
    return [first, second]


def ending(end: Json, beginnings: list[Json], may_be_next_day: bool) -> Json:
    """An end that Node-RED missed while it was down is made up for."""
    if end["do"] != "at":
        return end
    own, days = named_days(end.get("days")), []
    begun = [named_days(each.get("days")) for each in beginnings]
    if not all(begun) or (own and set(own) != {day for each in begun for day in each}):
        return end | {"late": True}
    for beginning, its_days in zip(beginnings, begun, strict=True):
        is_next = may_be_next_day and _crosses_midnight(beginning, end)
        days += [each for day in its_days for each in (_days_after(day) if is_next else [day])]
    return end | {"late": True, "days": list(dict.fromkeys(days))}


def _crosses_midnight(beginning: Json, end: Json) -> bool:
    first, second = _minute(beginning), _minute(end)
    if (beginning["time"] in SUN) != (end["time"] in SUN):
        return second < _NOON <= first  # The sun's times move by hours with the seasons.
    return second <= first


def _minute(at: Json) -> float:
    hour, minute = {"sunrise": "6:00", "sunset": "18:00"}.get(at["time"], str(at["time"])).split(":")
    return int(hour) * 60 + int(minute) + float(at.get("offset", 0))


def _days_after(day: str | int) -> list[str | int]:
    if isinstance(day, int):
        # From the 28th on, it may be its month's last.
        return [*[day + 1] * (day < 31), *[1] * (day >= 28)]
    return [1] if day == "last" else [WEEK[(WEEK.index(day) + 1) % 7]]
