"""Groups, subflows, moves, layout, renamed topics and short ids, as `update-flow` works them out."""

import json
import random
from copy import deepcopy
from itertools import combinations

import pytest
from pydantic import TypeAdapter

from flowhand.errors import Failure
from flowhand.flows.arranging.premises import require_premises
from flowhand.flows.changes import Change
from flowhand.flows.check import check_change
from flowhand.flows.diff import Patch
from flowhand.flows.graph import Graph
from flowhand.flows.shapes import box_of
from flowhand.flows.sketch.brokers import broker_for
from flowhand.flows.updating import Update
from flowhand.flows.words.phrasing import Say
from flowhand.redaction import Redactor
from tests.flows.drafts import BROKER, STOCK, TAB, node

OTHER = TAB | {"id": "u", "label": "Shed"}


def code(key, *to, func="return msg;", **more):
    return node(key, "function", func=func, outputs=1, wires=[list(to)]) | more


def chain(*more, **changed):
    nodes = [node("i", "inject", "a"), code("a", "c"), code("c", "o"), node("o", "debug")]
    placed = [each | {"x": 100 + 200 * at} | changed.get(each["id"], {}) for at, each in enumerate(nodes)]
    return [TAB | changed.get("t", {}), *placed, *more]


def group(key, *members, **more):
    drawn = {"x": 0, "y": 0, "w": 900, "h": 200, "style": {"label": True}}
    return {"id": key, "type": "group", "z": "t", "nodes": list(members)} | drawn | more


def gather(op, *ids, **more):
    return {"op": op, "nodeIds": ids, **more}


def setting(key, **properties):
    return {"op": "set", "nodeId": key, "properties": properties}


def rename(old, new):
    return {"op": "rename-topic", "old": old, "new": new}


@pytest.fixture
def update(locales):
    def run(deployed, *changes, id="t"):
        untouched, changes = deepcopy(deployed), TypeAdapter(list[Change]).validate_python(changes)
        made = Update(deployed, id, changes, STOCK, Say(locales.english, Redactor()))
        assert deployed == untouched
        assert [
            each for each in check_change(deployed, made.nodes, STOCK)[0] if each.severity == "error"
        ] == []
        assert Patch.between(deployed, made.nodes).invert().apply(made.nodes) == deployed
        made.by_id, made.text = Graph(made.nodes).by_id, " ".join(made.sentences)
        return made

    return run


def of_type(made, kind):
    return [each for each in made.nodes if each["type"].startswith(kind)]


def assert_whole_groups(nodes):
    graph = Graph(nodes)
    groups = [each for each in nodes if each["type"] == "group"]
    assert {(key, each["id"]) for each in groups for key in each["nodes"]} == {
        (each["id"], each["g"]) for each in nodes if "g" in each
    }
    for each in groups:
        frame = box_of(each, STOCK, graph)
        assert isinstance(each["style"], dict)
        assert all(frame.holds(box_of(graph.by_id[key], STOCK, graph)) for key in each["nodes"])


GROUPED = chain(group("g", "a", "c"), a={"g": "g"}, c={"g": "g"})


@pytest.mark.parametrize(
    ("deployed", "changes", "members"),
    [
        (chain(), [gather("group", "a", "c")], [["a", "c"]]),
        (chain(), [{"op": "add", "node": {"type": "group", "nodes": ["a", "c"]}}], [["a", "c"]]),
        (chain(), [setting("a", g="g"), {"op": "add", "node": {"id": "g", "type": "group"}}], [["a"]]),
        (GROUPED, [setting("g", nodes=["c", "o"])], [["c", "o"]]),
        (GROUPED, [setting("a", g="")], [["c"]]),
        (GROUPED, [setting("a", x=2000, y=900)], [["a", "c"]]),
        (GROUPED, [{"op": "remove", "nodeId": "a"}], [["c"]]),
        (GROUPED, [{"op": "add", "node": {"id": "n", "type": "debug", "g": "g"}}], [["a", "c", "n"]]),
        (GROUPED, [{"op": "remove", "nodeId": "g"}], []),
        (GROUPED, [{"op": "ungroup", "nodeId": "a"}], []),
        (GROUPED, [gather("group", "c", "o")], [["a"], ["c", "o"]]),
        (GROUPED, [gather("move", "c")], [["a"]]),
        (GROUPED, [gather("move", "g")], [["a", "c"]]),
    ],
)
def test_both_sides_of_a_group_stay_true(update, deployed, changes, members):
    made = update(deployed, *changes)
    assert [each["nodes"] for each in of_type(made, "group")] == members
    assert all(each.get("g") != "" for each in made.nodes)
    assert_whole_groups(made.nodes)


