"""A Modbus server and an OPC UA server, as a program. `GET /` gives the variables, and `PUT /` sets some."""

import asyncio
import sys

from aiohttp import web
from asyncua import Server, ua
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

VARIABLES = {
    "Tank.Level": (0.0, "Float"),
    "Drive.Start": (False, "Boolean"),
    "Drive.Speed": (0, "Int16"),
    "Line.State": ("idle", "String"),
}


def device(unit):
    bits = ([SimData(0, count=64, values=False, datatype=DataType.BITS)] for _ in range(2))
    words = ([SimData(0, count=300, values=0, datatype=DataType.REGISTERS)] for _ in range(2))
    return SimDevice(unit, (*bits, *words))


async def main(port, modbus_port, opcua_port):
    await ModbusTcpServer([device(1), device(3)], address=("127.0.0.1", modbus_port)).serve_forever(
        background=True
    )
    await (server := Server()).init()
    server.set_endpoint(f"opc.tcp://127.0.0.1:{opcua_port}")
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    space, nodes = await server.register_namespace("plant"), {}
    for name, (value, kind) in VARIABLES.items():
        nodes[name] = await server.nodes.objects.add_variable(
            ua.NodeId(name, space), name, value, ua.VariantType[kind]
        )
        await nodes[name].set_writable()

    async def serve(request):
        for name, value in (await request.json() if request.method == "PUT" else {}).items():
            await nodes[name].write_value(value, ua.VariantType[VARIABLES[name][1]])
        return web.json_response({name: await node.read_value() for name, node in nodes.items()})

    app = web.Application()
    app.router.add_route("*", "/", serve)
    async with server:
        await web._run_app(app, host="127.0.0.1", port=port, print=None)


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
