"""Runs tasks one at a time."""

import contextlib
import time
import uuid

from flowhand.llm.models import Models
from flowhand.settings import Settings, variable_name
from tests.eval.assisted import Assisted
from tests.eval.baseline import Baseline
from tests.eval.task import ZONE
from tests.eval.tasks import TASKS
from tests.support.servers import Mosquitto, Redis
from tests.support.worker import Pool, User

MODES = ("flowhand", "baseline")
TURN_SECONDS = 900


@contextlib.asynccontextmanager
async def contestant(mode, bench, folder, model):
    """`model` has the settings that name the model."""
    model = {"turn_timeout_seconds": TURN_SECONDS} | model
    if mode == "baseline":
        async with Models(Settings(**model)) as models:
            yield Baseline(models, bench)
        return
    folder = folder / uuid.uuid4().hex[:8]
    with Mosquitto(folder / "broker") as broker, Redis(folder / "redis") as redis:
        settings = Settings(mqtt_url=broker.url, redis_url=redis.url)
        async with User(settings) as user:
            with contextlib.closing(Pool(settings, None, user, folder)) as pool:
                worker = await pool.start(
                    nodered_url=bench.nodered.url,
                    approvers=",".join(TASKS),
                    approve_via="mqtt",
                    data_dir=folder,
                    TZ=ZONE.key,
                    **{variable_name(name): value for name, value in model.items()},
                )
                # It answers before its embeddings are loaded, but tells intents apart less well.
                if model.get("embeddings", settings.embeddings) != "off":
                    await user.until(lambda: user.on(f"workers/{worker.id}")[-1]["embeddings"], TURN_SECONDS)
                has_model = model.get("model_base_url") != bench.no_model
                yield Assisted(user, bench, TURN_SECONDS + 30, has_model)


async def run_task(task, solver, bench):
    await bench.prepare(task)
    record, started = {}, time.monotonic()
    unjudged = await solver.attempt(task, record)
    seconds = round(time.monotonic() - started, 1)
    if unjudged:
        outcome, why = unjudged
    else:
        why = await bench.judge(task)
        outcome = "wrong" if why else "right"
    if broken := await bench.fault():
        outcome, why = "wrong", broken
    elif outcome == "declined" and not task.buildable and not record.get("error"):
        outcome, why = "right", None
    await bench.clear()
    verdict = {"outcome": outcome, "why": why, "broken": bool(broken), "seconds": seconds}
    return {"task": task.name} | verdict | record
