"""Flows on SQLite, InfluxDB and CSV files, deployed through a worker."""

import asyncio
import json
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import aiohttp
import aiomqtt
import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.connectors.logs import CASES, ask, log, put, repeating, running, sql, table
from tests.connectors.world import deploy, eventually
from tests.support.worker import site

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]

ZONE = "Pacific/Auckland"
PLACES = {"sqlite": "sqlite:///%s", "influx": "influx:///%s", "csv": "csv://{folder}/%s.csv"}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _home(broker, redis_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    async with running(folder) as world:
        worker = {"nodered_url": world.nodered.url, "approvers": "ann", "deploy_watch_seconds": 0.3}
        async with site(broker, redis_server, folder, rehearsal=True, **worker) as at_work:
            yield at_work.user, world


@pytest_asyncio.fixture(loop_scope="module")
async def home(_home):
    await _home[1].clear()
    return _home


async def answers(user, world, questions, **arguments):
    """Of each store."""
    addresses = {
        f"out/{scheme}/{at}": place % name + f"?{options}"
        for scheme, place in PLACES.items()
        for at, (name, options) in enumerate(each.split("?") for each in questions)
    }
    steps = [{"do": "on_mqtt", "topic": "ask", "id": "start"}]
    for topic, address in addresses.items():
        steps += [{"do": "request", "method": "GET", "url": address, "after": ["start"]}]
        steps += [{"do": "publish", "topic": topic}]
    given = world.filled({"label": "Questions", "steps": steps, **arguments})
    done = await user.ask(f"@tools:build-flow|{json.dumps(given)}")
    (proposal,) = user.events(done["requestId"], type="proposal") or [None]
    assert proposal, done["text"]
    await user.call("approve", proposalId=proposal["proposalId"])
    await repeating(world, "ask", "go", lambda: all(map(world.on, addresses)))
    return {one: [world.on(f"out/{one}/{at}")[0] for at in range(len(questions))] for one in PLACES}


async def test_the_cases_work_side_by_side_on_the_deployed_config_nodes(home):
    user, world = home
    proposals = [
        await deploy(user, world, [each for case in CASES[at : at + 3] for each in case.automations])
        for at in (0, 3, 6)
    ]
    await asyncio.gather(*(case.check(world) for case in CASES))
    assert {each["rehearsal"]["status"] for each in proposals} == {"passed"}
    types = [node["type"] for node in await world.deployed()]
    assert (types.count("sqlitedb"), types.count("influxdb")) == (1, 1)
    assert "the total of SQLite table energy (yesterday)" in proposals[1]["summary"]


async def test_each_store_gives_the_same_answers_for_the_days_of_the_zone(home):
    user, world = home
    midnight = datetime.now(ZoneInfo(ZONE)).replace(hour=0, minute=0, second=0, microsecond=0)
    day, second = timedelta(days=1), timedelta(seconds=1)
    rows = [(midnight - day - second, "a", 100), (midnight - day, "a", 0.1), (midnight - 9 * second, "b", 7)]
    rows += [(midnight - second, "a", 0.2), (midnight, "a", 1000)]
    monday, first = midnight - midnight.weekday() * day, midnight.replace(day=1)
    weeks = [(monday - 7 * day - second, "a", 1), (monday - 7 * day, "a", 2), (monday, "a", 4)]
    months = [((first - day).replace(day=1) - second, "a", 1), (first - second, "a", 2), (first, "a", 4)]
    for scheme in PLACES:
        for name, each in {"days": rows, "weeks": weeks, "months": months}.items():
            await put(world, scheme, name, [(at.astimezone(UTC), *rest) for at, *rest in each])
    wanted = {
        "days?get=sum&period=yesterday&topic=a": "0.3",
        "days?get=max&period=yesterday": "7",
        "days?get=count&period=yesterday": "3",
        "days?get=last&period=yesterday": "0.2",
        "days?get=sum&period=today&topic=it's": "0",
        "days?get=mean&period=today&topic=b": "unavailable",
        "weeks?get=sum&period=last_week": "2",
        "months?get=sum&period=last_month": "2",
    }
    found = await answers(user, world, wanted, zone=ZONE)
    assert found == {each: [*wanted.values()] for each in PLACES}


async def test_fields_and_hostile_texts_are_logged_as_data_and_can_be_asked_for(home):
    user, world = home
    await deploy(user, world, [log("in/#", place % "mixed") for place in PLACES.values()])
    await repeating(world, "in/ready", {"ready": True}, lambda: table(world, "mixed"))
    hostile = "x\"); DROP TABLE mixed; --\\\nother value=1 '"
    payloads = [{"t": "20,5", "time": 5, "note": hostile}, {"t": "off", "a\nb=\\": 1}, {"t": None}, {"t": 1}]
    for payload in payloads:
        await world.publish('in/a b,c="d"\\', payload)
    await eventually(lambda: table(world, "mixed")[-1][2:] == (1, "t"))
    assert [row[2] for row in table(world, "mixed") if row[3] == "t"] == [20.5, "off", 1]
    wanted = {
        "mixed?get=sum&field=t": "21.5",
        "mixed?get=count&field=t": "3",
        "mixed?get=last&field=note": hostile,
        "mixed?get=max&field=time": "5",
        "mixed?get=sum": "unavailable",
    }
    assert await answers(user, world, wanted) == {each: [*wanted.values()] for each in PLACES}
    assert {"name": "other"} not in await world.influx.query("SHOW MEASUREMENTS")


async def test_a_retained_value_is_not_logged_again_when_the_tab_is_built_anew(home):
    user, world = home
    await deploy(user, world, [log("kept/+", "sqlite:///kept")])
    await repeating(world, "kept/ready", 1, lambda: table(world, "kept"))
    async with aiomqtt.Client("127.0.0.1", world.broker.port) as device:
        await device.publish("kept/meter", "5", qos=1, retain=True)
    (tab,) = (node["id"] for node in await world.deployed() if node["type"] == "tab")
    await deploy(user, world, [log("kept/#", "sqlite:///kept")], id=tab)
    await repeating(world, "kept/ready", 2, lambda: table(world, "kept")[-1][2] == 2)
    assert [row[2] for row in table(world, "kept") if row[1] == "kept/meter"] == [5]


async def test_a_result_has_the_topic_of_its_source_and_undo_keeps_the_rows(home):
    user, world = home
    then = [{"do": "publish", "topic": "sqlite:///results"}]
    start = {"start": [{"do": "on_mqtt", "topic": "tick"}], "then": then}
    summary = {"blueprint": "summary", "blanks": {"read": [{"topic": "room/+/t"}], "how": "max"} | start}
    report = {"blueprint": "report", "blanks": {"read": [{"topic": "tank/level"}]} | start}
    proposal = await deploy(user, world, [summary, report])
    wanted = {"room/a/t": 1, "room/b/t": 2, "tank/level": 3}

    async def is_logged():
        for topic, value in wanted.items():
            await world.publish(topic, value)
        return {row[1]: row[2] for row in table(world, "results")} == wanted

    await repeating(world, "tick", "go", is_logged)
    await user.call("undo", proposalId=proposal["proposalId"])
    assert len(await world.deployed()) == len(world.standing)
    assert table(world, "results")


async def test_a_table_with_other_columns_is_named_and_left_alone(home):
    user, world = home
    sql(world, "CREATE TABLE own (a, b)")
    await deploy(user, world, [log("in/own", "sqlite:///own")])
    await repeating(world, "in/own", 1, lambda: "table own has no column named time" in world.nodered.log)
    assert sql(world, "SELECT * FROM own") == []


async def test_rows_wait_with_their_own_times_while_influxdb_is_down(home):
    user, world = home
    world.influx.stop()
    try:
        total = ask("ask", "influx:///late?get=sum", "total")
        await deploy(user, world, [log("in/late", "influx:///late"), total])
        await repeating(world, "ask", "go", lambda: world.on("total"))
        for value in range(50):
            await world.publish("in/late", value)
        await eventually(lambda: "Rows wait for InfluxDB" in world.nodered.log)
        await asyncio.sleep(1)
        back = time.time() * 1000
    finally:
        await asyncio.to_thread(world.influx.start)
    await eventually(lambda: world.influx.query("SELECT * FROM late WHERE value = 49"))
    rows = await eventually(lambda: world.influx.query("SELECT * FROM late"))
    assert {*world.on("total")} == {"unavailable"}
    assert [row["value"] for row in rows if row["time"] < back] == [*range(50)]


async def test_version_2_gets_its_rows_once_the_token_is_entered(home):
    """Only its door is a mock. The lines go on to the real server."""
    user, world = home

    async def write(request):
        if request.headers.get("Authorization") != "Token sesame":
            return web.json_response({"message": "unauthorized access"}, status=401)
        assert dict(request.query) == {"org": "family", "bucket": "house", "precision": "ms"}
        await world.influx.write(await request.read())
        return web.Response(status=204)

    async def enter(token):
        flows = [node | {"d": False} for node in await world.deployed()]
        next(node for node in flows if node.get("url"))["credentials"] = {"token": token}
        async with aiohttp.request("POST", f"{world.nodered.url}/flows", json=flows) as response:
            response.raise_for_status()

    door = web.Application()
    door.router.add_post("/api/v2/write", write)
    async with TestServer(door, host="127.0.0.1") as server:
        address = f"influx://127.0.0.1:{server.port}/second"
        proposal = await deploy(user, world, [log("in/v2", f"{address}?bucket=house&org=family")])
        assert "In the editor, fill in token" in proposal["summary"]
        await enter("wrong")
        await repeating(world, "in/v2", {"n": 3, "s": "5i"}, lambda: "unauthorized" in world.nodered.log)
        await enter("sesame")
        await deploy(user, world, [log("in/more", f"{address}_too")])
        await repeating(world, "in/more", 1, lambda: world.influx.query("SELECT * FROM second_too"))
        await world.publish("in/v2", {"n": 4})

        async def numbers():
            return {row["n"] for row in await world.influx.query("SELECT * FROM second")} == {3, 4}

        await eventually(numbers)
