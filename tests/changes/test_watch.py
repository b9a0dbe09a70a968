from types import SimpleNamespace

import pytest

from flowhand.changes.reports import Reporter
from flowhand.changes.watch import Sighting, is_connection_error
from flowhand.flows.graph import Graph
from flowhand.redaction import Redactor


@pytest.mark.parametrize(
    "text",
    [
        "RequestError: connect ECONNREFUSED 10.0.0.7:502",
        "Error: getaddrinfo ENOTFOUND plc.local",
        "Error: Timed out",
        "Port Not Open",
        "no response from server",
        "connect failed",
        "Failed to connect to the PLC",
    ],
)
def test_a_device_that_is_away_is_a_connection_error(text):
    assert is_connection_error(text)


@pytest.mark.parametrize(
    "text",
    [
        "TypeError: Cannot read properties of undefined (reading 'timeout')",
        "ReferenceError: offline is not defined",
        "missing broker configuration",
        "Error: listen EADDRINUSE: address already in use",
        "Error: setTimeout needs a function",
    ],
)
def test_a_fault_of_the_flow_is_none(text):
    assert not is_connection_error(text)


def test_a_status_is_told_in_words_and_only_of_a_node_that_is_still_there():
    key = "node-red:common.status.disconnected"
    texts = {"gone": key, "kept": key, "own": "plc.local: no answer"}
    sighting = Sighting(set(texts), unwell={id: SimpleNamespace(text=texts[id]) for id in texts})
    reporter = Reporter(Redactor(), Graph({"id": id, "type": "mqtt in"} for id in ("kept", "own")))
    assert [line.values["text"] for line in reporter.remarks(sighting)] == ["disconnected", texts["own"]]
