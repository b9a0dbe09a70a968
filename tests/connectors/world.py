"""What the connectors' tests and `make eval` share: a Node-RED with contributed nodes, and cases."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass

import aiohttp
import aiomqtt

from tests.support.servers import Mosquitto, NodeRed

PATIENCE = 20


@dataclass(frozen=True)
class Case:
    """A wish for a flow. `{name}` in a text stands for that entry of the world's `names`."""

    name: str
    language: str
    sentence: str
    # A right answer, for `use-blueprint`. The tests deploy it, and `make eval` types the sentence.
    automations: list
    # Awaited with the world once the flow is deployed. It asserts what the real system did.
    check: Callable
    # The user's replies, in turn, if there are questions.
    replies: tuple = ()


class World:
    """A broker for devices, and a Node-RED whose `standing` nodes are there before each case."""

    def __init__(self, broker, nodered, mqtt, standing):
        self.broker, self.nodered, self.standing, self._mqtt = broker, nodered, standing, mqtt
        # Such as a server's port.
        self.names = {}
        self.heard = []

    def filled(self, value):
        text = json.dumps(value, ensure_ascii=False)
        for name, meaning in self.names.items():
            text = text.replace(f"{{{name}}}", str(meaning))
        return json.loads(text)

    async def publish(self, topic, payload):
        await self._mqtt.publish(topic, payload if isinstance(payload, str) else json.dumps(payload), qos=1)

    def on(self, topic):
        return [payload for heard, payload in self.heard if heard == topic]

    async def deployed(self):
        async with aiohttp.request("GET", f"{self.nodered.url}/flows") as response:
            return await response.json()

    async def clear(self):
        async with aiohttp.request("POST", f"{self.nodered.url}/flows", json=self.standing) as response:
            response.raise_for_status()
        self.heard.clear()

    async def listen(self):
        async for message in self._mqtt.messages:
            self.heard.append((str(message.topic), message.payload.decode()))


async def eventually(condition):
    """Its first true result. It may be a coroutine function."""
    async with asyncio.timeout(PATIENCE):
        while not (found := await result if asyncio.iscoroutine(result := condition()) else result):
            await asyncio.sleep(0.05)
    return found


@contextlib.asynccontextmanager
async def world_with(folder, packages, configs=(), variables=None, **settings):
    """`packages` are folders from `npm.installed`, by name. `configs` may hold credentials."""
    with Mosquitto(folder / "devices") as broker:
        home = {"id": "b20ce20000000001", "type": "mqtt-broker", "name": "Home", "broker": "127.0.0.1"}
        standing = [home | {"port": str(broker.port)}, *configs]
        nodered = NodeRed(folder / "node-red", flows=standing, editorTheme={"tours": False}, **settings)
        for name, installed in packages.items():
            (link := nodered.folder / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(installed / "node_modules" / name)
        (nodered.folder / "package.json").write_text(
            json.dumps({"dependencies": dict.fromkeys(packages, "*")})
        )
        nodered.variables = variables
        with nodered:
            async with aiomqtt.Client("127.0.0.1", broker.port) as mqtt:
                await mqtt.subscribe("#", qos=1)
                world = World(broker, nodered, mqtt, standing)
                listening = asyncio.create_task(world.listen())
                try:
                    yield world
                finally:
                    listening.cancel()


async def deploy(user, world, automations, **arguments):
    """Proposes through the worker that `user` talks to, and approves. Gives the proposal."""
    given = world.filled({"automations": automations, **arguments})
    done = await user.ask(f"@tools:use-blueprint|{json.dumps(given)}")
    (proposal,) = user.events(done["requestId"], type="proposal") or [None]
    assert proposal, done["text"]
    result = await user.call("approve", proposalId=proposal["proposalId"])
    assert result.get("status") == "applied", result
    return proposal
