"""What each part of `mqtt/lean.py` saves a worker, against paho's public API.

The ways take turns, so that other load hits all alike. A figure is a median, with its range.
"""

import asyncio
import signal
import time
from statistics import median

from flowhand.mqtt.outbox import Outbox
from tests.benchmarks.compare import short_requests, streams
from tests.benchmarks.rig import rig
from tests.benchmarks.workers.public_paho import PUBLIC, use_public

ROUNDS, REQUESTS, STREAMS, TOKENS, MESSAGES = 7, 100, 200, 100, 200


async def measure(running, name):
    before = running.cpu_seconds()
    await short_requests(running, REQUESTS, name)
    between = running.cpu_seconds()
    await streams(running, STREAMS, TOKENS)
    return (running.cpu_seconds() - between) / (STREAMS * TOKENS) * 1e6, (between - before) / REQUESTS * 1e3


async def whole_worker():
    runs = {name: [] for name in PUBLIC}
    async with rig("public-paho") as running:
        await measure(running, "warm-up")
        for round_ in range(ROUNDS):
            for name, results in runs.items():
                await asyncio.sleep(0.2)  # Until the broker has acknowledged all.
                running.processes[0].send_signal(signal.SIGUSR1)
                results.append(await measure(running, f"{name}{round_}"))
    for row in table(runs, "CPU for each token, µs", "CPU for each short request, ms"):
        yield row


async def post(outbox, topic, at_once):
    before = time.process_time()
    for _ in range(MESSAGES // at_once):
        for _ in range(at_once):
            outbox.post(topic, b"x" * 120)
        await outbox.flushed()
    return (time.process_time() - before) / MESSAGES * 1e6


async def outbox_alone():
    """From posting a message of a token's size to its PUBACK. This tells the parts apart more finely."""
    runs = {name: [] for name in PUBLIC}
    async with rig(workers=0) as running:
        outbox, topic = Outbox(running.settings), f"{running.settings.topic_prefix}/bench"
        task = asyncio.create_task(outbox.run())
        await post(outbox, topic, 10)
        for _ in range(3 * ROUNDS):
            for name, results in runs.items():
                use_public(name)
                results.append([await post(outbox, topic, at_once) for at_once in (1, 10)])
        use_public("nothing")
        task.cancel()
        await asyncio.wait([task])
    for row in table(runs, "CPU for a message alone, µs", "CPU for each of ten at once, µs"):
        yield row


def table(runs, *headings):
    yield f"| By paho's public API | {' | '.join(headings)} |\n|---|---|---|"
    for name, results in runs.items():
        figures = zip(*results, strict=True)
        cells = (f"{median(one):.3g} ({min(one):.3g} to {max(one):.3g})" for one in figures)
        yield f"| {name} | {' | '.join(cells)} |"
