"""What flows that are built from steps, or changed by guided edits, do on a real Node-RED."""

import asyncio
import json

import aiohttp
import aiomqtt
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from pydantic import TypeAdapter

from flowhand.flows.changes import Change
from flowhand.flows.check import check
from flowhand.flows.edits import apply_changes
from flowhand.flows.fresh import new_id
from flowhand.flows.graph import Graph
from flowhand.flows.sketch.addresses import Known
from flowhand.flows.sketch.guided_edits import Edit, Revision
from tests.eval.task import change, listen, node, on_tab, publish
from tests.flows.test_sketch import HOME, PALETTE, built, changed, deployed_tab, sets
from tests.support.servers import Mosquitto, NodeRed

TRICKY = 'x", "unlock": "yes\\\n<b>&/'


def say(message=None):
    return {"do": "publish", "topic": "out", "message": message}


def when(operator, value, field="value"):
    return {"do": "if", "field": field, "is": operator, "value": value}


def field_case(field, shape):
    held = when(">", 35, field) | {"do": "stays", "amount": 0.01, "unit": "seconds"}
    steps = [when(">", 35, field), held, say(f"at {{{{{field}}}}}"), {"do": "take", "field": field}, say()]
    return steps, [shape(3), shape(40)], ["at 40", 40]


def formula_case(formula, payload, result):
    return [{"do": "compute", "formula": formula}, say('{"is": {{value}}}')], [payload], [{"is": result}]