def test_a_new_group_covers_no_other_node(update):
    made = update(chain(), gather("group", "i", "o"))
    frame = box_of(of_type(made, "group")[0], STOCK, Graph([]))
    assert not any(frame.meets(box_of(made.by_id[key], STOCK, Graph([]))) for key in "ac")
    assert_whole_groups(made.nodes)


@pytest.mark.parametrize("seed", range(15))
def test_tidying_changes_only_positions_and_leaves_nothing_covered(update, seed):
    dice, keys = random.Random(seed), [f"n{at}" for at in range(14)]
    parents = {key: dice.choice(["", "", "g1", "g2", "g3"]) for key in keys} | {"g3": "g1"}
    nodes = [code(key, *dice.sample(keys, dice.randrange(3)), y=dice.randrange(300)) for key in keys]
    nodes += [group(g, *(key for key in parents if parents[key] == g), name=g) for g in ("g1", "g2", "g3")]
    deployed = [TAB, *(n | {"g": parents[n["id"]]} if parents.get(n["id"]) else n for n in nodes)]
    made = update(deployed, {"op": "tidy"})
    assert all(step.only_moves for step in Patch.between(deployed, made.nodes).steps)
    assert list(made.by_id) == [each["id"] for each in deployed]
    assert "Nothing but positions changes." in made.text
    assert_whole_groups(made.nodes)
    for one, other in combinations(made.nodes[1:], 2):
        if one.get("g") == other.get("g"):
            assert not box_of(one, STOCK, Graph([])).meets(box_of(other, STOCK, Graph([])))


def test_a_tidy_keeps_an_edit_made_meanwhile_and_does_not_vouch_for_other_changes(update):
    patch = Patch.between(chain(), update(chain(), {"op": "tidy"}).nodes)
    assert Graph(patch.apply(chain(c={"func": "return null;"}))).by_id["c"]["func"] == "return null;"
    assert "Nothing but" not in update(chain(), {"op": "tidy"}, setting("a", func="return null;")).text


COUNTS = {"func": "flow.set('n', 1); return msg;"}
READS = node("r", "change", rules=[{"t": "set", "p": "x", "pt": "msg", "to": "n.total", "tot": "flow"}])
VARIABLE = [{"name": "LIMIT", "type": "cred"}]


@pytest.mark.parametrize(
    ("deployed", "change", "reason"),
    [
        (chain(READS, a=COUNTS), gather("subflow", "a"), "context"),
        (chain(READS, a=COUNTS), gather("move", "r"), "context"),
        (chain(READS, a={"func": "return flow.get(msg.topic);"}), gather("subflow", "a"), "context"),
        (chain(node("k", "catch", scope=["a"])), gather("subflow", "a", "c"), "watched"),
        (chain(node("k", "complete", scope=["a"])), gather("subflow", "a"), "watched"),
        (chain(node("k", "status")), gather("subflow", "a", "k"), "watched"),
        (chain(node("k", "catch", scope="group")), gather("group", "a", "k"), "watched"),
        (chain(OTHER, node("k", "catch", z="u")), gather("move", "a", name="shed"), "watched"),
        (chain(node("l", "link out", links=[])), gather("subflow", "a", "l"), "link"),
        (chain(node("j", "inject", "c")), gather("subflow", "a", "c"), "entries"),
        (chain(), gather("subflow", "i", "a"), "button"),
        (chain(t={"env": VARIABLE}, a={"func": "env.get('LIMIT')"}), gather("move", "a"), "variable"),
        (
            chain(group("g", "a", env=VARIABLE), a={"g": "g", "name": "${LIMIT}"}),
            {"op": "ungroup", "nodeId": "g"},
            "variable",
        ),
        (chain(OTHER | {"disabled": True}), gather("move", "a", name="u"), "disabled"),
        (chain(i={"topic": "a/b"}), rename("a/b", 'c/d"+evil()+"'), "bad_topic"),
        (chain(i={"topic": "a/b"}), rename("a/b", "c/#"), "bad_topic"),
        (chain(i={"topic": "a/b"}), rename("A/B", "c/d"), "no_topic"),
    ],
)
def test_what_would_behave_differently_is_refused_with_the_reason(update, deployed, change, reason):
    with pytest.raises(Failure) as refusal:
        update(deployed, change)
    assert refusal.value.key == f"arranging.{reason}"


