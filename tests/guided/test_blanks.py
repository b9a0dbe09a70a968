"""From a marked request to a blueprint's blanks, and from an amendment to changed ones."""

import pytest

from flowhand.flows.blueprints.filling import steps_of
from flowhand.guided.amendments import Amendment
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.sense import plausibility
from tests.benchmarks.tagger import BLUEPRINTS, setting_for

LIGHT = (
    "motion_light: On [hall/pir|a when], if [hall/lux|b] is under [30|if lt b], send [ON|then x] to "
    "[hall/light|x], and [OFF|else x] [2 minutes|for] later"
)
FAN = "two_limits: [a/t|a]: under [40|when lt a] [ON|then x] [a/fan|x], over [55|until gt a] [OFF|else x]"


def setting(sample, replies):
    found = setting_for(sample)
    found.replies.update(replies)
    return found


def built(line, replies=None):
    sample = read_sample(line)
    automations = automations_in(sample, BLUEPRINTS, setting(sample, replies or {}))
    assert steps_of(automations, BLUEPRINTS)
    return automations


def blanks(line, replies=None):
    (automation,) = built(line, replies)
    return automation.blanks


def amended(line, amendment, replies=None, known=()):
    sample = read_sample(amendment)
    changed = Amendment(Parts(sample, setting(sample, replies or {})), known).applied(built(line))
    assert steps_of(changed, BLUEPRINTS)
    return [each.blanks for each in changed]


def publish(topic, message):
    return {"do": "publish", "topic": topic, "message": message}


def test_each_part_fills_its_blank():
    assert blanks(LIGHT) == {
        "when": [{"do": "on_mqtt", "topic": "hall/pir"}],
        "then": [publish("hall/light", "ON")],
        "for": {"amount": 2, "unit": "minutes"},
        "else": [publish("hall/light", "OFF")],
        "only_if": {"all": [{"topic": "hall/lux", "is": "<", "value": 30}]},
    }


@pytest.mark.parametrize(("low", "high", "joined"), [("ge", "le", "all"), ("lt", "gt", "any")])
def test_two_limits_of_one_value_are_a_band_or_its_outside(low, high, joined):
    line = f"band: [p/ph|a] [7|when {low} a] [8|when {high} a] [X|then x] [p/state|x]"
    assert list(blanks(line)["when"]) == [joined]


def test_a_field_is_found_in_the_sample():
    line = 'threshold: [s/i|a] sends {"ac": {"[power|b of a]": 3}}. Over [9|when gt b]: [X|then x] to [s/x|x]'
    assert blanks(line)["when"]["all"][0]["field"] == "ac.power"
    line = 'threshold: [s/i|a] sends {"t": 3, "h": 4}. Over [9|when gt a]: [X|then x] to [s/x|x]'
    with pytest.raises(Question):
        blanks(line)
    assert blanks(line, {"field s/i": "H"})["when"]["all"][0]["field"] == "h"


@pytest.mark.parametrize("level", ["+", "<room>", "{room}", "(that room)", "部屋名"])
def test_a_targets_level_is_the_wildcards_device(level):
    line = f"threshold: [r/+/t|a] over [9|when gt a]: [{{room}} is hot|then like x] to [r/{level}/fan|x]"
    assert blanks(line)["then"] == [publish("r/{{device}}/fan", "{{device}} is hot")]


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ("In 21.3 / Out 8.9", "In {{value1}} / Out {{value2}}"),
        ('{"out": <x>, "in": <y>}', '{"out": {{value2}}, "in": {{value1}}}'),
    ],
)
def test_an_example_of_a_message_gets_placeholders(example, message):
    line = f"join: [t/in|a read] and [t/out|b read] as [{example}|then like x] to [t/both|x]"
    assert blanks(line)["then"] == [publish("t/both", message)]


def test_nothing_is_made_up_and_nothing_is_dropped():
    line = "threshold: If [the tank|a] is over [9|when gt a], send [STOP|then x] to [the pump|x]"
    with pytest.raises(Question, match="source"):
        blanks(line)
    found = blanks(line, {"source the tank": "t/level, and p/set for the pump"})
    assert (found["when"]["all"][0]["topic"], found["then"][0]["topic"]) == ("t/level", "p/set")
    for more in ("and [b/c|b] too", "for [5 min|for]"):
        with pytest.raises(Unfit):
            blanks(f"threshold: [a/b|a] over [9|when gt a] {more}: [X|then x] to [x/y|x]")


def test_several_rules_are_several_automations():
    line = "several: At [7|at1] [UP|then1 x] to [b/c|x]; if [w/s|a] is over [40|when2 gt a], [STOP|then2 x]"
    assert [(each.blueprint, each.blanks["then"][0]["message"]) for each in built(line)] == [
        ("at_time", "UP"),
        ("on_event", "STOP"),
    ]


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


def test_a_masked_value_is_no_payload_and_a_test_is_not_for_a_word_and_its_opposite():
    line = "on_event: [a/b|a] says [on|when eq a] or [{}|when eq a]: [{}|then x] to [x/y|x]"
    weights = [
        plausibility(read_sample(line.format(*each))) for each in ("jX", ("OFF", "X"), ("j", "REDACTED"))
    ]
    assert weights[0] == 1 > weights[1] > weights[2] == 0


def test_a_payload_outranks_the_verb_for_it():
    line = "on_event: On [a/b|a when], [switch on|then on x] [x/y|x] with [1|then x]"
    assert blanks(line)["then"] == [publish("x/y", "1")]
