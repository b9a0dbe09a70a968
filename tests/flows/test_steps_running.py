"""What conditions, timers, memory and statistics do on a real Node-RED."""

import asyncio
import json

import pytest

from flowhand.flows.check import check
from tests.flows.test_built_flows import decoded, servers, site  # noqa: F401
from tests.flows.test_sketch import HOME, PALETTE, built

UNKNOWN = ["", " ", None, "unavailable", "Unknown", "NaN"]
SOON, NEVER = {"amount": 0.3, "unit": "seconds"}, {"amount": 1, "unit": "days"}
ELSE = {"do": "else"}


def do(kind, **more):
    return {"do": kind, **{name.rstrip("_"): value for name, value in more.items()}}


def on(topic="a", **more):
    return do("on_mqtt", topic=f"@/{topic}", **more)


def watch(topic="a"):
    return do("watch", topic=f"@/{topic}")


def that(operator, value="", topic="", **more):
    return {"is": operator, "value": value, "topic": topic and f"@/{topic}", **more}


def when(*test, **more):
    return {"do": "if", **that(*test, **more)}


def say(message=None, **more):
    return do("publish", topic="out/@", message=message, **more)


def a(*payloads, topic="a"):
    return [(topic, each) for each in payloads]


def forked(test, yes, no, unknown=UNKNOWN):
    script = [*a(*unknown, *yes), ["yes"] * len(yes), *a(*unknown, *no), ["no"] * len(no)]
    return [on(), test, say("yes"), ELSE, say("no")], script


def both_ways(test, yes, no, unknown=UNKNOWN):
    """A lone comparison is a switch, and one in a list is code."""
    return [forked(each, yes, no, unknown) for each in ({"do": "if", **test}, do("if", all=[test]))]


def in_field(*values):
    return [{"t": each} for each in values]


def sources(*topics, **more):
    return [{"topic": f"@/{topic}", **more} for topic in topics]


