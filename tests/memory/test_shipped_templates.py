"""Every shipped template runs on a real Node-RED, with the test's broker and its minutes made short."""

import asyncio
import csv
import json
from urllib.parse import urlsplit

import aiohttp
import aiomqtt
import pytest

from flowhand.shipped import DEPLOY
from tests.support.servers import Mosquitto, NodeRed

TEMPLATES = {path.stem: json.loads(path.read_text("utf-8")) for path in DEPLOY.glob("templates/*.json")}
# Stands in for the meter that one template polls.
METER = [
    {"id": "meter", "type": "tab"},
    {"id": "m1", "type": "http in", "url": "/status", "method": "get", "wires": [["m2"]]},
    {
        "id": "m2",
        "type": "function",
        "func": "context.n = (context.n || 0) + 1; msg.payload = {power: 420};"
        "msg.statusCode = context.n > 1 ? 503 : 200; return msg;",
        "wires": [["m3"]],
    },
    {"id": "m3", "type": "http response", "wires": []},
]


def node_id(template, name):
    return next(node["id"] for node in TEMPLATES[template] if node.get("name") == name)


def for_the_test(node, broker, url):
    if node["type"] == "mqtt-broker":
        return node | {"broker": "127.0.0.1", "port": broker.port}
    if node["type"] == "http request":
        return node | {"url": url + urlsplit(node["url"]).path}
    if node["type"] == "inject" and node["repeat"]:
        return node | {"repeat": "3600"}
    if node["type"] == "trigger" and node["op2type"] != "nul":
        return node | {"duration": "700", "units": "ms"}
    return node


@pytest.fixture(scope="module", params=[5, pytest.param(4, marks=pytest.mark.slow)])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    with Mosquitto(folder / "broker") as broker, NodeRed(folder / "red", request.param) as red:
        nodes = {
            node["id"]: for_the_test(node, broker, red.url) for flow in TEMPLATES.values() for node in flow
        }
        meter = [METER[0], *(node | {"z": "meter", "x": 1, "y": 1} for node in METER[1:])]
        asyncio.run(deploy(red, broker, [*nodes.values(), *meter]))
        yield red, broker


async def deploy(red, broker, nodes):
    """Returns once the subscription that is made last has been seen to work."""
    async with aiohttp.ClientSession(raise_for_status=True) as http:
        (await http.post(f"{red.url}/flows", json=nodes)).release()
    async with aiomqtt.Client("127.0.0.1", broker.port) as client, asyncio.timeout(60):
        await client.subscribe("site/probe/#")
        await client.publish("legacy/probe/psi", "1", retain=True)
        await anext(client.messages)


class Plant:
    def __init__(self, red, client, http):
        self.red, self.client, self.http = red, client, http

    async def watch(self, *topics):
        await self.client.subscribe([(topic, 1) for topic in topics])

    async def send(self, topic, *payloads):
        for payload in payloads:
            await self.client.publish(topic, payload, qos=1)

    async def press(self, template, name):
        async with self.http.post(f"{self.red.url}/inject/{node_id(template, name)}") as response:
            assert response.status == 200

    async def seen(self, count):
        async with asyncio.timeout(30):
            received = [await anext(self.client.messages) for _ in range(count)]
        return [f"{message.topic} {message.payload.decode()}" for message in received]

    async def settle(self):
        """Node-RED has then handled everything that was sent before."""
        await self.watch("site/settled/#")
        await self.send("legacy/settled/psi", "0")
        assert (await self.seen(1))[0].startswith("site/settled/")


@pytest.fixture
async def plant(site):
    red, broker = site
    async with aiomqtt.Client("127.0.0.1", broker.port) as client, aiohttp.ClientSession() as http:
        yield Plant(red, client, http)


def test_all_twelve_start_without_a_complaint(site):
    log = site[0].log.partition("Updated flows")[2]
    assert len(TEMPLATES) == 12
    assert "Connected to broker" in log
    assert [line for line in log.splitlines() if "[error]" in line or "[warn]" in line] == []


