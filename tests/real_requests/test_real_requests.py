"""Each entry is drafted as a proposal on a real Node-RED, and its logic is played on the simulated clock.

No contributed node is ever deployed.
"""

import asyncio
import json
from types import SimpleNamespace

import aiomqtt
import pytest
import pytest_asyncio

from flowhand.changes.drafting import FlowDrafts, Hints
from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.sketch.compiler import compile_traced
from flowhand.flows.words.names import named
from flowhand.flows.words.of_steps import words_of
from flowhand.flows.words.phrasing import Say
from flowhand.locales.catalogue import Locales
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from tests.benchmarks.node_samples import PACKAGES
from tests.eval.bench import Bench
from tests.eval.script import Script
from tests.eval.task import API, TUESDAY_NOON
from tests.real_requests.entries import ENTRIES, sketch_of
from tests.real_requests.stand_ins import playable
from tests.support import npm
from tests.support.servers import Mosquitto

ENGLISH = Locales().get("en-US")
USED = {
    name: PACKAGES[name]
    for name in (
        "@flowfuse/node-red-dashboard",
        "node-red-contrib-home-assistant-websocket",
        "node-red-contrib-influxdb",
        "node-red-contrib-modbus",
        "node-red-contrib-opcua",
        "node-red-contrib-s7",
        "node-red-contrib-telegrambot",
        "node-red-node-email",
        "node-red-node-mysql",
    )
} | {
    "node-red-contrib-ads-client": "1.4.0",
    "node-red-contrib-google-sheets": "1.1.2",
    "node-red-contrib-huemagic": "3.0.0",
}
BUILT = sorted(row for row, entry in ENTRIES.items() if "lacks" not in entry)
ON_THE_BENCH = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("requests")
    for name, version in USED.items():
        link = folder / "node-red/node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(npm.installed(name, version) / "node_modules" / name)
    async with Bench(folder) as bench, NodeRed(Settings(nodered_url=bench.nodered.url)) as nodered:
        yield SimpleNamespace(bench=bench, nodered=nodered, palette=LivePalette(nodered))


async def proposed(site, entry):
    """The new nodes, unless the checker finds an error."""
    await site.bench.prepare(SimpleNamespace(begins=TUESDAY_NOON, script=None, start=None))
    sketch, say = sketch_of(site.bench.filled(entry)), Say(ENGLISH, Redactor())
    graph, palette = await site.nodered.graph(), await site.palette.get()
    compiled = compile_traced(sketch, graph, palette)
    words, nodes = words_of(sketch, palette, say), named(sketch.steps, compiled, say)
    drafts = FlowDrafts(site.nodered, site.palette, Redactor())
    try:
        draft = await drafts.build(nodes, sketch.label, words, None, None, ENGLISH, Hints())
    except Failure as refusal:
        pytest.fail(ENGLISH.problem(refusal).message)
    after = Patch.from_json(draft.action["patch"]).apply(list(graph.nodes))
    return [node for node in after if node["id"] not in graph.by_id]


def test_at_least_51_of_the_60_are_whole():
    assert sorted(ENTRIES) == list(range(1, 61))
    assert sum("missing" not in ENTRIES[row] for row in BUILT) >= 51


def test_no_entry_holds_a_program():
    for entry in ENTRIES.values():
        for step in sketch_of(json.loads(json.dumps(entry).replace(API, "http://localhost"))).steps:
            assert step.do != "code" and step.type not in ("function", "template", "ui-template", "exec")
            assert "jsonata" not in json.dumps(step.properties)
        assert all(step["do"] != "compute" for step in entry.get("steps", ()))


@pytest.mark.parametrize("row", [pytest.param(row, marks=ON_THE_BENCH) for row in BUILT])
async def test_an_entry_passes_the_checker_and_does_what_its_title_says(site, row):
    entry, bench = ENTRIES[row], site.bench
    nodes = await proposed(site, entry)
    assert nodes
    if "play" in entry:
        nodes = playable(nodes)
        assert bench.refusal(nodes) is None
        await bench.deploy(nodes)
        assert await bench.judge(SimpleNamespace(script=Script(entry["uses"], entry["play"]))) is None


@pytest.mark.slow
@pytest.mark.asyncio(loop_scope="module")
async def test_values_wait_for_a_broker_that_is_away(site, tmp_path):
    bench, nodes = site.bench, playable(await proposed(site, ENTRIES[56]))
    with Mosquitto(tmp_path) as far:
        reader = aiomqtt.Client("127.0.0.1", far.port, identifier="reader", clean_session=False)
        async with reader:
            await reader.subscribe("plant/level", qos=1)
        far.stop()
        config = {"id": "far", "type": "mqtt-broker", "broker": "127.0.0.1", "port": str(far.port)}
        moved = [node | {"broker": "far"} if node.get("topic") == "plant/level" else node for node in nodes]
        await bench.deploy([config, *moved])
        await asyncio.sleep(0.3)
        for value in "123":
            await bench.send(("modbus/plc.lan/40001", value), 1)
        far.start()
        async with asyncio.timeout(30):
            while far.log.count("New client connected") < 2:
                await asyncio.sleep(0.1)
            await asyncio.sleep(0.3)
            await bench.wait(2)
            async with reader:
                assert [(await anext(reader.messages)).payload for _ in range(3)] == [b"1", b"2", b"3"]


def test_the_cheapest_time_is_less_than_a_day():
    with pytest.raises(ValueError, match="less than a day"):
        sketch_of({"title": "Prices", "steps": [{"do": "cheapest", "amount": 24, "unit": "hours"}]})


# Stretches of 6 hours, of an hour on the short and the long day of the year, and no list of prices.
PRICES = """\
@01-13 05:59; p [5, 1, 1, 3] > dear=*
@06:00; p [5, 1, 1, 3] > cheap=*
@06:59; p [5, 1, 1, 3] > cheap=*
@07:00; p [5, 1, 1, 3] > dear=*
@12:00; p [5, 1, 1, 3] > dear=*
p [5, 1, "-0,5", 3] > cheap=*
@03-28 03:30; p {short} > cheap=*
@04:00; p {short} > dear=*
@10-31 03:30; p {long} > cheap=*
@04:00; p {long} > dear=*
p [1, null]; p []; p unavailable > unknown=*; unknown=*; unknown=*"""


@pytest.mark.slow
@pytest.mark.asyncio(loop_scope="module")
async def test_the_cheapest_time_with_ties_clock_changes_and_gaps(site):
    outputs = ("cheap", "dear", "unknown")
    steps = [
        {"do": "on_mqtt", "topic": "p"},
        {"do": "cheapest", "id": "it", "amount": 1, "unit": "hours"},
        *({"do": "publish", "topic": name, "after": f"it:{at}"} for at, name in enumerate(outputs)),
    ]
    await site.bench.deploy(playable(await proposed(site, {"title": "Prices", "steps": steps})))
    lines = PRICES.format(short=[9, 9, 1, *[9] * 20], long=[9, 9, 9, 9, 1, *[9] * 20])
    script = Script("; ".join(f"{name} {name}" for name in ("p", *outputs)), lines)
    assert await site.bench.judge(SimpleNamespace(script=script)) is None
