"""Small flows for tests."""

from copy import deepcopy

from pydantic import TypeAdapter

from flowhand.flows.changes import Change
from flowhand.flows.edits import apply_changes
from flowhand.flows.palette import stock_palette

STOCK = stock_palette()
TAB = {"id": "t", "type": "tab", "label": "Garage"}
BROKER = {"id": "b", "type": "mqtt-broker", "broker": "localhost", "port": "1883"}


def node(key, kind, *to, **properties):
    return {
        "id": key,
        "type": kind,
        "z": "t",
        "x": 100,
        "y": 100,
        "wires": [list(to)] if to else [],
    } | properties


def function(code, *to):
    return node("f", "function", *to, func=code, outputs=1)


def relay(heard, said, middle):
    ends = [node("i", "mqtt in", middle["id"], topic=heard), node("o", "mqtt out", topic=said)]
    return [BROKER, middle, *(end | {"broker": "b"} for end in ends)]


def edited(deployed, *changes, palette=STOCK):
    untouched = deepcopy(deployed)
    nodes = apply_changes(deployed, "t", TypeAdapter(list[Change]).validate_python(changes), palette).nodes
    assert deployed == untouched
    return nodes
