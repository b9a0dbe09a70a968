"""Servers, workers and a timing client for the benchmarks."""

import asyncio
import contextlib
import itertools
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import psutil

from flowhand.mqtt.client import Session, connect
from tests.support.servers import Mosquitto, Redis, Server
from tests.support.worker import environment, own_settings

ROOT = Path(__file__).parents[2]
COMMANDS = {
    "stock": ["-m", "tests.benchmarks.workers.stock"],
    "floor": ["-m", "tests.benchmarks.workers.floor"],
    "flowhand": ["-m", "flowhand", "worker"],
    "public-paho": ["-m", "tests.benchmarks.workers.public_paho", "worker"],
}
QUESTIONS = [
    "How do I delay a message by five seconds?",
    "What is the difference between flow and global context?",
    "Wie lese ich einen Sensor über MQTT aus?",
    "Is QoS 1 enough for a door alarm?",
    "Can JSONata round a number to one decimal?",
]


class ModelServer(Server):
    def __init__(self, folder):
        super().__init__(folder)
        self.command = [
            sys.executable,
            str(ROOT / "tests/benchmarks/workers/model_server.py"),
            str(self.port),
        ]
        self.url = f"http://127.0.0.1:{self.port}/v1"


@dataclass
class Timing:
    sent: float
    first_token: float | None = None
    last_token: float = 0
    longest_gap: float = 0
    text: str = ""
    accepted: asyncio.Event = field(default_factory=asyncio.Event)
    done: asyncio.Future = field(default_factory=asyncio.Future)


def cpu_seconds(*processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


class Rig:
    """Some workers of one kind, and a client that times their answers."""

    def __init__(self, settings, client_of):
        self.settings, self.processes = settings, []
        self._client_of, self._timings, self._ids = client_of, {}, itertools.count()
        self.ready = asyncio.Semaphore(0)

    def receive(self, client, message):
        client.acknowledge(message)
        event, now = json.loads(message.payload or "{}"), time.perf_counter()
        if event.get("state") == "ready":
            self.ready.release()
        elif event.get("type") == "token":
            timing = self._timings[event["requestId"]]
            timing.first_token, timing.text = timing.first_token or now, timing.text + event["content"]
            timing.longest_gap = max(timing.longest_gap, now - (timing.last_token or now))
            timing.last_token = now
        elif event.get("type") == "accepted" and (timing := self._timings.get(event["requestId"])):
            timing.accepted.set()
        elif event.get("type") == "done" and (timing := self._timings.pop(event["requestId"], None)):
            timing.done.set_result((now, event))

    def send(self, conversation, tokens, rate, question=None, client=None):
        number = next(self._ids)
        question = question or QUESTIONS[number % len(QUESTIONS)]
        request = {"requestId": number, "message": f"{question} [{tokens} at {rate}]"}
        timing = self._timings[number] = Timing(time.perf_counter())
        topic = f"{self.settings.topic_prefix}/chat/{conversation}/request"
        (client or self._client_of()).send(topic, json.dumps(request).encode(), False, {})
        return timing

    async def ask(self, conversation, tokens, rate, question=None):
        """Seconds to the first token and to `done`. An answer that is not whole stops the benchmark."""
        timing = self.send(conversation, tokens, rate, question)
        ended, done = await timing.done
        if done["status"] != "ok" or done["text"] != timing.text or len(timing.text.split()) != tokens:
            raise RuntimeError(f"a wrong answer: {done}")
        return SimpleNamespace(
            first=timing.first_token - timing.sent, whole=ended - timing.sent, gap=timing.longest_gap
        )

    def cpu_seconds(self):
        return cpu_seconds(*self.processes)

    def megabytes(self):
        return max(psutil.Process(process.pid).memory_info().rss for process in self.processes) / 1e6


@contextlib.asynccontextmanager
async def rig(kind="flowhand", workers=1, wrapper=(), **extra):
    """Flowhand has its default settings, but for embeddings, the rate limit and the token budget."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, redis, model = (
            stack.enter_context(each(folder / each.__name__)) for each in (Mosquitto, Redis, ModelServer)
        )
        settings = own_settings(broker, redis)
        extra = {"rate_limit": 0, "daily_tokens": 0, "data_dir": folder, "PYTHONPATH": ROOT} | extra
        running = Rig(settings, lambda: client)
        running.broker, running.redis = broker, redis
        async with connect(settings, session=Session("bench", running.receive, window=1000)) as client:
            await client.listen(
                [f"{settings.topic_prefix}/{topic}" for topic in ("chat/+/+/events", "workers/+")]
            )
            log = stack.enter_context((folder / "workers.log").open("w"))
            for _ in range(workers):
                command = [*wrapper, sys.executable, *COMMANDS[kind]]
                process = subprocess.Popen(
                    command, env=environment(settings, model, **extra), cwd=folder, stderr=log
                )
                stack.callback(process.wait)
                stack.callback(process.kill)
                running.processes.append(process)
                await asyncio.wait_for(running.ready.acquire(), 300)
            yield running
