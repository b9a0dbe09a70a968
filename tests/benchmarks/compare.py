"""Flowhand beside a stock LangChain worker and the floor, on one broker, Redis and scripted model each."""

import asyncio
from pathlib import Path
from statistics import median

from tests.benchmarks.chart import chart
from tests.benchmarks.rig import rig

STREAMS, TOKENS, RATE = 200, 150, 50
SHORT_REQUESTS, SHORT_TOKENS, AT_ONCE = 500, 10, 25

# The name, the unit's factor, and the target as a multiple of another worker's figure.
FIGURES = {
    "token_cpu": ("CPU for each token, µs", 1e6, 0.33, "stock"),
    "reply": ("A 3.0 s reply under load, s", 1, 1.1, "floor"),
    "first_loaded": ("First token under load, ms", 1e3, 0.1, "stock"),
    "first_idle": ("First token, idle, ms", 1e3, 1.5, "stock"),
    "request_cpu": ("CPU for each short request, ms", 1e3, 0.7, "stock"),
    "memory": ("Memory after the load, MB", 1, 0.8, "stock"),
}


async def streams(running, count=STREAMS, tokens=TOKENS, rate=RATE, within=1):
    async def one(number):
        await asyncio.sleep(within * number / count)
        return await running.ask(f"user{number % 50}/stream{number}", tokens, rate)

    return await asyncio.gather(*map(one, range(count)))


async def short_requests(running, count=SHORT_REQUESTS, name="short", question=lambda: None):
    async def lane(number):
        for _ in range(count // AT_ONCE):
            await running.ask(f"user{number}/{name}", SHORT_TOKENS, 0, question())

    await asyncio.gather(*map(lane, range(AT_ONCE)))


async def idle_delay(running):
    delays = []
    for _ in range(50):
        await asyncio.sleep(0.02)
        delays.append((await running.ask("idle/home", SHORT_TOKENS, 0)).first)
    return median(delays)


async def measure(kind):
    async with rig(kind) as running:
        await short_requests(running, 50, "warm-up")
        idle = await idle_delay(running)
        idle_memory, before = running.megabytes(), running.cpu_seconds()
        await short_requests(running)
        between = running.cpu_seconds()
        loaded = await streams(running)
        return {
            "token_cpu": (running.cpu_seconds() - between) / (STREAMS * TOKENS),
            "reply": median(each.whole for each in loaded),
            "first_loaded": median(each.first for each in loaded),
            "first_idle": idle,
            "request_cpu": (between - before) / SHORT_REQUESTS,
            "memory": running.megabytes(),
            "idle_memory": idle_memory,
        }


async def compare(rounds, chart_file=None):
    """A table of the median of each figure over the rounds."""
    runs = {kind: [] for kind in ("stock", "floor", "flowhand")}
    for _ in range(rounds):
        for kind, results in runs.items():
            results.append(await measure(kind))
    medians = {
        kind: {key: median(run[key] for run in results) for key in results[0]}
        for kind, results in runs.items()
    }
    if chart_file:
        figures = {
            name: {kind: each[key] * unit for kind, each in medians.items()}
            for key, (name, unit, *_) in FIGURES.items()
        }
        Path(chart_file).write_text(chart(figures))
    for row in table(medians):
        yield row


def table(results):
    yield "| | stock | floor | Flowhand | ratio | target |\n|---|---|---|---|---|---|"
    for key, (name, unit, target, other) in FIGURES.items():
        cells = " | ".join(f"{figures[key] * unit:.3g}" for figures in results.values())
        ratio = results["flowhand"][key] / results[other][key]
        verdict = target if ratio <= target else f"{target}, missed"
        yield f"| {name} | {cells} | {ratio:.2f} of {other} | {verdict} |"
    yield (
        "| Memory when idle, MB | "
        + " | ".join(f"{each['idle_memory']:.3g}" for each in results.values())
        + " | | |"
    )
