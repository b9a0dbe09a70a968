"""The options that `ask` and `chat` share: who speaks, and how."""

import argparse

from flowhand.errors import SetupError
from flowhand.protocol.ids import MAX_ID_CHARS, Conversation, is_id


def add_speaker(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--session", default="default", help="the conversation (default: %(default)s)")
    parser.add_argument("--user", default="owner", help="who asks (default: %(default)s)")
    parser.add_argument("--language", metavar="TAG", help="such as de or zh-TW (default: the question's)")
    parser.add_argument("--scenario", help="such as learning or development (default: detected)")


def conversation_of(arguments: argparse.Namespace) -> Conversation:
    return Conversation(checked_id("user", arguments.user), checked_id("session", arguments.session))


def checked_id(flag: str, value: str) -> str:
    if not is_id(value):
        raise SetupError(f"--{flag} takes 1 to {MAX_ID_CHARS} characters, none of them / + or #.")
    return value


def options_of(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: value for name in ("language", "scenario") if (value := getattr(arguments, name))}
