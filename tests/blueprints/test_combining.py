"""Blueprints with their further parts, with every message and time written out as in `test_behaviour.py`."""

import pytest

from flowhand.errors import Failure
from flowhand.flows.blueprints.equations import Equation
from flowhand.flows.blueprints.example import flow_of
from flowhand.flows.blueprints.filled import filled
from flowhand.flows.sketch.resuming import key_if_drawn
from tests.blueprints.blanks import SHIPPED, at, comparison, holds, minutes, on, sends, switching
from tests.blueprints.sending import assert_sends

HOURS = {"during": {"from": "13:00", "to": "14:00"}}
COLD = {"when": holds("t", "<", 18)} | switching("heat")
THERMOSTAT = COLD | {"until": holds("t", ">", 22)}
OUT = {"then": sends("out")}
A, B = {"topic": "a"}, {"topic": "b"}
THREE = {"when": {"any": [comparison(each, "on") for each in "abc"]}}
PUMPS = {"then": sends("p1", "ON") + sends("p2", "ON"), "else": sends("p1", "OFF") + sends("p2", "OFF")}
PAUSE = [{"do": "delay"} | minutes(2)]
ZONES = sends("z1", "ON") + PAUSE + sends("z1", "OFF") + sends("z2", "ON") + PAUSE + sends("z2", "OFF")

