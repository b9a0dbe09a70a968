"""What is HTTP's own. What it shares with the other ways in is in tests/ingress and tests/assistant."""

import asyncio
import json
import re
import uuid

import aiohttp
import jsonschema
import pytest
import pytest_asyncio

from flowhand.gateway.refusals import STATUS
from flowhand.gateway.routes import CALL_ROUTES
from flowhand.protocol.calls import CALLS
from flowhand.protocol.events import Token, encode
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store
from tests.support.gateway import Client
from tests.support.model import last_message, says
from tests.test_docs import page

pytestmark = pytest.mark.asyncio(loop_scope="module")

HMI = "https://hmi.example.org"
MOST_OPEN = 100
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def worker_settings():
    limits = {"http_max_open": MOST_OPEN, "max_payload_bytes": 50_000}
    return {"http_heartbeat_seconds": 0.1, "http_origins": f"{HMI}/", "approvers": "owner", **limits}


@pytest.fixture
def gateway(shared, shared_gateway):
    return shared_gateway


@pytest_asyncio.fixture(loop_scope="module")
async def ann(gateway):
    """A new user each time."""
    async with gateway.client(name := f"änn {uuid.uuid4().hex[:8]}") as client:
        client.name = name
        yield client


@pytest_asyncio.fixture(loop_scope="module")
async def stranger(gateway):
    async with aiohttp.ClientSession(gateway.url) as http:
        yield http


async def document(stranger):
    return await (await stranger.get("/openapi.json")).json()


async def test_every_route_needs_the_token_in_its_header(gateway, stranger):
    token, paths = gateway.tokens["ann"], (await document(stranger))["paths"]
    guarded = [(method, path) for path in paths for method in paths[path] if path.startswith("/ai-sidebar/")]
    assert len(guarded) == len(CALLS) + 4
    for method, path in guarded:
        for header in ("", "Bearer", f"Bearer {token[:-1]}", f"Basic {token}"):
            options = {"headers": {"Authorization": header}, "params": {"token": token, "lang": "de"}}
            async with stranger.request(method, path, **options) as reply:
                assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), path
                assert "Token fehlt" in (await reply.json())["error"]


async def test_only_the_servers_token_names_a_user(gateway, ann):
    assert (await ann.request("GET", "status"))[1]["user"] == ann.name
    async with gateway.client("bob", **{"X-Flowhand-User": "owner"}) as bob:
        _, status = await bob.request("GET", "status")
    assert (status["user"], status["ready"], status["approver"]) == ("bob", True, False)
    async with Client(gateway.url, gateway.tokens["*"]) as server:
        for names in ([], [""], ["a%2Fb"], ["%ff"], ["ann", "owner"]):
            headers = [("X-Flowhand-User", name) for name in names]
            status, body = await server.request("GET", "status", headers=headers)
            assert status == 400 and "X-Flowhand-User" in body["error"]


async def test_a_user_cannot_follow_anothers_turn(gateway, ann):
    await ann.chat("private", requestId="mine")
    async with gateway.client("bob") as bob:
        status, _ = await bob.request(
            "GET", "events/default", params={"requestId": "mine", "userId": ann.name}
        )
    assert status == 404


async def test_a_quiet_stream_has_heartbeats_and_resumes_after_its_last_event(shared, ann):
    gate, request = asyncio.Event(), {"message": "count"}
    shared.model.will(says("One", gate, " two"))
    first = await ann.open(json=request)
    assert first.reply.content_type == "text/event-stream"
    seen = await first.until("token")
    assert await first.next() == "heartbeat"
    first.reply.close()

    early = await ann.open(json=request, last=first.last_id)
    gate.set()
    rest = await early.rest()
    assert [event["seq"] for event in seen[1:] + rest] == [0, 1, 2, 3]
    assert rest[-1]["text"] == "One two"
    assert await (await ann.open("events/default", last=first.last_id)).rest() == rest
    assert await (await ann.open(json=request, last=early.last_id)).rest() == rest[-1:]
    assert (await ann.open(json={"message": "other"}, last=first.last_id)).reply.status == 409
    assert (await ann.open(json=request, last="1-0/nonesuch")).reply.status == 404
    assert len(shared.model.requests) == 1


