"""`flowhand memory`: import, export, restore and count what is remembered."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from flowhand.cli.speaker import checked_id
from flowhand.errors import SetupError
from flowhand.local.private_files import write_private
from flowhand.memory.archive import Archive, Archivist
from flowhand.memory.history import History
from flowhand.memory.notes import NOTE_CATEGORIES, Notes
from flowhand.memory.plugin_database import read_plugin_database
from flowhand.memory.users import all_users
from flowhand.redaction import Redactor
from flowhand.settings import load_settings
from flowhand.store.client import Store, for_command
from flowhand.userjson import read_file

_NOUNS = {"history": "message", "preferences": "preference", "facts": "fact", "flow_templates": "template"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)

    def action(name: str, summary: str, user: str) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        added.add_argument("--user", help=user)
        # Also taken after the action, where people type it.
        added.add_argument("--data-dir", type=Path, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
        return added

    everyone = "only this user (default: everyone)"
    action(
        "import",
        "add the SQLite memory of node-red-make-iot-smart",
        "whose memory it becomes (default: owner)",
    ).add_argument("file", nargs="?", type=Path, metavar="FILE", help="default: MEMORY_DB_PATH")
    action("export", "write memory as JSON", everyone).add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="default: standard output"
    )
    action("restore", "add what an export holds", everyone).add_argument("file", type=Path, metavar="FILE")
    action("stats", "count what each user has", everyone)


async def run(arguments: argparse.Namespace) -> None:
    if arguments.user is not None:
        checked_id("user", arguments.user)
    settings = load_settings(arguments.data_dir)
    async with for_command(settings) as store:
        archivist = Archivist(store, Redactor(settings.secrets()), settings.memory_retention_days)
        if arguments.action == "import":
            await _import(archivist, arguments.file or settings.memory_db_path, arguments.user or "owner")
        elif arguments.action == "restore":
            await _restore(archivist, arguments.file, arguments.user)
        else:
            users = await all_users(store)
            if arguments.user and arguments.user not in users:
                raise SetupError(
                    f"Nothing is remembered for {arguments.user}. `flowhand memory stats` lists the users."
                )
            users = [arguments.user] if arguments.user else users
            if arguments.action == "export":
                await _export(archivist, arguments.file, users)
            else:
                await _stats(store, settings.memory_retention_days, users)


async def _import(archivist: Archivist, file: Path | None, user: str) -> None:
    if not file:
        raise SetupError("Name the SQLite file to import, or set MEMORY_DB_PATH.")
    read = read_plugin_database(file)
    print(f"Imported for {user}: {_counted(await archivist.add(user, read.memory))}.")
    for given, used in read.renamed.items():
        print(f"The session {given!r} is now {used!r}.")
    for reason, count in read.skipped.items():
        print(f"Left out {reason}: {count:,}.")


async def _export(archivist: Archivist, file: Path | None, users: list[str]) -> None:
    archive = await archivist.export(users)
    content = archive.model_dump_json(indent=1, exclude_defaults=True).encode() + b"\n"
    if not file or file == Path("-"):
        sys.stdout.buffer.write(content)
        return
    _save(file, content)
    print(f"Exported the memory of {_number(len(users), 'user')} to {file}.")


def _save(file: Path, content: bytes) -> None:
    """Readable by its owner alone, and never half a backup in place of a whole one."""
    try:
        if file.exists() and not file.is_file():
            file.write_bytes(content)
        else:
            write_private(file, content.decode())
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}") from None


async def _restore(archivist: Archivist, file: Path, only: str | None) -> None:
    users = read_file(file, Archive).users
    if only and only not in users:
        raise SetupError(f"{file} holds nothing for {only}. It holds: {', '.join(users) or 'nobody'}.")
    for user in [only] if only else users:
        print(f"Restored for {user}: {_counted(await archivist.add(user, users[user]))}.")
    if not users:
        print(f"{file} holds no memory.")


async def _stats(store: Store, retention_days: float, users: list[str]) -> None:
    for user in users:
        sessions = await History(store, retention_days).sessions(user)
        counts = {"history": sum(session.messages for session in sessions)}
        counts |= {category: await Notes(store).count(user, category) for category in NOTE_CATEGORIES}
        print(f"{user}: {_number(len(sessions), 'conversation')}, {_counted(counts)}")
    if not users:
        print("Nothing is remembered yet.")


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(_number(counts[category], noun) for category, noun in _NOUNS.items())


def _number(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
