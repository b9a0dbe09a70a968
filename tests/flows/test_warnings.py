"""A step's timer neither fires at a deploy nor is lost by one. Code that only looks like it is warned of."""

import pytest

from flowhand.flows.effects import effects
from flowhand.flows.restarts import restarts
from flowhand.flows.sketch.editable_values import editable_values
from tests.flows.worded import HEAR, MINUTES, PALETTE, SEND, tab_of

TIMER = {"do": "timer"} | MINUTES


def warned(before, after):
    losing = [each for each in restarts(before, after) if each["losesTimers"]]
    return len(effects(before, after, PALETTE)["atStart"]), len(losing)


def changed(nodes, change):
    return [each | change(each) if "setTimeout" in each.get("initialize", "") else each for each in nodes]


def first_value_edited(node):
    value = editable_values(node)[0]
    return value.change(node, "8:15" if value.kind == "text" else 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        [
            HEAR | {"topic": "in/+"},
            TIMER | {"id": "für", "repeat": True},
            SEND,
            HEAR,
            {"do": "reset", "of": "für"},
        ],
        [HEAR | {"topic": 'a"b'}, {"do": "silent_for", "from_start": True} | MINUTES, {"do": "debug"}],
        *([HEAR, {"do": kind, "is": "on"} | MINUTES, SEND] for kind in ("stays", "crosses")),
        [HEAR, {"do": "delay"} | MINUTES, SEND],
        [{"do": "every", "amount": 2, "unit": "days"}, SEND],
        [{"do": "every", "sharp": True} | MINUTES, SEND],
        [{"do": "at", "time": "7:30", "days": ["weekends", 3, "last"], "late": True}, SEND],
        [{"do": "at", "time": "sunset", "offset": -5, "earliest": "18:00", "latest": "00:30"}, SEND],
    ],
)
def test_a_steps_timer_is_not_warned_of_when_it_is_made_or_edited(steps):
    nodes = tab_of(steps)
    after = changed(nodes, first_value_edited)
    assert restarts(nodes, after) and warned([], nodes) == warned(nodes, after) == (0, 0)


@pytest.mark.parametrize(
    "change",
    [
        lambda node: {"initialize": node["initialize"] + "\nnode.send({});"},
        lambda node: {"func": node["func"].replace("= 120;", "= (node.send({}), 120);")},
        lambda node: {"func": node["func"].replace("flow.set", "context.set")},
        lambda _: {"finalize": 'flow.set("timer_1", {});'},
    ],
)
def test_other_code_under_a_steps_comment_is_warned_of(change):
    nodes = tab_of([HEAR, TIMER, SEND])
    assert warned(nodes, changed(nodes, change)) == (1, 1)


def test_a_timer_that_is_enabled_again_may_fire_and_one_with_another_key_is_lost():
    nodes = tab_of([HEAR, TIMER, SEND])
    assert warned(changed(nodes, lambda _: {"d": True}), nodes) == (1, 0)
    moved = changed(nodes, lambda node: {n: node[n].replace("timer_1", "t") for n in ("func", "initialize")})
    assert warned(nodes, moved) == (0, 1)
