"""Which async errors end Node-RED."""

import os
import re
import time

import pytest

from flowhand.flows.check import check
from tests.flows.drafts import STOCK, TAB, function, node
from tests.support.servers import NodeRed

# E stands for a new error.
FATAL = [
    "Promise.reject(E); return msg",
    "try { Promise.reject(E) } catch (e) {} return msg",
    "if (!msg.ok) void Promise.reject(E)",
    "const p = Promise.reject(E); return msg",
    "msg.payload = Promise.reject(E); return msg",
    "async function go() { throw E } go(); return msg",
    "const go = async () => { if (!msg.ok) throw E }; try { go() } catch (e) {}",
    "(async () => { throw E })()",
    "(async function () { await Promise.reject(E) })()",
    "function no() { throw E } (async () => { no() })()",
    "function no() { return Promise.reject(E) } no()",
    "(async () => { try { return Promise.reject(E) } catch (e) {} })()",
    "(async () => { try { throw E } finally { node.done() } })()",
    "(async () => { try { JSON.parse('') } catch (e) { throw E } })()",
    "new Promise((keep, fail) => setTimeout(() => fail(E), 1))",
    "new Promise(() => { throw E })",
    "Promise.resolve().then(() => { throw E })",
    "Promise.resolve().then(() => { throw E }, () => {})",
    "Promise.reject(1).catch(() => { throw E })",
    "Promise.reject(E).finally(() => {})",
    "const p = Promise.reject(E); p.then(() => {})",
    "Promise.all([1, Promise.reject(E)])",
    "setTimeout(async () => { throw E }, 1)",
    "setTimeout(() => Promise.reject(E), 1)",
    "async function tick() { throw E } setTimeout(tick, 1)",
    "[1].forEach(async () => { throw E })",
    "[1].map(async () => { throw E })",
    "const pump = { async go() { throw E } }; pump.go()",
    "class Pump { async go() { throw E } } new Pump().go()",
]
HARMLESS = [
    "throw E",
    "return Promise.reject(E)",
    "await Promise.reject(E)",
    "const p = Promise.reject(E); await p",
    "Promise.reject(E).catch(e => node.warn(e))",
    "Promise.reject(E).then(() => {}, e => node.warn(e))",
    "async function go() { throw E } await go()",
    "async function go() { throw E } return go()",
    "async function go() { throw E } go().catch(node.error)",
    "async function unused() { throw E } return msg",
    "(async () => { try { throw E } catch (e) { node.warn(e) } })()",
    "(async () => { try { await Promise.reject(E) } catch (e) {} })()",
    "setTimeout(() => { throw E }, 1)",
    "await Promise.all([1].map(async () => { throw E }))",
    "Promise.allSettled([Promise.reject(E)])",
    "Promise.resolve().catch(() => { throw E })",
    "const pump = { async send() { throw E } }; node.send(msg)",
]
PARTS = [("initialize", FATAL[0].removesuffix("msg"), True), ("initialize", HARMLESS[1], False)]
CASES = [*(("func", code, code in FATAL) for code in (*FATAL, *HARMLESS)), *PARTS]


def with_code(part, code, key="f"):
    return function("return msg") | {"id": key, part: re.sub(r"\bE\b", f"new Error('{key}')", code)}


def severities(part, code):
    findings = check([TAB, with_code(part, code)], STOCK)
    return {finding.severity for finding in findings if finding.code == "unhandled_rejection"}


@pytest.mark.parametrize(("part", "code", "fatal"), [*CASES, ("finalize", HARMLESS[1], True)])
def test_a_rejection_that_nothing_waits_for_is_an_error(part, code, fatal):
    assert severities(part, code) == ({"error"} if fatal else set())


@pytest.mark.parametrize(
    "code",
    [
        "lib.read().then(value => node.send({ value }))",
        "(async () => { msg.payload = await lib.read(); node.send(msg) })()",
        "setInterval(async () => node.send(JSON.parse(flow.get('a'))), 9)",
    ],
)
def test_one_that_depends_on_other_code_is_a_warning(code):
    assert severities("func", code) == {"warning"}


def test_long_chains_and_recursion_end():
    assert severities("func", "async function a() { await a(); return a() } a()") == set()
    assert severities("func", "Promise.resolve()" + ".then(() => 1)" * 100 + ".catch(f)") == set()


def wait_for(server, line):
    deadline = time.monotonic() + 60
    while line not in server.log:
        assert time.monotonic() < deadline, server.log
        time.sleep(0.05)


@pytest.mark.slow
def test_node_red_exits_at_a_rejection(tmp_path):
    with NodeRed(
        tmp_path, flows=[TAB, node("go", "inject", "f", once=True, onceDelay=2), with_code("func", FATAL[0])]
    ) as server:
        assert server.process.wait(60) == 1


@pytest.mark.slow
def test_these_are_the_forms_that_node_red_leaves_unhandled(tmp_path):
    """A listener notes each one in place of the exit, so that one start tries them all."""
    nodes = [with_code(part, code, f"<{at}>") for at, (part, code, _) in enumerate(CASES)]
    nodes.append(with_code("func", "setTimeout(() => node.warn('all tried'), 500)"))
    start = node("go", "inject", *(each["id"] for each in nodes), once=True)
    server = NodeRed(tmp_path, flows=[TAB, start, *nodes])
    (tmp_path / "note.js").write_text(
        "process.on('unhandledRejection', e => console.log('fatal', e.message))"
    )
    server.variables = os.environ | {"NODE_OPTIONS": "--require ./note.js"}
    with server:
        wait_for(server, "all tried")
    unhandled = [case for at, case in enumerate(CASES) if f"fatal <{at}>" in server.log]
    assert unhandled == [case for case in CASES if case[2]]
