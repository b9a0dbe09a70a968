"""What local embeddings add to a worker."""

import asyncio

from tests.benchmarks.compare import idle_delay, short_requests, streams
from tests.benchmarks.rig import rig
from tests.support.servers import CACHE

REQUESTS = 200


async def embeddings():
    yield (
        "| Embeddings | First token, idle, ms | CPU for each short request, ms | Memory, MB "
        "| Longest pause in a stream, ms |\n|---|---|---|---|---|"
    )
    for setting in ("off", "local"):
        async with rig(embeddings=setting, cache_dir=CACHE) as running:
            await short_requests(running, 50, "warm-up")
            delay, before = await idle_delay(running), running.cpu_seconds()
            await short_requests(running, REQUESTS)
            await asyncio.sleep(5)  # New messages are embedded after their turns.
            each = (running.cpu_seconds() - before) / REQUESTS
            replies, _ = await asyncio.gather(streams(running, 20), short_requests(running, REQUESTS))
            pause = max(reply.gap for reply in replies)
            cells = f"{delay * 1e3:.1f} | {each * 1e3:.1f} | {running.megabytes():.0f} | {pause * 1e3:.0f}"
            yield f"| {setting} | {cells} |"
