"""What a careful user expects of the blueprints, with every message and time written out here."""

import pytest

from flowhand.errors import Failure
from flowhand.flows.blueprints.example import flow_of
from flowhand.flows.blueprints.filled import filled
from tests.blueprints.blanks import SHIPPED, at, comparison, holds, minutes, on, sends, switching
from tests.blueprints.sending import assert_sends

pytestmark = pytest.mark.asyncio(loop_scope="session")

DARK = {"only_if": holds("lux", "<", 30)}
MOTION = {"when": on("pir", "on"), "for": minutes(2)} | switching("lamp")
WINDOWS = {
    "when": holds("window/+", "==", "open"),
    "once": True,
    "then": sends("heat", "OFF"),
    "else": sends("heat", "ON"),
}


def level(kind, limit, word):
    return {"when": holds("t", kind, limit), "then": sends("out", word)}


# Events are "topic payload", "!topic payload" for a retained message, "/path body" for a call, or minutes
# that pass. Each output is given with the number of the event that it follows.
CASES = {
    "a device that is dead from the start is reported once": (
        "watchdog",
        {"when": on("beat"), "for": minutes(2), "then": sends("link", "down"), "else": sends("link", "up")},
        [1, 1.5, 5, "beat 1"],
        ["1 link down", "3 link up"],
    ),
    "a device that is dead from the start is power-cycled": (
        "power_cycle",
        {"when": on("beat"), "for": minutes(2), "wait": minutes(1)}
        | {"then": sends("plug", "OFF"), "else": sends("plug", "ON")},
        [2.5, 1],
        ["0 plug OFF", "1 plug ON"],
    ),
    "a lamp stays on though its own light fails the condition, and a bright room gets no OFF": (
        "motion_light",
        MOTION | DARK,
        ["lux 5", "pir ON", "lux 90", 1, "pir ON", 1.5, 1, "pir ON", 3],
        ["1 lamp ON", "6 lamp OFF"],
    ),
    "a window that closes does not keep a lamp on": (
        "motion_light",
        MOTION | {"during": {"to": "12:01"}},
        ["pir ON", 3, "pir ON", 3],
        ["0 lamp ON", "1 lamp OFF"],
    ),
    "each device has its own timer and its own condition": (
        "motion_light",
        {"when": on("+/pir"), "for": minutes(2), "only_if": holds("+/lux", "<", 30)} | switching("+/lamp"),
        ["a/lux 5", "b/lux 5", "c/lux 99", "a/pir 1", 1, "b/pir 1", "c/pir 1", 1, 1],
        ["3 a/lamp ON", "5 b/lamp ON", "7 a/lamp OFF", "8 b/lamp OFF"],
    ),
    "Friday night ends on Saturday, and Sunday has no OFF": (
        "on_off_times",
        {"at": at("22:00", days=["fri"]), "offat": at("6:00")} | switching("sign"),
        [11 * 60, 8 * 60, 25 * 60],
        ["0 sign ON", "1 sign OFF"],
    ),
    "conditions never hold back the switching off, whichever limit was named first": (
        "two_limits",
        {
            "when": holds("t", ">", 22),
            "until": holds("t", "<", 18),
            "then": sends("heat", "OFF"),
            "else": sends("heat", "ON"),
        }
        | DARK,
        ["lux 90", "t 17", "lux 5", "t 17", "lux 90", "t 23"],
        ["3 heat ON", "5 heat OFF"],
    ),
    "nor a toggle's": (
        "toggle",
        {"when": on("key")} | switching("lamp") | DARK,
        ["lux 90", "key 1", "lux 5", "key 1", "lux 90", "key 1", "key 1"],
        ["3 lamp ON", "5 lamp OFF"],
    ),
    "an alarm that was held back gets no all-clear": (
        "held_for",
        {"when": holds("door", "==", "open"), "for": minutes(1)} | switching("horn") | DARK,
        ["lux 90", "door open", 2, "door shut", "lux 5", "door open", 2, "lux 90", "door shut"],
        ["6 horn ON", "8 horn OFF"],
    ),
    "what a limit held back is not taken as sent": (
        "if_else",
        {"when": holds("t", "<", 18), "once": True, "limit": minutes(5)} | switching("heat"),
        ["t 17", "t 19", "t 17", 6, "t 17"],
        ["0 heat ON", "1 heat OFF", "4 heat ON"],
    ),
    "a limit loses no count": (
        "counter",
        {"when": on("part"), "then": sends("n"), "limit": minutes(1)},
        ["part x", "part x", 2, "part x"],
        ["0 n 1", "3 n 3"],
    ),
    "the narrowest level wins": (
        "levels",
        {
            "cases": [
                level(">", 26, "HOT"),
                level("<", 18, "COLD"),
                level(">", 35, "FIRE"),
                level("<", 0, "ICE"),
            ],
            "else": sends("out", "OK"),
        },
        ["t 40", "t 30", "t 20", "t 5", "t -5"],
        ["0 out FIRE", "1 out HOT", "2 out OK", "3 out COLD", "4 out ICE"],
    ),
    "a retained word is no press": (
        "mapping",
        {"cases": [level("==", "single", "ON"), level("==", "double", "OFF")], "else": sends("out", "WHAT")},
        ["!t single", "!t double", "!t hold", "t single", "t double", "t hold"],
        ["3 out ON", "4 out OFF", "5 out WHAT"],
    ),
    "any window is one state": (
        "any_of",
        WINDOWS,
        ["window/a open", "window/b open", "window/a shut", "window/b shut"],
        ["0 heat OFF", "3 heat ON"],
    ),
    "a normal reading does not repeat another topic's alarm": (
        "threshold",
        {
            "when": {"any": [comparison("a", ">", 5), comparison("b", ">", 5, field="v")]},
            "then": sends("out"),
        },
        ["a 9", 'b {"v":1}', 'b {"v":7}'],
        ["0 out 9", "2 out 7"],
    ),
    "the value is the tested field's, and other fields stay at hand": (
        "threshold",
        {"when": holds("s", ">", 5, field="t"), "then": sends("out", "{{room}}: {{value}}") + sends("raw")},
        ['s {"t":"7.5","room":"hall"}'],
        ["0 out hall: 7.5", "0 raw 7.5"],
    ),
    "a mean under its own wildcard is no device": (
        "combine",
        {"read": [{"topic": "home/+"}], "how": "mean", "then": sends("home/mean")},
        ["home/a 10", "home/b 20", "home/b 30"],
        ["0 home/mean 10", "1 home/mean 15", "2 home/mean 20"],
    ),
    "a lamp is switched off on its own topic": (
        "held_for",
        {"when": holds("lamp", "on"), "for": minutes(1), "then": sends("lamp", "OFF")},
        ["lamp ON", 5],
        ["1 lamp OFF"],
    ),
    "arithmetic is done in its order, and leaves no stray digits": (
        "scale",
        {"read": [{"topic": "raw"}], "arithmetic": [{"plus": -1}, {"times": "0,1"}], "then": sends("out")},
        ["raw 4", "raw n/a"],
        ["0 out 0.3"],
    ),
    "a URL that is called takes nothing from the next action or the timer": (
        "timed_run",
        {
            "when": on("go"),
            "for": minutes(1),
            "then": [{"do": "request", "url": "http://relay.test/on"}, *sends("out")],
            "else": sends("out", "OFF"),
        },
        ["go 7", 1],
        ["0 http://relay.test/on null", "0 out 7", "1 out OFF"],
    ),
    "a reminder tells the latest value": (
        "reminder",
        {"when": holds("t", ">", 5), "every": minutes(1), "then": sends("out")},
        ["t 6", "t 8", 1],
        ["0 out 6", "2 out 8"],
    ),
    "a difference has no stray digits": (
        "difference",
        {"read": [{"topic": "m"}], "then": sends("out")},
        ["m 0.1", "m 0.4"],
        ["1 out 0.3"],
    ),
    "a value is put back within its limit on its own topic": (
        "threshold",
        {"when": holds("set", ">", 30), "then": sends("set", 30)},
        ["set 35"],
        ["0 set 30"],
    ),
    "a run is stopped on the topic that it switches": (
        "timed_run",
        {"when": on("go"), "until": on("pump", "off"), "for": minutes(1)} | switching("pump"),
        ["go 1", 2],
        ["0 pump ON", "1 pump OFF"],
    ),
    "rain that fell too long ago does not count, and no rain is a sum of 0": (
        "recent_check",
        {
            "start": on("ask"),
            "read": [{"topic": "rain"}],
            "for": minutes(60),
            "how": "sum",
            "when": holds(None, "<", 5),
            "then": sends("water"),
        },
        ["ask 1", "rain 10", 40, "rain 1", "ask 1", 30, "ask 1", "ask 1"],
        ["0 water 0", "6 water 1", "7 water 1"],
    ),
    "a retained message of a button with no test is no press": (
        "toggle",
        {"when": on("key")} | switching("lamp") | DARK,
        ["lux 5", "!key 1", "key 1"],
        ["2 lamp ON"],
    ),
    "a blank is no template of the file": (
        "on_event",
        {"when": on("$when"), "then": sends("out", "$for")},
        ["$when 1"],
        ["0 out $for"],
    ),
}
SLOW_CASES = {
    "a choice needs both its hours and its condition, and an unknown value makes none": (
        "either",
        {"start": on("bell"), "if": holds("mode", "==", "home"), "during": {"to": "13:00"}}
        | switching("chime"),
        ["bell 1", "mode home", "bell 1", "mode away", "bell 1", "mode home", 61, "bell 1"],
        ["2 chime ON", "4 chime OFF", "7 chime OFF"],
    ),
    "each device has its own count for a period, and an idle one has 0": (
        "tally",
        {"when": on("+/part"), "every": [{"do": "every"} | minutes(10)], "then": sends("+/n")},
        ["a/part x", "a/part x", "b/part x", 11, "b/part x", 10],
        ["3 a/n 2", "3 b/n 1", "5 a/n 0", "5 b/n 1"],
    ),
    "each limit must last its own time": (
        "two_limits",
        {"when": holds("t", ">", 25), "until": holds("t", "<", 20), "for": minutes(2), "wait": minutes(5)}
        | switching("fan"),
        ["t 26", 1, "t 22", "t 26", 1.5, 1, "t 26", 3, "t 19", 4, 2],
        ["5 fan ON", "10 fan OFF"],
    ),
    "a time stays with its limit when the off is named first": (
        "two_limits",
        {"when": holds("t", "<", 20), "until": holds("t", ">", 25), "for": minutes(2)}
        | {"then": sends("fan", "OFF"), "else": sends("fan", "ON")},
        ["t 26", "t 19", 1, 2],
        ["0 fan ON", "3 fan OFF"],
    ),
    "a value is taken from a number and kept within bounds": (
        "scale",
        {
            "read": [{"topic": "raw"}],
            "arithmetic": [{"plus": 10}, {"takenfrom": 100}, {"floor": 0}, {"ceiling": 80}],
            "then": sends("out"),
        },
        ["raw 40", "raw 95", "raw 0", "raw unavailable"],
        ["0 out 50", "1 out 0", "2 out 80"],
    ),
    "a call whose body fails the test is answered, and not passed on": (
        "endpoint",
        {
            "when": [{"do": "on_http", "method": "POST", "path": "/in"}],
            "if": holds(None, ">", 5, field="t"),
            "then": sends("out", "{{t}}"),
        },
        ['/in {"t":7}', '/in {"t":3}', '/in {"x":9}'],
        ["0 out 7", "0  OK", "1  OK", "2  OK"],
    ),
    "a field that is missing is not sent": (
        "split",
        {"read": [{"topic": "s"}], "then": sends("t", "{{t}}") + sends("h", "{{h}}")},
        ['s {"t":1}', "s unavailable"],
        ["0 t 1"],
    ),
}


