"""Measures how often a model's flows work, through Flowhand or as raw flow JSON."""

import argparse
import asyncio
import contextlib
import os
import re
import sys
import tempfile
from pathlib import Path

from dotenv import dotenv_values

from flowhand.local.stack import LOCAL_MODEL_TUNING
from flowhand.settings import ENV_FILE, Settings
from tests.eval.bench import Bench
from tests.eval.results import Results
from tests.eval.runs import MODES, contestant, run_task
from tests.eval.systems import system_bench
from tests.eval.tasks import TASKS, chosen, labels
from tests.support.local_model import local_model

_MODEL_VARIABLES = re.compile(r"MODEL|_API_KEY|PROFILES|_(MAX|PROMPT)_TOKENS|TEMPERATURE|EMBEDDINGS")
# As under `make run`, but a longer watch would see no more of a flow whose clock stands still.
_PRODUCT = {"rehearsal": True, "deploy_watch_seconds": 1}
_RESULTS = Path(".eval")
_GROUPS = sorted({label for task in TASKS.values() for label in labels(task)} - set(TASKS))


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.eval", description=__doc__)
    parser.add_argument(
        "only", nargs="*", help=f"names of tasks, or groups that they must all be in: {', '.join(_GROUPS)}"
    )
    parser.add_argument("--mode", choices=MODES, default="flowhand")
    parser.add_argument("--no-model", action="store_true", help="start no language model, and refuse calls")
    parser.add_argument("--results", type=Path, help="default: .eval/<model>")
    parser.add_argument("--again", action="store_true", help="also run tasks that have a result")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - {*TASKS, *_GROUPS}:
        parser.error(f"no such task or group: {', '.join(sorted(unknown))}")
    return arguments


async def _run_all(mode, tasks, model, results, folder):
    """`model` is None for a run without one."""
    for system in dict.fromkeys(task.case and task.kind for task in tasks):
        own = [task for task in tasks if (task.case and task.kind) == system]
        await _run(
            mode, own, model, results, folder, system_bench(system, folder) if system else Bench(folder)
        )


async def _run(mode, tasks, model, results, folder, opening):
    async with opening as bench:
        if model is None:
            model = {"model": "openai:none", "model_base_url": bench.no_model, "model_tool_calls": "guided"}
            model |= LOCAL_MODEL_TUNING
        async with contestant(mode, bench, folder, model | _PRODUCT) as solver:
            for number, task in enumerate(tasks, 1):
                results.save(task, result := await run_task(task, solver, bench))
                # A held-out task's name and outcome stay in its file, so that they are not read in passing.
                told = (
                    f"{task.name:<28}{result['outcome']:<9}{result['seconds']:>5.0f} s  {result['why'] or ''}"
                )
                print(f"{number:>3}/{len(tasks)} {'(held out)' if task.held_out else told}", file=sys.stderr)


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
    name = "no-model" if arguments.no_model else name
    results = Results((arguments.results or _default_folder(name)) / arguments.mode)
    tasks = [task for task in chosen(arguments.only) if arguments.mode == "flowhand" or not task.case]
    if waiting := [task for task in tasks if arguments.again or not results.get(task)]:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            # The end of the worker's log is printed when it stops, and may name held-out tasks.
            stack.enter_context(contextlib.redirect_stdout(stack.enter_context(results.open_log())))
            if arguments.no_model:
                model = None
            elif settings.has_model:
                model = {}
            else:
                model = stack.enter_context(local_model(settings.local_model)).as_up
            asyncio.run(_run_all(arguments.mode, waiting, model, results, folder))
    print(f"\n{name}, {arguments.mode}\n{results.table(tasks)}")


if __name__ == "__main__":
    main()
