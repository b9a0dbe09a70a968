"""The plain words for an edit of deployed nodes, and what it does to their names and description."""

import pytest

from flowhand.flows.diff import Patch
from flowhand.flows.sketch.editable_values import editable_values
from flowhand.flows.words.edits import worded_edit
from tests.flows.worded import HEAR, MINUTES, SEND, hall, say_in, tab_of


def edited(nodes, name, **values):
    def changed(node):
        for each in editable_values(node):
            node = node | each.change(node, values[each.name]) if each.name in values else node
        return node | {key: values[key] for key in values.keys() & {"d", "wires"}}

    after = [changed(each) if each.get("name") == name else each for each in nodes]
    return worded_edit(nodes, after, nodes[0]["id"], say_in())


@pytest.mark.parametrize(
    ("name", "values", "expected", "renamed"),
    [
        (
            "Over 65?",
            {"limit": 70.5},
            "In “Over 65?” (switch), the limit changes from 65 to 70.5.",
            "Over 70.5?",
        ),
        (
            "Over 65?",
            {"is": "<"},
            "In “Over 65?” (switch), the test changes from over 65 to under 65.",
            "Under 65?",
        ),
        (
            "Send ON",
            {"message": "GO"},
            "In “Send ON” (change), the message changes from ON to GO.",
            "Send GO",
        ),
        ("To out", {"topic": "b"}, "In “To out” (mqtt out), the topic changes from out to b.", "To b"),
        (
            "Wait 2 min",
            {"seconds": 30},
            "In “Wait 2 min” (function), the duration changes from 2 minutes to 30 seconds.",
            "Wait 30 s",
        ),
        (
            "At 07:30",
            {"time": "08:00"},
            "In “At 07:30” (function), the time changes from 07:30 to 08:00.",
            "At 08:00",
        ),
        ("To out", {"d": True}, "“To out” (mqtt out) is switched off and does nothing.", "To out"),
        (
            "Send ON",
            {"wires": [[]]},
            "Messages from “Send ON” (change) no longer go straight to “To out” (mqtt out).",
            "Send ON",
        ),
    ],
)
def test_an_edit_is_told_and_leaves_no_untrue_name_or_description(name, values, expected, renamed):
    over = {"do": "if", "is": ">", "value": 65}
    nodes = tab_of(
        [HEAR, {"do": "at", "time": "07:30"}, over, {"do": "timer"} | MINUTES, SEND | {"message": "ON"}]
    )
    after, said = edited(nodes, name, **values)
    assert said.lines == [expected]
    assert [new["name"] for old, new in zip(nodes, after, strict=True) if old.get("name") == name] == [
        renamed
    ]
    assert after[0]["info"].startswith(
        f"**This flow has been edited. The changes include:**\n\n- {expected}\n"
    )


def test_a_description_by_someone_else_is_touched_only_if_it_names_what_changes():
    tab, *nodes = tab_of([HEAR, {"do": "if", "is": ">", "value": 65}, SEND])
    for info, is_touched in (("Fan above 65 %.", True), ("Fan, since 1965.", False), ("", False)):
        after, _ = edited([tab | {"info": info}, *nodes], "Over 65?", limit=70)
        assert after[0]["info"].endswith(info) and (after[0]["info"] != info) == is_touched


def test_two_edits_of_one_tab_can_be_applied_and_undone_in_any_order():
    nodes = tab_of(hall())
    one = Patch.between(nodes, edited(nodes, "Under 30?", limit=40)[0])
    other = Patch.between(nodes, edited(nodes, "Wait 2 min", seconds=60)[0])
    both = other.apply(one.apply(nodes))
    assert {"Under 40?", "Wait 1 min"} < {each.get("name") for each in both} and other.is_applied(both)
    assert one.invert().apply(other.invert().apply(both)) == nodes
