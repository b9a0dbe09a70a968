"""`flowhand chat`"""

import argparse
import sys

from flowhand.cli.speaker import add_speaker, conversation_of, options_of
from flowhand.errors import SetupError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_speaker(parser)
    parser.epilog = "In the chat, /help lists the commands and keys."


def run(arguments: argparse.Namespace) -> None:
    conversation = conversation_of(arguments)
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise SetupError("`flowhand chat` needs a terminal. In a pipe or a script, use `flowhand ask`.")

    from flowhand.settings import load_settings
    from flowhand.terminal.chat import Chat
    from flowhand.terminal.language import own_locale

    settings = load_settings(arguments.data_dir)
    Chat(settings, conversation, options_of(arguments), own_locale(arguments.language)).run()
