"""`flowhand audit`"""

import argparse
import json
from typing import Any

from flowhand.changes.ledger import Ledger
from flowhand.errors import SetupError
from flowhand.settings import load_settings
from flowhand.store.client import for_command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limit", type=int, default=50, help="how many of the newest entries (default 50)")
    parser.add_argument("--user", help="only this user's proposals and decisions")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


async def run(arguments: argparse.Namespace) -> None:
    if arguments.limit < 1:
        raise SetupError("--limit must be 1 or more.")
    async with for_command(load_settings(arguments.data_dir)) as store:
        entries = await Ledger(store).audit(arguments.user, arguments.limit)
    for entry in reversed(entries):
        print(json.dumps(entry) if arguments.json else _line(entry))
    if not entries and not arguments.json:
        print("No decision has been recorded.")


def _line(entry: dict[str, Any]) -> str:
    if "supersededBy" in entry:
        what = "amend by {user} over {via}: superseded by {supersededBy}"
    else:
        what = "{decision} by {user} over {via}: {event}"
    return ("{time}  {proposalId}  " + what + "  {title} (proposed by {proposedBy})").format_map(entry)
