"""SQLite, InfluxDB 1 and CSV files."""

import asyncio
import contextlib
import csv
import os
import shutil
import sqlite3
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp

from flowhand.local.cache import provide
from tests.connectors.world import Case, eventually, world_with
from tests.support import npm
from tests.support.servers import CACHE, Server, free_port


def influxd():
    """Debian's package, unpacked and not installed, so that no service starts."""

    def unpack(folder):
        if not shutil.which("apt-get"):
            raise RuntimeError("The InfluxDB tests need Debian's package influxdb.")
        if not os.geteuid():
            subprocess.run(["apt-get", "-qq", "update"], check=True)
        subprocess.run(["apt-get", "-qq", "download", "influxdb"], check=True, cwd=folder)
        subprocess.run(["dpkg", "--extract", *folder.glob("*.deb"), folder], check=True)

    return provide(CACHE / "programs/influxdb-1", unpack) / "usr/bin/influxd"


class InfluxDb(Server):
    def __init__(self, folder):
        super().__init__(folder)
        (self.folder / "influxdb.conf").write_text(
            f'reporting-enabled = false\nbind-address = "127.0.0.1:{free_port()}"\n'
            '[meta]\ndir = "meta"\n[data]\ndir = "data"\nwal-dir = "wal"\n[monitor]\nstore-enabled = false\n'
            f'[http]\nbind-address = "127.0.0.1:{self.port}"\n'
        )
        self.command = [str(influxd()), "-config", "influxdb.conf"]
        self.url = f"http://127.0.0.1:{self.port}"

    async def query(self, query):
        asked = {"db": "home", "q": query, "epoch": "ms"}
        async with aiohttp.request("POST", f"{self.url}/query", data=asked) as response:
            (result,) = (await response.json())["results"]
        series = result.get("series", ())
        return [dict(zip(each["columns"], row, strict=True)) for each in series for row in each["values"]]

    async def write(self, lines):
        async with aiohttp.request("POST", f"{self.url}/write?db=home&precision=ms", data=lines) as response:
            assert response.ok, await response.text()


@contextlib.asynccontextmanager
async def running(folder):
    packages = {
        "node-red-node-sqlite": npm.installed("node-red-node-sqlite", "1.1.1", compile="sqlite3"),
        "node-red-contrib-influxdb": npm.installed("node-red-contrib-influxdb", "0.7.0"),
    }
    with InfluxDb(folder / "influxdb") as influx:
        await influx.query("CREATE DATABASE home")
        server = {"hostname": "127.0.0.1", "port": influx.port, "database": "home", "influxdbVersion": "1.x"}
        configs = [
            {"id": "5a1e000000000001", "type": "sqlitedb", "db": str(folder / "home.db"), "mode": "RWC"},
            {"id": "1f1e000000000001", "type": "influxdb", "name": "History", "protocol": "http", **server},
        ]
        async with world_with(folder, packages, configs) as world:
            world.influx, world.database, world.names = influx, folder / "home.db", {"folder": folder}
            yield world


