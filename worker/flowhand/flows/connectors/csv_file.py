"""A CSV file, through Node-RED's own file nodes."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from flowhand.flows.connectors import log_queries
from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.log_queries import Query, named
from flowhand.flows.connectors.logs import NUMBER_OR_TEXT, PLAIN_FIELD, USUAL_NAME, checked, logging
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.sketch.scripts import js, lines

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

# Rows appended to any other kind of file, such as a script, might be run.
ENDINGS = (".csv", ".log", ".txt")
_USUAL_FILE = f"logs/{USUAL_NAME}.csv"
# Where a cell may begin, as some spreadsheets split at a semicolon or a tab, and what begins a formula.
_START, _FORMULA = r"(^|[;\t\r\n])", r"""('*[\s"]*[-+=@\uff1d\uff0b\uff0d\uff20])"""
_RESULTS = {
    "sum": "values.reduce((a, b) => a + b)",
    "mean": "values.reduce((a, b) => a + b) / values.length",
    "min": "values.reduce((a, b) => Math.min(a, b))",
    "max": "values.reduce((a, b) => Math.max(a, b))",
    "count": "values.length",
    "last": "values.at(-1)",
}
_ROWS = rf"""
    function* rowsOf(text) {{
        let row = [];
        for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r?\n|$)/g)) {{
            row.push((quoted?.replaceAll('""', '"') ?? bare).replace(/{_START}'{_FORMULA}/g, "$1$2").trim());
            if (end !== ",") yield row.splice(0);
        }}
    }}"""


def _file_of(address: Address) -> str:
    return (f"{address.head}/{address.path}" if address.path else address.head).strip() or _USUAL_FILE


def _opened(address: Address, site: Site) -> Node:
    file = checked(address, _file_of(address))
    if not file.lower().endswith(ENDINGS):
        raise address.refused("log.ending", list=", ".join(ENDINGS))
    if not PurePosixPath(file).is_absolute():
        site.notes.append(lambda say: say("log.relative", file=say.exact(file)))
    return {"filename": file, "filenameType": "str", "encoding": "utf8"}


def _send(address: Address, site: Site) -> list[Node]:
    code = rf"""
        // The apostrophe keeps a spreadsheet from running a text as a formula.
        const harmless = (text) => text.replace(/{_START}{_FORMULA}/g, "$1'$2");
        const quoted = (text) => (/[",;\t\r\n]/.test(text) ? `"${{text.replaceAll('"', '""')}}"` : text);
        const cell = (each) => (typeof each === "number" ? each : quoted(harmless(each)));
        const rows = fields.map(([field, value]) => [new Date(at).toISOString(), topic, value, field]);
        return {{ payload: rows.map((row) => row.map(cell).join(",") + "\r\n").join("") }};"""
    site.notes.append(lambda say: say("log.columns", place=_name(address, say)))
    appending = {"type": "file", "appendNewline": False, "createDir": True, "overwriteFile": "false"}
    return [logging(address, site, "makes a row of each field.", code), appending | _opened(address, site)]


def _ask(address: Address, site: Site) -> list[Node]:
    query = Query.of(address)
    skipped = ["!(at >= from && at < to)", "known(value) === undefined"]
    skipped += [f"topic !== {js(query.topic)}"] * bool(query.topic)
    skipped += ['typeof value !== "number"'] * (not query.takes_texts)
    reading = rf"""
        const [from, to] = msg.bounds, all = new Map();
        let rows = 0, others = 0;
        for (const [time, topic, cell, name] of rowsOf(msg.payload)) {{
            const at = /^\d{{4}}-\d\d-\d\d/.test(time) && cell !== undefined ? Date.parse(time) : NaN;
            Number.isNaN(at) ? (others += Boolean(time)) : rows++;
            const value = numberOrText(cell), field = name || {js(PLAIN_FIELD)};
            if ({" || ".join(skipped)}) continue;
            (all.get(field) ?? all.set(field, []).get(field)).push(value);
        }}
        if (!rows && others > 1) return unknown("its columns are not time, topic, value");
        const found = new Map([...all].map(([field, values]) => [field, {_RESULTS[query.statistic]}]));"""
    node = {"type": "file in", "format": "utf8", "sendError": False} | _opened(address, site)
    code = "\n".join(map(lines, (reading, _ROWS, NUMBER_OR_TEXT)))
    return query.row(site, "msg.bounds = [from, to].map(Date.parse);", node, code)


def _name(address: Address, say: "Say") -> str:
    return named(address, say("log.file", name=say.exact(_file_of(address))), say)


CSV = Connector(
    "csv",
    "csv://logs/name.csv or csv:///data/name.csv is a log too",
    log_queries.OPTIONS,
    _name,
    send=_send,
    ask=_ask,
)
