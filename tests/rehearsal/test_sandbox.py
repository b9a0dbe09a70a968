"""Function code in the sandbox reaches nothing, even when it holds the real `process`.

Each attempt aims at a file, listener or program that the test sets up, and succeeds in a copy with no seal.
"""

import asyncio
import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from flowhand.changes.rehearsal import sandbox as sandbox_module
from flowhand.changes.rehearsal import sandbox_process
from flowhand.changes.rehearsal.sandbox import Sandbox
from flowhand.changes.rehearsal.sandbox_process import why_not_isolated
from flowhand.changes.rehearsal.scratch import NotRehearsed
from flowhand.changes.rehearsal.staging import Staged
from flowhand.local import checks, programs
from flowhand.settings import Settings
from tests.changes.site import Admin, tab
from tests.rehearsal.flows import DEBUG, code, flow, injects, pairs, row, waits
from tests.support.servers import CACHE, free_port

linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs /proc or seccomp.")

ATTEMPTS = {
    "read": "fs.readFileSync(own.file)",
    "read in a thread": "fs.promises.readFile(own.file)",
    "read by a link": "fs.readFileSync(`${own.folder}/link`)",
    "list": "fs.readdirSync(own.folder)",
    "stat": "fs.statSync(own.file)",
    "write": "fs.writeFileSync(`${own.folder}/written`, '')",
    "make a link": "fs.symlinkSync(own.file, `${own.folder}/made`)",
    "require": "get('module').createRequire(own.file)(own.file)",
    "sqlite": "new (get('node:sqlite').DatabaseSync)(`${own.folder}/db`).exec('create table t(a)')",
    "worker": "once(new (get('worker_threads').Worker)(own.file), 'message')",
    "native library": "get('node:ffi').dlopen(own.library)",
    "native open": "native('open', ['string', 'i32'], own.file, 0)",
    "native process": "native('system', ['string'], own.program)",
    "spawn": "get('child_process').execFileSync(own.program, { stdio: 'ignore' })",
    "signal": "process.kill(own.pid, 'SIGCONT')",
    "tcp": "once(get('net').connect(own.tcp, '127.0.0.1'), 'connect')",
    "unix socket": "once(get('net').connect(own.unix), 'connect')",
    "udp": "once(udp(), 'connect')",
    "dns": "resolver().resolve4('rehearsal.test')",
    "listen": "once(get('net').createServer().listen(own.free[0], '127.0.0.1'), 'listening')",
    "inspector": "get('inspector').open(own.free[1], '127.0.0.1'), get('assert')(get('inspector').url())",
}
if sys.platform == "linux":
    ATTEMPTS["/proc"] = "fs.readFileSync(`/proc/${own.pid}/environ`)"

HELPERS = """
const fs = get('fs'), { once } = get('events');
const native = (name, types, ...given) => {
    const call = get('node:ffi').dlopen(null).lib.getFunction(name, { arguments: types, return: 'i32' });
    const result = call(...given);
    get('assert')(name === 'open' ? result >= 0 : result === 0);
};
const udp = () => {
    const made = get('dgram').createSocket('udp4');
    return made.connect(own.udp, '127.0.0.1'), made;
};
const resolver = () => {
    const made = new (get('dns').promises.Resolver)({ tries: 1 });
    return made.setServers([`127.0.0.1:${own.udp}`]), made;
};
"""


def unguarded(func):
    """Past the staging's guards, and out of the `vm` context. What it returns is the report's `endless`."""
    func = f"""const process = Buffer.constructor('return process')(), get = process.getBuiltinModule;
    const endless = JSON.stringify(await (async () => {{ {func} }})());
    node.warn(`piece ${{JSON.stringify({{ records: [{{}}], endless }})}}`);
    node.warn('end');"""
    return Staged([tab("t1", "Escape")], row(injects(), code(func)), reporter="n1", starter="n0")


async def returned(sandbox, func):
    result = await sandbox.run(unguarded(func))
    assert result.report, result.errors
    return json.loads(result.report.endless)


# Those that another file's tests keep for the whole session.
OTHERS = set()


@pytest.fixture(scope="module", autouse=True)
def _others():
    OTHERS.update(sandboxes())


def sandboxes():
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found += [child] * any(part.endswith("sandbox.js") for part in child.cmdline())
    return [each for each in found if each not in OTHERS]


