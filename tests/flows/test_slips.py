"""What code makes of a small model's sketch."""

import pytest

from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.slips import signed, tidied
from flowhand.flows.sketch.steps import Sketch

HEAR, SAY = {"do": "on_mqtt", "topic": "vat/stirrer"}, {"do": "publish", "topic": "b/out"}
QUIET = {"do": "silent_for", "amount": 9, "unit": "minutes"}
SAMPLE = '{"load": {"watts": 1}, "humidity": 2}'


def mended(request, *steps, **more):
    request = f"From vat/stirrer to b/out: {request}"
    sketch = Sketch.model_validate({"label": "", "steps": [HEAR, *steps]})
    return tidied(sketch, request, Mentions.of(request), **more).steps[1:]


def compute(formula):
    return {"do": "compute", "formula": formula}


def when(operator, value):
    return {"do": "if", "is": operator, "value": value}


def test_a_repeated_step_goes_and_the_source_is_no_target():
    assert [step.topic for step in mended("", SAY, SAY, SAY | {"topic": "vat/stirrer"})] == ["b/out", "?"]


@pytest.mark.parametrize(
    ("before", "formula", "meant"),
    [
        ([], "humidity / 2", "value.humidity / 2"),
        ([], "{{value}} * 2", "value * 2"),
        ([{"do": "take", "field": "humidity"}], "{{humidity}} + 1", "value + 1"),
    ],
)
def test_a_formula_is_about_the_value(before, formula, meant):
    assert mended(SAMPLE, *before, compute(formula), SAY)[-2].formula == meant


@pytest.mark.parametrize(
    ("sample", "before", "message", "meant"),
    [
        ("", [], "got {{body}} on {{topic}}", "got {{value}} on {{topic}}"),
        (SAMPLE, [], "{{humidity}} {{load}} {{watts}}", "{{humidity}} {{load}} {{load.watts}}"),
        (SAMPLE, [{"do": "take", "field": "humidity"}], "{{humidity}}%", "{{value}}%"),
        (SAMPLE, [compute("humidity * 2")], "{{humidity}}", "{{value}}"),
        ("", [{"do": "code", "code": "msg.payload = {low: 1}"}], "{{low}}", "{{low}}"),
    ],
)
def test_a_placeholder_names_what_the_payload_has(sample, before, message, meant):
    assert mended(sample, *before, SAY | {"message": message})[-1].message == meant


def test_a_field_that_the_request_only_describes_stays():
    assert mended("", SAY | {"message": "{{rpm}}"}, any_field=True)[0].message == "{{rpm}}"


def test_a_comparison_is_a_condition_unless_its_result_is_sent():
    test, _ = mended("", compute("value <= -2.5"), SAY | {"message": "COLD"})
    assert (test.do, test.operator, test.value) == ("if", "<=", -2.5)
    assert mended("", compute("value <= -2.5"), SAY | {"message": "{{value}}"})[0].do == "compute"


@pytest.mark.parametrize(
    ("said", "value", "stays"),
    [
        ("after 9 minutes", 9, False),
        ("after 9 minutes", "", False),
        ("after 9 minutes", "stirrer", False),
        ("over 9, after 9 minutes", 9, True),
        ("over ten, after 9 minutes", 10, True),
        ("if it says stirrer, after 9 minutes", "stirrer", True),
        ("wenn er steht, nach 9 Minuten", "off", True),
    ],
)
def test_only_a_condition_with_no_basis_goes(said, value, stays):
    assert (mended(said, when("==", value), QUIET, SAY)[0].do == "if") == stays


@pytest.mark.parametrize(
    ("said", "written", "meant"),
    [
        ("under -18", 18, -18),
        ("unter \u22122,5 Grad", 2.5, -2.5),
        ("低于-4度", 4, -4),
        ("from -5 to 5", 5, 5),
        ("between 3-7", 7, 7),
        ("under -1", True, True),
    ],
)
def test_a_lost_minus_comes_back(said, written, meant):
    assert signed(written, said) == meant
    assert mended(said, when("<", written), SAY)[0].value == meant


def test_a_silence_has_no_value_to_test_unless_the_request_names_one():
    assert len(mended("after 9 minutes", QUIET, when("==", False), SAY)) == 2
    assert len(mended("after 9 minutes, if the last was OPEN", QUIET, when("==", "OPEN"), SAY)) == 3
    assert len(mended("send ON, wait 9 minutes", SAY | {"message": "ON"}, QUIET, when("==", "ON"), SAY)) == 3


def test_a_formula_that_only_quotes_the_value_goes():
    assert [step.do for step in mended("", compute("'value W'"), SAY)] == ["publish"]
    assert len(mended("", compute("'about ' + value + ' W'"), SAY)) == 2


@pytest.mark.parametrize(("said", "sent"), [("on or off", 2), ("on, off or idle", 3), ("on or not", 3)])
def test_a_third_command_that_nobody_named_goes(said, sent):
    on, off, idle = (SAY | {"message": message} for message in ("on", "off", "idle"))
    steps = mended(said, when("<", 1), on, {"do": "else"}, when(">", 5), off, {"do": "else"}, idle)
    assert [step.message for step in steps if step.do == "publish"] == ["on", "off", "idle"][:sent]
    assert steps[-1].do == "publish"


def test_a_delay_goes_before_its_output_and_after_a_condition_may_mean_stays():
    wait = QUIET | {"do": "delay"}
    assert [step.do for step in mended("", SAY, wait)] == ["delay", "publish"]
    assert [step.do for step in mended("", when("==", "open"), wait, SAY)] == ["if", "delay", "publish"]
    stays, _ = mended("", when("==", "open"), wait, SAY, lasting=True)
    written = stays.model_dump(by_alias=True, exclude_unset=True)
    assert written == {"do": "stays", "is": "==", "value": "open", "amount": 9, "unit": "minutes"}
