"""Numbers as people write them."""

import pytest

from flowhand.assistant.handlers.build.said_numbers import with_doubts
from flowhand.flows.sketch.numbers import MiscopiedNumber, SaidNumbers, UnclearNumber, plain, readings
from flowhand.flows.sketch.steps import Sketch


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((each, [21.5]) for each in ("21,5", " 21.5 ", "+21,50", "２１．５", "٢١٫٥")),
        *((each, [-3.5]) for each in ("\u22123,5", "- 3.5", "\uff0d3.5")),
        *((each, [1234.5]) for each in ("1.234,5", "1,234.5", "1\u202f234,5", "1'234.5")),
        ("1.000.000", [1_000_000]),
        ("2 000", [2000]),
        ("0,125", [0.125]),
        ("1234.567", [1234.567]),
        ("1e3", [1000]),
        ("2.000", [2000, 2]),
        ("-1,250", [-1250, -1.25]),
        *((each, []) for each in ("", "warm", "30 °C", "1.2.3", "10²", "nan", "1e999", "1_000", "07:30")),
    ],
)
def test_readings(written, meant):
    assert readings(written) == meant


@pytest.mark.parametrize("number", [2000, 2.0, 1.125, -1.125, 1e-7, 0.125])
def test_a_number_that_is_offered_has_one_reading(number):
    assert readings(plain(number)) == [number]


@pytest.mark.parametrize(
    ("said", "mark", "used", "asks"),
    [
        (["über 2.000 W"], ",", [2], True),
        (["über 2.000 W, nach 2 Minuten"], ",", [2, 2], True),
        (["über 2.000 W"], ",", [2000], False),
        (["oltre 2.000 W"], "", [2000], True),
        (["over 2,000 W"], ".", [2000], False),
        (["over 2,000 W"], ".", [2], True),
        (["over 2.000 W"], ".", [2], True),
        (["over 1.125 V"], ".", [1.125], False),
        (["über 2.000 W", "2000"], ",", [2], True),
        (["über 2.000 W", "Ich meine 2."], ",", [2], False),
        (['{"v": 1.250, "w":-1.250} PM1.250 über 1,25'], ",", [1.25, -1.25], False),
    ],
)
def test_only_a_reading_in_doubt_is_asked_about(said, mark, used, asks):
    assert bool(SaidNumbers(said, mark).misread(used)) == asks


@pytest.mark.parametrize(("written", "number"), [("2.000", 2), ("1.125", 1.125)])
def test_equality_is_asked_about_unless_it_is_a_text_in_quotes(written, number):
    def sketched(value):
        sketch = {"label": "A", "steps": [{"do": "if", "is": "==", "value": value}]}
        return Sketch.model_validate(with_doubts(sketch, SaidNumbers([f"gleich {written}"], ","), []))

    assert sketched(f'"{written}"').steps[0].value == f'"{written}"'
    for value in (written, number):
        with pytest.raises(UnclearNumber):
            sketched(value)


@pytest.mark.parametrize(
    ("said", "wrong", "right"),
    [
        ("under -18", 18, -18),
        ("unter \u22122,5", 2.5, -2.5),
        ("低于-4度", 4, -4),
        ("über 21,5 Grad", 21, 21.5),
        ("plus de 2 000 W", 2, 2000),
        ("über 1.234,5", 1.234, 1234.5),
        ("über 1.000.000", 1, 1_000_000),
    ],
)
def test_a_miscopied_number_is_noticed(said, wrong, right):
    with pytest.raises(MiscopiedNumber):
        SaidNumbers([said]).require_copied([wrong], [wrong])
    SaidNumbers([said]).require_copied([right], [right])
    SaidNumbers([said, plain(wrong)]).require_copied([wrong], [wrong])


@pytest.mark.parametrize(
    ("said", "used"),
    [("from -5 to 5", [5]), ("between 3-7", [7]), ("in the modes 1,2", [1, 2]), ("über 2,5 kW", [2500])],
)
def test_a_number_with_another_reason_passes(said, used):
    SaidNumbers([said]).require_copied(used, used)