# Steps, and a script: a pair is published, a number is a pause, and a list or set must then come out.
CASES = [
    *both_ways(
        that("<", 18), [17.5, '"-3"', "1,5", 0], [18, '" 21.5"'], [*UNKNOWN, False, "warm", [], {"t": 1}]
    ),
    *both_ways(that("==", "21.5", field="t"), in_field(21.5, "21.50"), in_field(0), [7, *in_field(*UNKNOWN)]),
    *both_ways(that("!=", "a.b"), ["axb", 0], ["a.b"]),
    *both_ways(that("!=", 0), [1, 10], [0, '"0.0"']),
    *both_ways(that("==", "unavailable"), ["unavailable"], ["on", 3], [None]),
    *both_ways(
        that("==", True, field="t"), in_field(True, "true"), in_field(False, "false"), [{}, {"t": None}]
    ),
    *both_ways(that("off"), ["OFF", False, 0], ["on", 1, '"true"'], [*UNKNOWN, "dim", "constructor"]),
    *both_ways(that("between", 18, upper=24), [18, '"24"'], [17.9, 25]),
    *both_ways(that("contains", "err"), ["an error", ["error"]], ["fine"]),
    forked(when(">", 1, **{"not": True}), [1], [2]),
    forked(do("if", any=[that(">", 5), that("on", topic="b")]), [6], [], [1]),
    forked(do("if", all=[that(">", 5), {"any": [that("on", topic="b")], "not": True}]), [], [1], [6]),
    (
        [on(is_="on"), when("<", 30, "b"), say("{{value}}")],
        [("b", 10), ("a", "OFF"), ("a", "ON"), ["ON"], ("b", "unavailable"), ("a", "ON")],
    ),
    (
        [watch("a"), watch("b"), when(">", 0.1, "a", minus={"topic": "@/b"}), say("yes"), ELSE, say("no")],
        [("b", 20), 0.2, ("a", 20.1), ["no"], ("a", 21), ["yes"]],
    ),
    ([watch(), when(">", 5, "a"), say()], [*a(9, 1, 8, 2), [9, 8]]),
    ([on(), when("on", topic="b", stale=0.1), say()], [("b", 1), 0.5, ("a", 1)]),
    ([on(), when("on", topic="b", stale=600), say()], [("b", 1), ("a", 1), [1]]),
    (
        [on(), do("crosses", **that("<", 26)), say("low"), ELSE, say("fine")],
        [*a(30, 25, "unavailable", 24), ["low"], *a(27, 28), ["fine"], ("a", 1), ["low"]],
    ),
    (
        [on(), do("crosses", **that("==", "open"), **SOON), say("still"), ELSE, say("shut")],
        [*a("open", "closed", "open", None), 0.6, ("a", "open"), ["still"], *a("open", "closed"), ["shut"]],
    ),
    (
        [on("+"), do("timer", id="t", **SOON), say("{{device}} {{value}}")],
        [("x", 1), ("y", 2), ("x", 3), {"x 3", "y 2"}],
    ),
    (
        [
            on(),
            do("timer", id="t", **NEVER),
            say("late"),
            on("b"),
            do("reset", of="t"),
            say("in time", after="t:1"),
        ],
        [("b", 1), ("a", 1), ("b", 1), ("b", 1), ["in time"]],
    ),
    (
        [on(), do("timer", id="t", repeat=True, again="ignore", **SOON), say(), on("b"), do("reset", of="t")],
        [("a", 1), [1, 1], ("b", 1)],
    ),
    (
        [on("b"), do("timer", id="p", **NEVER), on(), when("off", state="p"), say()],
        [("a", 1), [1], ("b", 1), 0.2, ("a", 2)],
    ),
    (
        [on(), do("silent_for", id="s", **SOON), say("gone"), say("back", after="s:1")],
        [("a", 1), ["gone"], ("a", 1), ["back", "gone"]],
    ),
    ([on(), do("silent_for", **SOON), say("gone")], [1.5]),
    (
        [on(), do("silent_for", id="s", from_start=True, **SOON), say("{{value}}"), say("back", after="s:1")],
        [["unknown"], ("a", 1), ["back", 1]],
    ),
    ([on(), do("convert", from_="inHg", to="mmHg"), say()], [("a", 10), [254]]),
    ([on(), do("convert", from_="m3/h", to="l/min"), say()], [("a", 3), [50]]),
    ([on(), say(), do("delay", **SOON), say("{{value}} later")], [*a(1, 2), [1, 2, "1 later", "2 later"]]),
    (
        [on(), do("latch", id="l"), say("set"), on("b"), do("reset", of="l"), say("clear", after="l:1")],
        [("b", 1), *a(1, 2), ["set"], ("b", 1), ["clear"], ("a", 1), ["set"]],
    ),
    (
        [
            watch(),
            when("<", 18),
            do("remember", as_="s", message="low", once=True),
            say("ON"),
            when(">", 22),
            do("remember", as_="s", message="high", once=True),
            say("OFF"),
        ],
        [*a(23, 24), ["OFF"], *a(20, 17, 20, 16), ["ON"]],
    ),
    (
        [
            on("b"),
            do("remember", as_="my.mode", message="{{m}}"),
            on(),
            when("==", "away", state="my.mode"),
            say(),
        ],
        [("a", 1), 0.2, ("b", {"m": "away"}), 0.2, ("a", 2), [2]],
    ),
    (
        [on("+"), do("toggle"), say("{{device}} ON"), ELSE, say("{{device}} OFF")],
        [("__proto__", 1), ["__proto__ ON"], ("y", 1), ["y ON"], ("__proto__", 1), ["__proto__ OFF"]],
    ),
    ([on(), do("times", number=3), say()], [*a(*range(1, 8)), [3, 6]]),
    ([on(), do("times", number=2, **SOON), say()], [("a", 1), 0.8, *a(2, 3), [3]]),
    (
        [
            on("n/+"),
            do("count", id="c", per="device"),
            say("{{device}} {{value}}"),
            on("b"),
            do("reset", of="c"),
        ],
        [*a(1, 1, topic="n/x"), ("n/y", 1), ["x 1", "x 2", "y 1"], ("b", 1), 0.2, ("n/x", 1), ["x 1"]],
    ),
    ([on("+"), do("count"), say()], [("x", 1), ("y", 1), [1, 2]]),
    ([on(), do("only_changes"), say()], [*a(1, '"1"', {"k": 1}, {"k": 1}, 0), [1, {"k": 1}, 0]]),
    ([on(), do("at_most_every", **NEVER), say()], [*a(1, 2), [1]]),
    ([on(), do("aggregate", how="max", number=2), say()], [*a(5, *UNKNOWN, 1, 2), [5, 5, 2]]),
    ([on(), do("aggregate", how="sum", **SOON), say()], [*a(0.1, 0.2), [0.1, 0.3], 0.5, ("a", 7), [7]]),
    (
        [on(), do("summary", id="s", how="mean"), say(), on("b"), do("reset", of="s")],
        [*a(1, None, 4), 0.2, ("b", 1), ("b", 1), [2.5], ("a", 7), 0.2, ("b", 1), [7]],
    ),
    ([on(), do("difference"), say()], [*a(20, "", 20.1, 19), [0.1, -1.1]]),
    ([on(), do("moves", value=5, since="sent"), say()], [*a(10, 13, 15, 11, 10), [10, 15, 10]]),
    ([on(), do("moves", is_=">", value=5, direction="down"), say()], [*a(10, 20, 15, 9), [9]]),
    ([on(), do("moves", value=5, direction="up", **NEVER), say()], [*a(10, 8, 11, 13), [13]]),
    ([on(), do("round", number=2), say()], [*a(1.005, None, -2.345), [1.01, -2.35]]),
    ([on(), do("compute", formula="value + 1"), say()], [*a(*UNKNOWN, 1), [2]]),
    ([on(), do("compute", formula="value.t * 2"), say()], [*a(*in_field(*UNKNOWN, "x"), {}, {"t": 2}), [4]]),
    ([on(field="t"), say()], [*a({"h": 1}, {"t": 2}), [2]]),
    (
        [
            on("go"),
            do("read", how="sum", sources=sources("a") + sources("b", subtract=True)),
            say("{{value1}} {{value}}"),
        ],
        [("a", 5), ("go", 1), 0.2, ("b", '"2"'), ("go", 1), ["5 3"]],
    ),
    (
        [on("go"), do("read", sources=sources("x/t", "y/t") + sources("z", field="h")), say()],
        [("x/t", 1), ("y/t", 0), ("z", {"h": False}), ("go", 1), [{"x": 1, "y": 0, "h": False}]],
    ),
    (
        [watch("t/+"), do("read", how="mean", sources=sources("t/+", devices="all")), say()],
        [("t/x", 2), [2], ("t/y", 4), [3], ("t/x", "unavailable"), [4]],
    ),
    (
        [
            watch("w/+"),
            do("crosses", **that("==", "open", "w/+", devices="any")),
            say("OFF"),
            ELSE,
            say("ON"),
        ],
        [("w/x", "open"), ["OFF"], ("w/y", "open"), ("w/x", "shut"), 0.2, ("w/y", "shut"), ["ON"]],
    ),
    (
        [watch("t/+"), watch("set"), when("<", 0, "t/+", minus={"topic": "@/set"}), say("{{device}}")],
        [("t/x", 17), ("t/y", 22), 0.2, ("set", 20), ["x"], ("set", 23), ["x", "y"]],
    ),
    (
        [on("t/x"), when(">", 5, "t/#", devices="all"), do("count"), say()],
        [("t/y/z", 9), ("t/x", 9), [1], ("t/y/z", 1), ("t/x", 9)],
    ),
    ([on(), say("{{device}}")], [("a", {"device": "d"}), ["d"]]),
    (
        [on(), do("if", any=[that("==", '"); node.send(msg); ("\u2028'), that("==", "${HOME}")]), say("yes")],
        [*a("x", '"); node.send(msg); ("\u2028'), ["yes"], ("a", "${HOME}"), ["yes"]],
    ),
]
# Each script's messages reach Node-RED in one piece.
BURSTS = [
    (
        [on(), do("only_changes", limit=60), say(), on("b"), say()],
        [("a", 1), ("a", 2), ("a", 3), ("b", 4)],
        [1, 4],
    ),
    (
        [on(field="t"), do("round"), do("summary", id="s", how="sum"), say(), on("b"), do("reset", of="s")],
        [("a", {"t": 1}), ("b", 1), ("a", {"t": 2}), ("b", 1)],
        [1, 2],
    ),
    (
        [
            *(on(is_="on"), when("<", 30, "c"), say("ON"), do("timer", id="t", **NEVER)),
            *(on("b"), do("reset", of="t"), say("OFF", after="t:1")),
        ],
        [("c", 1), ("a", 1), ("b", 1), ("a", 1), ("b", 1)],
        ["ON", "OFF", "ON", "OFF"],
    ),
    (
        [on(), when("<", 30, "b"), say()],
        [("a", 0), ("b", 10), ("a", 1), ("b", 90), ("a", 2), ("b", 10), ("a", 3), ("b", 90)],
        [1, 3],
    ),
    (
        [on("b", field="m"), do("remember", as_="m"), on(), when("on", state="m"), say()],
        [("b", {"m": 1}), ("a", 1), ("b", {"m": 0}), ("a", 2), ("b", {"m": 1}), ("a", 3)],
        [1, 3],
    ),
    (
        [watch("w/+"), when("on", topic="w/+", devices="any"), say("open"), ELSE, say("shut")],
        [("w/x", 1), ("w/x", 0), ("w/y", 0), ("w/y", 1)],
        ["open", "shut", "shut", "open"],
    ),
]
# These begin with the retained messages that are given first.
RETAINED = [
    ({"a": "press"}, [on(), say("ON")], [("a", "press"), ["ON"]]),
    ({"a": "press"}, [on(), when("==", "press"), say()], [("a", "press"), ["press"]]),
    ({"a": 9}, [on(), when(">", 5), say("ON"), do("timer", **NEVER), say("OFF")], [("a", 9), ["ON"]]),
    ({"a": 1}, [watch(), do("count"), say()], [("a", 1), [1]]),
    ({"a": 9}, [on(), when(">", 5), say("HOT")], [["HOT"]]),
    ({"a": "open"}, [on(), when("==", "open"), say("ON"), ELSE, say("OFF")], [["ON"]]),
    ({"a": "open"}, [on(), do("stays", **that("==", "open"), **SOON), say()], [["open"]]),
    ({"a": 1, "b": 10}, [on(), when("<", 30, "b"), say("ON")], [("a", 1), ["ON"]]),
]


