"""An address, such as `ha://light.hall` or `modbus://plc.lan/40101?type=float32`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

from flowhand.errors import Failure
from flowhand.flows.findings import quote

SCHEMES = ("ha", "dashboard", "modbus", "opcua", "notify", "sqlite", "influx", "csv")
_ADDRESS = re.compile(rf"({'|'.join(SCHEMES)})://([^/?]*)/?([^?]*)\??(.*)", re.DOTALL)
HOST_AND_PORT = re.compile(r"(?P<host>[\w.-]+)(?::(?P<port>\d{1,5}))?")
# What would end a part, or read as a wildcard.
_RESERVED = re.compile(r"[%?&#+\x00-\x1f]")


@dataclass(frozen=True)
class Address:
    """`scheme://head/path?options`, with the percent signs decoded."""

    text: str
    scheme: str
    head: str
    path: str
    options: Mapping[str, str]

    def refused(self, key: str, /, **values: object) -> Failure:
        """Its message may hold `{{address}}`."""
        return Failure("invalid_flow", f"connectors.{key}", address=quote(self.text), **values)


def is_address(topic: str) -> bool:
    return _ADDRESS.fullmatch(topic) is not None


def address_in(topic: str) -> Address | None:
    if not (found := _ADDRESS.fullmatch(topic)):
        return None
    options = dict(parse_qsl(found[4].replace("+", "%2B"), keep_blank_values=True))
    return Address(topic, found[1], unquote(found[2]), unquote(found[3]), options)


def written(scheme: str, head: str = "", path: str = "", **options: object) -> str:
    """The address with these parts, whatever they hold. An option that is None or empty is left out."""

    def escaped(part: object) -> str:
        return _RESERVED.sub(lambda sign: f"%{ord(sign[0]):02X}", str(part))

    query = "&".join(f"{name}={escaped(value)}" for name, value in options.items() if value not in (None, ""))
    place = escaped(head).replace("/", "%2F") + (f"/{escaped(path)}" if path else "")
    return f"{scheme}://{place}{'?' if query else ''}{query}"
