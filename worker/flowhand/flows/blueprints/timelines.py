"""An automation's scenarios as timelines. One that does not suit its blanks is cut short or left out."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from flowhand.flows.blueprints.blanks import tests_in
from flowhand.flows.blueprints.expectations import WrongReading
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.messages import Unfit
from flowhand.flows.blueprints.moments import SUN_LEEWAY, Calendar
from flowhand.flows.blueprints.scenario import Scenario
from flowhand.flows.blueprints.scripting import HeldBy, Script, WrongTime
from flowhand.flows.blueprints.timeline import Beat, Case, Timeline
from flowhand.flows.sketch.clock import SUN
from flowhand.flows.sketch.numbers import read_number
from flowhand.flows.sketch.steps import Place

# A Monday. A set date makes the same request give the same proposal.
_NOON = datetime(2025, 2, 3, 12)
_HOLDERS: tuple[HeldBy, ...] = ("only_if", "during", "pause")
_MOST_STARTS = 8


def timelines(
    filled: Filled, zone: str, place: Place | None, only: Sequence[Scenario] = ()
) -> list[Timeline]:
    """The first scenario is played again for each attached blank or result test, which holds it back."""
    calendar = Calendar(ZoneInfo(zone) if zone else UTC, (place.latitude, place.longitude) if place else None)
    fitting = [
        scenario
        for scenario in only or filled.blueprint.scenarios
        if all(map(filled.has, scenario.given)) and not any(map(filled.has, scenario.without))
    ]
    plans: list[tuple[Scenario, HeldBy]] = [(scenario, "") for scenario in fitting]
    plans[1:1] = [(first, name) for first in fitting[:1] for name in _HOLDERS if filled.attached(name)]
    if filled.blueprint.tests_result and filled.of_type("result"):
        plans[1:1] = [(first, "result") for first in fitting[:1]]
    starts = list(_starts(filled, calendar))
    found = (_timeline(filled, calendar, starts, *plan, is_first=not at) for at, plan in enumerate(plans))
    return [each for each in found if each]


def _timeline(
    filled: Filled,
    calendar: Calendar,
    starts: list[datetime],
    scenario: Scenario,
    held_by: HeldBy,
    *,
    is_first: bool,
) -> Timeline | None:
    moments, readings = iter(starts), _readings(filled)
    start, x = next(moments), next(readings)
    best: tuple[datetime, list[Beat]] = start, []
    is_whole = False
    while True:
        script = None
        try:
            (script := Script(filled, calendar, start, x, held_by)).write(scenario)
            best, is_whole = (start, script.beats), True
            break
        except (Unfit, ArithmeticError, KeyError, TypeError, ValueError) as cause:
            if script and not held_by and any(beat.outputs for beat in script.beats[len(best[1]) :]):
                best = start, script.beats
            try:
                if isinstance(cause, WrongReading):
                    x = next(readings)
                elif isinstance(cause, WrongTime):
                    start = next(moments)
                else:
                    break
            except StopIteration:
                break
    if not best[1]:
        return None
    schedules = (each for name in filled.of_type("starts") for each in filled.values[name])
    return Timeline(
        blueprint=filled.blueprint.id,
        name=f"Held back by {held_by}" if held_by else scenario.name,
        start=best[0].astimezone(calendar.zone),
        beats=best[1],
        is_whole=is_whole,
        case=_case(scenario, held_by, best[1], is_first=is_first),
        is_dated=filled.has("during") or any(each["do"] == "at" or each.get("sharp") for each in schedules),
        urls=[
            each["url"] for name in filled.of_type("sources") for each in filled.values[name] if "url" in each
        ],
    )


def _case(scenario: Scenario, held_by: HeldBy, beats: Sequence[Beat], *, is_first: bool) -> Case:
    """Told from what is played, so that no scenario's name needs a translation."""
    if held_by == "result":
        return "other" if any(beat.outputs for beat in beats) else "quiet"
    if held_by:
        return "outside" if held_by == "during" else held_by
    if scenario.window and not set(scenario.given) - {"during"}:
        return scenario.window
    if is_first:
        return "usual"
    if any(line.manner == "unknown" for line in scenario.lines):
        return "unknown"
    if any(beat.given and beat.given.retained for beat in beats):
        return "retained"
    return "other" if any(beat.outputs for beat in beats) else "quiet"


def _starts(filled: Filled, calendar: Calendar) -> Iterator[datetime]:
    """Shortly before each time at which something is due, and just inside and outside the window."""
    noon = _NOON.replace(tzinfo=calendar.zone).astimezone(UTC)
    clear = timedelta(seconds=2 * SUN_LEEWAY)
    for each in (each for name in filled.of_type("starts") for each in filled.values[name]):
        lead = clear if each.get("time") in SUN else timedelta(minutes=1)
        moments = islice(calendar.firings(each, noon), _MOST_STARTS if each["do"] == "at" else 0)
        yield from ((moment - lead).replace(second=0, microsecond=0) for moment in moments)
    yield noon
    for window in islice(calendar.windows(filled.values["during"], noon), 2) if filled.has("during") else ():
        yield from ((edge + clear).replace(second=0, microsecond=0) for edge in window)


def _readings(filled: Filled) -> Iterator[float]:
    """Something ordinary, then what lies near the limits of the result test, then ever further out."""
    yield 20
    tests = (test for name in filled.of_type("result") for test in tests_in(filled.values[name]))
    for limit in (read_number(test.get("value")) or 0 for test in tests):
        yield from (round(limit + step, 6) for step in (1, -3, 0))
    yield from (sign * size * 10**power for sign in (1, -1) for power in range(8) for size in (1, 2, 5))
    yield 0
