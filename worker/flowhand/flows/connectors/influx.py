"""A measurement in InfluxDB, through node-red-contrib-influxdb."""

import re
from typing import TYPE_CHECKING

from flowhand.flows.connectors import influx_servers, log_queries
from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.influx_servers import V1, V2, Server, server_for
from flowhand.flows.connectors.log_queries import Query, named
from flowhand.flows.connectors.logs import USUAL_NAME, checked, logging
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.sketch.readings import key_part
from flowhand.flows.sketch.scripts import js, script

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

BY_TOPIC = "{{topic}}"
MOST_WAITING = 10_000
# A field keeps its first type, so its texts go into another, with this ending.
_TEXT = "_text"
# The names of fields that InfluxDB, or the tag, has taken.
_TAKEN = "^(?=(time|topic)$|_)"


def _measurement(address: Address) -> str:
    return address.path.strip() or USUAL_NAME


def _server(address: Address, site: Site) -> Server:
    server = server_for(address, site)
    bucket = "/".join(filter(None, (server.org, server.bucket)))
    site.notes.append(lambda say: say("log.bucket", bucket=say.exact(bucket), server=say.exact(server.host)))
    return server


def _send(address: Address, site: Site) -> list[Node]:
    server, name = _server(address, site), _measurement(address)
    key = js(f"influx_{key_part(address.text)}")
    # From 1,000 points on, the client of version 2 sends by itself and tells of no failure.
    code = rf"""
        // The client escapes none of these in a name. It would take a text such as 5i for an integer.
        const safe = (name) => name.replace(/^#|[\x00-\x1f\\"]/g, "_");
        const typed = ([name, value]) => typeof value === "number"
            ? [name, value] : [name + {js(_TEXT)}, value.replace(/^-?\d+i$/, "$& ")];
        const named = ([name, value]) => [safe(name).replace(/{_TAKEN}/, "field_"), value];
        const point = {{
            measurement: {"safe(topic)" if name == BY_TOPIC else js(checked(address, name))},
            tags: {{ topic: safe(topic) }},
            fields: Object.fromEntries(fields.map(named).map(typed)),
            timestamp: at,
        }};
        const waiting = flow.get({key}) ?? [];
        if (waiting.push(point) > {MOST_WAITING}) {{
            waiting.splice(0, {MOST_WAITING // 100});
            node.warn("Too many rows wait for InfluxDB. The oldest {MOST_WAITING // 100} are lost.");
        }}
        flow.set({key}, waiting);
        // A point that is written twice replaces itself.
        globalThis.retrying ??= setInterval(() => {{
            const oldest = (flow.get({key}) ?? []).slice(0, 900);
            const late = oldest.filter((each) => each.timestamp < Date.now() - 2000);
            if (late.length) node.send({{ payload: late }});
        }}, 2000);
        return {{ payload: [point] }};"""
    settling = f"""
        const status = msg.influx_error?.statusCode ?? msg.influx_error?.errorMessage?.statusCode;
        const why = msg.error?.message, isRefused = [400, 413, 422].includes(status);
        node.status(why ? {{ fill: "red", shape: "ring", text: why }} : {{}});
        if (isRefused) node.error(`Not logged: ${{why}}`);
        else if (why && !context.get("failing")) node.warn(`Rows wait for InfluxDB: ${{why}}`);
        context.set("failing", Boolean(why));
        if (why && !isRefused) return null;
        const id = (point) => `${{point.timestamp}} ${{point.tags.topic}}`;
        const done = new Set(msg.payload.map(id));
        flow.set({key}, (flow.get({key}) ?? []).filter((point) => !done.has(id(point))));"""
    writing = {
        "type": "influxdb batch",
        "influxdb": server.id,
        "precision": "ms",
        "precisionV18FluxV20": "ms",
    }
    writing |= {"database": server.bucket, "bucket": server.bucket, "org": server.org}
    writing |= {"retentionPolicy": server.retention, "retentionPolicyV18Flux": server.retention}
    site.notes.append(lambda say: say("log.waiting", n=say.number(MOST_WAITING)))
    return [
        logging(address, site, "makes a point, and sends it until InfluxDB has taken it.", code),
        writing,
        {"type": "catch", "scope": [-1], "skips": 1},
        {"type": "complete", "scope": [-2]},
        script("notes InfluxDB's answer to a write.", settling, outputs=0),
    ]