async def test_a_reload_finds_the_unfinished_turns_and_their_text_so_far(shared, ann):
    gate, secret = asyncio.Event(), "sk-live-9fQ2xT7bL0aZ81mN44pV"
    shared.model.will(says("So far", gate))
    requests = [{"message": "first", "requestId": "é 1"}, {"message": f"use {secret}", "requestId": 2}]
    streams = [await ann.open(json=request | {"sessionId": "a b?"}) for request in requests]
    await streams[0].until("token")
    for stream in streams:
        stream.reply.close()

    pending = (await ann.request("GET", "pending/a b%3F"))[1]["pending"]
    assert pending[0] == requests[0] and pending[1]["requestId"] == 2
    assert pending[1]["message"].startswith("use ") and secret not in pending[1]["message"]
    again = [await ann.open("events/a b%3F", params={"requestId": each["requestId"]}) for each in pending]
    assert [event["type"] for event in await again[0].until("token")] == ["start", "token"]
    gate.set()
    done = (await again[1].rest())[-1]
    assert (done["requestId"], done["status"]) == (2, "ok")
    assert await (await ann.open("events/a b%3F", params={"requestId": 2})).rest() == [done]
    assert (await ann.request("GET", "pending/a b%3F"))[1]["pending"] == []


async def test_a_stream_drops_what_is_delivered_twice_or_is_not_its_turns(shared, ann):
    gate = asyncio.Event()
    shared.model.will(says("One", gate))
    stream = await ann.open(json={"message": "hi", "requestId": "r"})
    await stream.until("token")
    strays = [encode(Token(content="One"), "r", "default", *place) for place in ((1, 1), (0, 0))]
    async with Store(shared.settings) as store:
        for stray in strays:
            await store.redis.xadd(store.keys.events(Conversation(ann.name)), {"event": stray})
    assert (await ann.call("sessions", requestId="r"))[1]["sessions"] == []
    resumed = await ann.open("events/default", last=stream.last_id)
    gate.set()
    for each in (stream, resumed):
        assert [event["type"] for event in await each.rest()] == ["done"]


async def test_a_turn_whose_events_are_not_in_redis_still_ends_in_done(shared, ann):
    gate, home = asyncio.Event(), f"{ann.name}/default"
    shared.model.will(says("Over MQTT", gate))
    await shared.user.event("token", request_id := await shared.user.send("hi", to=home), home)
    stream = await ann.open("events/default", params={"requestId": request_id})
    assert await stream.next() == "heartbeat"
    gate.set()
    assert await stream.rest() == [await shared.user.done(request_id, home)]


async def test_more_streams_than_redis_connections_run_up_to_the_users_limit(shared, gateway, ann):
    gate = asyncio.Event()
    shared.model.respond = lambda request: says(gate, last_message(request))
    requests = [{"message": f"m{n}", "sessionId": n} for n in range(MOST_OPEN)]
    streams = await asyncio.gather(*(ann.open(json=request) for request in requests))
    status, body = await ann.request("POST", "stream-chat", json={"message": "one more"})
    assert (status, body["code"]) == (429, "rate_limited")
    async with gateway.client("bob") as bob:
        assert (await bob.call("sessions"))[0] == 200
    assert (await ann.call("cancel", sessionId="0"))[0] == 200
    assert (await streams[0].rest())[-1]["status"] == "cancelled"
    gate.set()
    texts = [(await stream.rest())[-1]["text"] for stream in streams[1:]]
    assert texts == [request["message"] for request in requests[1:]]
    assert (await ann.call("sessions"))[0] == 200


async def test_readers_that_leave_are_not_counted_against_the_limit(shared, ann):
    shared.model.will(says(gate := asyncio.Event()))
    running = await ann.open(json={"message": "hi", "requestId": 1})
    for _ in range(MOST_OPEN + 1):
        stream = await ann.open("events/default", params={"requestId": 1})
        assert stream.reply.status == 200
        stream.reply.close()
    gate.set()
    await running.rest()


