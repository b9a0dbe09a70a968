"""The words for a dashboard's widgets."""

import json
import re
from dataclasses import replace

import pytest

from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from flowhand.guided.questions import Question
from tests.guided.marked import BLUEPRINTS, setting


def widgets(line, language="en-US", **replies):
    sample = replace(read_sample(line), language=language)
    automations = automations_in(sample, BLUEPRINTS, setting(sample, replies))
    text = json.dumps([each.blanks for each in automations], ensure_ascii=False)
    return list(dict.fromkeys(re.findall('dashboard://([^"]*)', text)))


@pytest.mark.parametrize(
    ("line", "made"),
    [
        (
            "several: Show [t/l|a when1] as a [gauge|x then1] and a [chart|y then1], "
            "with a [switch|b when2] for [p/set|z then2]",
            ["gauge/t/l", "chart/t/l", "switch/p/set"],
        ),
        (
            "several: On the [dashboard|about a b], a [switch|a when1] for [p/set|x then1] "
            "and a [switch|b when2] for [f/set|y then2]",
            ["switch/p/set", "switch/f/set"],
        ),
        ("forward: Show [t/l|a read] on the [dashboard|x then]", ["text/t/l"]),
        (
            "forward: Show [t/l|a read] on the [Garden page|about x], as [text|x then]",
            ["text/t/l?page=Garden"],
        ),
        ("forward: The [pump switch|a read] on the [dashboard|about a] sets [p/set|x then]", ["switch/pump"]),
        (
            "forward: [t/l|a read] in a [line chart|x then] of the last [2 hours|about x], [Tank 2|about x]",
            ["chart/Tank 2?hours=2"],
        ),
        (
            "forward: A [dashboard|about a] [slider|a read] in [steps of 0.5|about a] for [p/set|x then]",
            ["slider/p/set?step=0.5"],
        ),
    ],
)
def test_a_request_names_its_widgets(line, made):
    assert widgets(line) == made


@pytest.mark.parametrize(
    ("language", "gauge", "about", "options"),
    [
        ("en-US", "dial", "-20 to 40 °C", "min=-20&max=40&unit=°C"),
        ("en-US", "gauge", "-30 to -10", "min=-30&max=-10"),
        ("en-US", "gauge", "10 - 15", "min=10&max=15"),
        ("en-US", "gauge", "0-100%", "min=0&max=100&unit=%25"),
        ("en-US", "gauge", "up to 250", "max=250"),
        ("de", "Anzeige", "0,5 bis 2,5", "min=0.5&max=2.5"),
        ("ru", "шкалой", "от 20 до 90", "min=20&max=90"),
        ("ja", "ゲージ", "0〜50", "min=0&max=50"),
        ("zh-CN", "仪表", "机房页面", "page=机房"),
    ],
)
def test_what_is_said_of_a_gauge(language, gauge, about, options):
    line = f"forward: [t/l|a read] [{gauge}|x then] [{about}|about x]"
    assert widgets(line, language) == [f"gauge/t/l?{options}"]


@pytest.mark.parametrize(
    "line",
    [
        "forward: Pass the [switch|a read] on to [dashboard/led|x then]",
        "forward: Show the [wall switch|a read] on the [dashboard|x then]",
        "forward: Send the [button|a read] to the solar panel, on [p/set|x then]",
    ],
)
def test_a_device_is_no_widget(line):
    with pytest.raises(Question) as asked:
        widgets(line)
    assert asked.value.name.startswith("source ")


def test_a_slider_with_no_word_of_a_dashboard_is_asked_about():
    line = "forward: A [slider|a read] that sets [p/set|x then]"
    with pytest.raises(Question):
        widgets(line)
    assert widgets(line, **{"widget slider": "1"}) == ["slider/p/set"]


def test_a_second_label_is_asked_about():
    line = "forward: [t/l|a read] on a [gauge|x then] called [Tank|about x], in [Garden|about x]"
    with pytest.raises(Question):
        widgets(line)
    assert widgets(line, **{"about Garden": "page Garden"}) == ["gauge/Tank?page=Garden"]


def test_a_label_has_no_article():
    line = "forward: Show [the pool level|a read] on a [gauge|x then]"
    assert widgets(line, **{"source the pool level": "pool/level"}) == ["gauge/pool level"]