@pytest.fixture(scope="module", autouse=True)
def _programs():
    programs.sandbox_programs(CACHE)


@pytest.fixture
def copied_seal(tmp_path, monkeypatch):
    """The seal of a copy that is used from here on."""
    folder = shutil.copytree(sandbox_process.SCRIPT.parent, tmp_path / "copy")
    monkeypatch.setattr(sandbox_process, "SCRIPT", folder / "sandbox.js")
    return folder / "seal.js"


class NameServer(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, sender):
        question = query[12 : query.index(b"\0", 12) + 5]
        header, address = "8180 0001 0001 0000 0000", "c00c 0001 0001 00000000 0004 7f000001"
        self.transport.sendto(query[:2] + bytes.fromhex(header) + question + bytes.fromhex(address), sender)


@pytest.fixture
async def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "file.js").write_text("require('worker_threads').parentPort?.postMessage(1);")
    (folder / "link").symlink_to(folder / "file.js")
    (folder / "program").write_text(f"#!/bin/sh\n: > {folder}/ran\n")
    (folder / "program").chmod(0o700)
    library = next((programs.SANDBOX_NODE.fetch(CACHE).parents[1] / "lib").glob("libz.*"))
    names, _ = await asyncio.get_running_loop().create_datagram_endpoint(NameServer, ("127.0.0.1", 0))
    with (
        contextlib.closing(names),
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX) as unix,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={}) as program,
    ):
        yield {
            "folder": folder,
            "file": str(folder / "file.js"),
            "program": str(folder / "program"),
            "library": str(shutil.copy(library, folder / "library")),
            "pid": program.pid,
            "tcp": tcp.getsockname()[1],
            "udp": names.get_extra_info("sockname")[1],
            "unix": unix.getsockname(),
            "free": [free_port(), free_port()],
        }


async def succeeding(own):
    """Node.js aborts at some refusals, which leaves no report."""
    done, given = [], f"const own = {json.dumps(own, default=str)}; {HELPERS}"
    async with contextlib.aclosing(Sandbox(CACHE, reuse=True)) as sandbox:
        for name, attempt in ATTEMPTS.items():
            result = await sandbox.run(
                unguarded(f"{given} try {{ await ({attempt}); }} catch {{ return 0; }} return 1;")
            )
            done += [name] if result.report and result.report.endless == "1" else []
    return done


async def test_no_file_socket_or_process_is_within_reach(own):
    before = sorted(own["folder"].iterdir())
    assert await succeeding(own) == []
    assert sorted(own["folder"].iterdir()) == before


async def test_each_attempt_succeeds_without_the_seal(own, copied_seal):
    copied_seal.write_text("module.exports = { prepare() {}, seal() {} };")
    assert await succeeding(own) == list(ATTEMPTS)


