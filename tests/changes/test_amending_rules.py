"""Which open proposal a new one is taken to amend."""

import json
import uuid

import pytest

from flowhand.changes.amending import Subject, amended
from flowhand.flows.diff import Patch
from tests.changes.site import debug, function, inject, node, tab, two_tabs

OLD = "msg.payload = 'old'; return msg;"


def subject(flow_id, after):
    return Subject("flow", flow_id, {"patch": Patch.between(two_tabs(), after).to_json()})


def alarm(label="Hot", source="boiler/temp", limit=30, targets=("phone",), more=()):
    z = uuid.uuid4().hex
    outs = [node(f"{z}{topic}", "mqtt out", z, (), topic=topic) for topic in targets]
    nodes = [
        node(f"{z}in", "mqtt in", z, [[f"{z}if"]], topic=source),
        node(f"{z}if", "switch", z, [[each["id"] for each in (*outs, *more)]], rules=[{"v": limit}]),
    ]
    return subject(z, [*two_tabs(), tab(z, label), *nodes, *outs, *(each | {"z": z} for each in more)])


def edit(*added, flow="t1", without=(), **changed):
    kept = [each | changed.get(each["id"], {}) for each in two_tabs() if each["id"] not in without]
    return subject(flow, [*kept, *added])


def behind(source, kind, **settings):
    new = node(uuid.uuid4().hex, kind, wires=(), **settings)
    (wires,) = next(each["wires"] for each in two_tabs() if each["id"] == source)
    return edit(new, **{source: {"wires": [[*wires, new["id"]]]}})


def apart(topic, code):
    z = uuid.uuid4().hex
    source = node(f"{z}a", "mqtt in", wires=[[f"{z}b"]], topic=topic)
    return edit(source, function(f"{z}b", code, wires=[[f"{z}c"]]), debug(f"{z}c"))


def command(topic, payload):
    return Subject("device", None, {"topic": topic, "payload": json.dumps(payload)})


def deletion():
    return edit(without=("t1", "go", "work", "out"))


def outside():
    return Subject("mcp", None, {"server": "pump", "tool": "start", "arguments": {"topic": "a"}})


AMENDS = {
    "another limit": (alarm(), alarm(limit=40)),
    "another limit and label": (alarm(), alarm("Over 40", limit=40)),
    "another limit and label, with a debug node": (alarm(), alarm("Over 40", limit=40, more=[debug("d")])),
    "another target": (alarm(), alarm(" HOT", targets=["pager"])),
    "another source": (alarm(), alarm(source="cellar/temp")),
    "the same property": (edit(work={"func": "a"}), edit(work={"func": "b", "name": "B"})),
    "a removal of the edited node": (edit(out={"name": "A"}), edit(without=["out"], work={"wires": [[]]})),
    "disabling in place of a deletion": (deletion(), edit(t1={"disabled": True})),
    "a deletion in place of an edit": (edit(work={"func": "a"}), deletion()),
    "a like node in the same place": (
        behind("work", "delay", timeout="5"),
        behind("work", "delay", timeout="9"),
    ),
    "a like node elsewhere": (behind("work", "file", name="Log"), behind("go", "file", name="log")),
    "a trigger of the same node": (edit(inject("a", "work")), edit(inject("b", "work", repeat="5"))),
    "other wiring": (edit(go={"wires": [["out"]]}), edit(go={"wires": [["out", "work"]]})),
    "nodes that stand apart": (apart("a", "30"), apart("a", "40")),
    "the same topic": (command("fan/set", 30), command("fan/set", 40)),
    "the same field": (command("fan/set", {"speed": 3, "on": 1}), command("fan/set", {"speed": 4})),
}
UNRELATED = {
    "the same for another target": (alarm(), alarm("Pager", targets=["pager"])),
    "other logic between the same ends": (alarm(), alarm("Dry", limit="dry")),
    "a second target of one node": (
        behind("work", "mqtt out", topic="a"),
        behind("work", "mqtt out", topic="b"),
    ),
    "another line of one function": (edit(work={"func": f"a\n{OLD}"}), edit(work={"func": f"{OLD}\nb"})),
    "the same for another room": (alarm(), alarm("Cellar", source="cellar/temp")),
    "another use of the source": (alarm(), alarm("Frost", limit=2, targets=["heater"])),
    "another property": (edit(work={"func": "a"}), edit(work={"name": "B"})),
    "another node": (edit(work={"name": "A"}), edit(out={"name": "A"})),
    "a removal of the next node": (edit(work={"func": "a"}), edit(without=["out"], work={"wires": [[]]})),
    "triggers of two nodes": (edit(inject("a", "work")), edit(inject("b", "out"))),
    "another flow": (edit(work={"name": "A"}), edit(count={"name": "A"}, flow="t2")),
    "nodes that only make room": (edit(out={"x": 1}, go={"name": "A"}), edit(out={"x": 2}, work={"d": True})),
    "unlike nodes in one place": (behind("work", "mqtt out"), behind("work", "file")),
    "like nodes in two places": (behind("work", "debug"), behind("go", "debug")),
    "nodes apart on another topic": (apart("a", "30"), apart("b", "30")),
    "a new flow and an edit": (alarm("Garage"), edit(work={"func": "a"})),
    "an edit and a new flow": (edit(t1={"info": "a"}), alarm("Garage")),
    "another topic": (command("fan/set", 30), command("pump/set", 30)),
    "another field": (command("lamp/set", {"state": "ON"}), command("lamp/set", {"color": "red"})),
    "an outside tool": (outside(), outside()),
}


@pytest.mark.parametrize("case", [*AMENDS, *UNRELATED])
def test_a_follow_up_amends_only_what_it_is_about(case):
    old, new = (AMENDS | UNRELATED)[case]
    assert amended(new, [old], follow_up=True) == [0] * (case in AMENDS)


def test_a_request_for_a_new_flow_amends_only_one_with_its_label_and_its_ends():
    for new in (alarm("Very hot", limit=40), alarm(source="cellar/temp"), alarm(targets=["pager"])):
        assert amended(new, [alarm()], follow_up=False) == []
    assert amended(alarm(limit=40), [alarm()], follow_up=False) == [0]


def test_a_new_flow_replaces_only_the_likest_and_an_edit_all_that_it_covers():
    assert amended(alarm(limit=40), [alarm(), alarm("Cold", limit=5)], follow_up=True) == [0]
    earlier = [edit(work={"name": "A"}), edit(go={"name": "A"}), edit(out={"name": "A"})]
    assert amended(edit(work={"name": "B"}, out={"name": "B"}), earlier, follow_up=True) == [0, 2]
