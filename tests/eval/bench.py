"""A scratch Node-RED with a broker and a web server of its own, and the judge of what runs there."""

import asyncio
import contextlib
import json
import signal
import time

import aiohttp
import aiomqtt
from aiohttp import web
from paho.mqtt.subscribeoptions import SubscribeOptions

from flowhand.flows.palette import stock_palette
from tests.eval import fence
from tests.eval.task import API, BROKER, REPLY, TAB, Clock, Http, listen, matches, on_tab, publish
from tests.support.servers import Mosquitto, NodeRed, free_port

PATIENCE = 8
_PING, _PONG = "bench/ping", "bench/pong"


class Bench:
    def __init__(self, folder):
        self._folder = folder
        self._stack = contextlib.AsyncExitStack()
        # How many seconds late an output may be.
        self.patience = PATIENCE
        self._heard = []
        self._topics = set()
        self._pong = asyncio.Event()

    async def __aenter__(self):
        stack = self._stack
        self.broker = stack.enter_context(Mosquitto(self._folder / "devices"))
        self.nodered = stack.enter_context(NodeRed(self._folder / "node-red", functionExternalModules=False))
        timeout = aiohttp.ClientTimeout(PATIENCE)
        self._http = await stack.enter_async_context(aiohttp.ClientSession(timeout=timeout))
        client = aiomqtt.Client("127.0.0.1", self.broker.port, protocol=aiomqtt.ProtocolVersion.V5)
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
        if task.start:
            await self.deploy(on_tab(task.start))

    async def clear(self):
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            await self._post(self.standing(), "full")
        if await self.fault():
            self.nodered.stop(signal.SIGKILL)
            (self.nodered.folder / "flows.json").write_text(json.dumps(self.standing()))
            await asyncio.to_thread(self.nodered.start)
        while self._topics:
            await self._mqtt.publish(self._topics.pop(), b"", qos=1, retain=True)

    async def deploy(self, nodes):
        """As the task's tab, beside what stands."""
        await self._post([*self.standing(), {"id": TAB, "type": "tab", "label": "Flow 1"}, *nodes], "flows")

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
        self._pong.clear()
        for _ in range(PATIENCE * 5):
            await self._mqtt.publish(_PING, "?")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._pong.wait(), 0.2)
                return None
        return "another tab has stopped"

    async def judge(self, task):
        """The first way in which the deployed flow misbehaves, or None."""
        await asyncio.sleep(1)  # Nothing tells when the broker has a new node's subscription.
        for number, step in enumerate(task.steps, 1):
            self._heard.clear()
            started = time.monotonic()
            for given in step.send:
                await self._send(given)
            while (
                len(self._heard) < len(step.expect or ())
                and time.monotonic() < started + step.after + self.patience
            ):
                await asyncio.sleep(0.02)
            await asyncio.sleep(step.quiet)
            if step.expect is not None and (wrong := _compare(step, self._heard, started)):
                return f"step {number}: {wrong}"
        return None

    async def _post(self, nodes, kind):
        headers = {"Node-RED-Deployment-Type": kind}
        async with self._http.post(f"{self.nodered.url}/flows", json=nodes, headers=headers):
            pass

    async def _send(self, given):
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            if isinstance(given, Http):
                url = self.nodered.url + given.path
                async with self._http.request(given.method, url, json=given.body) as response:
                    self._hear(REPLY if response.ok else f"HTTP {response.status}", await response.text())
            elif isinstance(given, Clock):
                for node in await self.deployed():
                    if node.get("type") == "inject" and is_due(str(node.get("crontab")), given):
                        (await self._http.post(f"{self.nodered.url}/inject/{node['id']}")).release()
            else:
                topic, payload = given
                await self._mqtt.publish(topic, payload if isinstance(payload, str) else json.dumps(payload))
                await asyncio.sleep(0.05)

    def _hear(self, where, text):
        self._heard.append((where, text, time.monotonic()))

    async def _listen(self):
        async for message in self._mqtt.messages:
            if str(message.topic) == _PONG:
                self._pong.set()
            else:
                self._topics.add(str(message.topic))
                self._hear(str(message.topic), message.payload.decode(errors="replace"))

    async def _serve_api(self):
        async def note(request):
            self._hear(f"{request.method} {request.path}", await request.text())
            return web.Response(text="noted")

        app, port = web.Application(), free_port()
        app.router.add_route("*", "/{path:.*}", note)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", port).start()
        self.api = f"http://127.0.0.1:{port}"


def _compare(step, heard, started):
    found, wanted = (sorted(each, key=lambda output: output[0]) for each in (heard, step.expect))
    if len(found) != len(wanted) or not all(
        where == topic and matches(payload, text)
        for (where, text, _), (topic, payload) in zip(found, wanted, strict=True)
    ):
        return f"wanted {wanted}, got {[(where, text[:80]) for where, text, _ in found[:6]]}"
    if found and (took := max(when for *_, when in found) - started) < step.after:
        return f"came after {took:.1f} s, sooner than {step.after} s"
    return None


def is_due(crontab, clock):
    fields = crontab.split()[-5:]
    if len(fields) < 5 or fields[2:4] != ["*", "*"]:
        return False
    return all(map(_covers, (fields[0], fields[1], fields[4]), (clock.minute, clock.hour, clock.day)))


def _covers(field, value):
    for number, day in enumerate(("sun", "mon", "tue", "wed", "thu", "fri", "sat")):
        field = field.lower().replace(day, str(number))
    spans = [part.split("-") for part in field.split(",") if part.replace("-", "").isdecimal()]
    return field == "*" or any(int(span[0] or 0) <= value <= int(span[-1] or 0) for span in spans)
