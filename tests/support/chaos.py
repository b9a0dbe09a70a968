"""A pool under faults, and a client that outlasts them."""

import asyncio
import contextlib
import json
import random
import signal
from collections import defaultdict

import aiomqtt
from redis.exceptions import RedisError

from flowhand.mqtt.client import Session, connect
from flowhand.mqtt.outbox import Outbox
from flowhand.store.client import Store
from tests.support.model import last_message, says
from tests.support.worker import WorkerProcess, environment


class Witness:
    """Hears every answer and every worker's state, on a session that survives a restart of the broker."""

    def __init__(self, settings):
        self._settings = settings
        self.answers = defaultdict(list)
        self.states = {}
        self.listening = asyncio.Event()

    def _receive(self, client, message):
        *_, user, session, ending = ["", *message.topic.split("/")]
        if session == "workers":
            self.states[ending] = json.loads(message.payload or "{}").get("state")
        else:
            self.answers[f"{user}/{session}"].append(json.loads(message.payload))
        client.acknowledge(message)

    async def run(self):
        prefix = self._settings.topic_prefix
        while True:
            with contextlib.suppress(aiomqtt.MqttError):
                async with connect(self._settings, session=Session("witness", self._receive)) as client:
                    await client.listen([f"{prefix}/chat/+/+/answer", f"{prefix}/workers/+"])
                    self.listening.set()
                    await client.lost()
            await asyncio.sleep(0.1)

    def outcomes(self, conversation):
        """The different outcomes, in the order in which each was first heard."""
        return list({json.dumps(done): done for done in self.answers[conversation]}.values())


async def until(condition, seconds=120):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.05)


class Chaos:
    """Every third conversation sends through Redis, and the others through the broker."""

    def __init__(self, settings, model, broker, redis_server, folder, lease):
        self.settings, self.broker, self.redis_server, self.lease = settings, broker, redis_server, lease
        self.workers, self.sent = [], defaultdict(list)
        self.witness, self._outbox = Witness(settings), Outbox(settings)
        self._launch = lambda: WorkerProcess(
            folder, environment(settings, model, lease_seconds=lease, rate_limit=0)
        )
        self._random = random.Random(1)
        model.respond = lambda request: says("Re: ", self._random.uniform(0, 0.4), last_message(request))

    async def __aenter__(self):
        self.store = Store(self.settings)
        self._tasks = [asyncio.create_task(each.run()) for each in (self.witness, self._outbox)]
        await self.witness.listening.wait()
        return self

    async def __aexit__(self, *_):
        for worker in self.workers:
            await worker.stop(signal.SIGKILL)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.store.redis.aclose()

    async def add_workers(self, count=1):
        self.workers += [self._launch() for _ in range(count)]
        await until(lambda: all(self.witness.states.get(worker.id) == "ready" for worker in self.workers))

    async def leader(self):
        while not (name := await self.store.redis.hget(self.store.keys.leader, "worker")) or not (
            found := [worker for worker in self.workers if name.startswith(worker.id.encode())]
        ):
            await asyncio.sleep(0.05)
        return found[0]

    async def follower(self):
        leader = await self.leader()
        return self._random.choice([worker for worker in self.workers if worker is not leader])

    async def replace(self, worker, how):
        assert await worker.stop(how) == (0 if how == signal.SIGTERM else -how)
        self.workers.remove(worker)
        await self.add_workers()

    async def freeze(self, worker):
        worker.send(signal.SIGSTOP)
        await asyncio.sleep(self.lease * 2)
        worker.send(signal.SIGCONT)

    async def restart(self, server, how):
        await asyncio.to_thread(server.stop, how)
        await asyncio.sleep(1)
        await asyncio.to_thread(server.start)
        await self.add_workers(0)

    async def send(self, number, with_id=True):
        user, session = f"user{number % 7}", f"s{number}"
        sent = self.sent[f"{user}/{session}"]
        sent.append(message := f"{session} asks {len(sent)}")
        request = {"message": message, "userId": user, "sessionId": session} | (
            {"requestId": message} if with_id else {}
        )
        if number % 3:
            self._outbox.post(
                f"{self.settings.topic_prefix}/chat/{user}/{session}/request", json.dumps(request).encode()
            )
            return None
        while True:
            with contextlib.suppress(RedisError):
                return await self.store.redis.rpush(self.store.keys.queue, json.dumps(request))
            await asyncio.sleep(0.1)

    async def load(self, conversations, faults, turns, **options):
        """Send `turns` in each conversation, spread over the faults so that each strikes in mid-flight."""
        for at in range(turns):
            for number in range(conversations):
                await self.send(number, **options)
            await asyncio.sleep(0.1)
            for fault in faults[at * len(faults) // turns : (at + 1) * len(faults) // turns]:
                await fault()
        await until(
            lambda: all(len(self.witness.outcomes(name)) >= len(sent) for name, sent in self.sent.items())
        )

    async def check(self):
        """Every request has one outcome, in order, and history holds each turn once."""
        for name, sent in self.sent.items():
            assert [(done["status"], done["text"]) for done in self.witness.outcomes(name)] == [
                ("ok", f"Re: {message}") for message in sent
            ]
            stored = await self.store.redis.xrange(f"{self.settings.key_prefix}:history:{name}")
            contents = [json.loads(*fields.values())["content"] for _, fields in stored]
            assert contents == [text for message in sent for text in (message, f"Re: {message}")][-1000:]