def _ask(address: Address, site: Site) -> list[Node]:
    query, server, name = Query.of(address), _server(address, site), _measurement(address)
    measurement = checked(address, query.topic if name == BY_TOPIC else name)
    field = re.sub(_TAKEN, "field_", query.field, count=1) if query.field else ""
    start, end, results = (_influxql if server.version == V1 else _flux)(query, server, measurement, field)
    before, between = start
    asking = f"""
        for (const name of ["rawOutput", "precision", "retentionPolicy"]) delete msg[name];
        msg.query = {js(before)} + from + {js(between)} + to + {js(end)};"""
    merged = "(found.get(field) ?? 0) + value" if query.statistic == "count" else "value"
    own = js(query.field) if field else f'name.replace(/{_TEXT}$/, "")'
    wanted = f" && {js([field, field + _TEXT])}.includes(name)" * bool(field)
    reading = f"""
        const found = new Map(), results = {results};
        for (const [name, value] of results.filter(([name, value]) => value !== null{wanted})) {{
            const field = {own};
            found.set(field, {merged});
        }}"""
    node = {"type": "influxdb in", "influxdb": server.id, "org": server.org}
    return query.row(site, asking, node | {"retentionPolicy": server.retention}, reading)


# A query before and between the period's two times, its end, and code for its answer's fields and values.
_Asking = tuple[tuple[str, str], str, str]


def _influxql(query: Query, _: Server, measurement: str, field: str) -> _Asking:
    topic = query.topic.replace("'", r"\'")
    end = "'" + f" AND \"topic\" = '{topic}'" * bool(topic)
    results = 'Object.entries(msg.payload[0] ?? {}).filter(([name]) => name !== "time")'
    if query.statistic == "last":
        selected = f'"{field}", "{field}{_TEXT}"' if field else "*::field"
        end += " ORDER BY time DESC LIMIT 1"
    else:
        selected = f"{query.statistic}(*)"
        results += f".map(([name, value]) => [name.slice({len(query.statistic) + 1}), value])"
    return (f'SELECT {selected} FROM "{measurement}" WHERE time >= \'', "' AND time < '"), end, results


def _flux(query: Query, server: Server, measurement: str, field: str) -> _Asking:
    bucket = server.bucket if server.version == V2 else f"{server.bucket}/{server.retention or 'autogen'}"
    tests = [f'r._measurement == "{measurement}"', *[f'r.topic == "{query.topic}"'] * bool(query.topic)]
    tests += [f'(r._field == "{field}" or r._field == "{field}{_TEXT}")'] * bool(field)
    tests += [f"r._field !~ /{_TEXT}$/"] * (not query.takes_texts)
    end, rows = f") |> filter(fn: (r) => {' and '.join(tests)})", "msg.payload"
    if query.statistic == "last":
        end, rows = f"{end} |> last()", f"{rows}.sort((a, b) => Date.parse(a._time) - Date.parse(b._time))"
    else:
        end += f' |> group(columns: ["_field"]) |> {query.statistic}()'
    start = f'from(bucket: "{bucket}") |> range(start: ', ", stop: "
    return start, end, f"{rows}.map((row) => [row._field, row._value])"


def _name(address: Address, say: "Say") -> str:
    name = _measurement(address)
    place = say("log.by_topic") if name == BY_TOPIC else say("log.measurement", name=say.exact(name))
    return named(address, place, say)


INFLUX = Connector(
    "influx",
    "influx://host:8086/measurement is a log too; influx:///measurement uses the deployed server. "
    f"The measurement may be {BY_TOPIC}; ?bucket and org, or database for version 1, if none is deployed",
    (*log_queries.OPTIONS, *influx_servers.OPTIONS),
    _name,
    send=_send,
    ask=_ask,
    given=lambda address: filter(None, [address.head.partition(":")[0]]),
)
