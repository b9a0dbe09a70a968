"""What SQLite, InfluxDB and CSV share: the rows that a message becomes."""

import re

from flowhand.flows.connectors.address import Address, address_in
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.scripts import js, script

SCHEMES = ("sqlite", "influx", "csv")
# The table, measurement or file of a log that the user gave no name.
USUAL_NAME = "readings"
# The field of a payload that is no object.
PLAIN_FIELD = "value"

# Nothing that ends a quoted name, is a wildcard, or that Node-RED or a step would fill in.
_NAME = re.compile(r"[^\x00-\x1f\"\\{}#+]{1,200}")

NUMBER_OR_TEXT = r"""
    // As a number, a code such as 007 or a long serial number would lose digits.
    function numberOrText(value) {
        const isCode = typeof value === "string" && /^\s*(0\d+|\d{16,})\s*$/.test(value);
        return isCode ? value : numberIn(value) ?? value;
    }"""
_FIELDS = """
    function fieldsOf(value, name) {
        if (Buffer.isBuffer(value)) return [[name || plain, value.toString("hex")]];
        if (known(value) === undefined || value === Infinity || value === -Infinity) return [];
        if (Array.isArray(value)) return [[name || plain, JSON.stringify(value)]];
        if (typeof value === "boolean") return [[name || plain, Number(value)]];
        if (typeof value !== "object") return [[name || plain, numberOrText(value)]];
        return Object.entries(value).flatMap(([key, each]) => fieldsOf(each, name ? `${name}.${key}` : key));
    }"""


def is_log(topic: str) -> bool:
    return (address := address_in(topic)) is not None and address.scheme in SCHEMES


def checked(address: Address, name: str) -> str:
    """A name that may stand between double quotes in any of the query languages."""
    if not _NAME.fullmatch(name.strip()):
        raise address.refused("log.name")
    return name.strip()


def option(address: Address, name: str) -> str:
    return checked(address, address.options[name]) if address.options.get(name) else ""


def _topic(address: Address, site: Site) -> str:
    if own := option(address, "topic") or (not has_wildcard(site.source) and site.source):
        return js(own)
    if not site.source:
        return f'String(msg.topic || [{js(site.label)}, msg.device].filter(Boolean).join("/"))'
    levels = '(sign) => (sign === "#" ? levels.join("/") : levels.shift())'
    filled = f'((levels) => {js(site.source)}.replace(/[+#]/g, {levels}))(msg.device.split("/"))'
    return f"msg.device ? {filled} : msg.topic || {js(site.source)}"


def logging(address: Address, site: Site, about: str, code: str) -> Node:
    """`code` gets `topic`, `fields` as pairs, and `at`, which no two messages of a topic share."""
    if address.options.keys() & {"get", "period"}:
        raise address.refused("log.only_asked")
    # What is there at a start may have been logged before it. What a timer makes of that is new.
    is_repeat = "last?.text === text" if site.has_timers else "(!last || last.text === text)"
    rows = f"""
        const plain = {js(option(address, "field") or PLAIN_FIELD)};
        const topic = {_topic(address, site)};
        const fields = fieldsOf(msg.payload, "");
        if (!fields.length) return null;
        const seen = context.get("seen") ?? {{}}, last = seen["/" + topic];
        const text = JSON.stringify(fields), now = Date.now();
        const at = last?.at >= now && last.at < now + 60000 ? last.at + 1 : now;
        seen["/" + topic] = {{ text, at }};
        context.set("seen", seen);
        if (msg.retain && {is_repeat}) return null;"""
    return script(about, rows, code, _FIELDS, NUMBER_OR_TEXT)