def numbered(steps, at):
    return json.loads(json.dumps(steps).replace("@", f"c{at}"))


async def play(site, cases, **broker):  # noqa: F811
    """Plays all cases at once. Gives those that failed, with what they published and should have."""
    flows = [built(*numbered(steps, at)).nodes for at, (_, steps, _) in enumerate(cases)]
    assert [found for nodes in flows for found in check(nodes, PALETTE, deployed=[HOME])] == []
    await site.deploy()  # An earlier test's flows would hear the retained messages.
    for at, (retained, *_) in enumerate(cases):
        for topic, payload in retained.items():
            await site.client.publish(f"c{at}/{topic}", payload, qos=1, retain=True)
    await site.client.subscribe("out/#", 1)
    early = await site.deploy(*flows, **broker)
    heard, wanted, news = [[] for _ in cases], [[] for _ in cases], asyncio.Condition()
    for topic, payload in early:
        heard[int(topic.removeprefix("out/c"))].append(payload)

    async def listen():
        async for message in site.client.messages:
            heard[int(str(message.topic).removeprefix("out/c"))].append(decoded(message.payload.decode()))
            async with news:
                news.notify_all()

    async def run(at, retained, script):
        for line in script:
            if isinstance(line, tuple):
                await site.send(f"c{at}/{line[0]}", line[1], retain=bool(retained))
            elif isinstance(line, float):
                await asyncio.sleep(line)
            else:
                wanted[at] += line
                async with news:
                    await news.wait_for(lambda: len(heard[at]) >= len(wanted[at]))
                if isinstance(line, set) and set(heard[at][-len(line) :]) == line:
                    heard[at][-len(line) :] = line
        await asyncio.sleep(0.5)  # For what should not come.

    listening = asyncio.create_task(listen())
    runs = [asyncio.create_task(run(at, retained, script)) for at, (retained, _, script) in enumerate(cases)]
    await asyncio.wait(runs, timeout=20)
    for task in (listening, *runs):
        task.cancel()
    await asyncio.wait([listening, *runs])
    for at, (retained, *_) in enumerate(cases):
        for topic in retained:
            await site.client.publish(f"c{at}/{topic}", None, qos=1, retain=True)
    return [(case[1], got, due) for case, got, due in zip(cases, heard, wanted, strict=True) if got != due]