def sql(world, statement, *values):
    with contextlib.closing(sqlite3.connect(world.database)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def table(world, name):
    is_there = sql(world, "SELECT 1 FROM sqlite_master WHERE name = ?", name)
    return sql(world, f'SELECT * FROM "{name}" ORDER BY time') if is_there else []


def lines_of(file):
    if not Path(file).exists():
        return []
    with Path(file).open(newline="") as lines:
        return list(csv.reader(lines))


async def put(world, scheme, name, rows):
    """Makes a log of `(moment, topic, value)`, as a flow would have written it."""
    stamped = [(f"{at:%Y-%m-%dT%H:%M:%S}.000Z", topic, value, "value") for at, topic, value in rows]
    if scheme == "sqlite":
        sql(world, f'DROP TABLE IF EXISTS "{name}"')
        sql(world, f'CREATE TABLE "{name}" (time TEXT, topic TEXT, value, field TEXT)')
        for row in stamped:
            sql(world, f'INSERT INTO "{name}" VALUES (?, ?, ?, ?)', *row)
    elif scheme == "csv":
        text = "".join(",".join(map(str, row)) + "\r\n" for row in stamped)
        (world.names["folder"] / f"{name}.csv").write_text(text)
    else:
        await world.influx.query(f'DROP MEASUREMENT "{name}"')
        points = (f"{name},topic={topic} value={value} {at.timestamp():.0f}000" for at, topic, value in rows)
        await world.influx.write("\n".join(points))


async def repeating(world, topic, payload, condition):
    """A flow that has just started may not listen yet."""

    async def attempt():
        await world.publish(topic, payload)
        await asyncio.sleep(0.2)
        return await found if asyncio.iscoroutine(found := condition()) else found

    return await eventually(attempt)


def log(source, target):
    then = [{"do": "publish", "topic": target}]
    return {"blueprint": "forward", "blanks": {"read": [{"topic": source}], "then": then}}


def ask(start, address, target):
    blanks = {"start": [{"do": "on_mqtt", "topic": start}], "read": [{"url": address}]}
    return {"blueprint": "poll", "blanks": blanks | {"then": [{"do": "publish", "topic": target}]}}


def _logged(topic, value, read):
    async def check(world):
        async def has_it():
            rows = await found if asyncio.iscoroutine(found := read(world)) else found
            cells = [[*(row.values() if isinstance(row, dict) else row)] for row in rows]
            return any(value in row for row in cells)

        await repeating(world, topic, str(value), has_it)

    return check


def _answered(scheme, name, rows, start, target, wanted):
    """`rows` are hours before now, and values."""

    async def check(world):
        now = datetime.now(UTC)
        await put(world, scheme, name, [(now - timedelta(hours=ago), "a/b", value) for ago, value in rows])
        await repeating(world, start, "go", lambda: wanted in world.on(target))

    return check


CASES = (
    Case(
        "csv-append",
        "en-US",
        "Append every reading of scale/weight to the CSV file {folder}/weights.csv.",
        [log("scale/weight", "csv://{folder}/weights.csv")],
        _logged("scale/weight", "12.5", lambda world: lines_of(world.names["folder"] / "weights.csv")),
    ),
    Case(
        "csv-french",
        "fr",
        "Enregistre serre/humidite dans le fichier {folder}/serre.csv.",
        [log("serre/humidite", "csv://{folder}/serre.csv")],
        _logged("serre/humidite", "61", lambda world: lines_of(world.names["folder"] / "serre.csv")),
    ),
    Case(
        "csv-lowest",
        "en-US",
        "When frost/ask gets a message, send the lowest value of the last 12 hours in {folder}/frost.csv "
        "to frost/low.",
        [ask("frost/ask", "csv://{folder}/frost.csv?get=min&period=12h", "frost/low")],
        _answered("csv", "frost", [(13, -9), (5, -2.5), (1, 3)], "frost/ask", "frost/low", "-2.5"),
    ),
    Case(
        "sqlite-log",
        "en-US",
        "Log cellar/temp to SQLite, in table cellar.",
        [log("cellar/temp", "sqlite:///cellar")],
        _logged("cellar/temp", 11.5, lambda world: table(world, "cellar")),
    ),
    Case(
        "sqlite-german",
        "de",
        "Speichere jeden Wert von zaehler/gas in SQLite, Tabelle gas.",
        [log("zaehler/gas", "sqlite:///gas")],
        _logged("zaehler/gas", 4711, lambda world: table(world, "gas")),
    ),
    Case(
        "sqlite-yesterday",
        "en-US",
        "When energy/ask gets a message, send yesterday's total of table energy in SQLite to energy/total.",
        [ask("energy/ask", "sqlite:///energy?get=sum&period=yesterday", "energy/total")],
        _answered(
            "sqlite", "energy", [(72, 9), (24, 3), (24, 4.5), (0, 9)], "energy/ask", "energy/total", "7.5"
        ),
    ),
    Case(
        "influx-log",
        "en-US",
        "Save the readings of roof/wind in InfluxDB, measurement wind.",
        [log("roof/wind", "influx:///wind")],
        _logged("roof/wind", 7.25, lambda world: world.influx.query("SELECT * FROM wind")),
    ),
    Case(
        "influx-by-topic",
        "en-US",
        "Store everything on plant/# in InfluxDB, using the topic as the measurement name.",
        [log("plant/#", "influx:///{{topic}}")],
        _logged("plant/oven", 180.5, lambda world: world.influx.query('SELECT * FROM "plant/oven"')),
    ),
    Case(
        "influx-mean",
        "es-ES",
        "Cuando llegue algo a casa/consulta, publica en casa/media la media de las últimas 24 horas "
        "de la medida potencia de InfluxDB.",
        [ask("casa/consulta", "influx:///potencia?get=mean&period=24h", "casa/media")],
        _answered(
            "influx", "potencia", [(30, 900), (9, 100), (2, 300)], "casa/consulta", "casa/media", "200"
        ),
    ),
)