# Steps, payloads, and all that is then published.
CASES = [
    ([say('{"text":"{{value}}"}')], [TRICKY, 7], [{"text": TRICKY}, {"text": "7"}]),
    ([say({"a": ["<{{value}}>"], "{{value}}": 1})], [TRICKY], [{"a": [f"<{TRICKY}>"], TRICKY: 1}]),
    (
        [say('{"v":{{value}}}')],
        [TRICKY, 2.5, [1], {"a": None}],
        [{"v": v} for v in (TRICKY, 2.5, [1], {"a": None})],
    ),
    ([say('{"v": [{{a}}, [{{b}}], {{c}}]}')], [{"a": [1, 2], "b": [3]}], [{"v": [[1, 2], [[3]], None]}]),
    ([say("new msg: {{value}} ${HOME}")], [TRICKY], [f"new msg: {TRICKY} ${{HOME}}"]),
    ([say("${HOME}")], [1], ["${HOME}"]),
    ([{"do": "compute", "formula": "{{PM2.5}} + 1"}, say()], [{"PM2.5": "1;x"}, {"PM2.5": 1}], ["1;x1", 2]),
    ([{"do": "convert", "from": "kW", "to": "W"}, say()], ["", "unavailable", None, 2], [2000]),
    ([{"do": "average", "amount": "２"}, say()], [4, "", None, 8], [4, 6]),
    ([when(">", "21,5"), say()], [21.5, 21.6], [21.6]),
    ([when(">", "２５"), say()], [3, 25, 100], [100]),
    ([when("<", "\u22121.234,5"), say()], [-2, -1235], [-1235]),
    ([when("==", "21,5"), say()], [21, 21.5, "21,5"], [21.5, "21,5"]),
    ([when("==", '"1.100"', "fw"), say("{{fw}}!")], [{"fw": v} for v in ("1.1", 1100, "1.100")], ["1.100!"]),
    ([when("!=", "'1,100'", "fw"), say("{{fw}}!")], [{"fw": v} for v in ("1,100", "1,1")], ["1,1!"]),
    ([when("==", '"1.100"'), say("yes")], ["1100", "1.100"], ["yes"]),
    formula_case("{{PM2.5}} + {{PM10}}", {"PM2.5": "1", "PM10": " 2,5"}, 3.5),
    formula_case("value + 1", '"2"', 3),
    formula_case('value.a + value["b"] + ({{a}} ?? 0) + " W"', {"a": "1", "b": "2"}, "4 W"),
    formula_case("{{a}} > {{b}}", {"a": "10", "b": "9"}, True),
    formula_case('{{a}} + "/" + {{b}} + {{b}}', {"a": "1.10", "b": "07"}, "1.10/0707"),
    formula_case("Math.abs({{a}}) + {{b}} + {{b}}.length", {"a": -1, "b": "007"}, 11),
    formula_case("{{a}} + {{b}}", {"a": "007", "b": "Ä"}, "007Ä"),
    formula_case('"é" + value.split(";").reduce((a, b) => a + b)', "1;2;3", "é6"),
    formula_case("value.slice(0, 1) + value.slice(2)", "1:2", "12"),
    formula_case("{{a}} + {{b}}", {"a": "on", "b": ""}, "on"),
    ([say("<t>{{value}}</t>")], ["a</t><u>&"], ["<t>a&lt;/t&gt;&lt;u&gt;&amp;</t>"]),
    ([say('<s:t v="{{value}}"/>')], ['a" b="'], ['<s:t v="a&quot; b=&quot;"/>']),
    ([say("<t><![CDATA[{{value}}]]></t>")], ["&]]>"], ["<t><![CDATA[&]]]]><![CDATA[>]]></t>"]),
    ([say("<{{value}}>1</{{value}}>")], ["a b", "a"], ["<a>1</a>"]),
    (
        [say("air,room={{room}} t={{t}}")],
        [{"room": room, "t": 1} for room in ("", "a\nb", "a\\", "a b,c=d")]
        + [{"room": "a"}, *({"room": "a", "t": t} for t in ("-2.5", True, "1,x=2"))],
        [r"air,room=a\ b\,c\=d t=1", *(f"air,room=a t={t}" for t in ("-2.5", "true", '"1,x=2"'))],
    ),
    (
        [say('{{m}} s="a {{s}}",{{m}}={{n}}i {{n}}\nb n={{n}}')],
        [{"m": "a =", "s": '"\\\n', "n": n} for n in ("1 2", 3)],
        [r'a\ = s="a \"\\\n",a\ \==3i 3' + "\nb n=3"],
    ),
    *(
        ([say(text % "{{value}}")], [TRICKY], [text % TRICKY])
        for text in ("Alarm level=%s", "a=%s&b=1", "1 < %s > 0", "Hi, it is t=%s", "[%s] hot")
    ),
    field_case("PM2.5", lambda v: {"PM2.5": v, "PM2": 99}),
    field_case("SDS0X1.PM2.5", lambda v: {"SDS0X1": {"PM2.5": v}}),
    field_case("v1.2.PM2.5", lambda v: {"v1.2": {"PM2.5": v}}),
    field_case("a.b", lambda v: {"a": {"b": v}}),
    field_case("a.1.b", lambda v: {"a": [{"b": 99}, {"b": v}]}),
    field_case("a[0].in", lambda v: {"a": [{"in": v}]}),
    *(
        field_case(name, lambda v, name=name: {name: v})
        for name in ("Power [W]", "in-side", "温度", "Außen °C", "it's", "a\"b'c`d", "last msg", "No.", "1")
    ),
]


