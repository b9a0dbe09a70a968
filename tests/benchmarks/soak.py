"""`make soak`: a long run with faults. It fails if memory grows, or a Redis key has no expiry or owner."""

import argparse
import asyncio
import signal
import tempfile
import time
from pathlib import Path

import psutil

from tests.queue import test_interleavings
from tests.support.chaos import Chaos
from tests.support.model import ScriptedModel
from tests.support.servers import Mosquitto, Redis
from tests.support.worker import own_settings

CONVERSATIONS, TURNS = 50, 10
# What stays for good: the format's mark and the empty streams.
LASTING = {"format", "intake", "tickets", "tickets:crowd", "calls", "calls:crowd"}
# A worker's cache of word indexes fills as history grows, up to its cap. Nothing else may.
MAX_GROWTH_MB = 10


async def soak(settings, broker, redis, folder, minutes):
    async with ScriptedModel() as model, Chaos(settings, model, broker, redis, folder, lease=3) as chaos:
        await chaos.add_workers(2)
        steady = await chaos.leader()
        process, sizes, end = psutil.Process(steady.process.pid), [], time.monotonic() + minutes * 60

        async def replace_the_other():
            await chaos.replace(next(each for each in chaos.workers if each is not steady), signal.SIGKILL)

        faults = [[], [], [replace_the_other], [], [], [lambda: chaos.restart(redis, signal.SIGKILL)]]
        while time.monotonic() < end:
            await chaos.load(CONVERSATIONS, faults[len(sizes) % len(faults)], TURNS)
            model.requests.clear()
            sizes.append(process.memory_info().rss / 1e6)
            print(f"{len(sizes) * CONVERSATIONS * TURNS} requests: {sizes[-1]:.1f} MB", flush=True)
        await chaos.check()
        for worker in chaos.workers:
            await worker.stop()

        keys = [key.decode() async for key in chaos.store.redis.scan_iter()]
        lasting = {key.partition(":")[2] for key in keys if await chaos.store.redis.ttl(key) == -1}
        growth = sizes[-1] - sizes[len(sizes) // 2]
        print(
            f"Growth in the second half: {growth:.1f} MB. {len(keys)} keys; with no expiry: {sorted(lasting)}"
        )
        if growth > MAX_GROWTH_MB or lasting - LASTING:
            raise SystemExit("The soak failed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--interleavings", type=int, default=1000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Mosquitto(folder / "mosquitto") as broker, Redis(folder / "redis") as redis:
            asyncio.run(soak(own_settings(broker, redis), broker, redis, folder, arguments.minutes))
            test_interleavings.check(own_settings(broker, redis), arguments.interleavings)
            print(f"{arguments.interleavings} interleavings passed.")


if __name__ == "__main__":
    main()
