"""From a marked amendment to changed blanks."""

import pytest

from flowhand.flows.blueprints.filling import steps_of
from flowhand.guided.amendments import Amendment
from flowhand.guided.marks import read_sample
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Question, Unfit
from tests.benchmarks.tagger import BLUEPRINTS
from tests.guided.marked import FAN, LIGHT, blanks, built, publish, setting


def amended(line, amendment, replies=None, known=()):
    sample = read_sample(amendment)
    changed = Amendment(Parts(sample, setting(sample, replies or {})), known).applied(built(line))
    assert steps_of(changed, BLUEPRINTS)
    return [each.blanks for each in changed]


def test_a_new_value_goes_to_the_blank_that_can_take_it():
    assert amended(LIGHT, "amend: make it [40|new]")[0]["only_if"]["all"][0]["value"] == 40
    assert amended(LIGHT, "amend: [90 s|new]")[0]["for"] == {"amount": 90, "unit": "seconds"}
    assert amended(LIGHT, "amend: [5|new], not [2|old]")[0]["for"] == {"amount": 5, "unit": "minutes"}
    assert amended(LIGHT, "amend: it is [hall/lamp|x]")[0]["else"] == [publish("hall/lamp", "OFF")]
    assert amended(FAN, "amend: make it [60|new]")[0]["until"]["all"][0]["value"] == 60


def test_the_user_chooses_between_two_blanks():
    with pytest.raises(Question) as asked:
        amended(FAN, "amend: make it [50|new]")
    assert asked.value.values["options"] == "1. a/t < 40\n2. a/t > 55"
    assert (
        amended(FAN, "amend: make it [50|new]", {"which 50": "the first"})[0]["when"]["all"][0]["value"] == 50
    )


def test_a_condition_is_added_to_those_that_are_there():
    (found,) = amended(LIGHT, "amend: only [at night|during], unless [h/mode|a] is [away|unless eq a]")
    assert found["during"] == {"from": "sunset", "to": "sunrise"}
    assert found["only_if"]["all"] == [
        {"topic": "hall/lux", "is": "<", "value": 30},
        {"topic": "h/mode", "is": "==", "value": "away", "not": True},
    ]


def test_also_for_another_room():
    also, known = "also: also for [the bathroom|another]", ["bath/pir", "bath/light", "bath/lux", "attic/pir"]
    hall, bath = amended(LIGHT, also, known=known)
    assert hall == blanks(LIGHT) and bath == blanks(LIGHT.replace("hall/", "bath/"))
    with pytest.raises(Question):
        amended(LIGHT, also, known=known[1:])
    _, bath = amended(LIGHT, also, {"another": "wc/light and wc/pir"})
    assert bath == blanks(LIGHT.replace("hall/pir", "wc/pir").replace("hall/light", "wc/light"))


def test_also_to_another_target():
    (found,) = amended(LIGHT, "also: and to [hall/lamp|x]")
    assert found["else"] == [publish("hall/light", "OFF"), publish("hall/lamp", "OFF")]


def test_two_values_for_one_blank_amend_nothing():
    with pytest.raises(Unfit):
        amended(LIGHT, "amend: [52.52|new], [13.40|new]")


def test_a_clock_time_replaces_a_clock_time_and_not_the_sun():
    line = "on_off_times: [ON|then x] at [sunset|at], [OFF|else x] at [23:00|offat] to [p/l|x]"
    (found,) = amended(line, "amend: make it [22:30|new]")
    assert (found["at"][0]["time"], found["offat"][0]["time"]) == ("sunset", "22:30")


