"""Modbus registers and coils, through node-red-contrib-modbus."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flowhand.errors import Failure
from flowhand.flows.connectors.address import HOST_AND_PORT, Address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.polling import (
    RETRY_SECONDS,
    interval,
    listed_option,
    number_option,
    reading,
    writing,
    written,
)
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.graph import as_id, id_of, text
from flowhand.flows.sketch.readings import key_part
from flowhand.flows.sketch.scripts import js, script

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

# By the first digit of a reference such as 40101.
TABLES = {"0": "coil", "1": "discrete", "3": "input", "4": "holding"}
_DATA_TYPES = {"coil": "Coil", "discrete": "Input", "input": "InputRegister", "holding": "HoldingRegister"}
# Registers, and the name in a Buffer's methods.
TYPES = {
    "uint16": (1, "UInt16"),
    "int16": (1, "Int16"),
    "uint32": (2, "UInt32"),
    "int32": (2, "Int32"),
    "float32": (2, "Float"),
    "float64": (4, "Double"),
}
# A is the highest byte.
_ORDERS = ("abcd", "cdab", "badc", "dcba")
_PLACE = re.compile(rf"(?P<table>{'|'.join(_DATA_TYPES)})/(?P<at>\d+)|(?P<digit>[0134])(?P<number>\d{{4,5}})")


@dataclass(frozen=True)
class _Register:
    table: str
    # Counted from 0, as on the wire.
    at: int
    type: str
    order: str
    scale: float
    bit: int | None

    @classmethod
    def of(cls, address: Address) -> "_Register":
        found = _PLACE.fullmatch(address.path.strip().lower())
        at = -1 if not found else int(found["at"]) if found["table"] else int(found["number"]) - 1
        if not found or not 0 <= at <= 0xFFFF:
            raise address.refused("modbus.place")
        table, options = found["table"] or TABLES[found["digit"]], address.options.keys()
        is_bit = table in ("coil", "discrete")
        if (is_bit or "bit" in options) and options & {"type", "order", "scale", *["bit"] * is_bit}:
            raise address.refused("modbus.bit")
        return cls(
            table,
            at,
            listed_option(address, "type", "uint16", tuple(TYPES)),
            listed_option(address, "order", "abcd", _ORDERS),
            number_option(address, "scale", 1, 1e-9, 1e9),
            int(number_option(address, "bit", 0, 0, 15)) if "bit" in options else None,
        )

    @property
    def is_coil(self) -> bool:
        return self.table in ("coil", "discrete")

    @property
    def size(self) -> int:
        return TYPES[self.type][0]

    @property
    def reordered(self) -> str:
        """Code that turns `bytes` from the server's order to the usual one, or back."""
        return ".reverse()" * (self.order in ("cdab", "dcba")) + ".swap16()" * (
            self.order in ("cdab", "badc")
        )


def _client(address: Address, site: Site) -> Node:
    """By its name, as one for a serial line has to be, or by its host. With neither, the only one."""
    clients = site.configs(kind := "modbus-client")
    site.require(kind)
    named = [each for each in clients if not address.head or text(each, "name") == address.head]
    if len(named) == 1:
        return named[0]
    if not (server := HOST_AND_PORT.fullmatch(address.head)):
        raise address.refused("no_server")
    at_host = [e for e in clients if (e.get("clienttype"), e.get("tcpHost")) == ("tcp", server["host"])]
    port = server["port"] or (as_id(at_host[0].get("tcpPort")) if len(at_host) == 1 else "502")
    wanted = {"type": kind, "clienttype": "tcp", "tcpHost": server["host"], "tcpPort": port, "unit_id": 1}
    key = site.config(wanted, lambda each: each in at_host and as_id(each.get("tcpPort")) == port)
    return next(each for each in site.configs(kind) if id_of(each) == key)


def _properties(address: Address, register: _Register, site: Site) -> Node:
    client = _client(address, site)
    unit = as_id(client.get("unit_id")) or "1"
    unit = f"{number_option(address, 'unit', 1, 0, 255):.0f}" if "unit" in address.options else unit
    is_tcp = client.get("clienttype") == "tcp"
    server = f"{client['tcpHost']}:{client['tcpPort']}" if is_tcp else text(client, "serialPort")

    def note(say: "Say") -> str:
        told = [say("modbus.at", at=register.at, server=say.exact(server), unit=unit)]
        if not register.is_coil and register.bit is None:
            first = "modbus.low" if register.order in ("cdab", "dcba") else "modbus.high"
            told += [register.type, *[say(first)] * (register.size > 1)]
            told += [say("modbus.swapped")] * (register.order in ("badc", "dcba"))
            told += [say("modbus.scale", scale=say.number(register.scale))]
        return say("plc.is", place=_name(address, say), list=say.joined("list", told))

    site.notes.append(note)
    return {
        "server": id_of(client),
        "unitid": unit,
        "dataType": _DATA_TYPES[register.table],
        "adr": str(register.at),
        "quantity": str(register.size),
        "emptyMsgOnFail": True,
    }


