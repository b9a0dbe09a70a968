"""A worker that watches many devices while it chats."""

import asyncio
import statistics
import subprocess
import sys
import time

from flowhand.store.client import Store
from tests.benchmarks.rig import ROOT, rig

RATE = 1000
# A name, how many topics there are, the bytes added to each payload, and the seconds before measuring.
LOADS = [
    ("No filter set", None, 0, 0),
    ("No traffic", 0, 0, 0),
    ("10,000 topics", 10_000, 0, 115),
    ("10,000 topics, 3.5 KB each", 10_000, 3400, 30),
    ("Ever new topics, after 30,000", 10**9, 0, 30),
    ("Ever new topics, after 90,000", 10**9, 0, 90),
]


async def devices():
    yield (
        "| Load | Topics kept | Worker, MB | Redis, MB | Worker's CPU, % | Behind, s "
        "| First token, median and p95, ms | With a device lookup, ms |\n" + "|---" * 8 + "|"
    )
    for name, topics, padding, seconds in LOADS:
        async with rig(**({} if topics is None else {"device_read": "plant/#"})) as running:
            script = [sys.executable, ROOT / "tests/benchmarks/workers/sensors.py"]
            arguments = map(str, (running.broker.port, topics, RATE, padding))
            sensors = subprocess.Popen([*script, *arguments]) if topics else None
            try:
                await asyncio.sleep(seconds)
                yield f"| {name} | {await _measure(running)} |"
            finally:
                if sensors:
                    sensors.kill()
                    sensors.wait()


async def _measure(running):
    began, used = time.perf_counter(), running.cpu_seconds()
    await asyncio.sleep(5)
    cpu = 100 * (running.cpu_seconds() - used) / (time.perf_counter() - began)
    plain = await _first_tokens(running, "How do I delay a message by five seconds?")
    lookup = await _first_tokens(running, "What is the climate at unit 4711?")
    async with Store(running.settings) as store:
        kept = await store.redis.zcard(store.keys.device_topics)
        newest = await store.redis.zrange(store.keys.device_topics, -1, -1, withscores=True)
        behind = f"{time.time() - newest[0][1] / 1000:.2f}" if newest else ""
        stored = (await store.redis.info("memory"))["used_memory"] / 1e6
    return f"{kept:,} | {running.megabytes():.0f} | {stored:.0f} | {cpu:.0f} | {behind} | {plain} | {lookup}"


async def _first_tokens(running, question):
    waits = []
    for number in range(100):
        waits.append(1000 * (await running.ask(f"bench/{len(question)}-{number}", 2, 1000, question)).first)
        await asyncio.sleep(0.03)
    return f"{statistics.median(waits):.0f}, {statistics.quantiles(waits, n=20)[-1]:.0f}"
