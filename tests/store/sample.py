"""Saves a sample of all that this release stores: `python -m tests.store.sample`. It takes two minutes.

A new format gets a new file. The files of released formats never change, and every later worker opens them.
`format-1.jsonl` was saved by running this file and `snapshot.py` in an export of commit c6944eb.
"""

import asyncio
import contextlib
import json
import signal
import tempfile
from functools import partial
from pathlib import Path

from flowhand.ingress import from_redis
from flowhand.queue.dead_letters import bury
from flowhand.queue.jobs import Job, Line, Route
from flowhand.settings import Settings
from flowhand.store.client import FORMAT_VERSION, Script, Store
from tests.changes.site import Admin, Chat, eventually, function, inject, new_flow, setting, tab, two_tabs
from tests.changes.test_outside_tools import VALVE
from tests.devices.home import PUMP, has_value, home, read_when
from tests.store import snapshot
from tests.support.gateway import Gateway
from tests.support.model import ScriptedModel, says
from tests.support.scratch import Scratch
from tests.support.servers import Mosquitto, NodeRed, Redis
from tests.support.worker import Pool, User

FOLDER = Path(__file__).with_name("samples")
NEWEST = FOLDER / f"format-{FORMAT_VERSION}.jsonl"
WORKER = {
    "approvers": "ann",
    "approve_via": "mqtt",
    "device_read": "home/#",
    "device_write": "home/r2/set",
    "MCP_SERVER_PATH": "valve.py",
}
TYPED = {
    "message": "Is 97 degrees too hot?",
    "responseSchema": {
        "type": "object",
        "properties": {"tooHot": {"type": "boolean"}},
        "required": ["tooHot"],
    },
}
# The hash is of "password".
_ADMIN = {
    "username": "admin",
    "password": "$2a$08$zZWtXTja0fB1pzD4sHCMyOCMYz2Z6dNbM6tl8sJogENOMcxWV9DN.",
    "permissions": "*",
}


def chat(user, to):
    found = Chat(user)
    found.to = to
    return found


async def converse(user, model, gateway):
    ann = chat(user, "ann/home")
    await ann.ask("Wie warm ist der Kessel?", requestId="finished", selectedFlow={"id": "t2"})
    await ann.tool("remember", key="boiler room", value="It is behind the garage")
    await ann.tool("set_user_preference", key="units", value="Celsius")
    await ann.call("save-template", name="Tick", flow=new_flow(), description="Ticks", tags=["demo"])
    model.will(says('{"tooHot": true}'))
    assert (await user.ask(**TYPED, to="ann/typed", requestId="typed"))["data"] == {"tooHot": True}
    model.will(says("One, ", 0.3, "two."))
    async with gateway.client("ann") as http:
        await http.chat("Count to two", sessionId="web", requestId="streamed")


async def propose(user):
    ann = chat(user, "ann/home")

    def rename(node, name):
        return ann.update(setting(node, name=name))

    undone = await rename("go", "Undone")
    assert await ann.outcome("approve", undone) == "applied"
    assert await ann.outcome("undo", undone) == "undone"
    made = {"undone": undone, "applied": await rename("work", "Applied")}
    assert await ann.outcome("approve", made["applied"]) == "applied"
    made["rejected"] = await rename("out", "Rejected")
    assert await ann.outcome("reject", made["rejected"]) == "rejected"
    made["rehearsed"] = await ann.update(setting("count", name="Open", func="return msg;"), id="t2")
    assert made["rehearsed"]["rehearsal"]
    made["call"] = await ann.tool("open_valve", api_key="approved")
    made["sent"] = await ann.tool("publish-topic", topic="home/r2/set", payload="HALT")
    assert await ann.outcome("approve", made["sent"]) == "applied"
    return made


async def watch_devices(user, settings):
    async with home(settings) as devices:
        await devices.says("homeassistant/switch/r2/config", PUMP)
        for state in ("HALT", "RUN"):
            await devices.says("home/r2/state", state)
    await read_when(chat(user, "ann/home"), has_value("RUN"), topic="home/r2/state")


