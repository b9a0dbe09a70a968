"""Starting and stopping, and doing without Redis, a worker or another gateway."""

import asyncio
import signal
import socket

import aiohttp
import pytest

from flowhand.errors import SetupError
from flowhand.gateway.logins import Logins, Unauthorised
from flowhand.settings import Settings
from flowhand.store.client import FORMAT_VERSION
from tests.changes.site import eventually, setting, two_tabs
from tests.support.gateway import Gateway
from tests.support.model import calls, says
from tests.support.servers import NodeRed, Redis
from tests.support.stack import flowhand

TOKEN = "f3a9c1d27b8e4056"


def test_with_no_token_it_refuses_to_start():
    result = flowhand("serve")
    assert result.returncode == 1
    assert "FLOWHAND_HTTP_TOKENS" in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "pairs",
    [
        TOKEN,
        f"{TOKEN}==",
        f"={TOKEN}",
        f"a/b={TOKEN}",
        f"a={TOKEN} b=other",
        f"a={TOKEN},b={TOKEN}",
        " , ",
        f"a={TOKEN};b={TOKEN}2",
    ],
)
def test_a_wrong_pair_is_refused_and_not_quoted(pairs):
    with pytest.raises(SetupError, match="FLOWHAND_HTTP_TOKENS") as refused:
        Logins(Settings(http_tokens=pairs))
    assert TOKEN not in str(refused.value)


@pytest.mark.parametrize("mcp", [False, True])
@pytest.mark.parametrize("short", ["1234", TOKEN[1:]])
def test_a_short_token_is_refused_and_not_quoted(mcp, short):
    pairs = f"ann={TOKEN},bob={short}"
    with pytest.raises(SetupError, match="pair 2 is short enough to guess") as refused:
        Logins(Settings(http_tokens=pairs, mcp_tokens=pairs), mcp=mcp)
    assert short not in str(refused.value)


async def test_pairs_are_read_as_users_write_them():
    logins = Logins(Settings(http_tokens=f" ann = {TOKEN}== ,\r\nann={TOKEN}2\r\nbob={TOKEN},"))
    users = [(await logins.caller(token, [], [])).user for token in (f"{TOKEN}==", f"{TOKEN}2", TOKEN)]
    assert users == ["ann", "ann", "bob"]


async def test_guesses_wait_while_a_right_token_and_a_few_typing_errors_do_not():
    logins = Logins(Settings(http_tokens=f"ann={TOKEN}"))
    guesses = [asyncio.create_task(logins.caller(f"guess-{number}", [], [])) for number in range(200)]
    right, tokenless = (asyncio.create_task(logins.caller(token, [], [])) for token in (TOKEN, None))
    await asyncio.sleep(0)
    assert right.result().user == "ann" and isinstance(tokenless.exception(), Unauthorised)
    assert [guess.done() for guess in guesses[:10]] == [True] * 10
    assert not any(guess.done() for guess in guesses[20:])
    await asyncio.wait(guesses[:12])
    assert all(isinstance(guess.exception(), Unauthorised) for guess in guesses[:12])
    for guess in guesses:
        guess.cancel()
    await asyncio.gather(*guesses, return_exceptions=True)