def _listen(address: Address, site: Site) -> list[Node]:
    register, seconds = _Register.of(address), interval(address)
    if register.is_coil:
        value = "Boolean(msg.payload[0])"
    elif register.bit is not None:
        value = f"Boolean(msg.payload[0] & (1 << {register.bit}))"
    else:
        raw = f"Buffer.from(msg.responseBuffer.buffer){register.reordered}.read{TYPES[register.type][1]}BE(0)"
        digits = 7 if register.type == "float32" else 14
        value = f"Number(({raw}{f' * {js(register.scale)}' * (register.scale != 1)}).toPrecision({digits}))"
    code = f"""
        const value = msg.error ? undefined : {value};
        const fault = msg.error?.message ?? (Number.isFinite(Number(value)) ? "" : "not a number");"""
    node = {"type": "modbus-read", "rate": f"{seconds * 1000:.0f}", "rateUnit": "ms"}
    node |= _properties(address, register, site)
    site.notes.append(
        lambda say: say("plc.read", place=_name(address, say), every=say.time(seconds, "every"))
    )
    return [node, reading(address, site, code)]


def _send(address: Address, site: Site) -> list[Node]:
    register = _Register.of(address)
    if register.table not in ("coil", "holding"):
        raise address.refused("modbus.read_only")
    own = _properties(address, register, site)
    key = "modbus_" + key_part(f"{own['server']} {own['unitid']} {register.table} {register.at}")
    write = own | {"type": "modbus-write"} | ({"dataType": "MHoldingRegisters"} if register.size > 1 else {})
    merging: list[Node] = []
    if register.is_coil:
        code = "const value = isOn(msg.payload);"
    elif register.bit is not None:
        code = f"const value = ifKnown(isOn(msg.payload), (on) => ({{ mask: 1 << {register.bit}, on }}));"
        merge = f"""
            if (msg.error) return null;
            const bits = Object.values(flow.get({js(key)})).filter((each) => each.until > Date.now());
            const set = (word, {{ value: {{ mask = 0, on }} }}) => (on ? word | mask : word & ~mask);
            return {{ topic: msg.topic, payload: bits.reduce(set, msg.payload[0]) }};"""
        merging = [
            own | {"type": "modbus-getter"},
            script("changes only the bits that wait to be written.", merge),
        ]
    else:
        code = _encoding(register)
    answer = """
        const id = msg.topic, refusal = msg.error?.message;
        if (refusal && !/exception/i.test(refusal)) return null;"""
    site.notes.append(lambda say: say("plc.write", place=_name(address, say), time=say.time(RETRY_SECONDS)))
    row = [
        writing(key, address, code, "{ topic: id, payload: value }"),
        *merging,
        write,
        written(key, address, answer),
    ]
    return [node | {"shared": f"{address.text} {at}"} for at, node in enumerate(row)]


def _encoding(register: _Register) -> str:
    scaled = "number" + f" / {js(register.scale)}" * (register.scale != 1)
    raw = scaled if register.type.startswith("float") else f"Math.round({scaled})"
    return f"""
        let value;
        const on = isOn(msg.payload), number = numberIn(msg.payload) ?? ifKnown(on, Number);
        try {{
            const bytes = Buffer.alloc({2 * register.size});
            bytes.write{TYPES[register.type][1]}BE({raw});
            const ordered = bytes{register.reordered};
            const words = {js(list(range(0, 2 * register.size, 2)))}.map((at) => ordered.readUInt16BE(at));
            value = number === undefined ? undefined : words{"[0]" * (register.size == 1)};
        }} catch {{}} // It is out of range."""


def _name(address: Address, say: "Say") -> str:
    try:
        register = _Register.of(address)
    except Failure:
        return say.exact(address.path)
    name = say(f"modbus.{register.table}", number=address.path.rpartition("/")[2].strip())
    name = name if register.bit is None else say("modbus.bit", bit=register.bit, register=name)
    return (
        say("modbus.unit", place=name, unit=say.exact(unit))
        if (unit := address.options.get("unit"))
        else name
    )


MODBUS = Connector(
    "modbus",
    "modbus://host:502/40101, or /holding/100 counted from 0 (also input, coil, discrete); ?unit, "
    f"type={'|'.join(TYPES)}, order=abcd|cdab, scale, bit, every (seconds). "
    "Here and in opcua, the host may be a deployed config node's name",
    ("unit", "type", "order", "scale", "bit", "every"),
    _name,
    listen=_listen,
    send=_send,
    given=lambda address: filter(None, [address.head.partition(":")[0]]),
)