QUICK = {
    "a state is checked at both edges of its window": (
        "if_else",
        COLD | HOURS | {"once": True},
        ["t 17", 61, 60],
        ["0 heat OFF", "1 heat ON", "2 heat OFF"],
    ),
    "a sequence that is stopped sends no more, and starts again at once": (
        "sequence",
        {"start": on("go"), "then": ZONES, "until": on("halt"), "else": sends("all", "STOP")},
        ["go 1", 1, "halt 1", "go 1", 1.5, 1, "halt 1", 9],
        ["0 z1 ON", "2 all STOP", "3 z1 ON", "5 z1 OFF", "5 z2 ON", "6 all STOP"],
    ),
}
SLOW = {
    "a state follows its condition": (
        "all_of",
        COLD | {"only_if": holds("home", "on")},
        ["t 17", "home ON", "home unavailable", "home OFF", "home ON"],
        ["1 heat ON", "3 heat OFF", "4 heat ON"],
    ),
    "the end of a window switches each device off, also one that is unknown": (
        "if_else",
        {"when": holds("t/+", "<", 18), "once": True} | switching("h/+") | HOURS,
        [61, "t/a 17", "t/b 17", "t/b unavailable", 60, 23 * 60],
        ["1 h/a ON", "2 h/b ON", "4 h/a OFF", "4 h/b OFF", "5 h/a ON"],
    ),
    "a window across midnight ends on the day after": (
        "if_else",
        COLD | {"during": {"from": "22:00", "to": "06:00", "days": ["fri"]}},
        ["t 17", 11 * 60, 8 * 60, 48 * 60],
        ["0 heat OFF", "1 heat ON", "2 heat OFF"],
    ),
    "whole days end at midnight": (
        "if_else",
        COLD | {"during": {"days": ["weekdays"]}, "once": True},
        ["t 17", 13 * 60, 48 * 60],
        ["0 heat ON", "1 heat OFF", "2 heat ON"],
    ),
    "a window only holds back an off that is named first": (
        "if_else",
        {"when": holds("t", ">", 18), "then": sends("heat", "OFF"), "else": sends("heat", "ON")} | HOURS,
        ["t 19", 61, "t 19", "t 17", 60],
        ["2 heat OFF", "3 heat ON"],
    ),
    "an alarm does not follow its window": (
        "if_else",
        COLD | HOURS | {"then": sends("note", "cold"), "else": sends("note", "fine")},
        ["t 17", 61, "t 17", 60],
        ["2 note cold"],
    ),
    "asking whether the target is off does not switch it off": (
        "if_else",
        COLD | switching("heat/set") | {"only_if": holds("heat/state", "off")},
        ["heat/state OFF", "t 17", "heat/state ON", "t 17", "t 19"],
        ["1 heat/set ON", "4 heat/set OFF"],
    ),
    "two limits go off at the window's end, and on at its start": (
        "two_limits",
        THERMOSTAT | HOURS,
        [61, "t 17", "t 20", 60, "t 17", 23 * 60],
        ["1 heat ON", "3 heat OFF", "5 heat ON"],
    ),
    "also where the off is named first, and a wait outlasts the window": (
        "two_limits",
        {"when": holds("t", ">", 22), "until": holds("t", "<", 18), "wait": minutes(40)}
        | {"then": sends("heat", "OFF"), "else": sends("heat", "ON")}
        | HOURS,
        [61, "t 17", 41, "t 17", 60],
        ["2 heat ON", "4 heat OFF"],
    ),
    "a second margin follows too": (
        "compare_two",
        {"when": holds("a", ">", 6, minus=B), "until": holds("a", "<", 2, minus=B)}
        | {"only_if": holds("auto", "on")}
        | switching("pump"),
        ["auto ON", "b 20", "a 30", "a 24", "auto OFF", "auto ON", "a 30", "a 21"],
        ["2 pump ON", "4 pump OFF", "6 pump ON", "7 pump OFF"],
    ),
    "the off wins where both sides hold": (
        "two_limits",
        COLD | {"until": {"any": [comparison("t", ">", 22), comparison("window", "on")]}},
        ["window OFF", "t 17", "window ON", "t 16", "window OFF", "t 23"],
        ["1 heat ON", "2 heat OFF", "4 heat ON", "5 heat OFF"],
    ),
    "the limit changes with the hours": (
        "day_night_limit",
        COLD | HOURS | {"until": holds("t", "<", 12), "once": True},
        ["t 15", 61, 60, "t 11"],
        ["0 heat OFF", "1 heat ON", "2 heat OFF", "3 heat ON"],
    ),
    "conversion, arithmetic and rounding come in that order": (
        "combine",
        {"read": [A, B], "unit": "W", "tounit": "kW", "arithmetic": [{"plus": 1}], "round": 1} | OUT,
        ["a 1200", "b 60"],
        ["1 out 2.3"],
    ),
    "a division by 0 is unknown": (
        "combine",
        {"read": [A], "divisor": [B]} | OUT,
        ["a 9", "b 0", "b 2"],
        ["2 out 4.5"],
    ),
    "so it is in a formula, which takes numbers as devices send them": (
        "formula",
        {"read": [A, B], "formula": "-{{value1}} ** 2 / {{value2}} + {{value1}}"} | OUT,
        ["a 1,5", "b 0", "b true", "b 3"],
        ["3 out 0.75"],
    ),
    "a text is made of two sources": (
        "forward",
        {"read": [A, B], "then": sends("out", "{{value1}} of {{value2}}")},
        ["a 1", "b 2"],
        ["1 out 1 of 2"],
    ),
    "a count is tested": (
        "counter",
        {"when": on("a"), "until": on("b"), "result": {"is": ">=", "value": 2}, "once": True}
        | switching("x"),
        ["a 1", "a 1", "a 1", "b 1"],
        ["0 x OFF", "1 x ON", "3 x OFF"],
    ),
    "a stop switches all zones off": (
        "in_turn",
        {"start": on("go"), "then": ZONES, "until": on("halt")},
        ["go 1", 1, "halt 1", 9],
        ["0 z1 ON", "2 z1 OFF", "2 z2 OFF"],
    ),
    "hourly at ten to, with both ends of the window": (
        "interval",
        {"every": [{"do": "every", "sharp": True, "offset": 50} | minutes(60)], "then": sends("x", 1)}
        | {"during": {"from": "13:50", "to": "14:50"}},
        [109, 2, 58, 2, 120],
        ["1 x 1", "3 x 1"],
    ),
    "each of several starts begins the wait anew": (
        "delayed",
        {"when": on("a") + on("b"), "for": minutes(2), "until": on("c"), "then": sends("x", 1)},
        ["a 1", 1, "b 1", 1.5, 1],
        ["4 x 1"],
    ),
    "a latch is reset at a time of day": (
        "latch",
        {"when": holds("a"), "until": at("00:00"), "then": sends("x", 1)},
        ["a 1", "a 1", 13 * 60, "a 1"],
        ["0 x 1", "3 x 1"],
    ),
    "an unknown vote decides nothing": (
        "how_many",
        THREE | {"number": 2} | switching("x"),
        ["a ON", "b OFF", "c ON", "c unavailable", "c OFF"],
        ["2 x ON", "4 x OFF"],
    ),
    "the devices of a wildcard are counted": (
        "how_many",
        {"when": holds("w/+", "on")} | OUT,
        ["!w/a ON", "w/b ON", "w/a OFF"],
        ["0 out 1", "1 out 2", "2 out 1"],
    ),
    "a remembered value does not go stale": (
        "restore",
        {"when": on("go"), "read": [A], "for": minutes(5), "stale": minutes(1)}
        | {"then": sends("x", 0), "else": sends("x")},
        ["go 1", "a 7", "go 1", "a 0", 6],
        ["2 x 0", "4 x 7"],
    ),
    "a repeat does not start the second pump": (
        "take_turns",
        {"when": on("go"), "until": on("halt")} | PUMPS,
        ["go 1", "go 1", "halt 1", "go 1", "halt 1"],
        ["0 p1 ON", "2 p1 OFF", "3 p2 ON", "4 p2 OFF"],
    ),
    "with no end, each turn ends the one before": (
        "take_turns",
        {"when": on("go")} | PUMPS,
        ["go 1", "go 1"],
        ["0 p1 ON", "0 p2 OFF", "1 p2 ON", "1 p1 OFF"],
    ),
    "yesterday does not count, for each device": (
        "missed",
        {"when": on("box/+", "on"), "at": at("13:00"), "then": sends("late/+", 1)},
        ["box/a ON", "box/b OFF", 61, 24 * 60],
        ["2 late/b 1", "3 late/a 1", "3 late/b 1"],
    ),
    "a check at midnight is of the day that ends": (
        "missed",
        {"when": on("a"), "at": at("00:00"), "then": sends("late", 1)},
        ["a 1", 13 * 60, 24 * 60],
        ["2 late 1"],
    ),
    "or of the last stretch of time": (
        "missed",
        {"when": on("a"), "at": at("06:00"), "for": minutes(20 * 60), "then": sends("late", 1)},
        ["a 1", 19 * 60, 24 * 60],
        ["2 late 1"],
    ),
    "one event ends a lap and begins the next": (
        "time_taken",
        {"when": on("a"), "until": on("a"), "tounit": "minutes"} | OUT,
        ["!a 1", "a 1", 2, "a 1", 3, "a 1"],
        ["3 out 2", "5 out 3"],
    ),
    "a run goes on into the next period, and unknown time is not counted": (
        "run_time",
        {"when": holds("a", "on"), "every": at("13:00"), "until": at("00:00")} | OUT,
        [30, "a ON", 45, 23 * 60 + 15, "a unavailable", 60],
        ["2 out 0.5", "5 out 12.5"],
    ),
    "a total may be longer than a timer runs": (
        "run_time",
        {"when": holds("a", "on"), "for": {"amount": 600, "unit": "hours"}} | OUT,
        ["a ON", 599 * 60, 61],
        ["2 out 600"],
    ),
    "a meter that is set back, or that counted while nobody listened": (
        "consumption",
        {"read": [A]} | OUT,
        ["a 100", "a 103", "!a 103", "!a 110", "a 0", "a 2"],
        ["0 out 0", "1 out 3", "3 out 10", "4 out 10", "5 out 12"],
    ),
    "each meter's total so far, on a schedule": (
        "consumption",
        {"read": [{"topic": "m/+"}], "every": at("13:00"), "until": at("00:00"), "then": sends("used/+")},
        ["m/a 5", "m/a 9", 61, 24 * 60],
        ["2 used/a 4", "3 used/a 0"],
    ),
    "a ramp down ends at its last value": (
        "ramp",
        {"when": on("a"), "outlow": 50, "outhigh": 0, "change": 20, "for": minutes(3)} | OUT,
        ["a 1", 1, "a 1", 1, 1, 9],
        ["0 out 50", "1 out 30", "3 out 10", "4 out 0"],
    ),
    "a dimmer keeps nothing beyond its limit": (
        "dimmer",
        {"when": on("up"), "until": on("down"), "change": 0.4, "number": 0.3, "ceiling": 1} | OUT,
        ["up 1", "up 1", "up 1", "down 1"],
        ["0 out 0.7", "1 out 1", "2 out 1", "3 out 0.6"],
    ),
    "a retry sends the same command": (
        "retry",
        {"when": on("a"), "until": on("ok"), "every": minutes(1), "number": 2, "else": sends("x", 1)} | OUT,
        ["a GO", 1, 1, 5, "a UP"],
        ["0 out GO", "1 out GO", "2 x 1", "4 out UP"],
    ),
    "a stale source gives way to its backup": (
        "fallback",
        {"read": [A], "backup": [B], "stale": minutes(5)} | OUT,
        ["a 1", "b 2", 6, "b 3", "a 4"],
        ["0 out 1", "3 out 3", "4 out 4"],
    ),
    "only a new lowest is sent": (
        "record",
        {"read": [A], "how": "min"} | OUT,
        ["a 5", "a 6", "a 5", "a unavailable", "a -1"],
        ["0 out 5", "4 out -1"],
    ),
}


