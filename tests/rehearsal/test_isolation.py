"""Nothing gets out of a rehearsal, into production, or from one rehearsal to another."""

import asyncio
import json

import pytest

from flowhand.changes.rehearsal import scratch as scratch_module
from flowhand.changes.rehearsal.staging import MARK
from flowhand.nodered.admin import NodeRed as Client
from tests.changes.site import SECRET, Admin, eventually, setting, tab, two_tabs
from tests.rehearsal.flows import (
    BROKER,
    DEBUG,
    code,
    flow,
    hears,
    injects,
    names,
    pairs,
    publishes,
    row,
    waits,
)
from tests.support.scratch import Scratch
from tests.support.servers import free_port

_PROCESS = "this.constructor.constructor('return process')()"
SIMPLE = flow(injects("7"), DEBUG)


@pytest.fixture
def deployed(monkeypatch):
    """All that is deployed anywhere."""
    nodes, deploy = [], Client.deploy

    async def noted(self, flows, *more):
        nodes.extend(flows)
        return await deploy(self, flows, *more)

    monkeypatch.setattr(Client, "deploy", noted)
    return nodes


async def test_no_host_file_or_program_is_touched(author, tmp_path, deployed):
    callers, written = [], tmp_path / "written"
    async with await asyncio.start_server(
        lambda _, caller: callers.append(caller.close()), "127.0.0.1"
    ) as host:
        port = str(host.sockets[0].getsockname()[1])
        outputs = [
            publishes("pump/set"),
            {"type": "http request", "method": "POST", "url": f"http://127.0.0.1:{port}/"},
            {"type": "tcp out", "beserver": "client", "host": "127.0.0.1", "port": port},
            {"type": "file", "filename": str(written), "filenameType": "str", "overwriteFile": "true"},
            {"type": "exec", "command": f"touch {written}", "wires": [[], [], []]},
            code(f"fs.writeFileSync('{written}', ''); return msg;", libs=[{"var": "fs", "module": "fs"}]),
            code(f"{_PROCESS}.report.writeReport('{written}'); return msg;"),
        ]
        rows = [each for at, part in enumerate(outputs) for each in row(injects(), part, prefix=f"r{at}n")]
        tried = await author.tries([BROKER | {"port": port, "birthTopic": "hello"}, *rows])
    assert [case["sentCount"] for case in tried["cases"]] == [1] * len(outputs)
    assert names(tried["refused"]) == ["r3n1", "r4n1", "r5n1", "r6n1"]
    assert (callers, written.exists()) == ([], False)
    assert {each["type"] for each in deployed} == {"tab", "inject", "function"}


async def test_no_secret_is_sent_to_the_scratch_instance(author, production, deployed):

    home = tab("t1", "Hall", env=[{"name": "API_TOKEN", "type": "str", "value": "hunter2hunter2"}])
    nodes = row(injects(), code(f"msg.headers = {{ key: '{SECRET}' }}; return msg;"), DEBUG)
    await Admin(production).deploy([home, *nodes])
    tried = await author.edits(setting("n0", payload="2"))
    assert pairs(tried) == [(2, [(None, 2)])]
    assert SECRET not in json.dumps(deployed)
    assert "hunter2" not in json.dumps(deployed)


async def test_rehearsals_of_several_workers_never_mix(authors, author, scratch):
    """Each leaves its number in every context, and sends what it finds there."""
    func = """const stores = [context, flow, global], found = stores.map((store) => store.get('n') ?? 0);
    stores.forEach((store) => store.set('n', msg.payload));
    msg.payload = [msg.payload, ...found]; return msg;"""
    workers = [
        author,
        author,
        await authors(scratch.url),
        await authors(scratch.url),
        await authors(scratch.url),
    ]
    flows = [flow(injects(str(n)), code(func), waits(1, "seconds"), DEBUG) for n in range(1, 6)]
    tried = await asyncio.gather(*(worker.tries(each) for worker, each in zip(workers, flows, strict=True)))
    assert list(map(pairs, tried)) == [[(n, [(None, [n, 0, 0, 0])])] for n in range(1, 6)]
    assert await Admin(scratch).context("global") == {}


