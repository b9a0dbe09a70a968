"""Runs tasks one at a time, and keeps each result in a file of its own."""

import contextlib
import json
import time
import uuid

from flowhand.llm.models import Models
from flowhand.settings import Settings, variable_name
from tests.eval.assisted import Assisted
from tests.eval.baseline import Baseline
from tests.eval.tasks import TASKS
from tests.support.scratch import Scratch
from tests.support.servers import Mosquitto, Redis
from tests.support.worker import Pool, User

MODES = ("flowhand", "rehearsed", "baseline")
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
    with (
        Mosquitto(folder / "broker") as broker,
        Redis(folder / "redis") as redis,
        Scratch(folder / "scratch") if mode == "rehearsed" else contextlib.nullcontext() as scratch,
    ):
        model |= {"rehearsal_url": scratch.url} if scratch else {}
        settings = Settings(mqtt_url=broker.url, redis_url=redis.url)
        async with User(settings) as user:
            with contextlib.closing(Pool(settings, None, user, folder)) as pool:
                worker = await pool.start(
                    nodered_url=bench.nodered.url,
                    approvers=",".join(TASKS),
                    approve_via="mqtt",
                    data_dir=folder,
                    **{variable_name(name): value for name, value in model.items()},
                )
                # It answers before its embeddings are loaded, but tells intents apart less well.
                if model.get("embeddings", settings.embeddings) != "off":
                    await user.until(lambda: user.on(f"workers/{worker.id}")[-1]["embeddings"], TURN_SECONDS)
                yield Assisted(user, bench, TURN_SECONDS + 30)


async def run_task(task, solver, bench):
    await bench.prepare(task)
    record, started = {"task": task.name}, time.monotonic()
    failure = await solver.attempt(task, record)
    seconds = round(time.monotonic() - started, 1)
    failure = failure or await bench.fault() or await bench.judge(task)
    broken = await bench.fault()
    await bench.clear()
    verdict = {"passed": not (failure or broken), "why": failure or broken, "broken": bool(broken)}
    return {"task": task.name} | verdict | {"seconds": seconds} | record


class Results:
    def __init__(self, folder):
        self._folder = folder

    def get(self, mode, name):
        path = self._folder / mode / f"{name}.json"
        return json.loads(path.read_text("utf-8")) if path.exists() else None

    def save(self, mode, result):
        path = self._folder / mode / f"{result['task']}.part"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result, ensure_ascii=False, indent=1), "utf-8")
        path.replace(path.with_suffix(".json"))

    def table(self, tasks):
        """Passed of those that have run."""
        groups = {
            "all": tasks,
            "tuning": [task for task in tasks if not task.held_out],
            "held out": [task for task in tasks if task.held_out],
        } | {kind: [task for task in tasks if task.kind == kind] for kind in ("create", "edit", "repair")}
        rows = [("", "tasks", *MODES)]
        rows += [(name, len(some), *self._cells(some, "passed")) for name, some in groups.items() if some]
        rows.append(("left broken", len(tasks), *self._cells(tasks, "broken")))
        return "\n".join("{:<12}{:>6}{:>12}{:>12}{:>12}".format(*row) for row in rows)

    def _cells(self, tasks, field):
        for mode in MODES:
            ran = [result for task in tasks if (result := self.get(mode, task.name))]
            yield f"{sum(result[field] for result in ran)} of {len(ran)}"
