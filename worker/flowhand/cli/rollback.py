"""`flowhand rollback`"""

import argparse
import json
from pathlib import Path

from flowhand.changes.ledger import Ledger
from flowhand.changes.proposal import moment
from flowhand.errors import SetupError
from flowhand.flows.revisions import with_another_rev
from flowhand.local.private_files import write_private
from flowhand.settings import load_settings
from flowhand.store.client import for_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="where to write the flows")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    parser.epilog = "It needs only Redis, and is for a Node-RED that no longer starts. Otherwise use /undo."


async def run(arguments: argparse.Namespace) -> None:
    path: Path = arguments.file.expanduser()
    if path.exists() and not (arguments.force and path.is_file()):  # noqa: ASYNC240  Nothing else runs.
        raise SetupError(f"{path} exists. Name another file, or replace a plain file with --force.")
    async with for_command(load_settings(arguments.data_dir)) as store:
        stored = await store.redis.get(store.keys.previous_flows)
        taken = await Ledger(store).unanswered_revs()
    if stored is None:
        raise SetupError("Flowhand has deployed nothing in the last 30 days, so it has no earlier flows.")
    kept = json.loads(stored)
    # A deploy that is still on its way must not find the flows that it was meant for.
    flows = with_another_rev(kept["flows"], taken) if taken else kept["flows"]
    try:
        write_private(path, json.dumps(flows, indent=4) + "\n")
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}. Name another file.") from None
    print(f"Wrote {path}: all flows as they were at {moment(kept['time'])}, before {kept['proposalId']}.")
    print("Stop Node-RED, put this file in place of its flows.json, readable by its user, and start it.")
    print("Any edit made since that time is not in it. Leave flows_cred.json as it is.")
