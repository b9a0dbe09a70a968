"""A device's command beside a notification, and beside a time."""

import pytest

from tests.guided.marked import blanks, publish
from tests.guided.test_amendments import amended


@pytest.mark.parametrize("command", ["[turn off|then off x]", "send [OFF|then x] to"])
def test_tell_me_goes_to_no_device(command):
    line = f"on_event: On [a/leak|a when], {command} [a/pump|x] and [tell me|then alert]"
    switched, told = blanks(line, {"target": "a/phone"})["then"]
    assert (switched, told["topic"]) == (publish("a/pump", "OFF"), "a/phone")


def test_a_bare_number_is_the_level_that_is_sent_and_not_the_time():
    (found,) = amended("at_time: Dim [a/lamp|x] to [20|then x] at [22:30|at]", "amend: make it [10|new]")
    assert (found["at"][0]["time"], found["then"]) == ("22:30", [publish("a/lamp", "10")])
