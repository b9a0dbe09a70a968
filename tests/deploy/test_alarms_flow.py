"""The example that sorts alarms, as shipped, on a real Node-RED."""

import asyncio
import contextlib
import json
import time

import pytest

from flowhand import shipped
from flowhand.flows.check import check
from flowhand.flows.palette import stock_palette
from tests.changes.site import Admin, eventually, node
from tests.support.flows import shipped_flow
from tests.support.local_model import DEFAULT, local_model
from tests.support.model import fails, last_message, says
from tests.support.servers import NodeRed

ALARMS_IN = "f10a11d0e0000001"
# Model-labelled, and written before any was shown to the local model.
LABELLED = {
    "Gas leak detected in the kitchen, 4000 ppm methane": "critical",
    "Line 2 stopped: emergency stop pressed": "critical",
    "Wasser im Serverraum, Pegel steigt": "critical",
    '{"device":"boiler","pressure_bar":9.5,"max_bar":3,"state":"overpressure"}': "critical",
    "Air filter 3 is 80% clogged": "warning",
    "Disk on the historian is 88% full": "warning",
    "Pump 1 vibration has been rising slowly for a week": "warning",
    "UPS 电池老化，建议下月更换": "warning",
    "Shift B logged in": "info",
    "Garden lights switched on at sunset": "info",
    "Weekly generator test passed": "info",
    "Firmware of thermostat 2 is up to date": "info",
}


@contextlib.asynccontextmanager
async def sorting(broker, settings, folder):
    """Gives a function that sends an alarm in, and returns the end that it reached with the message."""
    flows = shipped_flow("alarms.json", broker, settings.topic_prefix)
    tab = flows[0]["id"]
    for each in flows:
        if each["type"] == "debug":
            rule = {"t": "set", "p": "end", "pt": "msg", "to": each["name"], "tot": "str"}
            each |= {"type": "change", "rules": [rule], "wires": [["report"]]}
    report = "msg.payload = {...msg, req: null, res: null}; return msg;"
    flows += [
        node("in", "http in", tab, [["unpack"]], url="/alarm", method="post"),
        node("unpack", "function", tab, [["link"]], func="msg.payload = msg.payload.alarm; return msg;"),
        node("link", "link out", tab, (), mode="link", links=[ALARMS_IN]),
        node("report", "function", tab, [["out"]], func=report),
        node("out", "http response", tab, ()),
    ]

    async def connected():
        return "Connected to broker" in server.log

    async def sort(alarm):
        msg = await Admin(server).request("POST", "/alarm", {"alarm": alarm})
        assert msg["alarm"] == alarm
        return msg["end"], msg

    with NodeRed(folder, flows=flows) as server:
        await eventually(connected)
        yield sort


def test_the_flow_has_stock_nodes_only_and_no_finding():
    assert check(json.loads((shipped.DEPLOY / "node-red/alarms.json").read_bytes()), stock_palette()) == []


async def test_every_alarm_reaches_its_severity_or_the_unsorted_end(pool, model, broker, settings, tmp_path):
    def rate(request):
        alarm = last_message(request)
        return fails(401) if alarm == "key" else says(json.dumps({"reason": "So", "severity": alarm}))

    model.respond = rate
    worker = pool.launch()
    async with sorting(broker, settings, tmp_path) as sort:
        await pool.user.state(worker, "ready")
        alarms = ["critical", "warning", "info", {"odd": 1}, "/approve", "key", "", "x" * 10_001]
        ends = [
            (end, msg.get("error", {}).get("code")) for end, msg in await asyncio.gather(*map(sort, alarms))
        ]
    codes = ["invalid_answer", "invalid_answer", "model_auth", "invalid_request", "too_large"]
    assert ends == [("Critical", None), ("Warning", None), ("Info", None), *(("Unsorted", c) for c in codes)]
    assert (await pool.user.call("history", "owner/alarms"))["history"] == []


@pytest.fixture
def served():
    """Name it before `pool`, whose connection would lapse during a first download."""
    with local_model(DEFAULT) as model:
        yield model


@pytest.mark.slow
@pytest.mark.timeout(2400)
async def test_the_local_model_sorts_alarms(served, pool, broker, settings, tmp_path):
    """With `-s` it prints each rating and its time."""
    ends = {}
    pool.model = None
    await pool.start(**{f"FLOWHAND_{name.upper()}": value for name, value in served.as_up.items()})
    async with sorting(broker, settings, tmp_path) as sort:
        for alarm, label in LABELLED.items():
            began = time.monotonic()
            end, msg = await sort(alarm)
            ends[alarm] = end.lower()
            print(
                f"{time.monotonic() - began:.1f} s", label, end, alarm, msg["payload"], msg["done"]["usage"]
            )
    assert "unsorted" not in ends.values()
    assert sum(ends[alarm] == label for alarm, label in LABELLED.items()) >= 9