async def test_a_claim_holds_others_off_until_it_is_stale(authors, author, scratch, monkeypatch):
    await Admin(scratch).deploy([tab("left", "Rehearsal", info=MARK), *row(injects(), DEBUG, z="left")])
    hasty = await authors(scratch.url, rehearsal_wait_seconds=0.3)
    assert (await hasty.tries(SIMPLE))["reason"] == "busy"
    monkeypatch.setattr(scratch_module, "_STALE_SECONDS", 0.2)
    assert (await author.tries(SIMPLE))["status"] == "passed"


async def test_a_cancelled_rehearsal_frees_the_scratch_instance(author, scratch):

    trying = asyncio.create_task(author.tries(flow(injects(), waits(1, "days") | {"wires": [["n1"]]})))
    await eventually(Admin(scratch).flows)
    trying.cancel()
    await asyncio.wait([trying])
    assert trying.cancelled()


@pytest.mark.parametrize("spelt", ["{}", "{}/"])
@pytest.mark.parametrize("host", ["127.0.0.1", "LOCALHOST"])
async def test_production_is_refused_by_its_address(authors, production, deployed, spelt, host):
    author = await authors(spelt.format(f"http://{host}:{production.port}"))
    assert (await author.tries(SIMPLE))["reason"] == "production"
    assert any(line.startswith("! Not rehearsed: FLOWHAND_REHEARSAL_URL names") for line in author.lines)
    assert deployed == []


@pytest.fixture
async def second_address(production):
    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def forward(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", production.port)
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    async with await asyncio.start_server(forward, "127.0.0.1") as proxy:
        yield f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"


async def test_production_is_refused_behind_a_proxy(second_address, authors, production, deployed):
    admin, author = Admin(production), await authors(second_address)
    await admin.deploy(two_tabs())
    assert ((await author.tries(SIMPLE))["reason"], deployed) == ("in_use", [])
    await admin.deploy([tab("t1", "Flow 1")])
    assert (await author.tries(SIMPLE))["reason"] == "production"
    assert not any(each.get("name") == "n0" for each in deployed)
    assert await admin.flows() == [tab("t1", "Flow 1")]


async def test_without_its_scratch_instance_a_proposal_says_that_it_is_untried(authors):
    author = await authors(f"http://127.0.0.1:{free_port()}")
    tried = await author.tries(SIMPLE)
    assert (tried["status"], tried["reason"]) == ("skipped", "unreachable")
    assert f"! {tried['message']}" in author.lines


@pytest.mark.slow
async def test_a_flow_that_hangs_the_shipped_scratch_instance_fails(authors, tmp_path):
    func = "setTimeout(() => /^(a+)+$/.test('a'.repeat(60) + '!'), 1); return msg;"
    with Scratch(tmp_path / "scratch") as server:
        author = await authors(server.url)
        assert "hang or crash" in await author.is_told(author.tries(flow(injects(), code(func), DEBUG)))
        await server.exit_code()
        server.start()
        assert pairs(await author.tries(flow(hears("a"), publishes("b"))))[0] == (21, [("b", 21)])


@pytest.mark.slow
async def test_a_scratch_instance_that_is_stopped_is_not_the_flows_fault(authors, tmp_path):
    with Scratch(tmp_path / "scratch") as server:
        author, ticking = (
            await authors(server.url),
            code("setInterval(() => node.send(msg), 1); global.set('on', 1);"),
        )
        trying = asyncio.create_task(author.tries(flow(injects(), ticking, DEBUG)))
        await Admin(server).shows("global", "on", "1")
        await asyncio.to_thread(server.stop)
        assert (await trying)["reason"] == "interrupted"