@pytest.mark.asyncio(loop_scope="session")
@pytest.mark.parametrize(
    "case",
    [*QUICK.values(), *(pytest.param(each, marks=pytest.mark.slow) for each in SLOW.values())],
    ids=[*QUICK, *SLOW],
)
async def test_it_sends(sandbox, case):
    await assert_sends(sandbox, *case)


@pytest.mark.parametrize(
    "formula",
    [
        "process.exit()",
        "Math.constructor(1)",
        "Math.abs.call(1)",
        "Math.random()",
        "{{value1}} // 2",
        "{{value1}} /* a */",
        "{{value1}}(2)",
        "{{value1}}, 2",
        "{{topic}}",
        "_1",
        "2 ^ {{value1}}",
        "(" * 300,
    ],
)
def test_a_formula_is_arithmetic_and_nothing_else(formula):
    with pytest.raises(ValueError, match="only numbers"):
        Equation(formula)


@pytest.mark.parametrize(
    ("name", "blanks", "key"),
    [
        ("formula", {"formula": "{{value1}} + {{value3}}"}, "bad_blank"),
        ("formula", {"formula": "{{value1}} * 2"}, "bad_blank"),
        ("combine", {"tounit": "kW"}, "missing"),
        ("restore", {"until": None}, "bad_blank"),
        ("take_turns", {"else": PUMPS["else"] + sends("p3", "OFF")}, "bad_blank"),
    ],
)
def test_blanks_that_do_not_go_together_are_refused(name, blanks, key):
    with pytest.raises(Failure) as refused:
        flow_of(filled(SHIPPED[name], SHIPPED[name].example | blanks))
    assert refused.value.key == f"blueprints.{key}"


@pytest.mark.parametrize(("name", "more"), [("ramp", {}), ("retry", {}), ("run_time", {"for": minutes(10)})])
def test_a_deploy_knows_that_their_start_code_only_resumes(name, more):
    nodes = flow_of(filled(SHIPPED[name], SHIPPED[name].example | more))
    starting = [node for node in nodes if node.get("initialize")]
    assert len(starting) == 2 and None not in map(key_if_drawn, starting)
