"""Modbus and OPC UA, against pymodbus and asyncua."""

import contextlib
import os
import struct
import sys
from pathlib import Path

import aiohttp
from pymodbus.client import AsyncModbusTcpClient

from tests.connectors.world import Case, eventually, world_with
from tests.support import npm
from tests.support.servers import Server, free_port

MODBUS, OPC_UA = "modbus://127.0.0.1:{modbus}", "opcua://127.0.0.1:{opcua}"
PACKAGES = {"node-red-contrib-modbus": "5.23.3", "node-red-contrib-opcua": "0.2.354"}


class Plc(Server):
    def __init__(self, folder):
        super().__init__(folder)
        self.ports = {"modbus": free_port(), "opcua": free_port()}
        program = Path(__file__).with_name("plc_server.py")
        self.command = [sys.executable, "-P", str(program), *map(str, (self.port, *self.ports.values()))]

    async def modbus(self, function, *arguments, **options):
        async with AsyncModbusTcpClient("127.0.0.1", port=self.ports["modbus"]) as client:
            return await getattr(client, function)(*arguments, **options)

    async def registers(self, at, count=1, unit=1):
        return (await self.modbus("read_holding_registers", at, count=count, device_id=unit)).registers

    async def nodes(self, **changes):
        changes = {name.replace("_", "."): value for name, value in changes.items()}
        async with aiohttp.request("PUT", f"http://127.0.0.1:{self.port}/", json=changes) as response:
            return await response.json()


@contextlib.asynccontextmanager
async def running(folder):
    packages = {name: npm.installed(name, version) for name, version in PACKAGES.items()}
    # The OPC UA nodes keep their certificates in the user's home.
    variables = os.environ | {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with Plc(folder / "plc") as plc:
        async with world_with(folder, packages, variables=variables) as world:
            world.plc, world.names = plc, plc.ports
            yield world


def words(layout, value):
    return list(struct.unpack(f">{struct.calcsize(layout) // 2}H", struct.pack(layout, value)))


async def until_equal(read, wanted, meanwhile=None):
    """`meanwhile` is done before each reading, as a flow that has just started may not listen yet."""

    async def is_equal():
        if meanwhile:
            await meanwhile()
        return await read() == wanted

    await eventually(is_equal)


def publish(topic, **more):
    return [{"do": "publish", "topic": topic, **more}]


def forward(source, target):
    return {"blueprint": "forward", "blanks": {"read": [{"topic": source}], "then": publish(target)}}


def if_else(topic, limit, target, then, otherwise):
    blanks = {"when": {"all": [{"topic": topic, "is": ">", "value": limit}]}}
    blanks |= {"then": publish(target, message=then), "else": publish(target, message=otherwise)}
    return {"blueprint": "if_else", "blanks": blanks}


async def _flow_rate(world):
    await world.plc.modbus("write_registers", 100, words(">f", 12.7))
    await eventually(lambda: world.on("plant/flow")[-3:] == ["12.7"] * 3)


async def _setpoint(world):
    for sent, raw in (("21.5", 215), ("-4", 65496)):
        await until_equal(
            lambda: world.plc.registers(20, unit=3), [raw], lambda sent=sent: world.publish("hmi/soll", sent)
        )


async def _fan_coil(world):
    async def coil():
        return (await world.plc.modbus("read_coils", 5)).bits[0]

    for reading, wanted in ((81, True), (80, False)):
        await world.plc.modbus("write_register", 9, reading)
        await until_equal(coil, wanted)


async def _tank_level(world):
    await world.plc.nodes(Tank_Level=63.2)
    await eventually(lambda: "63.2" in world.on("tank/level"))


async def _drive_start(world):
    async def started():
        return (await world.plc.nodes())["Drive.Start"]

    await world.plc.nodes(Drive_Start=False)
    await until_equal(started, True, lambda: world.publish("line/cmd", "go"))


async def _drive_speed(world):
    async def speed():
        return (await world.plc.nodes())["Drive.Speed"]

    await until_equal(speed, 1450, lambda: world.publish("linea/velocidad", "1450"))


CASES = (
    Case(
        "modbus-flow-rate",
        "en-US",
        "Read holding register 40101 on 127.0.0.1:{modbus} as a float, every second, "
        "and publish it to plant/flow.",
        [forward(f"{MODBUS}/40101?type=float32", "plant/flow")],
        _flow_rate,
    ),
    Case(
        "modbus-setpoint",
        "de",
        "Schreib den Wert von hmi/soll ins Holding-Register 40021 der SPS 127.0.0.1:{modbus}, "
        "Unit 3, int16 in Zehnteln.",
        [forward("hmi/soll", f"{MODBUS}/40021?unit=3&type=int16&scale=0.1")],
        _setpoint,
    ),
    Case(
        "modbus-fan-coil",
        "en-US",
        "The PLC is at 127.0.0.1:{modbus}. If register 40010 is above 80, switch coil 5 on, otherwise off.",
        [if_else(f"{MODBUS}/40010", 80, f"{MODBUS}/coil/5", "ON", "OFF")],
        _fan_coil,
    ),
    Case(
        "opcua-tank-level",
        "en-US",
        "Send the value of ns=2;s=Tank.Level from opc.tcp://127.0.0.1:{opcua} to tank/level.",
        [forward(f"{OPC_UA}/ns=2;s=Tank.Level", "tank/level")],
        _tank_level,
    ),
    Case(
        "opcua-drive-start",
        "en-US",
        "When line/cmd says go, write true to ns=2;s=Drive.Start on the OPC UA server opc.tcp://127.0.0.1:{opcua}.",
        [
            {
                "blueprint": "on_event",
                "blanks": {
                    "when": [{"do": "on_mqtt", "topic": "line/cmd", "is": "==", "value": "go"}],
                    "then": publish(f"{OPC_UA}/ns=2;s=Drive.Start?type=Boolean", message=True),
                },
            }
        ],
        _drive_start,
    ),
    Case(
        "opcua-drive-speed",
        "es-ES",
        "Escribe lo que llegue a linea/velocidad en ns=2;s=Drive.Speed (Int16) de opc.tcp://127.0.0.1:{opcua}.",
        [forward("linea/velocidad", f"{OPC_UA}/ns=2;s=Drive.Speed?type=Int16")],
        _drive_speed,
    ),
)