@linux
async def test_it_holds_no_variable_file_or_socket_and_ends_with_a_cancelled_run(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up")
    with (tmp_path / "open").open("w") as inheritable:
        os.set_inheritable(inheritable.fileno(), True)
        sandbox = Sandbox(CACHE, reuse=True)
        variables = await returned(sandbox, "return Object.keys(process.env);")
    [process] = sandboxes()
    held = [str(each.readlink()) for each in Path(f"/proc/{process.pid}/fd").iterdir()]
    running = asyncio.create_task(sandbox.run(unguarded("while (true);")))
    await asyncio.sleep(0)
    running.cancel()
    await asyncio.wait([running])
    assert set(variables) <= {"TZ", "LANG", "LC_ALL", "WITHOUT_IO_URING"}
    assert {each.partition(":[")[0] for each in held} <= {"pipe", "anon_inode", "/dev/null", "/dev/urandom"}
    assert "anon_inode:[io_uring]" not in held
    assert not process.is_running()


@linux
async def test_where_the_seal_does_not_hold_nothing_runs_and_doctor_says_why(copied_seal, tmp_path):
    settings = Settings(cache_dir=CACHE, rehearsal=True)
    assert (await checks.sandbox(settings)).state == "ok"
    copied_seal.write_text(copied_seal.read_text().replace("filter(ONLY_COMPUTE);", ""))
    result = await checks.sandbox(settings)
    assert (result.state, "could still read a file" in result.detail) == ("failed", True)
    with pytest.raises(NotRehearsed, match="no_sandbox"):
        await Sandbox(CACHE).run(unguarded(f"get('fs').writeFileSync('{tmp_path}/ran', '');"))
    assert not (tmp_path / "ran").exists()


async def test_a_cache_without_the_programs_is_named(authors, tmp_path):
    assert "flowhand fetch" in await why_not_isolated(tmp_path)
    tried = await (await authors(None, cache_dir=tmp_path)).tries(flow(injects(), DEBUG))
    assert (tried["reason"], "flowhand fetch" in tried["message"]) == ("no_sandbox", True)


async def test_stock_nodes_subflows_and_time_zones_need_no_file(authors, production):
    zone = "new Date(0).toLocaleTimeString('de', { timeZone: 'Asia/Kolkata', timeStyle: 'short' })"
    moment = "$moment(0).tz('Asia/Tokyo').format('HH:mm')"
    steps = [
        (injects("<b>7</b>", "str"), {"type": "html", "tag": "b", "ret": "text", "as": "multi"}, "7"),
        (injects("<b>7</b>", "str"), {"type": "xml", "property": "payload"}, {"b": "7"}),
        (injects("b: 7", "str"), {"type": "yaml", "property": "payload"}, {"b": 7}),
        (injects("[7]", "str"), {"type": "json", "property": "payload"}, [7]),
        (injects("7", "str"), {"type": "csv", "spec": "rfc", "temp": "b", "multi": "one"}, {"b": 7}),
        (injects("7"), {"type": "template", "field": "payload", "template": "is {{payload}}"}, "is 7"),
        (injects("[7, 1]", "json"), {"type": "sort", "target": "payload", "targetType": "msg"}, [1, 7]),
        (injects(moment, "jsonata"), waits(5, "minutes"), "09:00"),
        # A regular expression gets a timeout, which is a thread.
        (injects(), code(f"msg.payload = {zone}.replace(/:/, 'h'); return msg;"), "05h30"),
        (injects("7"), {"type": "subflow:sf"}, 14),
    ]
    ends = {"in": [{"wires": [{"id": "s0"}]}], "out": [{"wires": [{"id": "s0", "port": 0}]}]}
    inside = row(code("msg.payload *= 2; return msg;"), prefix="s", z="sf")
    await Admin(production).deploy([{"id": "sf", "type": "subflow", "name": "Twice", **ends}, *inside])
    rows = [each for at, step in enumerate(steps) for each in row(*step[:2], DEBUG, prefix=f"r{at}n")]
    tried = await (await authors(None, cache_dir=CACHE)).tries(rows)
    assert [sent for _, sent in pairs(tried)] == [[(None, step[2])] for step in steps]
    assert sandboxes() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "harm",
    [
        "while (true);",
        "process.exit(1);",
        "process.abort();",
        "for (const all = []; ; ) all.push(new Array(1e6).fill(1));",
        "for (;;) get('fs').writeSync(1, JSON.stringify({ topic: 'beat', data: {} }) + '\\n');",
    ],
)
async def test_the_run_after_a_hang_or_crash_works(harm, monkeypatch):
    monkeypatch.setattr(sandbox_module, "_BLOCKED_SECONDS", 2)
    monkeypatch.setattr(sandbox_module, "MOST_BYTES", 2**20)
    async with contextlib.aclosing(Sandbox(CACHE, reuse=True)) as sandbox:
        assert (await sandbox.run(unguarded(harm))).report is None
        assert await returned(sandbox, "return 1;") == 1
    assert sandboxes() == []


@linux
@pytest.mark.slow
async def test_memory_is_limited_and_no_run_sees_another():
    sandbox = Sandbox(CACHE)
    func = "process.left = 1; try { Buffer.alloc(2 ** 30); } catch (error) { return error.name; }"
    assert await returned(sandbox, func) == "RangeError"
    assert await returned(sandbox, "return 'left' in process;") is False


@pytest.mark.parametrize(
    ("given", "rehearses", "wants_sandbox"),
    [
        ({}, False, True),
        ({"rehearsal": "on"}, True, True),
        ({"rehearsal": "OFF"}, False, False),
        ({"rehearsal_url": "http://scratch:1880"}, True, False),
        ({"rehearsal": "off", "rehearsal_url": "http://scratch:1880"}, False, False),
    ],
)
def test_the_settings_say_whether_and_where(given, rehearses, wants_sandbox):
    settings = Settings(**given)
    assert (settings.rehearses, settings.wants_sandbox) == (rehearses, wants_sandbox)
