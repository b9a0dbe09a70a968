import hashlib
import json

import pytest

from flowhand.flows.graph import Graph
from flowhand.flows.short_ids import expand, short_ids
from flowhand.flows.summary import summarise
from flowhand.redaction import Redactor

TYPES = ["mqtt in", "function", "switch", "api-current-state", "mqtt out"]
IDS = {
    "random": lambda n: hashlib.sha256(str(n).encode()).hexdigest()[:16],
    "counted": lambda n: f"{n:016x}",
}


def tab(count, make_id=IDS["random"], code="return msg;\n" * 40):
    nodes = [{"id": "tab1", "type": "tab", "label": "Plant"}]
    for n in range(count):
        kind = TYPES[n % 5]
        nodes.append(
            {"id": make_id(n), "type": kind, "z": "tab1", "x": 1, "y": 1}
            | {"name": f"Temperature watch for the line number {n}"}
            | ({"func": code} if kind == "function" else {"topic": f"plant/line/{n}"})
            | {"wires": [] if kind == "mqtt out" else [[make_id(n + 1)]]}
        )
    return Graph(nodes)


@pytest.fixture
def summary(locales):
    return lambda graph, page=None: summarise(graph, "tab1", Redactor(), locales.get("en-US"), 3900, page)


def test_a_small_tab_shows_ids_settings_code_and_wires(summary):
    graph = tab(5)
    function = graph.nodes[2]
    shown = {name: function[name] for name in ("id", "type", "name", "func", "wires")}
    assert summary(graph)["nodes"][1] == shown


@pytest.mark.parametrize("make_id", IDS.values(), ids=IDS)
@pytest.mark.parametrize("count", [15, 30, 60, 150, 1000])
def test_any_tab_fits(summary, count, make_id):
    shown = summary(tab(count, make_id))
    assert len(json.dumps(shown, ensure_ascii=False)) < 4000
    assert (shown["id"], shown["label"], shown["nodeCount"]) == ("tab1", "Plant", count)
    assert ("nodesNotShown" in shown) == (count == 1000)
    assert "plant/line/0" in str(shown)


def test_the_pages_of_a_large_tab_hold_every_node(summary):
    graph = tab(150)
    pages = [summary(graph, page + 1) for page in range(summary(graph)["pages"])]
    assert all(len(json.dumps(page, ensure_ascii=False)) < 4000 for page in pages)
    listed = [expand(line.split()[0], graph.by_id) for page in pages for line in page["nodes"]]
    assert listed == [[node["id"]] for node in graph.nodes[1:]]


@pytest.mark.parametrize("count", [5, 20, 40])
def test_no_part_of_a_secret_survives_a_cut(summary, count):
    assert "Zq7" not in str(summary(tab(count, code="go('mqtt://a:" + "Zq7" * 70 + "@h');" + "//\n" * 900)))


def test_short_ids_lead_back():
    ids = ["abcd", "abcde1", "abcde2", "ABCDF9", "00000001", "00000002", "x"]
    assert [expand(short, ids) for short in short_ids(ids).values()] == [[key] for key in ids]
