"""What a request costs at ten times the load, and what a pool can carry. Each yields a table's rows."""

import asyncio
import time
from statistics import median

from flowhand.memory.history import History, Message
from flowhand.mqtt.client import connect
from flowhand.protocol.ids import Conversation
from flowhand.store.client import Store
from tests.benchmarks.compare import AT_ONCE, SHORT_REQUESTS, SHORT_TOKENS, short_requests, streams
from tests.benchmarks.memory import text
from tests.benchmarks.rig import cpu_seconds, rig


async def slow_streams():
    yield "| Streams at once | CPU for each, ms | Memory before, MB | While all run, MB |\n|---|---|---|---|"
    for count in (200, 2000):
        async with rig(concurrency=4000) as running:
            await short_requests(running, 50)
            idle, before = running.megabytes(), running.cpu_seconds()
            asking = asyncio.create_task(streams(running, count, tokens=40, rate=2, within=12))
            await asyncio.sleep(18)
            busy = running.megabytes()
            await asking
            each = (running.cpu_seconds() - before) / count * 1e3
            yield f"| {count} | {each:.1f} | {idle:.0f} | {busy:.0f} |"


async def waiting_conversations():
    """The one worker's slots are held by slow turns while the others arrive, so each phase is seen alone."""
    yield (
        "| Conversations waiting | Accepted a second | Worker CPU to accept, to answer, ms "
        "| Redis CPU for each, ms | Redis bytes for each | Worker memory, MB |\n|---|---|---|---|---|---|"
    )
    for count in (1000, 10_000):
        async with rig(concurrency=AT_ONCE) as running, Store(running.settings) as store:

            async def stored_bytes():
                return (await store.redis.info("memory"))["used_memory"]

            await short_requests(running, 50)
            holders = asyncio.gather(*(running.ask(f"holder{n}/home", 15, 1) for n in range(AT_ONCE)))
            await asyncio.sleep(0.5)
            empty, redis_before = await stored_bytes(), cpu_seconds(running.redis.process)
            started, before = time.perf_counter(), running.cpu_seconds()
            sent = [running.send(f"user{n % 1000}/s{n}", SHORT_TOKENS, 0) for n in range(count)]
            for timing in sent:
                await timing.accepted.wait()
            rate, between = count / (time.perf_counter() - started), running.cpu_seconds()
            size, memory = (await stored_bytes() - empty) / count, running.megabytes()
            if holders.done():
                raise RuntimeError("Turns began before every request was waiting.")
            await holders
            if {done["status"] for _, done in [await timing.done for timing in sent]} != {"ok"}:
                raise RuntimeError("A request failed.")
            spent = (
                between - before,
                running.cpu_seconds() - between,
                cpu_seconds(running.redis.process) - redis_before,
            )
            accept, answer, redis = (seconds / count * 1e3 for seconds in spent)
            costs = f"{accept:.2f}, {answer:.2f} | {redis:.2f}"
            yield f"| {count} | {rate:.0f} | {costs} | {size:.0f} | {memory:.0f} |"


async def stored_messages():
    """Each user has 400 messages, and 25 of them ask."""
    yield "| Messages stored | CPU for each request, ms | Memory, MB | Redis, MB |\n|---|---|---|---|"
    for count in (10_000, 100_000):
        async with rig() as running, Store(running.settings) as store:
            history = History(store, 30)
            for number in range(count // 100):
                messages = [
                    Message(role=role, content=text(words), timestamp="")
                    for role, words in [("user", 10), ("assistant", 40)] * 50
                ]
                await store.apply(
                    history.writes(Conversation(f"user{number // 4}", f"s{number % 4}"), messages)
                )
                await asyncio.sleep(0)
            await short_requests(running, 50, "s0")
            before = running.cpu_seconds()
            await short_requests(running, name="s0", question=lambda: text(10))
            each = (running.cpu_seconds() - before) / SHORT_REQUESTS * 1e3
            size = (await store.redis.info("memory"))["used_memory"] / 1e6
            yield f"| {count} | {each:.1f} | {running.megabytes():.0f} | {size:.0f} |"


async def more_workers():
    """Each reply takes the model a second, and each worker has 16 slots."""
    yield "| Workers | Replies a second |\n|---|---|"
    for workers in (1, 2, 4):
        async with rig(workers=workers, concurrency=16) as running:
            started = time.perf_counter()
            await asyncio.gather(*(running.ask(f"user{n}/home", 20, 20) for n in range(320)))
            yield f"| {workers} | {320 / (time.perf_counter() - started):.1f} |"


async def flood():
    """With the default rate limit, one user sends slow requests in 500 conversations, all at once.

    The flood has its own connection, or the other user would wait behind it in the client.
    """
    yield "| Requests in the flood | Another user's first token: median, ms | Slowest, ms |\n|---|---|---|"
    for count in (0, 1000, 5000):
        async with rig(rate_limit=600) as running, connect(running.settings) as noisy:
            await short_requests(running, 50)
            for number in range(count):
                running.send(f"noisy/s{number % 500}", 40, 4, client=noisy)
            delays = []
            for _ in range(30):
                delays.append((await running.ask("quiet/home", SHORT_TOKENS, 0)).first * 1e3)
                await asyncio.sleep(0.1)
            yield f"| {count} | {median(delays):.0f} | {max(delays):.0f} |"