@pytest.mark.parametrize(
    ("name", "blanks", "events", "expected"),
    [*CASES.values(), *(pytest.param(*each, marks=pytest.mark.slow) for each in SLOW_CASES.values())],
    ids=[*CASES, *SLOW_CASES],
)
async def test_it_sends(sandbox, name, blanks, events, expected):
    await assert_sends(sandbox, name, blanks, events, expected)


@pytest.mark.parametrize(
    ("name", "blanks"),
    [
        ("forward", {"read": [{"topic": "a/b"}], "then": sends("a/b")}),
        ("forward", {"read": [{"topic": "a/#"}], "then": sends("a/copy/{{device}}")}),
        ("scale", {"read": [{"topic": "a/+"}], "arithmetic": [{"times": 2}], "then": sends("a/{{device}}")}),
        ("on_event", {"when": on("a/b", "on"), "then": sends("a/b", "ON")}),
        ("if_else", {"when": holds("a/b", "on"), "then": sends("a/b", "OFF"), "else": sends("a/b", "ON")}),
        (
            "if_else",
            {
                "when": holds("a/b", "on"),
                "once": True,
                "then": sends("a/b", "OFF"),
                "else": sends("a/b", "ON"),
            },
        ),
        ("toggle", {"when": on("a/b")} | switching("a/b") | DARK),
        ("motion_light", MOTION | {"when": on("lamp")}),
    ],
)
async def test_what_would_set_itself_off_for_ever_is_refused(name, blanks):
    with pytest.raises(Failure) as refused:
        flow_of(filled(SHIPPED[name], blanks))
    assert refused.value.key == "blueprints.loop"
