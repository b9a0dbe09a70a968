"""Flows on Modbus and OPC UA, deployed through a worker."""

import asyncio
import json

import pytest
import pytest_asyncio

from tests.connectors.plc import CASES, MODBUS, OPC_UA, forward, publish, running, until_equal, words
from tests.connectors.world import deploy, eventually
from tests.support.worker import site

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _plant(broker, redis_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    async with running(folder) as world:
        worker = {"nodered_url": world.nodered.url, "approvers": "ann", "deploy_watch_seconds": 1}
        async with site(broker, redis_server, folder, rehearsal=True, **worker) as at_work:
            yield at_work.user, world


@pytest_asyncio.fixture(loop_scope="module")
async def plant(_plant):
    await _plant[1].clear()
    return _plant


async def test_the_cases_work_side_by_side_on_one_config_node_each(plant):
    user, world = plant
    proposals = [await deploy(user, world, case.automations) for case in CASES]
    await asyncio.gather(*(case.check(world) for case in CASES))
    assert {each["rehearsal"]["status"] for each in proposals} == {"passed"}
    types = [node["type"] for node in await world.deployed()]
    assert (types.count("modbus-client"), types.count("OpcUa-Endpoint")) == (1, 1)
    read, write = (each["summary"] for each in proposals[:2])
    assert "as soon as" not in read + write
    assert "zero-based address 100 of unit 1" in read and "float32, high word first" in read
    assert "WRITES" not in read and "WRITES to holding register 40021" in write and "raw × 0.1" in write


async def test_each_order_of_words_and_bits_beside_each_other(plant):
    user, world = plant
    orders = {
        "abcd": [0x1234, 0x5678],
        "cdab": [0x5678, 0x1234],
        "badc": [0x3412, 0x7856],
        "dcba": [0x7856, 0x3412],
    }
    places = {
        name: f"{MODBUS}/holding/{30 + 2 * at}?type=uint32&order={name}" for at, name in enumerate(orders)
    }
    automations = [forward("in/long", place) for place in places.values()]
    automations += [forward(place, f"out/{name}") for name, place in places.items()]
    automations += [forward("in/bits", f"{MODBUS}/holding/50?bit={bit}") for bit in (0, 3)]
    await world.plc.modbus("write_register", 50, 0x8002)
    await deploy(user, world, automations)
    wanted = [word for each in orders.values() for word in each]
    await until_equal(
        lambda: world.plc.registers(30, 8), wanted, lambda: world.publish("in/long", 0x12345678)
    )
    await eventually(lambda: all(str(0x12345678) in world.on(f"out/{name}") for name in orders))
    for payload, word in (("ON", 0x800B), ("false", 0x8002)):
        await world.publish("in/bits", payload)
        await until_equal(lambda: world.plc.registers(50), [word])


async def test_what_is_unknown_or_does_not_fit_is_never_written(plant):
    user, world = plant
    speed = f"{OPC_UA}/ns=2;s=Drive.Speed?type=Int16"
    await deploy(user, world, [forward("in/n", f"{MODBUS}/holding/60"), forward("in/n", speed)])

    async def held():
        return await world.plc.registers(60), (await world.plc.nodes())["Drive.Speed"]

    await until_equal(held, ([7], 7), lambda: world.publish("in/n", 7))
    for payload in ("unavailable", "warm", 70_000, {"value": 1, "address": 0, "action": "browse"}):
        await world.publish("in/n", payload)
    await eventually(lambda: world.nodered.log.count("Not written, does not fit") >= 6)
    assert await held() == ([7], 7)


async def test_a_plc_that_is_down_is_reported_and_then_gets_the_latest_write(plant):
    user, world = plant
    sources = {
        "out/m": f"{MODBUS}/40101?type=float32&every=0.2",
        "out/o": f"{OPC_UA}/ns=2;s=Tank.Level?every=0.2",
    }
    targets = publish(f"{MODBUS}/holding/70") + publish(f"{OPC_UA}/ns=2;s=Drive.Speed?type=Int16")
    both = {"blueprint": "forward", "blanks": {"read": [{"topic": "in/late"}], "then": targets}}
    world.plc.stop()
    await deploy(user, world, [*(forward(source, topic) for topic, source in sources.items()), both])
    result = user.on(f"chat/{user.home}/result")[-1]
    assert "holding register 40101" in json.dumps(result).lower()
    for payload in (1, 2):
        await world.publish("in/late", payload)
    await asyncio.to_thread(world.plc.start)

    async def held():
        return await world.plc.registers(70), (await world.plc.nodes())["Drive.Speed"]

    await until_equal(held, ([2], 2))
    await world.plc.modbus("write_registers", 100, words(">f", 3.5))
    await eventually(lambda: "3.5" in world.on("out/m") and world.on("out/o"))
    world.plc.stop()
    try:
        await eventually(lambda: all(world.on(topic)[-1] == "unavailable" for topic in sources))
    finally:
        await asyncio.to_thread(world.plc.start)
