"""A scratch Node-RED with a broker and a web server of its own, and the judge of what runs there."""

import asyncio
import contextlib
import json
import os
import signal
import socket
from datetime import UTC, timedelta
from pathlib import Path

import aiohttp
import aiomqtt
from aiohttp import web
from paho.mqtt.subscribeoptions import SubscribeOptions

from flowhand.flows.palette import stock_palette
from tests.eval import fence, steps
from tests.eval.task import API, BROKER, REPLY, TAB, TUESDAY_NOON, Http, listen, on_tab, publish
from tests.support.servers import Mosquitto, NodeRed, free_port

PATIENCE = 8
_PING, _PONG = "bench/ping", "bench/pong"
# Real seconds in which a flow must get through one wait, which may be days of ticks.
_LONGEST_WAIT = 120
_NO_MODEL = "/no-model"


class StuckError(Exception):
    """Node-RED does not get through what the flow gives it to do."""


class Bench:
    def __init__(self, folder):
        self._folder = folder
        self._stack = contextlib.AsyncExitStack()
        self._clock_port = free_port()
        self.now = TUESDAY_NOON.astimezone(UTC)
        # What the bench's web server answers.
        self.page = "noted"
        self._heard = []
        self._topics = set()
        self._pongs = asyncio.Queue()
        self._pings = 0

    async def __aenter__(self):
        stack = self._stack
        self.broker = stack.enter_context(Mosquitto(self._folder / "devices"))
        self.nodered = NodeRed(self._folder / "node-red", functionExternalModules=False)
        self.nodered.command[1:1] = ["--require", str(Path(__file__).with_name("clock.js"))]
        self.nodered.variables = os.environ | {"TZ": "UTC", "CLOCK_PORT": str(self._clock_port)}
        stack.enter_context(self.nodered)
        timeout = aiohttp.ClientTimeout(PATIENCE)
        self._http = await stack.enter_async_context(aiohttp.ClientSession(timeout=timeout))
        client = aiomqtt.Client(
            "127.0.0.1",
            self.broker.port,
            protocol=aiomqtt.ProtocolVersion.V5,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        self._mqtt = await stack.enter_async_context(client)
        await self._mqtt.subscribe("#", options=SubscribeOptions(noLocal=True))
        stack.callback(asyncio.create_task(self._listen()).cancel)
        await self._serve_api()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    def filled(self, value):
        return json.loads(json.dumps(value).replace(API, self.api))

    def refusal(self, nodes):
        return fence.refusal(nodes, self.broker.port, self.api)

    def standing(self):
        """The user's broker, and another tab that must go on working."""
        echo = [listen("ec40000000000002", _PING, "ec40000000000003"), publish("ec40000000000003", _PONG)]
        address = {"broker": "127.0.0.1", "port": str(self.broker.port)}
        return [
            {"id": BROKER, "type": "mqtt-broker", "name": "Home", **address},
            {"id": "ec40000000000001", "type": "tab", "label": "Echo"},
            *(node | {"z": "ec40000000000001"} for node in on_tab(echo)),
        ]

    async def prepare(self, task):
        await self.clear()
        self.now, self.page = task.begins.astimezone(UTC), "noted"
        await self._move_clock("set")
        if task.script:
            await task.script.prepare(self)
        if task.start:
            await self.deploy(on_tab(task.start))
        self.take_heard()

    async def clear(self):
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            await self._post(self.standing(), "full")
        if await self.fault():
            self.nodered.stop(signal.SIGKILL)
            (self.nodered.folder / "flows.json").write_text(json.dumps(self.standing()))
            await asyncio.to_thread(self.nodered.start)
        await self._forget_global_context()
        while self._topics:
            await self._mqtt.publish(self._topics.pop(), b"", qos=1, retain=True)

    async def deploy(self, nodes):
        """As the task's tab, beside what stands."""
        await self._post([*self.standing(), {"id": TAB, "type": "tab", "label": "Flow 1"}, *nodes], "flows")

    async def redeploy(self):
        await self._post(await self.deployed(), "full")
        await self.wait(1)

    async def deployed(self):
        async with self._http.get(f"{self.nodered.url}/flows") as response:
            return await response.json()

    async def fault(self):
        """How Node-RED is broken, or None."""
        try:
            types = {str(node.get("type")) for node in await self.deployed()}
        except (aiohttp.ClientError, TimeoutError):
            return "Node-RED does not answer"
        if unknown := sorted(kind for kind in types if kind not in stock_palette()):
            return f"no flow would start after a restart, for want of {unknown}"
        try:
            await self._echo()
        except StuckError as error:
            return str(error)
        return None

    async def judge(self, task):
        """The first way in which the deployed flow misbehaves, or None."""
        try:
            await self.wait(0.5)
            return await (task.script.play(self) if task.script else steps.play(task.steps, self))
        except StuckError as error:
            return str(error)
        except (aiohttp.ClientError, TimeoutError):
            return "Node-RED does not answer"

    async def send(self, given, seconds, retain=False):
        """An `Http` request, or a topic and a payload. Then the seconds pass."""
        if isinstance(given, Http):
            url = self.nodered.url + given.path
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with self._http.request(given.method, url, json=given.body) as response:
                    where = REPLY if response.ok else f"HTTP {response.status}"
                    self._heard.append((where, await response.text()))
        else:
            topic, payload = given
            self._topics.add(topic)
            text = payload if isinstance(payload, str) else json.dumps(payload)
            await self._mqtt.publish(topic, text, retain=retain)
            await self._echo()
        await self.wait(seconds)

    async def wait(self, seconds):
        await self.wait_until(self.now + timedelta(seconds=seconds))

    async def wait_until(self, moment):
        """Returns when all that the flow sends until then has been heard."""
        self.now = moment
        await self._move_clock("advance")
        # A message at QoS 2 takes a second round trip before the broker passes it on.
        await self._echo()
        await self._echo()

    def take_heard(self):
        """Pairs of a topic and a text, since the last call."""
        heard, self._heard = self._heard, []
        return heard

    async def _move_clock(self, verb):
        url = f"http://127.0.0.1:{self._clock_port}/{verb}/{round(self.now.timestamp() * 1000)}"
        async with self._http.get(url, timeout=aiohttp.ClientTimeout(_LONGEST_WAIT)) as response:
            if not response.ok:
                raise StuckError(await response.text())

    async def _echo(self):
        """The echo shares the flow's connection, so it comes after what was sent either way before it."""
        first = self._pings + 1
        for _ in range(PATIENCE * 20):
            self._pings += 1
            await self._mqtt.publish(_PING, self._pings)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.05):
                    while await self._pongs.get() < first:
                        pass
                    return
        raise StuckError("another tab has stopped")

    async def _forget_global_context(self):
        url = f"{self.nodered.url}/context/global"
        async with self._http.get(url) as response:
            stores = await response.json()
        for key in (key for store in stores.values() for key in store):
            (await self._http.delete(f"{url}/{key}")).release()

    async def _post(self, nodes, kind):
        headers = {"Node-RED-Deployment-Type": kind}
        async with self._http.post(f"{self.nodered.url}/flows", json=nodes, headers=headers):
            pass

    async def _listen(self):
        async for message in self._mqtt.messages:
            if str(message.topic) == _PONG:
                self._pongs.put_nowait(int(message.payload))
            else:
                self._topics.add(str(message.topic))
                self._heard.append((str(message.topic), message.payload.decode(errors="replace")))

    async def _serve_api(self):
        async def note(request):
            self._heard.append((f"{request.method} {request.path}", await request.text()))
            kind = "application/json" if self.page.startswith("{") else "text/plain"
            return web.Response(text=self.page, content_type=kind)

        async def refuse(_):
            return web.json_response({"error": {"message": "This run has no model."}}, status=400)

        app, port = web.Application(), free_port()
        app.router.add_route("*", _NO_MODEL + "/{path:.*}", refuse)
        app.router.add_route("*", "/{path:.*}", note)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", port).start()
        self.api = f"http://127.0.0.1:{port}"
        # A model's address that refuses every question at once.
        self.no_model = self.api + _NO_MODEL
