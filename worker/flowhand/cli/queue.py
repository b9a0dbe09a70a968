"""`flowhand queue`"""

import argparse
import json
from datetime import UTC, datetime

from flowhand.errors import Failure, SetupError
from flowhand.locales.catalogue import Locales
from flowhand.queue.dead_letters import DeadLetter, drop, read_letters, replay
from flowhand.queue.inboxes import Inboxes
from flowhand.redaction import Redactor
from flowhand.settings import Settings, load_settings
from flowhand.store.client import for_command

_PREVIEW_CHARS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "replay", "drop"], default="list")
    parser.add_argument("ids", nargs="*", metavar="ID", help="dead letters, as `list` shows them")
    parser.add_argument("--all", action="store_true", help="replay or drop every dead letter")
    parser.add_argument("--json", action="store_true", help="list as JSON")


async def run(arguments: argparse.Namespace) -> None:
    if arguments.action != "list" and not (arguments.ids or arguments.all):
        raise SetupError(
            f"Name the dead letters to {arguments.action}, or give --all. `flowhand queue` lists them."
        )
    settings = load_settings(arguments.data_dir)
    async with for_command(settings) as store:
        letters = _chosen(await read_letters(store), arguments.ids)
        if arguments.action == "list":
            _list(letters, settings, arguments.json)
            return
        for letter in letters:
            if arguments.action == "drop":
                await drop(store, letter)
                print(f"Dropped {letter.id}.")
                continue
            try:
                request_id = await replay(store, Inboxes(store, settings), letter)
            except Failure as failure:
                raise SetupError(f"{letter.id} stays: {Locales().english.problem(failure).message}") from None
            print(f"Queued {letter.id} in {letter.line.conversation} with the requestId {request_id}.")


def _chosen(letters: list[DeadLetter], ids: list[str]) -> list[DeadLetter]:
    if unknown := set(ids) - {letter.id for letter in letters}:
        raise SetupError(f"There is no dead letter {min(unknown)}. `flowhand queue` lists them.")
    return [letter for letter in letters if not ids or letter.id in ids]


def _list(letters: list[DeadLetter], settings: Settings, as_json: bool) -> None:
    mask = Redactor(settings.secrets()).text
    rows = [
        {
            "id": letter.id,
            "givenUpAt": datetime.fromtimestamp(letter.given_up_at, UTC).isoformat(timespec="seconds"),
            "conversation": str(letter.line.conversation),
            "requestId": letter.job.request_id,
            "preview": mask(letter.job.body.get("op") or letter.job.body["message"])[:_PREVIEW_CHARS],
        }
        for letter in letters
    ]
    if as_json:
        print(json.dumps({"deadLetters": rows}))
        return
    for row in rows:
        print("{id}  {givenUpAt}  {conversation}  {requestId}  {preview!r}".format(**row))
    if not rows:
        print("There are no dead letters.")
