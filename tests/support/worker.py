"""Real workers, each in its own process, and a user who talks to them over the wire."""

import asyncio
import contextlib
import json
import os
import signal
import uuid
from dataclasses import dataclass

from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from tests.support import forked
from tests.support.model import ScriptedModel

PATIENCE = 60


def environment(settings, model=None, **extra):
    """`extra` names settings in lower case, or any variable in capitals."""
    values = {
        name: getattr(settings, name) for name in ("mqtt_url", "redis_url", "topic_prefix", "key_prefix")
    }
    values |= {"embeddings": settings.embeddings, "approve_via": ",".join(settings.approve_via)}
    if model:
        values |= {"model": "openai:scripted", "model_base_url": model.url}
    values |= extra
    return os.environ | {
        name if name.isupper() else f"FLOWHAND_{name.upper()}": str(value) for name, value in values.items()
    }


class WorkerProcess:
    def __init__(self, folder, variables):
        self.id = uuid.uuid4().hex[:8]
        self._log = folder / f"worker-{self.id}.log"
        self.process = forked.start(
            ["worker"], variables | {"FLOWHAND_WORKER_ID": self.id}, self._log, folder
        )

    @property
    def log(self):
        return self._log.read_text()

    def send(self, number):
        self.process.send_signal(number)

    async def stop(self, number=signal.SIGTERM):
        self.send(number)
        return await self.exited()

    async def exited(self):
        return await asyncio.to_thread(self.process.wait, PATIENCE)


class User:
    """Sees every message under the topic prefix, as `(topic without the prefix, payload)` in `seen`."""

    def __init__(self, settings):
        self.settings = settings
        self.home = "ann/home"
        self.seen = []
        self.raw = []
        self._changed = asyncio.Condition()
        self._stack = contextlib.AsyncExitStack()

    async def __aenter__(self):
        forked.prepare()
        self.client = await self._stack.enter_async_context(connect(self.settings))
        self.client.pending_calls_threshold = 10_000
        prefix = f"{self.settings.topic_prefix}/"
        await self.client.listen([f"{prefix}#"])
        self._listening = asyncio.create_task(self._listen(prefix))
        return self

    async def __aexit__(self, *_):
        self._listening.cancel()
        await asyncio.gather(self._listening, return_exceptions=True)
        await self._stack.aclose()

    async def _listen(self, prefix):
        async for message in self.client.messages:
            topic = str(message.topic).removeprefix(prefix)
            if not topic.endswith(("/request", "/call")):
                self.raw.append(message)
                await self.see(topic, json.loads(message.payload) if message.payload else None)

    async def see(self, topic, payload):
        self.seen.append((topic, payload))
        async with self._changed:
            self._changed.notify_all()

    async def until(self, condition, seconds=PATIENCE):
        async with asyncio.timeout(seconds), self._changed:
            return await self._changed.wait_for(condition)

    def on(self, topic, request_id=None):
        found = [payload for name, payload in self.seen if name == topic]
        return [payload for payload in found if request_id is None or payload["requestId"] == request_id]

    def events(self, request_id=None, to=None, type=None):
        return [
            event
            for event in self.on(f"chat/{to or self.home}/events", request_id)
            if type in (None, event["type"])
        ]

    async def publish(self, payload, to=None, ending="request", **options):
        payload = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        topic = f"{self.settings.topic_prefix}/chat/{to or self.home}/{ending}"
        await self.client.publish(topic, payload, **{"qos": 1, **options})

    async def send(self, message, to=None, **fields):
        request = {"message": message, "requestId": uuid.uuid4().hex, **fields}
        await self.publish(request, to)
        return request["requestId"]

    async def event(self, type, request_id=None, to=None):
        return (await self.until(lambda: self.events(request_id, to, type)))[0]

    async def done(self, request_id=None, to=None):
        return (await self.until(lambda: self.on(f"chat/{to or self.home}/answer", request_id)))[0]

    async def ask(self, message, to=None, **fields):
        """Returns the turn's `done`. Its other events are in `events(done["requestId"])`."""
        return await self.done(await self.send(message, to, **fields), to)

    async def call(self, op, to=None, **fields):
        request = {"op": op, "requestId": uuid.uuid4().hex, **fields}
        before = len(self.on(f"chat/{to or self.home}/result", request["requestId"]))
        await self.publish(request, to, "call")
        return (
            await self.until(lambda: self.on(f"chat/{to or self.home}/result", request["requestId"])[before:])
        )[0]

    async def state(self, worker, state):
        """Wait until a worker's presence says `state`, or is cleared if that is None."""

        def reached():
            shown = self.on(f"workers/{worker.id}")
            return shown and (shown[-1] or {}).get("state") == state

        await self.until(reached)


class Pool:
    def __init__(self, settings, model, user, folder):
        self.settings, self.model, self.user, self.folder = settings, model, user, folder
        self.workers = []

    def launch(self, **extra):
        self.workers.append(
            worker := WorkerProcess(self.folder, environment(self.settings, self.model, **extra))
        )
        return worker

    async def start(self, **extra):
        """Start a worker and wait until it is ready."""
        worker = self.launch(**extra)
        ready = asyncio.ensure_future(self.user.state(worker, "ready"))
        while not (await asyncio.wait([ready], timeout=0.2))[0]:
            if worker.process.poll() is not None:
                ready.cancel()
                raise RuntimeError(f"the worker exited:\n{worker.log}")
        await ready
        return worker

    def close(self):
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
            print(worker.log[-6000:], end="")  # Shown if the test failed.


def own_settings(broker, redis_server):
    prefix = f"t{uuid.uuid4().hex[:10]}"
    return Settings(
        mqtt_url=broker.url,
        redis_url=redis_server.url,
        topic_prefix=prefix,
        key_prefix=prefix,
        embeddings="off",
        approve_via=("mqtt", "redis", "http"),
    )


@dataclass
class Site:
    """One worker that a module's tests share, since starting one takes seconds."""

    settings: Settings
    model: ScriptedModel
    user: User
    worker: WorkerProcess

    def next_test(self):
        """Each test is a new user, and finds the model as new."""
        self.user.home = f"u{uuid.uuid4().hex[:8]}/home"
        self.model.reset()
        return self


@contextlib.asynccontextmanager
async def site(broker, redis_server, folder, **extra):
    settings = own_settings(broker, redis_server)
    async with ScriptedModel() as model, User(settings) as user:
        with contextlib.closing(Pool(settings, model, user, folder)) as pool:
            yield Site(settings, model, user, await pool.start(**extra))