@pytest.mark.slow
async def test_a_busy_port_and_newer_data_are_each_one_line(settings, store, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = flowhand("serve", **Gateway(tmp_path, settings, http_port=other.getsockname()[1]).variables)
    assert result.returncode == 1 and result.stderr.endswith("FLOWHAND_HTTP_PORT.\n")
    await store.redis.set(store.keys.format, FORMAT_VERSION + 1)
    result = flowhand("serve", **Gateway(tmp_path, settings).variables)
    assert result.returncode == 1 and "Upgrade Flowhand" in result.stderr.splitlines()[-1]


@pytest.mark.slow
async def test_a_question_waits_for_a_worker_and_outlives_its_gateway_and_its_worker(pool, tmp_path):
    pool.model.will(says("Lost", asyncio.Event()), says("Whole"))
    request = {"message": "hi"}
    with Gateway(tmp_path / "a", pool.settings) as one, Gateway(tmp_path / "b", pool.settings) as other:
        async with one.client("ann") as ann, other.client("ann") as elsewhere:
            assert (await ann.request("GET", "status"))[1]["ready"] is False
            status, body = await ann.call("save-template", name="Never", flow=[{"id": "a", "type": "debug"}])
            assert (status, body["code"]) == (503, "unavailable")
            stream = await ann.open(json=request)
            doomed = await pool.start(lease_seconds=2)
            await stream.until("token")
            assert (await ann.call("memory-stats"))[1]["stats"]["flowTemplates"] == 0

            await asyncio.to_thread(one.stop)
            assert (one.process.returncode, await stream.rest()) == (0, [])
            resumed = await elsewhere.open(json=request, last=stream.last_id)
            await doomed.stop(signal.SIGKILL)
            await pool.start(lease_seconds=2)
            events = await resumed.rest()
    assert [(event["attempt"], event["seq"]) for event in events] == [(2, 0), (2, 1), (2, 2)]
    assert events[-1]["text"] == "Whole"
    assert '"level": "error"' not in one.log and one.tokens["ann"] not in one.log


@pytest.mark.slow
async def test_a_call_that_times_out_can_be_fetched_by_its_id(pool, tmp_path):
    worker = await pool.start(lease_seconds=60)
    with Gateway(tmp_path / "a", pool.settings, turn_timeout_seconds=1, lease_seconds=2) as gateway:
        async with gateway.client("ann") as ann:
            worker.send(signal.SIGSTOP)
            status, body = await ann.call("sessions")
            assert (status, body["code"]) == (504, "timeout")
            worker.send(signal.SIGCONT)
            assert (await ann.call("sessions", requestId=body["requestId"]))[1]["sessions"] == []
    assert worker.log.count("call finished") == 1


@pytest.mark.slow
async def test_without_redis_it_refuses_new_requests_and_keeps_its_streams(pool, tmp_path):
    pool.model.will(says("Before", gate := asyncio.Event(), " and after"))
    with (
        Redis(tmp_path / "redis") as redis,
        Gateway(tmp_path / "a", pool.settings, redis_url=redis.url) as one,
    ):
        await pool.start(redis_url=redis.url)

        async def probe(path):
            async with aiohttp.request("GET", one.url + path) as reply:
                return reply.status == 200

        async with one.client("ann") as ann:
            stream = await ann.open(json={"message": "hi"})
            await stream.until("token")
            await asyncio.to_thread(redis.stop)
            status, body = await ann.request("POST", "stream-chat", json={"message": "hi"})
            assert (status, body["code"]) == (503, "unavailable")
            assert (await probe("/healthz"), await probe("/readyz")) == (True, False)
            await asyncio.to_thread(redis.start)
            await eventually(lambda: probe("/readyz"))
            gate.set()
            assert (await stream.rest())[-1]["text"] == "Before and after"


@pytest.mark.slow
async def test_a_change_is_drawn_restored_and_decided_but_not_by_a_read_only_user(pool, tmp_path):
    pool.model.will(
        calls(("update-flow", {"id": "t1", "changes": [setting("work", name="New")]})), says("Ok?")
    )
    secret, flows = "sk-live-9fQ2xT7bL0aZ81mN44pV", two_tabs()
    flows[2]["func"] = f"msg.key = '{secret}'; return msg;"
    with NodeRed(tmp_path / "red", flows=flows) as red, Gateway(tmp_path / "a", pool.settings) as gateway:
        await pool.start(nodered_url=red.url, approvers="ann", approve_via="http", deploy_watch_seconds=0.4)
        async with (
            gateway.client("ann") as ann,
            gateway.client("ann", **{"X-Flowhand-Read-Only": "1"}) as less,
        ):
            (proposal,) = (await ann.chat("Change the flow Garage: rename the function"))[-1]["proposals"]
            (before,), named = proposal["before"], {"proposalId": proposal["proposalId"]}
            assert (before["id"], before["wires"], "name" in before) == ("work", [["out"]], False)
            assert "msg.key" in before["func"] and secret not in before["func"]
            assert (await ann.call("history"))[1]["history"][-1]["proposalIds"] == [proposal["proposalId"]]
            listing = (await ann.call("proposals"))[1]
            assert listing["approver"] and "before" not in listing["proposals"][0]

            assert (await less.request("GET", "status"))[1]["approver"] is False
            for verb in ("approve", "reject", "undo"):
                assert (await less.call(verb, **named))[0] == 403
                assert (await less.chat(f"/{verb}"))[-1]["error"]["code"] == "forbidden"
            assert (await ann.call("approve", **named))[1]["status"] == "applied"
            assert (await ann.call("approve", **named))[0] == 409
            assert (await ann.call("undo", **named))[1]["status"] == "undone"
