"""Measures how often a model's flows work, through Flowhand, with rehearsal too, and as raw flow JSON."""

import argparse
import asyncio
import contextlib
import os
import re
import tempfile
from pathlib import Path

from dotenv import dotenv_values

from flowhand.settings import ENV_FILE, Settings
from tests.eval.bench import Bench
from tests.eval.runs import MODES, Results, contestant, run_task
from tests.eval.tasks import TASKS
from tests.support.local_model import local_model

_MODEL_VARIABLES = re.compile(r"MODEL|_API_KEY|PROFILES|_(MAX|PROMPT)_TOKENS|TEMPERATURE|EMBEDDINGS")
_RESULTS = Path(".eval")
_GROUPS = ("tuning", "held-out", "create", "edit", "repair")


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.eval", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"names of tasks, or any of: {', '.join(_GROUPS)}")
    parser.add_argument("--mode", choices=MODES, help="default: all")
    parser.add_argument("--results", type=Path, help="default: .eval/<model>")
    parser.add_argument("--again", action="store_true", help="also run tasks that have a result")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - {*TASKS, *_GROUPS}:
        parser.error(f"no such task: {', '.join(sorted(unknown))}. There are: {', '.join(TASKS)}")
    return arguments


def chosen(only):
    return [
        task
        for task in TASKS.values()
        if not only or {task.name, task.kind, "held-out" if task.held_out else "tuning"} & set(only)
    ]


async def _run(waiting, model, results, folder):
    async with Bench(folder) as bench:
        for mode, tasks in waiting.items():
            async with contestant(mode, bench, folder, model) as solver:
                for task in tasks:
                    results.save(mode, result := await run_task(task, solver, bench))
                    # A held-out task's failure stays in its file, so that it is not read in passing.
                    why = "" if task.held_out else result["why"] or ""
                    verdict = "pass" if result["passed"] else "FAIL"
                    print(f"{mode:<10}{task.name:<19}{verdict}{result['seconds']:>6.0f} s  {why}", flush=True)


def _default_folder(model):
    _RESULTS.mkdir(exist_ok=True)
    (_RESULTS / ".gitignore").write_text("*\n")
    return _RESULTS / re.sub(r"[^\w.-]", "-", model)


def main():
    # The worker runs in another folder, so the model's settings reach it through the environment.
    for variable, value in dotenv_values(ENV_FILE, encoding="utf-8-sig").items():
        if value and _MODEL_VARIABLES.search(variable):
            os.environ.setdefault(variable, str(Path(value).resolve()) if "PROFILES" in variable else value)
    arguments, settings = _arguments(), Settings()
    name = (settings.default_model or "profile") if settings.has_model else settings.local_model
    results = Results(arguments.results or _default_folder(name))
    tasks = chosen(arguments.only)
    waiting = {
        mode: left
        for mode in ([arguments.mode] if arguments.mode else MODES)
        if (left := [task for task in tasks if arguments.again or not results.get(mode, task.name)])
    }
    if waiting:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            model = {} if settings.has_model else stack.enter_context(local_model(settings.local_model)).as_up
            asyncio.run(_run(waiting, model, results, folder))
    print(f"\n{name}\n{results.table(tasks)}")


if __name__ == "__main__":
    main()
