"""What keeps a proposal from the user, and what only earns a warning."""

import pytest

from tests.changes.site import Admin, setting, tab
from tests.rehearsal.flows import (
    DEBUG,
    above,
    code,
    flow,
    hears,
    injects,
    pairs,
    publishes,
    row,
    sets,
)

READING = [("air", '{"temperature":21.5,"battery":90}')]


def behind(*parts):
    return flow(hears("air"), *parts, publishes("out"))


@pytest.mark.parametrize(
    ("part", "real", "told"),
    [
        (code("msg.payload = msg.payload.data.t; return msg;"), READING, "reading 't'"),
        (code("msg.payload = temperature; return msg;"), [], "temperature is not defined"),
        (code("if (msg) throw new Error('boom'); return msg;"), [], "boom"),
        (code("msg.payload = msg.sensor.value; return msg;"), [], "reading 'value'"),
        (code("return msg;", initialize="null.x;"), [], "At the start"),
        (code("msg.payload = msg.payload * 2; return msg;"), READING, "got NaN"),
        (code("msg.payload = 'It is ' + msg.payload; return msg;"), READING, "got [object Object]"),
        (code("msg.payload = msg.payload.temp; return msg;"), READING, "got undefined"),
        (code("Promise.resolve().then(() => msg.a.b); return msg;"), READING, "promise with no catch"),
        (sets("msg.payload"), [], "got msg.payload in place of a value"),
        ({"type": "template", "field": "payload", "template": "{{payload.temp}} °C"}, READING, "looked for"),
        (above("payload.temp", 20), READING, "looked for msg.payload.temp"),
        (above("payload.temperature", 20), [("air", "25")], "looked for msg.payload.temperature"),
        (above("payload", 20), READING, "is an object"),
    ],
)
async def test_a_fault_is_told_with_its_node_and_its_message(author, part, real, told):
    author.real["air"] = real
    message = await author.is_told(author.tries(behind(part)))
    assert told in message
    assert "(n1)" in message or "(n2)" in message


@pytest.mark.parametrize(
    ("part", "real"),
    [
        (code("msg.payload = global.get('prices').now; return msg;"), READING),
        (code("for (const each of msg.payload.rooms) node.send({ payload: each.air.t });"), []),
        (code("if (msg.payload.battery > 50) return msg; node.error('low');"), [*READING, ("air", "{}")]),
        (code("node.error('Overheat'); return msg;"), READING),
        (
            code("if (msg.payload < 9) return msg; throw new TypeError('high');"),
            [("air", "1"), ("air", "10")],
        ),
        (code("msg.payload -= context.get('last'); return msg;"), [("air", "1")]),
        (above("payload.battery", 1), [("air", '{"battery_low":false}')]),
        (code("msg.payload = msg.payload.pin.toFixed(0); return msg;"), [("air", '{"pin":"[REDACTED]"}')]),
        (above("payload.action", 1), READING),
    ],
    ids=[
        "context of other flows",
        "a shape too hard to guess",
        "an error on purpose",
        "an alarm",
        "a check",
        "its own context",
        "a field with a like name",
        "a masked value",
        "a rare field",
    ],
)
async def test_what_may_well_work_in_production_is_proposed_with_a_warning(author, part, real):
    author.real["air"] = real
    tried = await author.tries(behind(part))
    assert tried["status"] == "warned"
    assert f"! {tried['warnings'][0]}" in author.lines


@pytest.mark.parametrize(
    "parts",
    [
        [
            hears("air"),
            {"type": "join", "mode": "custom", "build": "object", "key": "topic", "timeout": "5"},
            code("msg.payload = msg.payload.soil.t; return msg;"),
        ],
        [
            {"type": "http in", "method": "post", "url": "/in"},
            code("msg.payload = msg.req.cookies.id; return msg;"),
        ],
        [{"type": "udp in", "port": "9"}, code("msg.payload = msg.payload.readInt8(0); return msg;")],
    ],
    ids=["join", "cookies", "udp"],
)
async def test_what_a_probe_cannot_give_is_not_held_against_the_flow(author, parts):
    assert (await author.tries(flow(*parts, {"type": "http response"}), [("", {"t": 1})]))[
        "status"
    ] == "warned"


