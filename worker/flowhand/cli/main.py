"""Picks the subcommand.

A subcommand's module has `add_arguments(parser)` and `run(arguments)`, which may be a coroutine
and returns the exit status, or nothing for 0. Only the chosen one is imported, so `--help` answers at once.
"""

import argparse
import asyncio
import sys
from importlib import import_module
from pathlib import Path

from flowhand import __version__
from flowhand.errors import SetupError

COMMANDS = {
    "up": "start a broker, Redis, Node-RED, a model, a worker and the chat page on this machine",
    "init": "set Flowhand up for your own broker, Node-RED and model",
    "worker": "run one worker",
    "serve": "serve the chat page and the HTTP routes",
    "ask": "ask a question and stream the answer",
    "chat": "talk with Flowhand, and review and approve its proposals",
    "mcp": "offer the reading, checking and proposing tools to another agent",
    "asyncapi": "print the protocol as an AsyncAPI 3 document",
    "check": "find the faults in a flow export",
    "doctor": "try the broker, Redis, the model and Node-RED, and say how to fix what fails",
    "status": "show the workers and the backlog",
    "queue": "list, replay and drop requests that were given up",
    "fetch": "download models and servers for a site with no internet",
    "audit": "show who approved, rejected or undid which change",
    "rollback": "write the flows from before the last deploy to a file",
    "memory": "import, export and restore what Flowhand remembers",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="flowhand", description="A self-hosted AI assistant for Node-RED.")
    parser.add_argument("--version", action="version", version=f"flowhand {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if sys.argv[1:2] == [name]:
            module = import_module(f"flowhand.cli.{name}")
            module.add_arguments(command)
            command.add_argument("--data-dir", type=Path, metavar="DIR", help="the folder of `flowhand up`")
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(sys.argv[1:] or ["--help"])
    try:
        status = arguments.run(arguments)
        sys.exit(asyncio.run(status) if asyncio.iscoroutine(status) else status)
    except SetupError as error:
        sys.exit(f"flowhand: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
