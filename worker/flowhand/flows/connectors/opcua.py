"""Variables of an OPC UA server, through node-red-contrib-opcua."""

import re
from typing import TYPE_CHECKING

from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.polling import (
    RETRY_SECONDS,
    interval,
    listed_option,
    reading,
    writing,
    written,
)
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.graph import id_of, text
from flowhand.flows.sketch.numbers import decimal
from flowhand.flows.sketch.readings import key_part
from flowhand.flows.sketch.scripts import js

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

_RANGES = {
    "Int16": (-(2**15), 2**15 - 1),
    "UInt16": (0, 2**16 - 1),
    "Int32": (-(2**31), 2**31 - 1),
    "UInt32": (0, 2**32 - 1),
    "Byte": (0, 255),
}
TYPES = ("Boolean", "Float", "Double", "String", *_RANGES)
# The client node takes whatever follows `datatype=` for a type.
NODE_ID = re.compile(r"ns=\d+;(?:i=\d+|[sgb]=(?!.*datatype=).+)")
_SERVER = re.compile(r"[\w.-]+(:\d{1,5})?(/\S*)?")
_ENDPOINT = "OpcUa-Endpoint"


def _client(address: Address, site: Site, action: str) -> Node:
    """On the endpoint with that name or host, or with neither, on the only one."""
    if not NODE_ID.fullmatch(address.path):
        raise address.refused("opcua.place")
    site.require(_ENDPOINT)
    head, endpoints = address.head, site.configs(_ENDPOINT)
    fitting = [
        each
        for each in endpoints
        if head in ("", text(each, "name"))
        or re.match(rf"opc\.tcp://{re.escape(head)}($|[:/])", text(each, "endpoint"))
    ]
    if len(fitting) == 1:
        key, url = id_of(fitting[0]), text(fitting[0], "endpoint")
    elif server := _SERVER.fullmatch(head):
        url = f"opc.tcp://{head}" + ":4840" * (not any(server.groups()))
        key = site.config({"type": _ENDPOINT, "endpoint": url}, lambda each: each.get("endpoint") == url)
    else:
        raise address.refused("no_server")
    site.notes.append(
        lambda say: say("plc.is", place=_name(address, say), list=say("opcua.at", server=say.exact(url)))
    )
    if key not in site.deployed.by_id:
        site.notes.append(lambda say: say("opcua.new", server=say.exact(url)))
    return {"type": "OpcUa-Client", "endpoint": key, "action": action}


def _listen(address: Address, site: Site) -> list[Node]:
    client, seconds = _client(address, site, "read"), interval(address)
    tick = {
        "type": "inject",
        "props": [{"p": "topic", "vt": "str"}],
        "topic": address.path,
        "repeat": decimal(seconds),
    }
    code = """
        // A Float arrives with the stray digits of a Double.
        const read = msg.payload, isFloat = typeof read === "number" && Math.fround(read) === read;
        const value = isFloat && read % 1 ? Number(read.toPrecision(7)) : read;
        const isBad = msg.statusCode.value >>> 30 || known(value) === undefined;
        const fault = isBad ? `no value (${msg.statusCode.name})` : "";"""
    site.notes.append(
        lambda say: say("plc.read", place=_name(address, say), every=say.time(seconds, "every"))
    )
    return [tick, client, reading(address, site, code)]


def _send(address: Address, site: Site) -> list[Node]:
    client, kind = _client(address, site, "write"), listed_option(address, "type", "", TYPES)
    value = {
        "Boolean": "isOn(msg.payload)",
        "String": 'typeof msg.payload === "object" ? JSON.stringify(msg.payload) : String(msg.payload)',
    }.get(kind, "numberIn(msg.payload)")
    if limits := _RANGES.get(kind):
        value = (
            f"ifKnown({value}, (it) => (it >= {limits[0]} && it <= {limits[1]} ? Math.round(it) : undefined))"
        )
    key = f"opcua_{key_part(address.text)}"
    message = f"{{ topic: {js(address.path)}, datatype: {js(kind)}, payload: value, write: id }}"
    answer = """
        if (msg.payload.value === undefined) return null;
        const id = msg.write, refusal = msg.payload.value >>> 30 ? msg.payload.name : "";"""
    site.notes.append(
        lambda say: say("plc.write", place=f"{_name(address, say)} ({kind})", time=say.time(RETRY_SECONDS))
    )
    row = [writing(key, address, f"const value = {value};", message), client, written(key, address, answer)]
    return [node | {"shared": f"{address.text} {at}"} for at, node in enumerate(row)]


def _name(address: Address, say: "Say") -> str:
    return say("opcua.variable", id=say.exact(address.path))


OPC_UA = Connector(
    "opcua",
    "opcua://host:4840/ns=2;s=Tank.Level; ?every (seconds), and to write, "
    "type=Boolean|Float|Double|Int16|Int32|String",
    ("every", "type"),
    _name,
    listen=_listen,
    send=_send,
    given=lambda address: filter(None, [address.head.partition(":")[0]]),
)