async def test_a_node_is_judged_only_by_messages_that_came_to_it(author):
    route = {"type": "switch", "property": "topic", "rules": [{"t": "eq", "v": "plant/temp", "vt": "str"}]}
    nodes = flow(hears("plant/#"), route | {"outputs": 1}, above("payload", 80), publishes("alarm"))
    examples = [("plant/pump", {"state": "ok"}), ("plant/temp", 90)]
    assert (await author.tries(nodes, examples))["status"] == "passed"


async def test_an_endpoint_that_loses_its_request_fails(author):
    nodes = row(
        {"type": "http in", "method": "get", "url": "/a"},
        code("return {payload: 1};"),
        {"type": "http response"},
    )
    assert "msg.res was lost" in await author.is_told(author.tries(nodes))


async def test_an_error_that_the_flow_catches_is_none(author):
    caught = row({"type": "catch"}, sets("failed"), publishes("errors"), prefix="m")
    tried = await author.tries([*flow(injects(), code("msg.a.b = 1; return msg;"), DEBUG), *caught])
    assert (tried["status"], pairs(tried)) == ("passed", [(1, [("errors", "failed")])])


@pytest.mark.parametrize(
    "func",
    [
        "let n = msg.payload; while (n != 0) n -= 2; return msg;",
        pytest.param(
            "for (;;) { try { node.send(msg); if (!msg) break; } catch {} }", marks=pytest.mark.slow
        ),
        pytest.param(
            "setTimeout(() => { while (msg.payload) msg.n = 1; }, 5); return msg;", marks=pytest.mark.slow
        ),
        pytest.param("while (msg.payload) await null; return msg;", marks=pytest.mark.slow),
        pytest.param(
            "const go = () => void Promise.resolve().then(go); go(); return msg;", marks=pytest.mark.slow
        ),
        pytest.param("/^(a+)+$/.test('a'.repeat(60) + '!'); return msg;", marks=pytest.mark.slow),
    ],
)
async def test_an_endless_loop_in_code_is_cut_off_and_the_next_rehearsal_runs(author, func):
    assert "endless loop" in await author.is_told(author.tries(flow(injects(), code(func), DEBUG)))
    assert pairs(await author.tries(flow(injects("7"), DEBUG))) == [(7, [(None, 7)])]


@pytest.mark.parametrize(
    "nodes",
    [
        flow(injects(), above("payload", 0), code("return msg;", wires=[["n1"]])),
        pytest.param(flow(hears("a/#"), above("payload", 0), publishes("a/b")), marks=pytest.mark.slow),
    ],
    ids=["wires", "broker"],
)
async def test_messages_that_go_round_are_cut_off(author, nodes):
    assert "went round in an endless loop" in await author.is_told(author.tries(nodes))


async def test_a_loop_that_ends_is_left_alone(author):
    step = code("let sum = 0; for (let n = 0; n < 3e6; n++) sum += n;\nmsg.payload += 1; return msg;")
    fork = above("payload", 5) | {"outputs": 2, "wires": [["n3"], ["n1"]]}
    fork["rules"] = [*fork["rules"], {"t": "else"}]
    assert pairs(await author.tries(flow(injects(), step, fork, DEBUG))) == [(1, [(None, 6)])]


async def test_an_old_fault_does_not_block_an_edit_but_a_new_one_does(author, production):
    broken = row(injects(), code("msg.a.b = 1; return msg;"), DEBUG, prefix="m")
    sound = row(injects('{"a":{"b":1}}', "json"), code("msg.payload = msg.payload.a.b; return msg;"), DEBUG)
    await Admin(production).deploy([tab("t1", "Hall"), *broken, *sound])
    tried = await author.edits(setting("n0", payload='{"a":{"b":2}}'))
    assert (tried["status"], "(m1)" in tried["warnings"][0]) == ("warned", True)
    told = await author.is_told(author.edits(setting("n0", payload="{}")))
    assert ("(n1)" in told, "(m1)" in told) == (True, False)
