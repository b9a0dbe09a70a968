"""A locked tab protects what it uses, and nothing else."""

import pytest

from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.locks import require_unlocked
from tests.changes.site import function, node, tab


def variable(name, value, type="str"):
    return [{"name": name, "value": value, "type": type}]


FLOWS = [
    tab("safe", "Boiler", locked=True),
    node("use", "subflow:outer", "safe", env=variable("SERVER", "chosen", "conf-type")),
    node("send", "mqtt out", "safe", broker="broker"),
    function("read", "msg.target = 'by name'; return {payload: env.get('LIMIT')};", z="safe"),
    node("away", "link out", "safe", links=["heard"]),
    node("fed", "link in", "safe", links=["feed"]),
    node("call", "link call", "safe", links=["routine"]),
    node("any", "link call", "safe", linkType="dynamic"),
    {"id": "outer", "type": "subflow", "name": "Outer"},
    node("nested", "subflow:inner", "outer"),
    {"id": "inner", "type": "subflow", "name": "Inner"},
    function("deep", z="inner"),
    {"id": "spare", "type": "subflow", "name": "Spare"},
    function("unused", z="spare"),
    {"id": "broker", "type": "mqtt-broker", "tls": "tls"},
    {"id": "tls", "type": "tls-config"},
    {"id": "chosen", "type": "mqtt-broker"},
    {"id": "other", "type": "mqtt-broker"},
    tab("t1", "Garage"),
    node("too", "subflow:outer"),
    node("heard", "link in", wires=[["after"]], links=["away"]),
    function("after"),
    node("feed", "link out", links=["fed"]),
    node("routine", "link in", wires=[["step"]]),
    function("step", wires=[["back"]]),
    node("back", "link out", mode="return"),
    node("named", "link in", name="by name"),
]


def edited(key, **properties):
    return [each | properties if each["id"] == key else each for each in FLOWS]


def without(key):
    return [each for each in FLOWS if each["id"] != key]


def globally(name):
    return {"id": "all", "type": "global-config", "env": variable(name, "1")}


REFUSED = {
    "its subflow": (edited("outer", env=variable("A", "1")), "outer"),
    "a nested subflow": (edited("deep", func=""), "inner"),
    "a node added to its subflow": ([*FLOWS, function("new", z="inner")], "inner"),
    "a node removed from its subflow": (without("deep"), "inner"),
    "its config node": (edited("broker", port="1"), "broker"),
    "that one's config node": (edited("tls", verifyservercert=False), "tls"),
    "a config node in a variable": (edited("chosen", port="1"), "chosen"),
    "its global variable": ([*FLOWS, globally("LIMIT")], "all"),
    "a new listener": ([*FLOWS, node("new", "link in", links=["away"])], "new"),
    "a new feed": ([*FLOWS, node("new", "link out", links=["fed"])], "new"),
    "a removed listener": (without("heard"), "heard"),
    "a disabled feed": (edited("feed", d=True), "feed"),
    "the nodes that it calls": (edited("step", func=""), "step"),
    "the variables of those": (edited("t1", env=variable("A", "1")), "t1"),
    "what it calls by name": (edited("named", name="x"), "named"),
}
ALLOWED = {
    "another subflow": edited("unused", func=""),
    "another instance": edited("too", name="x"),
    "another config node": edited("other", port="1"),
    "another user of its config node": [*FLOWS, node("new", "mqtt out", broker="broker")],
    "another global variable": [*FLOWS, globally("LIM")],
    "what follows a link": edited("after", func=""),
    "a call to it": [*FLOWS, node("new", "link call", links=["fed"])],
    "another tab's label": edited("t1", label="x"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_change_to_what_a_locked_tab_uses_is_refused_and_so_is_its_undo(case):
    after, through = REFUSED[case]
    patch = Patch.between(FLOWS, after)
    for tried, deployed in ((patch, FLOWS), (patch.invert(), after)):
        with pytest.raises(Failure) as refusal:
            require_unlocked(tried, deployed)
        assert "Boiler" in refusal.value.values["tab"] and f"({through})" in refusal.value.values["node"]


@pytest.mark.parametrize("case", ALLOWED)
def test_other_changes_pass(case):
    assert require_unlocked(Patch.between(FLOWS, ALLOWED[case]), FLOWS) is None


def test_any_edit_of_the_global_variables_would_restart_a_locked_tab():
    before = [*FLOWS, globally("A")]
    with pytest.raises(Failure):
        require_unlocked(Patch.between(before, [*FLOWS, globally("B")]), before)
