"""Time to the first token with the real local model: `python -m tests.benchmarks.local_model`."""

import argparse
import asyncio
import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from flowhand.settings import Settings, variable_name
from tests.support.local_model import local_model
from tests.support.servers import Mosquitto, Redis
from tests.support.worker import Pool, User

PATIENCE = 900
CONVERSATIONS = [
    ("What does QoS 1 mean in MQTT?", "And what about QoS 2?"),
    ("What is a retained message?", "Can you give me an example?"),
    ("What does a dew point tell me?", "Is it the same as humidity?"),
]
CASES = ("plain", "preference")


async def first_token(user, message, to):
    """Seconds until it came, and the turn's `done`."""
    sent = time.perf_counter()
    request_id = await user.send(message, to)
    await user.until(
        lambda: user.events(request_id, to, "token") or user.on(f"chat/{to}/answer", request_id), PATIENCE
    )
    waited = time.perf_counter() - sent
    (done,) = await user.until(lambda: user.on(f"chat/{to}/answer", request_id), PATIENCE)
    if done["status"] == "error":
        raise RuntimeError(done["error"]["message"])
    scenario = user.events(request_id, to, "start")[0]["scenario"]
    read, written = done["usage"]["inputTokens"], done["usage"]["outputTokens"]
    print(f"{waited:6.2f} s  {scenario:<12}{read:>5} tokens in{written:>5} out  {message}", flush=True)
    return waited


async def converse(served, case, messages, folder):
    """With the worker's settings under `flowhand up`."""
    with Mosquitto(folder / "broker") as broker, Redis(folder / "redis") as redis:
        settings, to = Settings(mqtt_url=broker.url, redis_url=redis.url), "ann/home"
        async with User(settings) as user:
            with contextlib.closing(Pool(settings, None, user, folder)) as pool:
                tuning = {variable_name(name): value for name, value in served.as_up.items()}
                worker = await pool.start(data_dir=folder, log_level="warning", **tuning)
                await user.until(lambda: user.on(f"workers/{worker.id}")[-1]["embeddings"], PATIENCE)
                if case == "preference":
                    await user.call(
                        "execute-tool", to, toolName="set_user_preference", parameters=["units", "metric"]
                    )
                return [await first_token(user, message, to) for message in messages]


def measure(case, messages):
    """On a server of its own, which has loaded the model and cached no prompt."""
    with local_model(Settings().local_model) as served, tempfile.TemporaryDirectory() as folder:
        return asyncio.run(converse(served, case, messages, Path(folder)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, help="whether the user has a preference; default: both")
    chosen = parser.parse_args().case
    for case in [chosen] if chosen else CASES:
        turns = zip(*(measure(case, messages) for messages in CONVERSATIONS), strict=True)
        for name, times in zip(("first", "second"), turns, strict=True):
            spread = f"{min(times):.1f} to {max(times):.1f}"
            print(f"{case}, {name} turn: median {statistics.median(times):.1f} s ({spread})")


if __name__ == "__main__":
    main()
