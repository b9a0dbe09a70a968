"""Each blueprint's own scenarios on a real Node-RED: with its example, and with other blanks."""

import json
import re

import pytest

from flowhand.changes.rehearsal.blueprint_check import check_file
from flowhand.changes.rehearsal.playing import play
from flowhand.changes.rehearsal.timeline_showing import TimelineShowing
from flowhand.flows.blueprints.collection import SHIPPED as FOLDER
from flowhand.flows.blueprints.filled import filled
from flowhand.flows.palette import stock_palette
from flowhand.flows.sketch.steps import Place
from flowhand.redaction import Redactor
from tests.blueprints.blanks import ATTACHED, SHIPPED, at, comparison, holds, minutes, on, sends, switching

pytestmark = pytest.mark.asyncio(loop_scope="session")


def each_blueprint(*quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in SHIPPED]


async def right(sandbox, locales, name, blanks, **where):
    tab, played = await play(sandbox, filled(SHIPPED[name], blanks), **where)
    showing = TimelineShowing(tab, Redactor(), locales.english)
    assert [(each.timeline.name, fault) for each in played for fault in showing.faults(each)] == []
    assert all(each.is_finished for each in played)
    return played


@pytest.mark.parametrize("name", each_blueprint("motion_light", "on_off_times", "poll", "lookup", "levels"))
async def test_every_scenario_passes_with_the_example(sandbox, locales, name):
    passed, findings = await check_file(FOLDER / f"{name}.toml", sandbox, stock_palette(), locales.english)
    assert [each for each in findings if each["code"] not in ("writes_file", "open_endpoint")] == []
    assert passed == len(SHIPPED[name].scenarios)


def by_device(part, *, has_devices):
    """Each plain source becomes a field of a wildcard, and each target the same device's."""
    if isinstance(part, list):
        return [by_device(each, has_devices=has_devices) for each in part]
    if not isinstance(part, dict):
        return part
    changed = {
        key: each if key == "message" else by_device(each, has_devices=has_devices)
        for key, each in part.items()
    }
    if "topic" not in part or re.search(r"[+#{]", part["topic"]) or not has_devices:
        return changed
    if part.get("do") == "publish":
        return changed | {"topic": "out/{{device}}/" + part["topic"]}
    return {"field": "data.now"} | changed | {"topic": f"in/+/{part['topic']}"}


@pytest.mark.parametrize("name", each_blueprint("held_for", "compare_two"))
async def test_it_runs_for_a_wildcard_and_attached_conditions_hold_it_back(sandbox, locales, name):
    example = SHIPPED[name].example
    has_devices = not re.search('"do": "(at|every|on_http|debug)"', json.dumps(example)) or name in (
        "report",
        "lookup",
    )
    played = await right(sandbox, locales, name, ATTACHED | by_device(example, has_devices=has_devices))
    assert any(moment.sent for each in played for moment in each.moments)
    assert {"Held back by only_if", "Held back by pause"} <= {each.timeline.name for each in played}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name == "combine" else pytest.mark.slow)
        for name, each in SHIPPED.items()
        if each.adjusts
    ],
)
async def test_a_result_is_converted_then_worked_on_then_rounded_then_tested(sandbox, locales, name):
    blueprint = SHIPPED[name]
    blanks = blueprint.example | {"unit": "minutes", "tounit": "seconds", "round": 1}
    blanks |= {"arithmetic": [{"plus": 0.26}, {"over": 4}], "then": sends("out/number")}
    for test in (name for name, blank in blueprint.blanks.items() if blank.type == "result"):
        blanks |= {test: {"is": ">", "value": 20}, "else": sends("out/small"), "once": True}
    blanks = {key: value for key, value in blanks.items() if key in blueprint.blanks}
    played = await right(sandbox, locales, name, blanks)
    expected = [output for each in played for beat in each.timeline.beats for output in beat.outputs]
    assert any(output.margin for output in expected)


@pytest.mark.parametrize(
    ("name", "blanks", "is_played"),
    [
        ("at_time", {"at": at("sunset", offset=-15, days=[1, "last"]), "then": sends("a/b", "x")}, True),
        ("at_time", {"at": at("sunrise", earliest="07:00"), "then": sends("a/b", "x")}, True),
        ("at_time", {"at": at("sunset", latest="00:30"), "then": sends("a/b", "x")}, True),
        ("interval", {"every": [{"do": "every", "sharp": True} | minutes(15)], "then": sends("a", 1)}, True),
        ("interval", {"every": [{"do": "every", "sharp": True} | minutes(480)], "then": sends("a", 1)}, True),
        (
            "interval",
            {"every": [{"do": "every", "sharp": True, "offset": -10} | minutes(360)], "then": sends("a", 1)},
            True,
        ),
        ("interval", {"every": [{"do": "every"} | minutes(1440)], "then": sends("a", 1)}, True),
        (
            "watchdog",
            {"when": on("a/beat"), "for": minutes(5), "during": {"from": "9:00", "to": "17:00", "not": True}}
            | switching("a/b"),
            True,
        ),
        ("on_off_times", {"at": at("sunset"), "offat": at("1:00")} | switching("a/b"), True),
        (
            "motion_light",
            {
                "when": on("a/pir") + on("b/pir", "on"),
                "for": minutes(90),
                "during": {"from": "sunset", "to": "sunrise"},
            }
            | switching("a/b"),
            True,
        ),
        (
            "threshold",
            {
                "when": {"any": [comparison("a/t", "<=", "-0,5"), comparison("b/t", ">", 9)]},
                "then": sends("a/b"),
            },
            True,
        ),
        (
            "timed_schedule",
            {"start": [{"do": "every"} | minutes(5)], "for": minutes(20)} | switching("a/b"),
            True,
        ),
        (
            "two_limits",
            {"when": holds("a/t", ">", 5), "until": holds("a/t", ">", 9)} | switching("a/b"),
            True,
        ),
        ("every_nth", {"when": on("a/part"), "number": 500, "then": sends("a/b", "x")}, False),
        (
            "held_for",
            {"when": holds("a/b", "==", "ON"), "for": minutes(1), "then": sends("a/b", "OFF")},
            False,
        ),
    ],
)
async def test_a_scenario_that_does_not_suit_unusual_blanks_is_cut_short_or_left_out(
    sandbox, locales, name, blanks, is_played
):
    place = Place(latitude=-33.9, longitude=151.2)
    played = await right(sandbox, locales, name, blanks, zone="Australia/Sydney", place=place)
    assert any(moment.sent for each in played for moment in each.moments) == is_played
