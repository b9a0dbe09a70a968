"""Saves a sample of what this release stores: `python -m tests.store.sample`.

A new format gets a new file. The files of released formats never change, and every later worker opens them.
"""

import asyncio
import contextlib
import json
import signal
import tempfile
from pathlib import Path

from redis.asyncio import Redis as Client

from flowhand.queue.dead_letters import bury
from flowhand.queue.jobs import Job, Line, Route
from flowhand.settings import Settings
from flowhand.store.client import FORMAT_VERSION, Store
from tests.changes.site import Admin, Chat, new_flow, setting, two_tabs
from tests.support.model import ScriptedModel, says
from tests.support.servers import Mosquitto, NodeRed, Redis
from tests.support.worker import Pool, User

FOLDER = Path(__file__).with_name("samples")
# A sample is opened years after it was saved.
TIMELESS = {"MEMORY_RETENTION_DAYS": 0, "max_wait_seconds": 10**10}


async def commands(redis):
    """What builds each key again, without its expiry. Leases would have lapsed, and are left out."""
    found = []
    for key in sorted(await redis.keys()):
        if 0 <= await redis.ttl(key) <= 60:
            continue
        match await redis.type(key):
            case "string":
                found.append(["SET", key, await redis.get(key)])
            case "list":
                found.append(["RPUSH", key, *await redis.lrange(key, 0, -1)])
            case "hash":
                found += [["HSET", key, *pair] for pair in sorted((await redis.hgetall(key)).items())]
            case "zset":
                members = await redis.zrange(key, 0, -1, withscores=True)
                found += [["ZADD", key, score, member] for member, score in members]
            case "stream":
                found += await stream_commands(redis, key)
            case kind:
                assert kind == "none", f"{key} is a {kind}"
    return found


async def stream_commands(redis, key):
    found = [["XADD", key, id_, *sum(fields.items(), ())] for id_, fields in await redis.xrange(key)]
    for group in await redis.xinfo_groups(key):
        found.append(["XGROUP", "CREATE", key, group["name"], group["last-delivered-id"], "MKSTREAM"])
        for held in await redis.xpending_range(key, group["name"], "-", "+", 100):
            found.append(["XCLAIM", key, group["name"], held["consumer"], 0, held["message_id"], "FORCE"])
    return [*found, ["XSETID", key, (await redis.xinfo_stream(key))["last-generated-id"]]]


async def use(pool, user, model, store, node_red):
    worker = await pool.start(nodered_url=node_red.url, approvers="ann", deploy_watch_seconds=0.4, **TIMELESS)
    ann = Chat(user)
    ann.to = user.home
    await ann.ask("Wie warm ist der Kessel?", requestId="finished", selectedFlow={"id": "t2"})
    await ann.tool("remember", key="boiler room", value="It is behind the garage")
    await ann.tool("set_user_preference", key="units", value="Celsius")
    await ann.call("save-template", name="Tick", flow=new_flow(), description="Ticks", tags=["demo"])
    assert await ann.outcome("approve", await ann.update(setting("work", name="Applied"))) == "applied"
    assert await ann.outcome("reject", await ann.update(setting("out", name="Rejected"))) == "rejected"
    await ann.update(setting("count", name="Open"), id="t2")
    dead = Job(request_id="dead", route=Route(via="mqtt"), body={"message": "Given up"})
    await store.apply(bury(store.keys, Line.parse("ann/dead"), dead))
    model.will(says("Half", asyncio.Event()))
    for request_id in ("running", "waiting"):
        await user.send(f"This was {request_id}", "ann/queue", requestId=request_id)
        await user.event("accepted", request_id, "ann/queue")
    await user.event("token", "running", "ann/queue")
    await worker.stop(signal.SIGKILL)


async def main(folder):
    with (
        Mosquitto(folder / "mosquitto") as broker,
        Redis(folder / "redis") as redis,
        NodeRed(folder / "node-red", flows=two_tabs()) as node_red,
    ):
        settings = Settings(_env_file=None, mqtt_url=broker.url, redis_url=redis.url, embeddings="off")
        async with ScriptedModel() as model, User(settings) as user, Store(settings) as store:
            with contextlib.closing(Pool(settings, model, user, folder)) as pool:
                await use(pool, user, model, store, node_red)
        async with Client.from_url(redis.url, decode_responses=True, protocol=2) as client:
            lines = [{"flows": await Admin(node_red).flows()}, *await commands(client)]
    text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    (FOLDER / f"format-{FORMAT_VERSION}.jsonl").write_text(text, "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