@pytest.mark.parametrize("name", sorted(TEMPLATES))
def test_wires_run_left_to_right_between_nodes_that_do_not_overlap(name):
    placed = {node["id"]: node for node in TEMPLATES[name] if "x" in node}
    assert len({(node["x"] // 240, node["y"]) for node in placed.values()}) == len(placed)
    for node in placed.values():
        assert all(placed[target]["x"] > node["x"] + 120 for port in node["wires"] for target in port)


async def test_only_the_door_that_stays_open_is_reported(plant):
    await plant.watch("alerts/door")
    await plant.send("home/door/front", "open", "closed")
    await plant.send("home/door/garage", "open")
    assert await plant.seen(1) == ["alerts/door garage has been left open"]


async def test_the_fan_does_not_chatter(plant):
    await plant.watch("home/room/fan/set")
    await plant.send("home/room/temperature", "27", "28.5", "", "27", "29", "25.9", "27.9", "n/a", "25", "30")
    assert [line.split()[1] for line in await plant.seen(3)] == ["ON", "OFF", "ON"]


async def test_the_light_goes_on_and_off_again(plant):
    await plant.watch("home/hall/light/set")
    await plant.send("home/hall/motion", '{"occupancy": false}', '{"occupancy": true}')
    assert await plant.seen(2) == ["home/hall/light/set ON", "home/hall/light/set OFF"]


async def test_a_silent_sensor_goes_offline_and_comes_back(plant):
    await plant.watch("status/+")
    await plant.send("sensors/tank", "1")
    assert await plant.seen(2) == ["status/tank online", "status/tank offline"]
    await plant.send("sensors/tank", "2")
    assert await plant.seen(1) == ["status/tank online"]


async def test_the_schedule_rests_on_holidays(plant):
    await plant.watch("home/heating/set")
    await plant.press("weekday-schedule", "06:30 on weekdays")
    assert await plant.seen(1) == ["home/heating/set ON"]
    await plant.send("home/holiday", "true")
    await plant.settle()
    await plant.press("weekday-schedule", "06:30 on weekdays")
    await plant.press("weekday-schedule", "22:00 on weekdays")
    assert await plant.seen(1) == ["home/heating/set OFF"]


async def test_the_endpoint_publishes_good_readings_only(plant):
    await plant.watch("readings/#")
    for body, status in [
        ({"sensor": "a/b", "value": 1}, 400),
        ({}, 400),
        ({"sensor": "t1", "value": 4.2}, 202),
    ]:
        async with plant.http.post(f"{plant.red.url}/readings", json=body) as response:
            assert response.status == status
    assert await plant.seen(1) == ["readings/t1 4.2"]


async def test_polling_gives_the_field_or_an_alert(plant):
    await plant.watch("meter/power", "alerts/meter")
    await plant.press("poll-api", "Every minute")
    assert await plant.seen(1) == ["meter/power 420"]
    await plant.press("poll-api", "Every minute")
    assert await plant.seen(1) == ["alerts/meter No reading from the meter: HTTP 503"]


async def test_each_sensor_has_its_own_average_of_ten(plant):
    await plant.watch("plant/average/+")
    await plant.send("plant/raw/a", *map(str, range(1, 12)), "broken")
    await plant.send("plant/raw/b", "100")
    assert (await plant.seen(12))[-3:] == [
        "plant/average/a 5.5",
        "plant/average/a 6.5",
        "plant/average/b 100",
    ]


async def test_an_alarm_is_not_repeated_and_hides_no_other(plant):
    await plant.watch("alerts/pressure")
    await plant.send("plant/pressure/p1", "5", "7", "8")
    await plant.send("plant/pressure/p2", "6.5")
    assert await plant.seen(2) == ["alerts/pressure p1 is at 7 bar", "alerts/pressure p2 is at 6.5 bar"]


async def test_readings_are_appended_as_csv_with_no_formula(plant):
    kept = ["21.5", 'a, "b"', "-3.5", "+1e-3", "-3,5", "a-b=c"]
    formulas = ["=1+1", "@SUM(1,1)", "-2+3", "+A1", " =1", "\uff1d1"]
    await plant.send("plant/log/line1", *kept, *formulas, "a;=1")
    cells = [*kept, *(f"'{each}" for each in formulas), "a;'=1"]
    rows = []
    async with asyncio.timeout(30):
        while len(rows) < len(cells):  # A file gives no signal.
            await asyncio.sleep(0.05)
            files = sorted(plant.red.folder.glob("logs/20??-??-??.csv"))
            rows = [row for file in files for row in csv.reader(file.read_text().splitlines())]
    assert [row[1:] for row in rows] == [["plant/log/line1", cell] for cell in cells]


async def test_an_error_is_published_with_its_node(plant):
    await plant.watch("alerts/errors")
    await plant.press("error-catcher", "Try it")
    report = json.loads((await plant.seen(1))[0].removeprefix("alerts/errors "))
    assert (report["node"], report["error"]) == ("Raise a test error", "This is a test")


async def test_units_are_converted(plant):
    await plant.watch("site/oven/+")
    await plant.send("legacy/oven/furlongs", "1")
    await plant.send("legacy/oven/fahrenheit", "212")
    await plant.send("legacy/oven/psi", "29")
    assert await plant.seen(2) == [
        'site/oven/temperature {"value":100,"unit":"°C"}',
        'site/oven/pressure {"value":2,"unit":"bar"}',
    ]