async def leave_unfinished(user, model, store, gateway, stack):
    """Returns the proposals. The worker is then in the middle of turns, a deploy and a stream."""
    ann = chat(user, "ann/home")
    made = {"deploying": await ann.update(setting("fail", name="Halfway"), id="t3")}
    made["command"] = await ann.tool("publish-topic", topic="home/r2/set", payload="RUN")
    dead = Job(request_id="dead", route=Route(via="mqtt"), body={"message": "Given up"})
    await store.apply(bury(store.keys, Line.parse("ann/dead"), dead))
    model.respond = lambda _: says("Half", asyncio.Event())
    for request_id in ("running", "waiting"):
        await user.send(f"This was {request_id}", "ann/queue", requestId=request_id)
        await user.event("accepted", request_id, "ann/queue")
    await user.send('@tools:open_valve|{"api_key": "once"}', "ann/valve", requestId="journalled")
    await user.send(**TYPED, to="ann/typed", requestId="retyped")
    await user.event("token", "journalled", "ann/valve")
    http = await stack.enter_async_context(gateway.client("ann"))
    stream = await http.open(
        json={"message": "This was followed", "sessionId": "web", "requestId": "followed"}
    )
    await stream.until("token")
    approval = {"op": "approve", "requestId": "approving", "proposalId": made["deploying"]["proposalId"]}
    await user.publish(approval, "ann/deploy", "call")
    await eventually(partial(store.redis.exists, store.keys.deploying))
    return made


async def leave_at_the_doors(store):
    """Requests that no worker has taken in yet."""

    def request(name):
        return json.dumps(
            {"message": f"This was {name}", "userId": "cy", "sessionId": name, "requestId": name}
        )

    keys = store.keys
    await store.redis.rpush(keys.queue, request("stamped"))
    await store.run(Script(Path(from_redis.__file__).with_name("stamp.lua")), [keys.queue, keys.intake], [1])
    await store.redis.rpush(keys.queue, request("listed"))
    await store.redis.xadd(keys.requests, {"request": request("added")})


async def use(pool, store, node_red, scratch, gateway):
    user, model, keys = pool.user, pool.model, store.keys
    start = partial(pool.start, **WORKER, nodered_url=node_red.url, nodered_username="admin")
    async with home(pool.settings) as devices:
        await devices.says("home/tank/limit", 90, retain=True)
    worker = await start(
        nodered_password="password", deploy_watch_seconds=0.4, rehearsal_url=scratch.url, embeddings="local"
    )
    await eventually(partial(store.redis.exists, keys.memory_sweep), 120)
    await converse(user, model, gateway)
    await watch_devices(user, pool.settings)
    made = await propose(user)
    await Admin(node_red).press("poke")
    await eventually(partial(store.redis.hexists, keys.observed, "error:'fail'"))
    await worker.stop()

    # A refused login leaves a pause behind. The next worker has the first one's token, and never looks at it.
    worker = await start(nodered_password="wrong")
    assert not (await chat(user, "ann/home").attempt("get-flows"))["ok"]
    await worker.stop()

    worker = await start(nodered_password="password", deploy_watch_seconds=30, mcp_allow="valve.*")
    await eventually(partial(store.redis.exists, keys.observer))
    async with contextlib.AsyncExitStack() as stack:
        made |= await leave_unfinished(user, model, store, gateway, stack)

        async def is_deployed():
            return "Halfway" in (node_red.folder / "flows.json").read_text()

        await eventually(is_deployed)
        await worker.stop(signal.SIGKILL)
        await leave_at_the_doors(store)
        await snapshot.save(
            store,
            NEWEST,
            proposals={name: proposal["proposalId"] for name, proposal in made.items()},
            flows=json.loads((node_red.folder / "flows.json").read_text()),
        )


async def main(folder):
    assert not NEWEST.exists(), f"{NEWEST} is saved already"
    (folder / "valve.py").write_text(VALVE)
    flows = [*two_tabs(), tab("t3", "Cellar"), inject("poke", "fail", z="t3")]
    flows.append(function("fail", "node.error('No water');", z="t3"))
    login = {"type": "credentials", "users": [_ADMIN], "default": {"permissions": "inject.write"}}
    with (
        Mosquitto(folder / "mosquitto") as broker,
        Redis(folder / "redis") as redis,
        NodeRed(folder / "node-red", flows=flows, adminAuth=login) as node_red,
        Scratch(folder / "scratch") as scratch,
    ):
        settings = Settings(_env_file=None, mqtt_url=broker.url, redis_url=redis.url, embeddings="off")
        async with ScriptedModel() as model, User(settings) as user, Store(settings) as store:
            with (
                Gateway(folder / "gateway", settings) as gateway,
                contextlib.closing(Pool(settings, model, user, folder)) as pool,
            ):
                await use(pool, store, node_red, scratch, gateway)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        asyncio.run(main(Path(scratch_folder)))