def test_a_condition_is_taken_away():
    line = LIGHT + ", [at night|during], unless [h/mode|c] is [away|unless eq c]"
    (found,) = amended(line, "amend: forget the [lux|drop]")
    assert [each["topic"] for each in found["only_if"]["all"]] == ["h/mode"] and "during" in found
    with pytest.raises(Question, match="drop"):
        amended(line, "amend: forget the [darkness|drop]")
    with pytest.raises(Unfit):
        amended(line, "amend: forget [other/topic|drop]")
    assert "only_if" not in amended(LIGHT, "amend: forget the [darkness|drop]")[0]
    assert "during" not in amended(line, "amend: [at any time|anytime]")[0]


def test_days_are_taken_off_a_time():
    line = "at_time: [Weekdays|days] at [7|at]: [X|then x] to [x/y|x]"
    assert amended(line, "amend: [every day|anytime]")[0]["at"] == [{"do": "at", "time": "07:00"}]


def test_a_topic_that_ends_as_the_target_does_is_the_target():
    assert amended(LIGHT, "amend: it is [hall/light2|a]")[0]["else"] == [publish("hall/light2", "OFF")]


def test_a_limit_goes_to_the_nearer_time_of_the_sun():
    line = "on_off_times: [UP|then x] at [sunrise|at], [DOWN|else x] at [sunset|offat] to [p/l|x]"
    (found,) = amended(line, "amend: not before [7|notbefore], and by [21:00|notafter]")
    assert (found["at"][0]["earliest"], found["offat"][0]["latest"]) == ("07:00", "21:00")


def test_a_part_that_cannot_be_amended_is_not_passed_over():
    with pytest.raises(Unfit):
        amended(LIGHT, "amend: make it [40|new], of the [highest|max]")


@pytest.mark.parametrize(
    ("amendment", "times"),
    [
        ("amend: not on [Fridays|notdays]", {"07:00": ["thu"]}),
        ("amend: only on [Mondays|days]", {"07:00": ["mon"]}),
        ("also: on [Mondays|days] too", {"07:00": ["thu", "fri", "mon"]}),
        ("amend: [Mondays|days] as well", {"07:00": ["thu", "fri", "mon"]}),
        ("amend: [montags|days] auch", {"07:00": ["thu", "fri", "mon"]}),
        ("amend: [月曜|days]も", {"07:00": ["thu", "fri", "mon"]}),
        ("amend: just [Mondays|days], it is too loud", {"07:00": ["mon"]}),
        ("amend: [毎月15日|days]に移してもらえますか", {"07:00": [15]}),
        ("also: at [18:00|at] too", {"07:00": ["thu", "fri"], "18:00": ["thu", "fri"]}),
        ("also: and [Mondays|days] at [9|at]", {"07:00": ["thu", "fri"], "09:00": ["mon"]}),
    ],
)
def test_days_and_times_are_left_out_replaced_and_added(amendment, times):
    (found,) = amended("at_time: [Thu and Fri|days] at [7|at]: [X|then x] to [x/y|x]", amendment)
    assert {each["time"]: each["days"] for each in found["at"]} == times


def test_days_go_to_the_window_of_an_automation_with_no_time():
    (found,) = amended(LIGHT + " after [18:00|from]", "amend: only on [Mondays|days]")
    assert found["during"] == {"from": "18:00", "days": ["mon"]}


def test_a_time_goes_to_the_suns_offset_and_decimals_to_the_rounding():
    line = "at_time: [30 minutes before sunset|at]: [X|then x] to [x/y|x]"
    assert amended(line, "amend: make it [45 minutes|new]")[0]["at"][0]["offset"] == -45
    line = "scale: [a/b|a read] times [6.25|times] to [x/y|x then]"
    (found,) = amended(line, "amend: round to [one|round] decimal")
    assert (found["round"], found["arithmetic"]) == (1, [{"times": 6.25}])


def test_a_further_message_goes_beside_the_first():
    (found,) = amended(FAN, "also: also send [too cold|then x] to [phone/ann|x]")
    assert found["then"] == [publish("a/fan", "ON"), publish("phone/ann", "too cold")]
    assert found["else"] == [publish("a/fan", "OFF")]
