"""Each conversion's formula, run as JavaScript."""

import pytest
from _quickjs import Context
from pydantic import ValidationError

from flowhand.flows.sketch.steps import Step
from flowhand.flows.sketch.units import conversion


@pytest.mark.parametrize(
    ("reading", "source", "converted", "target"),
    [
        (98.6, "fahrenheit", 37, "celsius"),
        (0, "kelvin", -459.67, "fahrenheit"),
        (300, "W", 0.3, "kW"),
        (10, "m/s", 36, "km/h"),
        (1, "mile", 5280, "foot"),
        (1013, "hPa", 1.013, "bar"),
    ],
)
def test_a_conversion_is_exact_both_ways_and_reads_text(reading, source, converted, target):
    for value, formula, wanted in [
        (reading, conversion(source, target), converted),
        (f"'{converted}'", conversion(target, source), reading),
    ]:
        assert Context().eval(f"const value = {value}; {formula}") == pytest.approx(wanted, abs=1e-9)


def test_units_of_different_quantities_are_refused():
    with pytest.raises(ValidationError, match="W cannot be converted to kWh"):
        Step.model_validate({"do": "convert", "from": "W", "to": "kWh"})