def test_a_subflow_is_made_and_changed_and_its_instance_follows(update):
    watched = chain(node("k", "catch", scope=["a", "c"]), a=COUNTS)
    made = update(watched, gather("subflow", "a", "c", name="Steps"))
    subflow, (instance,) = Graph(made.nodes).subflows.popitem()[1], of_type(made, "subflow:")
    first, last = Graph(made.nodes).members(subflow["id"])
    assert made.by_id["k"]["scope"] == made.by_id["i"]["wires"][0] == [instance["id"]]
    assert "flow context n does not come along" in made.text

    def variables(*names):
        return [{"name": name, "type": "num", "value": "1"} for name in names]

    made = update(
        made.nodes,
        setting(instance["id"], env=variables("OLD", "GONE")),
        {"op": "in", "flow": "steps"},
        setting(subflow["id"], env=variables("OLD", "GONE")),
        setting(subflow["id"], env=variables("NEW", "GONE"), name="Stages"),
        setting(subflow["id"], env=variables("NEW")),
        {"op": "connect", "from": first["id"][:6], "to": subflow["id"][:6], "output": 1},
        {"op": "disconnect", "from": subflow["id"], "to": first["id"]},
        {"op": "connect", "from": subflow["id"], "to": last["id"]},
    )
    subflow, instance = made.by_id[subflow["id"]], made.by_id[instance["id"]]
    assert (instance["env"], instance["wires"]) == (variables("NEW"), [["o"], []])
    assert subflow["in"][0]["wires"] == [{"id": last["id"]}]
    assert subflow["out"][1].keys() == {"x", "y", "wires"}
    assert "also reaches these tabs: Garage" in made.text


def test_a_topic_is_renamed_wherever_it_lives_and_nowhere_else(update):
    def holding(topic):
        return [
            TAB | {"env": [{"name": "T", "type": "str", "value": topic}], "info": f"Reads {topic}."},
            OTHER,
            BROKER | {"willTopic": topic},
            node("in", "mqtt in", topic=f"$share/pool/{topic}", broker="b", name=f"From {topic}"),
            node("out", "mqtt out", z="u", topic=topic, broker="b"),
            node("s", "switch", property="topic", rules=[{"t": "eq", "v": topic, "vt": "str"}], outputs=1),
            code("f", func=f"const a = 1, b = 2; msg.n = a/b; msg.topic = '{topic}'; return msg;"),
            node("j", "inject", payloadType="json", payload=json.dumps({"to": topic})),
            node("below", "mqtt out", topic="a/b/set", broker="b"),
            node("longer", "mqtt out", topic="xa/b", broker="b"),
            node("wide", "mqtt in", topic="a/+", broker="b"),
            node("log", "file", filename="a/b"),
            code("parts", func="msg.topic = 'a/' + msg.room; return msg;", name="Parts"),
        ]

    made = update(holding("a/b"), rename("a/b", "c/d"), id="")
    assert (made.nodes, made.homes) == (holding("c/d"), ["t", "u"])
    assert all(part in made.text for part in ("wildcard of a/+", "Parts (function)", "a/b/set"))
    with pytest.raises(Failure):
        require_premises(made.premises, [*holding("a/b"), node("late", "mqtt in", topic="a/b")])


def test_a_topic_with_no_slash_is_renamed_only_where_a_topic_belongs(update):
    def holding(topic):
        sets = [{"t": "set", "p": "topic", "to": topic}, {"t": "set", "p": "temp", "to": "temp"}]
        test = f"if (msg.topic === '{topic}') return msg.payload['temp'];"
        return [TAB, node("i", "inject", topic=topic), node("c", "change", rules=sets), code("f", func=test)]

    assert update(holding("temp"), rename("temp", "heat")).nodes == holding("heat")


def test_a_rename_lays_no_secret_open(update):
    deployed = chain(i={"topic": "door/password", "payload": "hunter2-Xy77", "payloadType": "str"})
    with pytest.raises(Failure) as refusal:
        update(deployed, rename("door/password", "door/word"))
    assert refusal.value.key == "flows.replace.secret"


def test_a_short_id_works_wherever_an_id_does(update):
    work, frame, link, server = (f"{head}000000000000" for head in ("aaaa", "bbbb", "cccc", "dddd"))
    deployed = [TAB, OTHER, BROKER | {"id": server}, code(work), group(frame), node(link, "link in", z="u")]
    added = [
        {"id": "1", "type": "mqtt in", "topic": "x", "broker": "dddd", "wires": [["aaaa"]], "g": "bbbb"},
        {"id": "2", "type": "catch", "scope": ["AAAA"]},
        {"id": "3", "type": "link out", "links": ["cccc"]},
        {"id": "4", "type": "group", "nodes": ["aaaa"]},
    ]
    one, two, three, four = update(deployed, *({"op": "add", "node": each} for each in added)).nodes[-4:]
    assert (one["broker"], one["wires"], one["g"]) == (server, [[work]], frame)
    assert (two["scope"], three["links"], four["nodes"]) == ([work], [link], [work])
    assert update(deployed, setting("dddd", port="1884"), id="dddd").by_id[server]["port"] == "1884"
    assert broker_for("dddd", [], Graph(deployed))["id"] == server
    with pytest.raises(Failure) as refusal:
        update([*deployed, code("aaaa111111111111")], setting("aaaa", name="x"))
    assert refusal.value.key == "flows.edit.which_id"
