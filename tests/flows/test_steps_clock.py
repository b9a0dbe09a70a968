"""Schedules and time windows on a real Node-RED in UTC, whose function nodes are told the time."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from flowhand.flows.check import check
from flowhand.flows.sketch.kinds.starts import is_schedule
from tests.flows.test_built_flows import site  # noqa: F401
from tests.flows.test_sketch import HOME, PALETTE, built
from tests.support.servers import Mosquitto, NodeRed

pytestmark = pytest.mark.slow

BERLIN = {"zone": "Europe/Berlin", "place": {"latitude": 52.52, "longitude": 13.4}}
TROMSO = {"zone": "Europe/Oslo", "place": {"latitude": 69.65, "longitude": 18.96}}
BLUFFTON = {"zone": "America/New_York", "place": {"latitude": 40.8939, "longitude": -83.8917}}
LONDON = {"zone": "Europe/London", "place": {"latitude": 51.5074, "longitude": -0.1278}}

# Runs a schedule's On Start code from one moment to another, and sends the moments at which it fired.
FAST_FORWARD = """
let time = msg.payload[0], alarm;
const fired = [], setTimeout = (wake, ms) => (alarm = { wake, at: time + ms });
const Told = Object.assign(class extends Date {}, { now: () => time });
((Date, node) => { %s })(Told, { send: () => fired.push(time) });
while ((time = alarm.at) < msg.payload[1]) alarm.wake();
return { payload: fired };"""

DAILY = {"do": "every", "amount": 1, "unit": "days"}
HOURLY = {"do": "every", "amount": 1, "unit": "hours", "sharp": True}
# Where, the step, from when for how many days, and when it fires in UTC.
SCHEDULES = [
    (BERLIN, {"time": "7:30"}, "2027-03-27", 2, ["03-27 06:30", "03-28 05:30"]),
    (BERLIN, {"time": "02:30"}, "2027-03-27", 3, ["03-27 01:30", "03-28 01:00", "03-29 00:30"]),
    (BERLIN, {"time": "02:30"}, "2027-10-30", 3, ["10-30 00:30", "10-31 00:30", "11-01 01:30"]),
    ({"zone": "Australia/Lord_Howe"}, {"time": "02:15"}, "2027-10-01", 2, ["10-01 15:45", "10-02 15:30"]),
    ({"zone": "America/Santiago"}, {"time": "00:00", "days": "sun"}, "2025-09-05", 4, ["09-07 04:00"]),
    (
        {"zone": "asia/kathmandu"},
        {"time": "00:10", "days": "weekends"},
        "2027-01-04",
        7,
        ["01-08 18:25", "01-09 18:25"],
    ),
    (BERLIN, {"time": "00:00", "days": [1, "last"]}, "2028-02-20", 12, ["02-28 23:00", "02-29 23:00"]),
    (BERLIN, {"time": "12:00", "days": 31}, "2027-02-01", 60, ["03-31 10:00"]),
    (TROMSO, {"time": "sunset"}, "2027-06-20", 3, []),
    (TROMSO, {"time": "sunrise"}, "2027-12-20", 3, []),
    (BERLIN, {"time": "sunrise", "earliest": "07:00"}, "2027-06-20", 1, ["06-20 05:00"]),
    (BERLIN, {"time": "sunrise", "earliest": "6:00", "latest": "7:30"}, "2027-12-20", 1, ["12-20 06:30"]),
    (TROMSO, {"time": "sunrise", "latest": "09:00"}, "2027-12-20", 1, ["12-20 08:00"]),
    (TROMSO, {"time": "sunset", "latest": "00:15", "days": "sun"}, "2027-06-20", 2, ["06-20 22:15"]),
    ({"zone": "Asia/Kathmandu"}, HOURLY, "2027-01-04", 0.08, ["01-04 00:15", "01-04 01:15"]),
    (BERLIN, HOURLY, "2027-10-30 23:30", 0.12, ["10-31 00:00", "10-31 01:00", "10-31 02:00"]),
    (BERLIN, HOURLY | {"amount": 12}, "2027-03-27 12:00", 1, ["03-27 23:00", "03-28 10:00"]),
    (BERLIN, DAILY, "2027-01-04 09:10", 2.5, ["01-05 09:10", "01-06 09:10"]),
]
# The first two are the US Naval Observatory's times and the others timeanddate.com's, as the tests of the
# skyfield and astral packages quote them.
SUN_TIMES = [
    (BLUFFTON, {"time": "sunrise"}, "2018-09-12", 1, ["09-12 11:13"]),
    (BLUFFTON, {"time": "Sunset", "offset": -15}, "2018-09-12 04:00", 1, ["09-12 23:35"]),
    (LONDON, {"time": "sunrise"}, "2015-01-01", 1, ["01-01 08:06"]),
    (LONDON, {"time": "sunset"}, "2015-12-12", 1, ["12-12 15:51"]),
    (LONDON, {"time": "sunset", "earliest": "15:00", "latest": "00:00"}, "2015-12-12", 1, ["12-12 15:51"]),
]
# Where, the window, and moments in UTC that are inside it and outside.
WINDOWS = [
    (
        BERLIN,
        {"from": "22:00", "to": "6:00", "days": "fri"},
        ["01-08 21:00", "01-09 04:59"],
        ["01-08 04:00", "01-08 20:59", "01-09 05:00", "01-09 22:00"],
    ),
    (
        BERLIN,
        {"from": "22:00", "to": "06:00"},
        ["03-28 03:59", "10-31 04:59"],
        ["03-28 04:00", "10-31 05:00"],
    ),
    (BERLIN, {"from": "9:00", "to": "17:00"}, ["07-01 07:00"], ["07-01 06:59", "07-01 15:00"]),
    (
        BERLIN,
        {"from": "22:00", "to": "6:00", "days": "fri", "not": True},
        ["01-08 20:59", "01-09 22:00"],
        ["01-08 21:00", "01-09 04:59"],
    ),
    (BERLIN, {"from": "18:00"}, ["07-01 21:59"], ["07-01 22:00", "07-01 15:59"]),
    (BERLIN, {"to": "sunrise"}, ["07-01 22:00"], ["07-01 21:59", "07-01 05:00"]),
    (BERLIN, {"days": ["last"]}, ["10-31 22:59", "10-30 22:00"], ["10-31 23:00"]),
    (BERLIN, {"from": "sunset", "to": "21:00"}, ["12-21 17:00"], ["06-21 19:45", "06-22 10:00"]),
    (
        BERLIN,
        {"from": "sunset", "from_offset": -60, "to": "01:00"},
        ["06-21 18:45", "06-21 22:59"],
        ["06-21 18:15"],
    ),
    (
        TROMSO,
        {"from": "sunset", "to": "sunrise"},
        ["12-21 10:42", "12-21 23:00"],
        ["06-21 22:46", "06-21 12:00"],
    ),
    (TROMSO, {"from": "sunrise", "to": "sunset"}, ["06-21 22:46", "06-21 12:00"], ["12-21 10:42"]),
]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clock")
    red = NodeRed(folder / "red")
    red.variables = os.environ | {"TZ": "UTC"}
    with Mosquitto(folder / "broker") as broker, red:
        yield red, broker


def ms(written, days=0):
    return (datetime.fromisoformat(written).replace(tzinfo=UTC) + timedelta(days)).timestamp() * 1000


def function_in(where, *steps):
    nodes = built(*steps, {"do": "debug"}, **where).nodes
    assert check(nodes, PALETTE, deployed=[HOME]) == []
    return next(node for node in nodes if node["type"] == "function")


def running(at, code):
    steps = {"do": "on_mqtt", "topic": f"in/{at}"}, {"do": "code", "code": code}
    return built(*steps, {"do": "publish", "topic": "out"}).nodes


async def test_a_schedule_follows_the_users_zone_and_the_sun(site):  # noqa: F811
    cases = [*SCHEDULES, *SUN_TIMES]
    schedules = [function_in(where, {"do": "at", **step}) for where, step, *_ in cases]
    assert all(map(is_schedule, schedules))
    await site.deploy(*(running(at, FAST_FORWARD % node["initialize"]) for at, node in enumerate(schedules)))
    for at, (_, step, start, days, wanted) in enumerate(cases):
        await site.send(f"in/{at}", [ms(start), ms(start, days)])
        ((_, fired),) = await site.heard(1)
        leeway = 100 if at < len(SCHEDULES) else 90_000
        assert fired == pytest.approx([ms(f"{start[:4]}-{each}") for each in wanted], abs=leeway), step


async def test_a_time_that_was_missed_is_made_up_soon_after_or_if_it_may_be_late(site):  # noqa: F811
    steps = [{"do": "at", "time": "07:00", "late": late} for late in (False, False, True)]
    codes = (FAST_FORWARD % function_in({"zone": "UTC"}, step)["initialize"] for step in steps)
    await site.deploy(*(running(at, code) for at, code in enumerate(codes)))
    for at, (back, times) in enumerate([("07:04", 1), ("09:00", 0), ("09:00", 1)]):
        runs = [("06:00", "06:59"), (back, "12:00")]
        await site.send(f"in/{at}", *([ms(f"2027-01-01 {time}") for time in run] for run in runs))
        assert [len(fired) for _, fired in await site.heard(2)] == [0, times]


async def test_a_long_interval_goes_on_counting_through_restarts(site):  # noqa: F811
    await site.deploy(running("daily", FAST_FORWARD % function_in({}, DAILY)["initialize"]))
    runs = [("01 09:00", "01 20:00"), ("01 21:00", "02 10:00"), ("05 12:00", "06 10:00")]
    await site.send("in/daily", *([ms(f"2027-01-{time}") for time in run] for run in runs))
    wanted = [[], ["02 09:00"], ["05 12:00:01", "06 09:00"]]
    fired = [each for _, each in await site.heard(3)]
    assert fired == [[ms(f"2027-01-{time}") for time in run] for run in wanted]


async def test_a_window_follows_the_users_zone_and_the_sun(site):  # noqa: F811
    told = "const Told = Object.assign(class extends Date {}, { now: () => msg.payload });\n"
    told += "return { payload: ((Date) => { %s })(Told)[0] !== null };"
    start = {"do": "on_mqtt", "topic": "a"}
    windows = [function_in(where, start, {"do": "during", **step}) for where, step, *_ in WINDOWS]
    await site.deploy(*(running(at, told % node["func"]) for at, node in enumerate(windows)))
    for at, (_, step, inside, outside) in enumerate(WINDOWS):
        await site.send(f"in/{at}", *(ms(f"2027-{each}") for each in (*inside, *outside)))
        found = [each for _, each in await site.heard(len(inside + outside))]
        assert found == [True] * len(inside) + [False] * len(outside), step