@pytest.mark.parametrize(
    ("route", "options", "status", "cause"),
    [
        ("POST stream-chat", {"data": '{"message": "hi",}', "headers": JSON}, 400, "1:18"),
        ("POST stream-chat", {"json": ["hi"]}, 400, "JSON object"),
        ("POST stream-chat", {"json": {"op": "forget"}}, 400, "empty"),
        ("POST stream-chat", {"json": {"message": "hi", "sessionId": "a/b"}}, 400, "sessionId"),
        ("POST stream-chat", {"data": "hi", "headers": {"Last-Event-ID": "7"}}, 400, "Last-Event-ID"),
        ("POST search", {"data": "query=pump"}, 400, "JSON object"),
        ("POST search", {"json": {"lang": "de"}}, 400, "fehlt"),
        ("POST search", {"data": b" " * 50_001, "chunked": True}, 413, "50000"),
        ("POST approve", {"json": {"proposalId": "p1"}}, 403, "FLOWHAND_APPROVERS"),
        ("POST forget", {"params": {"scope": "all", "key": ""}}, 400, '"key" is empty'),
        ("POST forget", {"json": {"userId": "bob"}}, 400, "userId"),
        ("GET history/a%2Fb", {}, 400, "sessionId"),
        ("GET events/default", {}, 400, "requestId"),
        ("GET search", {}, 405, "method"),
        ("GET nonesuch", {}, 404, "/openapi.json"),
    ],
)
async def test_a_refusal_names_its_cause(ann, route, options, status, cause):
    given, body = await ann.request(*route.split(), **options)
    assert given == status and cause in body["error"] and body["code"] in STATUS


async def test_a_body_is_read_as_users_save_it_and_cannot_change_the_route(ann):
    saved = '\ufeff{\r\n "Message": "kept",\r\n "SESSIONID": "k"\r\n}\r\n'.encode()
    await (await ann.open(data=saved, params={"sessionId": "other"}, headers=JSON)).rest()
    body = {"op": "forget", "OP": "forget", "scope": "all", "query": "kept"}
    assert "results" in (await ann.request("POST", "search", json=body))[1]
    _, result = await ann.request("GET", "history/k", params={"sessionId": "other", "limit": ""})
    assert [message["content"] for message in result["history"]] == ["kept", "You said: kept"]
    assert (await ann.request("POST", "forget", params={"sessionId": "k"}))[1]["forgotten"] == 2


@pytest.mark.parametrize(("origin", "allowed"), [(HMI, HMI), (f"{HMI}.example.net", None), ("null", None)])
async def test_only_listed_origins_may_call(stranger, origin, allowed):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    for method, more in (("OPTIONS", asking), ("POST", {})):
        async with stranger.request(
            method, "/ai-sidebar/search", headers={"Origin": origin, **more}
        ) as reply:
            assert reply.headers.get("Access-Control-Allow-Origin") == allowed


async def test_the_page_needs_no_token_and_may_load_only_its_own_files(stranger):
    async with stranger.get("/") as reply:
        policy, html = reply.headers["Content-Security-Policy"], await reply.text()
    sources = {source for directive in policy.split("; ") for source in directive.split()[1:]}
    assert sources == {"'none'", "'self'", "data:"}
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    async with stranger.get("/" + re.search(r'src="(.*?)"', html)[1]) as script:
        assert (script.content_type, script.headers["Cache-Control"]) == ("text/javascript", "no-cache")
    for path in ("/docs", "/site.py"):
        async with stranger.get(path) as reply:
            assert reply.status == 404


async def test_the_openapi_document_describes_what_the_routes_really_give(stranger, ann):
    whole = await document(stranger)
    named = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(whole)))
    assert named == set(whole["components"]["schemas"])
    operations = {each["operationId"]: each for path in whole["paths"].values() for each in path.values()}

    def check(name, answer, reply="200"):
        (content,) = operations[name]["responses"][reply]["content"].values()
        jsonschema.validate(answer, content["schema"] | {"components": whole["components"]})

    for event in await ann.chat("hello", requestId="r"):
        check("stream-chat", event)
    given = {"query": "hello", "toolName": "get_user_preferences", "target": "r", "name": "n"}
    given["flow"] = '[{"id": "a", "type": "debug"}]'
    for op in sorted(CALLS.keys() - {"approve", "reject", "undo"}, key=lambda op: op == "forget"):
        check(op, (await ann.call(op, **{"cancel": {"target": "r"}, "forget": {}}.get(op, given)))[1])
    for name, path in (("status", "status"), ("pending", "pending/default")):
        check(name, (await ann.request("GET", path))[1])
    check("undo", (await ann.call("undo"))[1], "default")
    assert operations["undo"]["requestBody"]["content"]["application/json"]["schema"]["required"] == [
        "proposalId"
    ]


async def test_each_call_has_a_route_and_the_manual_has_each_route_and_status():
    assert CALL_ROUTES.keys() == CALLS.keys()
    manual = page("reference/http")
    for method, path, _ in CALL_ROUTES.values():
        assert f"`{method} {path.replace(':path', '')}`" in manual
    for code, status in STATUS.items():
        assert re.search(rf"^\| {status} \|.*`{code}`", manual, re.M), code
