"""Which of a small model's steps go back to it. A right flow never does."""

import pytest

from flowhand.errors import Failure
from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.mismatches import require_fitting
from flowhand.flows.sketch.steps import Step

SAY = {"do": "publish", "topic": "b/out", "message": "ON"}
WAIT = {"do": "delay", "amount": 30, "unit": "seconds"}
OVER = {"do": "if", "is": ">", "value": 30}
TAKE = {"do": "take", "field": "hum"}
SAMPLE = '{"load": {"watts": 1}, "hum": 2}'


def mismatch(said, *steps):
    request = f"From a/in to b/out: {said}"
    written = [Step.model_validate(each) for each in ({"do": "on_mqtt", "topic": "a/in"}, *steps)]
    try:
        require_fitting(written, request, Mentions.of(request).fields)
    except Failure as failure:
        return failure.key.removeprefix("building.")
    return None


def saying(message):
    return SAY | {"message": message}


@pytest.mark.parametrize(
    ("said", "steps"),
    [
        ("above 30, wait half a minute", [OVER, WAIT, SAY]),
        ("if it is open", [{"do": "if", "is": "==", "value": "open"}, SAY]),
        ("if the door opens", [{"do": "if", "is": "==", "value": True}, SAY]),
        ('unless it is ""', [{"do": "if", "is": "!=", "value": ""}, SAY]),
        ("ON over 30, or else switch it off", [OVER, SAY, {"do": "else"}, saying("0")]),
        ("send it twice", [SAY, SAY]),
        ("answer on a/in too", [OVER, SAY | {"topic": "a/in"}]),
        ("whether it is over 30", [{"do": "compute", "formula": "value > 30"}, saying("{{value}}")]),
        (SAMPLE, [{"do": "take", "field": "load"}, saying("{{watts}} on {{topic}}")]),
        (SAMPLE, [OVER | {"field": "hum"}, TAKE, SAY, {"do": "else"}, saying("{{hum}}")]),
        ("", [{"do": "code", "code": "msg.payload = {low: 1}"}, saying("{{low}}")]),
    ],
)
def test_a_right_flow_passes(said, steps):
    assert mismatch(said, *steps) is None


@pytest.mark.parametrize(
    ("said", "steps", "fault"),
    [
        ("", [SAY | {"topic": "a/in"}], "unnamed.target"),
        ("", [SAY, WAIT], "no_output"),
        ("any message", [{"do": "if", "is": "!=", "value": ""}, SAY], "unasked_condition"),
        ("any message", [{"do": "if", "is": "==", "value": "out"}, SAY], "unasked_condition"),
        (
            "silence",
            [WAIT | {"do": "silent_for"}, {"do": "if", "is": "==", "value": False}, SAY],
            "unasked_condition",
        ),
        ("the mean", [{"do": "if", "is": "==", "value": "average"}, SAY], "unasked_condition"),
        ("ON or OFF", [OVER, SAY, OVER, saying("OFF"), {"do": "else"}, saying("idle")], "unasked_command"),
        ("", [{"do": "compute", "formula": "value <= -2.5"}, SAY], "unused_comparison"),
        ("", [saying("got {{result}}")], "no_such_field"),
        (SAMPLE, [TAKE, OVER | {"field": "hum"}, SAY], "no_such_field"),
        (SAMPLE, [{"do": "count"}, saying("{{hum}}")], "no_such_field"),
    ],
)
def test_a_flow_that_cannot_be_right_goes_back(said, steps, fault):
    assert mismatch(said, *steps) == fault
