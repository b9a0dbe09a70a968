"""How long a turn waits after its worker, which also leads the ingress, is killed or frozen."""

import asyncio
import signal
import tempfile
import time
from pathlib import Path

from tests.support.model import says
from tests.support.servers import Mosquitto, Redis
from tests.support.worker import Pool, site


async def takeover():
    yield "| Fault | Lease, s | Next attempt after, s | New request answered after, s |\n|---|---|---|---|"
    for lease in (2, 15):
        for name, blow in (("Killed", signal.SIGKILL), ("Frozen", signal.SIGSTOP)):
            with tempfile.TemporaryDirectory() as folder:
                retried, answered = await _strike(Path(folder), lease, blow)
            yield f"| {name} | {lease} | {retried:.1f} | {answered:.1f} |"


async def _strike(folder, lease, blow):
    with Mosquitto(folder / "broker") as broker, Redis(folder / "redis") as redis:
        async with site(broker, redis, folder, lease_seconds=lease, log_level="error") as first:
            user, others = first.user, Pool(first.settings, first.model, first.user, folder)
            first.model.will(says("Half", asyncio.Event()))
            held = await user.send("Hello")
            await user.event("token", held)
            try:
                await others.start(lease_seconds=lease, log_level="error")
                first.worker.send(blow)
                struck = time.perf_counter()

                async def seconds(waiting):
                    await waiting
                    return time.perf_counter() - struck

                return await asyncio.gather(
                    seconds(user.done(held)), seconds(user.ask("Hello", to="bob/home"))
                )
            finally:
                others.close()
