"""A table in SQLite, through node-red-node-sqlite."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from flowhand.flows.connectors import log_queries
from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.log_queries import Query, named
from flowhand.flows.connectors.logs import USUAL_NAME, checked, logging
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.sketch.scripts import js

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

DATABASE = "sqlitedb"
_USUAL_FILE = "flowhand.sqlite"
_RESULTS = {
    "sum": "total(value) AS result",
    "mean": "avg(value) AS result",
    "min": "min(value) AS result",
    "max": "max(value) AS result",
    "count": "count(*) AS result",
    # SQLite takes a bare column from the row that has the maximum.
    "last": "value AS result, max(time)",
}


def place_of(address: Address) -> tuple[str, str]:
    """The database, which may be a path or nothing, and the table."""
    file, _, table = (f"{address.head}/{address.path}" if address.path else address.head).rpartition("/")
    if not file and "." in table:
        return table, USUAL_NAME
    return file, table or USUAL_NAME


def _opened(address: Address, site: Site, *, writes: bool) -> tuple[Node, str]:
    """A node on the database, and the table's quoted name."""
    file, table = place_of(address)
    site.require("sqlite")
    known = list(dict.fromkeys(text(each, "db") for each in site.configs(DATABASE)))
    fitting = [e for e in known if not file or file in (PurePosixPath(e).name, PurePosixPath(e).stem)]
    if file not in known:
        if len(fitting) > 1:
            raise address.refused("log.which", list=", ".join(fitting))
        file = fitting[0] if fitting else checked(address, file or _USUAL_FILE)
    key = site.config(
        {"type": DATABASE, "db": file, "mode": "RWC" if writes else "RW"},
        lambda each: text(each, "db") == file and not (writes and each.get("mode") == "RO"),
    )
    site.notes.append(lambda say: say("log.database", file=say.exact(file)))
    if not PurePosixPath(file).is_absolute():
        site.notes.append(lambda say: say("log.relative", file=say.exact(file)))
    return {"type": "sqlite", "mydb": key}, f'"{checked(address, table)}"'


def _send(address: Address, site: Site) -> list[Node]:
    node, table = _opened(address, site, writes=True)
    code = """
        const $fields = JSON.stringify(Object.fromEntries(fields));
        return { params: { $time: new Date(at).toISOString(), $topic: topic, $fields } };"""
    create = f"CREATE TABLE IF NOT EXISTS {table} (time TEXT, topic TEXT, value, field TEXT)"
    insert = (
        f"INSERT INTO {table} (time, topic, value, field)\n"
        "SELECT $time, $topic, value, key FROM json_each($fields)"
    )
    site.notes.append(lambda say: say("log.columns", place=_name(address, say)))
    return [
        logging(address, site, "makes a row of each field.", code),
        node | {"sqlquery": "fixed", "sql": create},
        node | {"sqlquery": "prepared", "sql": insert},
    ]


def _ask(address: Address, site: Site) -> list[Node]:
    query = Query.of(address)
    node, table = _opened(address, site, writes=False)
    tests = ["time >= $from", "time < $to", *["topic = $topic"] * bool(query.topic)]
    tests += ["typeof(value) IN ('integer', 'real')"] * (not query.takes_texts)
    sql = (
        f"SELECT field, {_RESULTS[query.statistic]} FROM {table}\nWHERE {' AND '.join(tests)}\nGROUP BY field"
    )
    topic = f", $topic: {js(query.topic)}" * bool(query.topic)
    return query.row(
        site,
        f"delete msg.extension;\nmsg.params = {{ $from: from, $to: to{topic} }};",
        node | {"sqlquery": "prepared", "sql": sql},
        "const found = new Map(msg.payload.map((row) => [row.field, row.result]));",
    )


def _name(address: Address, say: "Say") -> str:
    return named(address, say("log.table", name=say.exact(place_of(address)[1])), say)


SQLITE = Connector(
    "sqlite",
    f"sqlite://file.db/table logs each value; sqlite:///table uses the deployed database. {log_queries.SAYS}",
    log_queries.OPTIONS,
    _name,
    send=_send,
    ask=_ask,
)
