"""`flowhand ask`"""

import argparse
import re
import sys
from typing import TYPE_CHECKING

from flowhand.errors import SetupError

if TYPE_CHECKING:
    from flowhand.protocol.ids import Conversation
    from flowhand.settings import Settings

# A model's text stays text: these could move the cursor or retitle the window.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the question")
    parser.add_argument("--session", default="default", help="the conversation (default: %(default)s)")
    parser.add_argument("--user", default="owner", help="who asks (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    import asyncio

    from flowhand.protocol.ids import MAX_ID_CHARS, Conversation, is_id
    from flowhand.settings import load_settings

    for flag in ("user", "session"):
        if not is_id(getattr(arguments, flag)):
            raise SetupError(f"--{flag} takes 1 to {MAX_ID_CHARS} characters, none of them / + or #.")
    conversation = Conversation(arguments.user, arguments.session)
    return asyncio.run(
        print_answer(load_settings(arguments.data_dir), conversation, " ".join(arguments.text))
    )


async def print_answer(settings: "Settings", conversation: "Conversation", text: str) -> int:
    """Stream the answer to standard output and all else to standard error. Returns the exit status."""
    from flowhand.client import ask

    shown, status = "", "error"
    async for event in ask(settings, conversation, {"message": text}):
        match event["type"]:
            case "start" if shown:
                _remark("\n(Another worker took over, and starts again.)")
                shown = ""
            case "token":
                shown += _show(event["content"])
            case "tool_call":
                _remark(f"(running {event['tool']})")
            case "error":
                _remark(("\n" if shown else "") + f"flowhand: {event['message']} ({event['code']})")
            case "done":
                status, whole = event["status"], event["text"]
                if whole:
                    _show((whole[len(shown) :] if whole.startswith(shown) else f"\n{whole}") + "\n")
    if status in ("truncated", "cancelled"):
        _remark(f"(The answer was {status}.)")
    return 0 if status in ("ok", "truncated") else 1


def _show(text: str) -> str:
    print(_CONTROLS.sub("", text), end="", flush=True)
    return text


def _remark(text: str) -> None:
    print(_CONTROLS.sub("", text), file=sys.stderr)
