"""From a marked request to a blueprint's blanks."""

import pytest

from flowhand.errors import Failure
from flowhand.guided.marks import read_sample
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.sense import plausibility
from tests.guided.marked import LIGHT, blanks, built, publish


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


def test_a_masked_value_is_no_payload_and_a_test_is_not_for_a_word_and_its_opposite():
    line = "on_event: [a/b|a] says [on|when eq a] or [{}|when eq a]: [{}|then x] to [x/y|x]"
    weights = [
        plausibility(read_sample(line.format(*each))) for each in ("jX", ("OFF", "X"), ("j", "REDACTED"))
    ]
    assert weights[0] == 1 > weights[1] > weights[2] == 0


def test_a_payload_outranks_the_verb_for_it():
    line = "on_event: On [a/b|a when], [switch on|then on x] [x/y|x] with [1|then x]"
    assert blanks(line)["then"] == [publish("x/y", "1")]


@pytest.mark.parametrize(
    ("sent", "ended"), [("1", "0"), ("Ein", "Aus"), ("OPEN", "CLOSE"), ('{"state":"ON"}', '{"state":"OFF"}')]
)
@pytest.mark.parametrize("verb", ["", ", then [switch it off|else off x]"])
def test_an_off_with_no_payload_is_the_opposite_of_the_on(sent, ended, verb):
    line = f"timed_run: On [a/b|a when], [{sent}|then x] to [x/y|x] for [5 min|for]{verb}"
    assert blanks(line)["else"] == [publish("x/y", ended)]


@pytest.mark.parametrize("sent", ["boost", "OFF"])
def test_an_end_that_is_unknown_or_would_switch_on_is_asked_for(sent):
    line = f"timed_run: On [a/b|a when], [{sent}|then x] to [x/y|x] for [5 min|for]"
    with pytest.raises(Question, match="else"):
        blanks(line)
    assert blanks(line, {"else x/y": "auto"})["else"] == [publish("x/y", "auto")]


def test_a_list_of_payloads_adds_no_step_to_a_sequence_of_verbs():
    line = (
        "sequence: On [a/b|a when], [cut|then off x] [x/y|x], [9 s|wait], [restore|then on x] it, then "
        "[1 min|wait] send [done|then y] to [x/z|y]. It takes [0|then x] or [1|then x]."
    )
    sent = [each.get("message", each.get("amount")) for each in blanks(line)["then"]]
    assert sent == ["0", 9, "1", 1, "done"]


def test_conditions_and_days_choose_between_two_messages():
    line = "either: At [7|at], [A|then x] [x/y|x] on [Mondays|days] if [a/b|a] = [1|if eq a], else [B|else x]"
    found = blanks(line)
    assert (found["start"], found["during"]) == ([{"do": "at", "time": "07:00"}], {"days": ["mon"]})
    assert found["if"] == {"all": [{"topic": "a/b", "is": "==", "value": 1}]} and "only_if" not in found
    with pytest.raises(Failure, match="bad_blank"):
        blanks("either: At [7|at], [A|then x] to [x/y|x], else [B|else x]")


def test_a_start_is_told_from_a_test_of_the_result():
    line = "poll: On [a/b|a] [go|when eq a], [http://pi.lan/t|b read] under [9|when lt]: [X|then x] [x/y|x]"
    found = blanks(line)
    assert (found["start"][0]["value"], found["when"]) == ("go", {"all": [{"is": "<", "value": 9}]})


@pytest.mark.parametrize(("flag", "first"), [("", "takenfrom"), (" timesfirst", "times")])
def test_the_order_of_arithmetic(flag, first):
    line = f"scale{flag}: [50|takenfrom] minus [a/b|a read] times [2|times] to [x/y|x then]"
    assert list(blanks(line)["arithmetic"][0]) == [first]


def test_keys_that_are_listed_name_the_sources():
    line = "join: [t/a|a read] and [t/b|b read] as [in|key] and [out|key] to [t/both|x then]"
    assert blanks(line)["then"] == [publish("t/both", '{"in": {{value1}}, "out": {{value2}}}')]


def test_a_field_of_a_call_is_read_from_its_body_and_not_from_a_topic():
    assert blanks("endpoint: [/in|a] brings [t|b of a when] for [x/y|x then]")["then"] == [
        publish("x/y", "{{t}}")
    ]
    found = blanks("endpoint: If [t|b of a] of [/in|a] is over [9|when gt b], [HOT|then x] to [x/y|x]")
    assert found["when"] == [{"do": "on_http", "method": "POST", "path": "/in"}]
    assert found["if"] == {"all": [{"field": "t", "is": ">", "value": 9}]}
    with pytest.raises(Unfit):
        blanks("counter: Count calls of [/in|a when] with [t|b of a] over [9|if gt b] on [x/y|x then]")


@pytest.mark.parametrize(
    ("words", "time"),
    [
        ("Every night at [11", "23:00"),
        ("Each evening at [07:00", "07:00"),
        ("Night light off at [7", "07:00"),
    ],
)
def test_the_words_just_before_a_time_may_say_evening(words, time):
    assert blanks(f"at_time: {words}|at]: [X|then x] to [x/y|x]")["at"][0]["time"] == time


def test_after_sunset_lasts_until_sunrise():
    line = "on_event: On [a/b|a when] after [sunset|from], [X|then x] to [x/y|x]"
    assert blanks(line)["during"] == {"from": "sunset", "to": "sunrise"}


def test_an_answer_serves_a_reading_that_marks_the_device_otherwise_but_only_one_device():
    line = "on_event: On [a/b|a when], [1|then x] to my [chime|x]"
    assert blanks(line, {"target my chime": "c/set"})["then"] == [publish("c/set", "1")]
    with pytest.raises(Question) as asked:
        blanks(line + " and [2|then y] to the [big chime|y]", {"target chime": "c/set"})
    assert asked.value.name == "target big chime"


def test_the_last_of_three_messages_takes_its_turn():
    line = "toggle: [a/b|a when] cycles [low|then x], [high|then x] and [off|else x] on [x/y|x]"
    assert [each["message"] for each in blanks(line)["then"]] == ["low", "high", "off"]


def test_pauses_that_are_named_after_their_messages_come_before_them():
    line = "sequence: On [a/b|a when]: [1|then x] to [x/y|x], [2|then x] after [5 s|wait], [3|then x]"
    steps = blanks(line + " after [9 s|wait]")["then"]
    assert [each.get("message", each.get("amount")) for each in steps] == ["1", 5, "2", 9, "3"]
    with pytest.raises(Unfit):
        blanks(line)


@pytest.mark.parametrize(
    ("said", "days"),
    [
        ("[6|at] on [Mondays|days] and [8|at] on [Fridays|days]", [["mon"], ["fri"]]),
        ("[Mondays|days] at [6|at], [Fridays|days] at [8|at]", [["mon"], ["fri"]]),
        ("[Mondays|days] and [Fridays|days] at [6|at] and [8|at]", [["mon", "fri"]] * 2),
    ],
)
def test_a_time_has_the_days_that_are_named_with_it(said, days):
    assert [each["days"] for each in blanks(f"at_time: {said}: [X|then x] to [x/y|x]")["at"]] == days
