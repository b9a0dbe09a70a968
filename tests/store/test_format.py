"""A worker opens what earlier releases stored, and leaves alone what later ones did."""

import asyncio
import json
import re
import time

import pytest

from flowhand.store.client import FORMAT_VERSION, Store
from tests.changes.site import Admin, Chat
from tests.store.sample import FOLDER, TIMELESS
from tests.support.servers import NodeRed, Redis
from tests.support.stack import flowhand
from tests.support.worker import environment


@pytest.fixture
def settings(settings, tmp_path):
    with Redis(tmp_path / "redis") as own:
        yield settings.model_copy(update={"redis_url": own.url, "key_prefix": "flowhand"})


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
async def test_a_worker_carries_on_from_a_saved_sample(version, settings, pool, user, model, tmp_path):
    saved = (FOLDER / f"format-{version}.jsonl").read_text("utf-8")
    # Its open proposal had an hour left when it was saved.
    saved = re.sub(r'(?<=expires_ms\\":)\d+', str(int(time.time() + 3600) * 1000), saved)
    site, *commands = map(json.loads, saved.splitlines())
    async with Store(settings) as store:
        for command in commands:
            await store.redis.execute_command(*command)
    ann = Chat(user)
    ann.to = user.home
    with NodeRed(tmp_path / "node-red", flows=site["flows"]) as node_red:
        changing = {"nodered_url": node_red.url, "approvers": "ann", "deploy_watch_seconds": 0.4}
        await pool.start(lease_seconds=2, **changing, **TIMELESS)

        await user.done("waiting", "ann/queue")
        assert [(d["requestId"], d["attempt"], d["status"]) for d in user.on("chat/ann/queue/answer")] == [
            ("running", 2, "ok"),
            ("waiting", 1, "ok"),
        ]
        repeat = await ann.ask("Wie warm ist der Kessel?", requestId="finished", selectedFlow={"id": "t2"})
        assert len(model.requests) == 2

        history = (await ann.call("history"))["history"]
        assert [one["content"] for one in history] == ["Wie warm ist der Kessel?", repeat["text"]]
        [fact] = (await ann.call("search", query="garage", category="facts"))["results"]
        assert fact["key"] == "boiler room"
        assert "Celsius" in str(await ann.tool("get_user_preferences"))
        template = (await ann.call("templates", query="Tick"))["templates"][0]
        assert (template["name"], template["tags"], len(template["flow"])) == ("Tick", ["demo"], 3)

        audit = (await ann.call("audit"))["audit"]
        assert [one["event"] for one in audit] == ["rejected", "applied", "approved"]
        proposals = {one["status"]: one for one in (await ann.call("proposals"))["proposals"]}
        assert list(proposals) == ["open", "rejected", "applied"]
        assert await ann.outcome("undo", proposals["applied"]) == "undone"
        assert await ann.outcome("approve", proposals["open"]) == "applied"
        assert {node["name"] for node in await Admin(node_red).flows() if node.get("name")} == {"Open"}

        await asyncio.to_thread(flowhand, "queue", "replay", "--all", **environment(settings))
        assert (await user.done(to="ann/dead"))["text"].endswith("Given up")


async def test_a_worker_refuses_newer_data_and_touches_none_of_it(pool, store):
    await store.redis.set(store.keys.format, FORMAT_VERSION + 1)
    await store.redis.rpush(store.keys.queue, "Hello")
    worker = pool.launch()
    assert await worker.exited() == 1
    assert f"has format {FORMAT_VERSION + 1}, and this Flowhand knows {FORMAT_VERSION}" in worker.log
    assert "Traceback" not in worker.log
    assert {key.decode() for key in await store.redis.keys()} == {store.keys.format, store.keys.queue}
