import pytest

from flowhand.changes.watch import is_connection_error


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
