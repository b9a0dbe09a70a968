"""`flowhand status`"""

import argparse
import json
from dataclasses import asdict
from typing import Any

from pydantic.alias_generators import to_camel

from flowhand.client import workers as read_workers
from flowhand.queue.backlog import read_backlog
from flowhand.settings import load_settings
from flowhand.store.client import for_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.epilog = "The exit status is 1 when no worker is ready."


async def run(arguments: argparse.Namespace) -> int:
    settings = load_settings(arguments.data_dir)
    async with for_command(settings) as store:
        backlog = {to_camel(name): value for name, value in asdict(await read_backlog(store)).items()}
    workers = await read_workers(settings)
    if arguments.json:
        print(json.dumps({"workers": workers, "backlog": backlog}))
    else:
        _show(workers, backlog)
    return 0 if any(worker.get("state") == "ready" for worker in workers.values()) else 1


def _show(workers: dict[str, dict[str, Any]], backlog: dict[str, Any]) -> None:
    print("Workers" if workers else "No worker is running. Start `flowhand worker` or `flowhand up`.")
    width = max(map(len, workers), default=0)
    for name, facts in sorted(workers.items()):
        state, version, slots = (facts.get(fact, "?") for fact in ("state", "version", "concurrency"))
        print(f"  {name:{width}}  {state:8}  version {version}, concurrency {slots}")
    print("Backlog")
    print(f"  requests       {backlog['requests']}, of which {backlog['running']} running")
    print(f"  conversations  {backlog['conversations']}")
    print(f"  longest wait   {backlog['oldestSeconds']:.1f} s")
    print(
        f"  given up       {backlog['deadLetters']}"
        + (" (see `flowhand queue`)" if backlog["deadLetters"] else "")
    )
