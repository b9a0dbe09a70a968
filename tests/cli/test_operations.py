"""`ask`, `status`, `queue` and the metrics port, on a real pool."""

import asyncio
import json
import sys

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from flowhand.protocol.ids import Conversation
from flowhand.queue.dead_letters import bury
from flowhand.queue.jobs import Job, Line, Route
from tests.support.model import calls, fails, says
from tests.support.servers import free_port
from tests.support.worker import environment


async def flowhand(settings, *arguments, **extra):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "flowhand", *arguments),
        env=environment(settings, **extra),
        stdout=-1,
        stderr=-1,
    )
    printed, complained = await process.communicate()
    return process.returncode, printed.decode(), complained.decode()


async def get(port, path):
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}{path}") as response:
        return response.status, await response.text()


async def test_ask_prints_the_answer_as_text_and_fails_with_the_model(pool, model, settings):
    await pool.start()
    model.will(says("Plain\x1b[2J", 0.1, " text"), fails(401))
    assert await flowhand(settings, "ask", "hello") == (0, "Plain[2J text\n", "")
    status, printed, complained = await flowhand(settings, "ask", "hello", "--user", "ann", "--session", "x")
    assert (status, printed) == (1, "") and "model_auth" in complained
    assert len(model.requests[1]["messages"]) == 2


async def test_with_no_pool_each_command_says_so_in_one_line(settings):
    nobody = {"redis_url": f"redis://127.0.0.1:{free_port()}", "mqtt_url": f"mqtt://127.0.0.1:{free_port()}"}
    for command, remedy in [
        ("ask hi", "FLOWHAND_MQTT_URL"),
        ("status", "FLOWHAND_REDIS_URL"),
        ("worker", "OPENAI_API_KEY"),
    ]:
        status, _, complained = await flowhand(settings, *command.split(), **nobody)
        assert status == 1 and remedy in complained and complained.count("\n") == 1
    status, printed, _ = await flowhand(settings, "status")
    assert status == 1 and "No worker" in printed


async def test_status_metrics_and_dead_letters(pool, user, model, settings, store):
    worker, gate = await pool.start(metrics_port=(port := free_port()), concurrency=1), asyncio.Event()
    model.will(calls(("get_user_preferences", {}), ("made up", {})), says("Done"), says("Busy", gate))
    await user.publish(await user.ask("hello"))
    await user.ask("")
    await user.event("token", await user.send("slow"))
    await user.event("accepted", await user.send("waits", to="bob/home"), "bob/home")
    job = Job(request_id=1, route=Route(via="mqtt"), body={"message": "again, password: Xk29!aa71"})
    await store.apply(bury(store.keys, Line(Conversation("eve", "home")), job))

    families = text_string_to_metric_families((await get(port, "/metrics"))[1])
    seen = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    expected = {
        ("turns_total", "ok"): 1,
        ("tokens_total", "output"): 14,
        ("first_token_seconds_count",): 2,
        ("tool_seconds_count", "true", "get_user_preferences"): 1,
        ("tool_seconds_count", "false", "unknown"): 1,
        ("refused_total", "invalid_request"): 1,
        ("dropped_total", "echo"): 1,
        ("running_turns",): 1,
        ("queue_requests",): 2,
        ("dead_letters",): 1,
    }
    assert {key: seen.get((f"flowhand_{key[0]}", *key[1:])) for key in expected} == expected
    shown = json.loads((await flowhand(settings, "status", "--json"))[1])
    assert shown["workers"][worker.id]["state"] == "ready"
    assert shown["backlog"]["running"] == 1 and shown["backlog"]["oldestSeconds"] > 0

    listed = (await flowhand(settings, "queue"))[1]
    assert "eve/home" in listed and "Xk29" not in listed
    gate.set()
    assert (await flowhand(settings, "queue", "replay", listed.split()[0]))[0] == 0
    assert (await user.done(f"replay-{listed.split()[0]}", "eve/home"))["status"] == "ok"
    assert not await store.redis.xlen(store.keys.dead_letters)

    assert (await get(port, "/readyz"))[0] == 200
    model.will(says("Last", asyncio.Event()))
    await user.event("token", await user.send("slow"))
    worker.process.terminate()
    await user.state(worker, "draining")
    assert [(await get(port, path))[0] for path in ("/healthz", "/readyz")] == [200, 503]
    assert await worker.stop() == 0