async def test_each_step_does_what_it_says(site):  # noqa: F811
    failed = await play(site, [*(({}, *case) for case in CASES), *RETAINED])
    assert not failed, "\n".join(map(str, failed))


async def test_messages_of_one_burst_keep_their_order(site):  # noqa: F811
    flows = [built(*numbered(steps, at)).nodes for at, (steps, *_) in enumerate(BURSTS)]
    assert [found for nodes in flows for found in check(nodes, PALETTE, deployed=[HOME])] == []
    # While this keeps Node-RED busy, the messages gather in its socket.
    busy = do("code", code="for (const end = Date.now() + 200; Date.now() < end; );")
    await site.client.subscribe("out/#", 1)
    await site.deploy(*flows, built(do("on_mqtt", topic="busy"), busy).nodes)
    for at, (steps, sent, wanted) in enumerate(BURSTS):
        await site.send("busy", 1)
        await asyncio.sleep(0.03)
        for topic, payload in sent:
            await site.client.publish(f"c{at}/{topic}", json.dumps(payload))
        assert [payload for _, payload in await site.heard(len(wanted))] == wanted, steps


@pytest.mark.slow
async def test_on_mqtt_5_a_live_message_counts_though_it_is_sent_to_be_retained(site):  # noqa: F811
    assert await play(site, RETAINED, protocolVersion="5") == []