@pytest.fixture(scope="module", params=[5, pytest.param(4, marks=pytest.mark.slow)])
def servers(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with Mosquitto(folder / "broker") as broker, NodeRed(folder / "red", request.param) as red:
        yield red, broker


class Site:
    def __init__(self, red, broker, client, http):
        self.red, self.broker, self.client, self.http = red, broker, client, http

    async def deploy(self, *flows, **broker):
        """Returns what the flows published until the subscription that is made last was seen to work."""
        ping, pong = new_id(), new_id()
        echo = [{"id": "echo", "type": "tab"}, listen("e1", ping, "e2"), publish("e2", pong)]
        nodes = [each for flow in flows for each in flow if each != HOME]
        assert [each for each in check(nodes, PALETTE, deployed=[HOME]) if each.severity == "error"] == []
        nodes += [echo[0], *(each | {"z": "echo", "x": 1, "y": 1} for each in echo[1:])]
        nodes.append(HOME | {"broker": "127.0.0.1", "port": self.broker.port, **broker})
        (await self.http.post(f"{self.red.url}/flows", json=nodes)).release()
        await self.client.subscribe([(pong, 1), ("out/#", 1)])
        await self.client.publish(ping, "?", retain=True)
        early = []
        while (heard := await self.heard(1)) != [(pong, "?")]:
            early += heard
        await self.client.unsubscribe(pong)
        return early

    async def send(self, topic, *payloads, retain=False):
        for each in payloads:
            await self.client.publish(topic, each if isinstance(each, str) else json.dumps(each), 1, retain)

    async def heard(self, count):
        async with asyncio.timeout(30):
            received = [await anext(self.client.messages) for _ in range(count)]
        return [(str(each.topic), decoded(each.payload.decode())) for each in received]


def decoded(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def flow(topic, *steps):
    return built({"do": "on_mqtt", "topic": topic}, *steps).nodes


@pytest.fixture
async def site(servers):
    red, broker = servers
    async with aiomqtt.Client("127.0.0.1", broker.port) as client, aiohttp.ClientSession() as http:
        yield Site(red, broker, client, http)


async def test_messages_numbers_and_fields(site):
    def numbered(at, steps):
        return [step | {"topic": f"out/{at}"} if "topic" in step else step for step in steps]

    await site.deploy(*(flow(f"in/{at}", *numbered(at, steps)) for at, (steps, *_) in enumerate(CASES)))
    for at, (_, payloads, _) in enumerate(CASES):
        await site.send(f"in/{at}", *payloads)
    wanted = [(f"out/{at}", each) for at, (*_, outputs) in enumerate(CASES) for each in outputs]
    assert sorted(await site.heard(len(wanted)), key=repr) == sorted(wanted, key=repr)


async def test_a_state_that_ends_is_not_reported_though_an_if_comes_first(site):
    held = when("==", "open") | {"do": "stays", "amount": 1, "unit": "seconds"}
    await site.deploy(flow("in/+", when("==", "open"), held, say("{{topic}}")))
    await site.send("in/front", "open", "closed")
    await site.send("in/garage", "open")
    assert await site.heard(1) == [("out", "in/garage")]


async def test_a_value_fills_one_level_of_a_topic(site):
    await site.deploy(flow("in/+", say("from {{topic}}") | {"topic": "out/{{room}}/{{topic}}"}))
    await site.send("in/a", {"floor": 1}, {"room": "Küche 1"}, {"room": "a/#+\n"})
    assert await site.heard(2) == [("out/Küche 1/in/a", "from in/a"), ("out/a%2F%23%2B%0A/in/a", "from in/a")]


async def test_a_value_stays_one_part_of_a_url(site):
    asked = asyncio.Queue()

    async def note(request):
        asked.put_nowait((request.url.raw_path, dict(request.query), await request.text()))
        return web.Response()

    async with RawTestServer(note) as api:
        url = f"http://127.0.0.1:{api.port}"
        post = {
            "do": "request",
            "method": "POST",
            "url": url + "/at/{{id}}?v={{PM2.5}}",
            "message": "{{id}}!",
        }
        old = deployed_tab(
            listen("a", "in/b", "b"), node("b", "http request", "", url=f"{url}/set", method="GET")
        )
        revision = Revision(old[2:], Graph(old), PALETTE)
        revision.apply(Edit(**sets("http_request.url", url + "/set?v={{value}}")), Known([], old))
        await site.deploy(flow("in/a", post), changed(old, revision.changes()))
        async with asyncio.timeout(30):
            await site.send("in/a", {"id": "..", "PM2.5": 1}, {"id": "a"}, {"id": "../ü?", "PM2.5": "1&x=2#"})
            assert await asked.get() == ("/at/..%2F%C3%BC%3F", {"v": "1&x=2#"}, "../ü?!")
            await site.send("in/b", TRICKY)
            assert await asked.get() == ("/set", {"v": TRICKY}, "")


@pytest.mark.slow
async def test_a_fetch_that_fails_sends_nothing_on(site):
    async def answer(request):
        if request.path == "/cut":
            request.transport.close()
        return web.json_response(request.path, status=200 if request.path == "/fine" else 500)

    async with RawTestServer(answer) as api:
        fetch = {"do": "request", "url": f"http://127.0.0.1:{api.port}/{{{{value}}}}"}
        await site.deploy(flow("in/a", fetch, say()))
        for _ in range(2):
            await site.send("in/a", "cut", "broken", "fine")
            assert await site.heard(1) == [("out", "/fine")]


async def test_a_request_says_what_its_body_is(site):
    form, value, asked = "application/x-www-form-urlencoded", "1&x=<é +", asyncio.Queue()
    encoded, escaped = "1%26x%3D%3C%C3%A9%20%2B", "<t>1&amp;x=&lt;é +</t>"
    cases = [
        ("/", "a={{v}}&b={{none}}", form, f"a={encoded}&b="),
        ("/", "a={{v}}", form, f"a={encoded}"),
        ("/", "a=1&b=2", form, "a=1&b=2"),
        ("/", "t={{v}} °C", None, f"t={value} °C"),
        ("/", "<t>{{v}}</t>", "application/xml", escaped),
        ("/", '{"a": 1}', "application/json", '{"a": 1}'),
        ("/write?db=a", "air t={{v}}", "text/plain", f'air t="{value}"'),
    ]

    async def note(request):
        asked.put_nowait((request.headers.get("content-type"), await request.text()))
        return web.Response()

    async with RawTestServer(note) as api:

        def post(message, path="/"):
            url = f"http://127.0.0.1:{api.port}{path}"
            return {"do": "request", "method": "POST", "url": url, "message": message}

        own = {"do": "code", "code": 'msg.headers = {"Content-Type": "text/xml"};'}
        old = [HOME, *flow("in/edited", post("<t>1</t>"))]
        revision = Revision(old[2:], Graph(old), PALETTE)
        revision.apply(Edit(**sets("change.message", "a={{v}}")), Known([], old))
        edits = TypeAdapter(list[Change]).validate_python(revision.changes())
        await site.deploy(
            *(flow(f"in/{at}", post(message, path)) for at, (path, message, *_) in enumerate(cases)),
            flow("in/set", {"do": "set", "message": "a={{v}}"}, post(None)),
            flow("in/own", own, post("<t>{{v}}</t>")),
            apply_changes(old, old[1]["id"], edits, PALETTE).nodes,
        )
        wanted = {at: case[2:] for at, case in enumerate(cases)} | {"own": ("text/xml", escaped)}
        wanted |= dict.fromkeys(("set", "edited"), (form, f"a={encoded}"))
        async with asyncio.timeout(30):
            for at, sent in wanted.items():
                await site.send(f"in/{at}", {"v": value})
                assert await asked.get() == sent


async def test_a_response_says_what_it_is(site):
    text = "<i>\"&'"
    cases = [
        ("Got {{a}}", "text/plain", f"Got {text}"),
        ("{{a}}", "text/plain", text),
        (None, "application/json", {"a": text}),
        ('{"got": "{{a}}"}', "application/json", {"got": text}),
        ("<p>{{a}}</p>", "text/html", "<p>&lt;i&gt;&quot;&amp;&#39;</p>"),
    ]
    await site.deploy(
        *(
            built({"do": "on_http", "path": f"/{at}"}, {"do": "respond", "message": message}).nodes
            for at, (message, *_) in enumerate(cases)
        )
    )
    for at, (_, kind, body) in enumerate(cases):
        async with site.http.get(f"{site.red.url}/{at}", params={"a": text}) as response:
            assert (response.content_type, decoded(await response.text())) == (kind, body)


async def test_an_edit_fills_in_placeholders_as_a_step_does(site):
    template = node("b", "template", "c", field="payload", template="Hello")
    old = deployed_tab(listen("a", "in/a", "b"), template, publish("c", "out/a"))
    old += on_tab([node("d", "http in", "e", url="/hi", method="get"), change("e", "Hi", "f")])
    old += on_tab([node("f", "http response")])
    revision = Revision(old[2:], Graph(old), PALETTE)
    page = sets("change.message", "<p>{{who}}</p>")
    for edit in (sets("template.message", "Hello {{who}}"), sets("mqtt_out.topic", "out/{{who}}"), page):
        revision.apply(Edit(**edit), Known(["out/{{who}}"], old))
    await site.deploy(changed(old, revision.changes()))
    await site.send("in/a", {"who": "A&B/"})
    assert await site.heard(1) == [("out/A&B%2F", "Hello A&B/")]
    async with site.http.get(f"{site.red.url}/hi", params={"who": "<i>"}) as response:
        assert await response.text() == "<p>&lt;i&gt;</p>"
