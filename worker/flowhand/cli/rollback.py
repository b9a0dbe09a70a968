"""`flowhand rollback`"""

import argparse
import asyncio
import json
from pathlib import Path
from typing import Any

from flowhand.changes.ledger import Ledger
from flowhand.changes.proposal import moment
from flowhand.errors import SetupError
from flowhand.flows.revisions import with_another_rev
from flowhand.local.private_files import write_private
from flowhand.settings import Settings, load_settings
from flowhand.store.client import for_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="where to write the flows")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    parser.epilog = "It needs only Redis, and is for a Node-RED that no longer starts. Otherwise use /undo."


def run(arguments: argparse.Namespace) -> int:
    path: Path = arguments.file.expanduser()
    if path.exists() and not (arguments.force and path.is_file()):
        raise SetupError(f"{path} exists. Name another file, or replace a plain file with --force.")
    kept = asyncio.run(_read(load_settings(arguments.data_dir)))
    try:
        write_private(path, json.dumps(kept["flows"], indent=4) + "\n")
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}. Name another file.") from None
    print(f"Wrote {path}: all flows as they were at {moment(kept['time'])}, before {kept['proposalId']}.")
    print("Stop Node-RED, put this file in place of its flows.json, readable by its user, and start it.")
    print("Any edit made since that time is not in it. Leave flows_cred.json as it is.")
    return 0


async def _read(settings: Settings) -> dict[str, Any]:
    async with for_command(settings) as store:
        kept = await store.redis.get(store.keys.previous_flows)
        taken = await Ledger(store).unanswered_revs()
    if kept is None:
        raise SetupError("Flowhand has deployed nothing in the last 30 days, so it has no earlier flows.")
    found = dict(json.loads(kept))
    # A deploy that is still on its way must not find the flows that it was meant for.
    return found | {"flows": with_another_rev(found["flows"], taken)} if taken else found
