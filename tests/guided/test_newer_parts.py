"""Parts that combine, and formulas."""

import pytest

from flowhand.guided.formulas import formula_in
from flowhand.guided.questions import Unfit
from tests.guided.marked import blanks, publish


@pytest.mark.parametrize(
    ("text", "keys", "formula"),
    [
        ("y = 2T(H − 1)²", ["T", "H"], "2.0 * {{value1}} * ({{value2}} - 1.0) ** 2.0"),
        (
            "a - (b - a) ÷ sqrt(b)",
            ["b", "a"],
            "{{value2}} - ({{value1}} - {{value2}}) / Math.sqrt({{value1}})",
        ),
        ("-x^2", [], "-({{value1}} ** 2.0)"),
    ],
)
def test_a_formula_keeps_its_meaning(text, keys, formula):
    assert formula_in(text, keys, len(keys) or 1, float) == formula


@pytest.mark.parametrize("text", ["a + c", "a", "a.b + b", "exit(a) + b", "a + + * b"])
def test_a_formula_has_each_source_and_nothing_else(text):
    with pytest.raises(Unfit):
        formula_in(text, ["a", "b"], 2, float)


def test_a_result_is_converted_from_the_unit_that_its_topic_names():
    found = blanks("combine: [sum|sum] of [a/kg|a read] and [b/kg|b read] in [pounds|tounit] to [c/d|x then]")
    assert (found["unit"], found["tounit"]) == ("kg", "lb")


def test_a_test_with_no_source_is_of_the_count():
    found = blanks(
        "tally: Fewer than [50|when lt] [ok|when eq a] on [a/b|a] an [hour|every]: [SLOW|then x] to [c/d|x]"
    )
    assert found["result"] == {"all": [{"is": "<", "value": 50}]}
    assert found["when"] == [{"do": "on_mqtt", "topic": "a/b", "is": "==", "value": "ok"}]


def test_what_was_remembered_goes_back_to_its_target():
    found = blanks("restore: On [a/b|a when] note [c/v|b read], send [5|then x] to [c/set|x] for [1 min|for]")
    assert found["else"] == [{"do": "publish", "topic": "c/set"}]


def test_a_sequence_sends_its_else_at_the_stop():
    found = blanks(
        "sequence: On [go|when eq a] at [a/b|a]: [ON|then x] [c/1|x], [5 s|wait], [ON|then y] [c/2|y]. "
        "[stop|until eq a]: [OFF|else x y]"
    )
    assert [each["do"] for each in found["then"]] == ["publish", "delay", "publish"]
    assert found["else"] == [publish("c/1", "OFF"), publish("c/2", "OFF")]


@pytest.mark.parametrize(("words", "minute"), [("50", 50), ("ten to", 50), ("half past", 30)])
def test_an_interval_at_a_minute_of_the_hour(words, minute):
    (start,) = blanks(f"interval: Each [hour|every] at [{words}|minute] [X|then x] to [a/b|x]")["every"]
    assert (start["sharp"], start["offset"]) == (True, minute)


@pytest.mark.parametrize(
    ("start", "end", "time"), [("2", "4:45 pm", "14:00"), ("9", "5 pm", "09:00"), ("6", "22:00", "06:00")]
)
def test_a_short_periods_start_is_in_its_ends_half_of_the_day(start, end, time):
    found = blanks(f"on_off_times: [ON|then x] [a/b|x] from [{start}|at] to [{end}|offat], then [OFF|else x]")
    assert found["at"][0]["time"] == time


def test_a_word_in_any_script_stands_for_the_value_in_a_body():
    found = blanks('forward: [a/b|a read] → [{"line":"L2","kg":重量}|then like x] [c/d|x]')
    assert found["then"] == [publish("c/d", '{"line":"L2","kg":{{value}}}')]
