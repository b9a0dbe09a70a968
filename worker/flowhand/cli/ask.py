"""`flowhand ask`"""

import argparse
import asyncio
import codecs
import fcntl
import os
import stat
import sys
import termios
from pathlib import Path

from flowhand.cli.speaker import add_speaker, conversation_of, options_of
from flowhand.errors import SetupError
from flowhand.settings import load_settings
from flowhand.terminal.language import own_locale
from flowhand.terminal.plain import answer
from flowhand.userjson import unfence

_BROKEN_PIPE = 141


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text", metavar="TEXT", nargs="*", help="the question; - stands for standard input, the default"
    )
    add_speaker(parser)
    parser.add_argument("--literal", action="store_true", help="the text is data, and never a command")
    parser.add_argument(
        "--schema", help="a JSON Schema, as JSON text or a file's name; the answer is JSON that satisfies it"
    )
    parser.add_argument("--json", action="store_true", help="print only the done event, as one line of JSON")
    parser.epilog = "Exits with 1 if there is no answer, or if a change was not carried out as asked."


def run(arguments: argparse.Namespace) -> int:
    conversation, settings = conversation_of(arguments), load_settings(arguments.data_dir)
    message = _question(arguments.text, settings.max_payload_bytes)
    request = {"message": message, "literal": arguments.literal, **options_of(arguments)}
    if arguments.schema is not None:
        request["responseSchema"] = _schema(arguments.schema, settings.max_payload_bytes)
    try:
        return asyncio.run(
            answer(settings, conversation, request, own_locale(arguments.language), arguments.json)
        )
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more at exit.
        return _BROKEN_PIPE


def _schema(given: str, most_bytes: int) -> str:
    """As text. The worker reads it, and names what is wrong with it."""
    if unfence(given).lstrip().startswith("{"):
        return given
    try:
        with Path(given).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(most_bytes + 1)
    except OSError as error:
        raise SetupError(f"--schema takes a JSON object or a file. {given!r}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{given} is not UTF-8. Save the file as UTF-8.") from None
    if len(text) > most_bytes:
        raise SetupError(f"{given} has more than {most_bytes} bytes, which is too large for a schema.")
    if not unfence(text).strip():  # The worker would take it for no schema, and answer in prose.
        raise SetupError(f"{given} is empty.")
    return text


def _question(words: list[str], most_bytes: int) -> str:
    """Beside a TEXT, standard input is read only for a `-`: an exec node or ssh leaves it open for good."""
    if "-" in words:
        at = words.index("-")
        parts = " ".join(words[:at]), _standard_input(most_bytes), " ".join(words[at + 1 :])
        return "\n\n".join(filter(None, parts))
    if words:
        if _input_waits():
            print("flowhand: standard input is not read. To send it too, add the argument -", file=sys.stderr)
        return " ".join(words)
    if sys.stdin and sys.stdin.isatty():
        raise SetupError("Give a question, or pipe one in. `flowhand chat` holds a conversation.")
    return _standard_input(most_bytes)


def _standard_input(most_bytes: int) -> str:
    raw = sys.stdin.buffer.read(most_bytes + 1) if sys.stdin else b""
    if len(raw) > most_bytes:
        raise SetupError(f"Standard input has more than {most_bytes} bytes. Send a part, as with `tail`.")
    # PowerShell saves text as UTF-16.
    encoding = "utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = raw.decode(encoding).replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        raise SetupError("Standard input is not UTF-8 text. Convert it, as with `iconv`.") from None
    if not text:
        raise SetupError("Standard input is empty.")
    return text


def _input_waits() -> bool:
    if not sys.stdin:
        return False
    mode = os.fstat(sys.stdin.fileno()).st_mode
    is_data = stat.S_ISFIFO(mode) or stat.S_ISREG(mode)
    return is_data and any(fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4)))
