"""A `node` step that has an input, as the start of a chain."""

import pytest

from flowhand.errors import Failure
from flowhand.flows.palette import NodeType, Palette, stock_palette
from flowhand.flows.sketch.steps import Step
from flowhand.flows.sketch.wiring import Wiring

PALETTE = Palette(
    [*stock_palette(), NodeType("device", "bus", "bus", 1, 1), NodeType("display", "bus", "bus", 1, 0)]
)
DEVICE, DEBUG = {"do": "node", "type": "device"}, {"do": "debug"}


def feeds(*steps):
    return Wiring([Step(**each) for each in steps], PALETTE).feeds


def test_a_contributed_node_starts_a_chain_if_it_is_first_or_after_nothing():
    assert feeds(DEVICE, DEVICE, DEBUG) == [[], [(0, 0)], [(1, 0)]]
    assert feeds(DEVICE, DEBUG, DEVICE | {"after": "nothing"}, DEBUG) == [[], [(0, 0)], [], [(2, 0)]]


def test_a_step_named_nothing_still_feeds():
    assert feeds(DEVICE | {"id": "nothing"}, DEVICE | {"after": "nothing"}) == [[], [(0, 0)]]


@pytest.mark.parametrize("kind", ["json", "display"])
def test_a_node_that_never_reports_needs_a_start(kind):
    with pytest.raises(Failure, match="no_start"):
        feeds({"do": "node", "type": kind}, DEBUG)
