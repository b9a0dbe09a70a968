"""`flowhand audit`"""

import argparse
import json
from typing import TYPE_CHECKING, Any

from flowhand.errors import SetupError

if TYPE_CHECKING:
    from flowhand.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limit", type=int, default=50, help="how many of the newest entries (default 50)")
    parser.add_argument("--user", help="only this user's proposals and decisions")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(arguments: argparse.Namespace) -> int:
    import asyncio

    from flowhand.settings import load_settings

    if arguments.limit < 1:
        raise SetupError("--limit must be 1 or more.")
    entries = asyncio.run(_read(load_settings(arguments.data_dir), arguments.user, arguments.limit))
    for entry in reversed(entries):
        print(json.dumps(entry) if arguments.json else _line(entry))
    if not entries and not arguments.json:
        print("No decision has been recorded.")
    return 0


def _line(entry: dict[str, Any]) -> str:
    if "supersededBy" in entry:
        what = "amend by {user} over {via}: superseded by {supersededBy}"
    else:
        what = "{decision} by {user} over {via}: {event}"
    return ("{time}  {proposalId}  " + what + "  {title} (proposed by {proposedBy})").format_map(entry)


async def _read(settings: "Settings", user: str | None, limit: int) -> list[dict[str, Any]]:
    from redis.exceptions import RedisError

    from flowhand.changes.ledger import Ledger
    from flowhand.store.client import Store, describe

    try:
        async with Store(settings) as store:
            return await Ledger(store).audit(user, limit)
    except RedisError as error:
        raise SetupError(f"Redis failed ({describe(error)}). Check FLOWHAND_REDIS_URL.") from None
