"""`flowhand check FILE`: exit status 1 for an error finding, and 2 when nothing could be checked."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from flowhand.errors import Failure, SetupError

if TYPE_CHECKING:
    from flowhand.flows.palette import Palette
    from flowhand.locales.locale import Locale
    from flowhand.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a flow export, or - for standard input")
    parser.add_argument("--json", action="store_true", help='print {"findings": [...]}')


def run(arguments: argparse.Namespace) -> int:
    from flowhand.flows.check import check
    from flowhand.flows.export import read_export
    from flowhand.settings import load_settings
    from flowhand.terminal.language import own_locale

    locale = own_locale("en")
    try:
        nodes = read_export(_read(arguments.file))
        palette = _palette(load_settings(arguments.data_dir), locale)
    except (Failure, SetupError) as error:
        cause = locale.problem(error).message if isinstance(error, Failure) else str(error)
        print(f"flowhand: {arguments.file}: {cause}", file=sys.stderr)
        return 2
    findings = [finding.render(locale) for finding in check(nodes, palette)]
    errors = sum(finding["severity"] == "error" for finding in findings)
    if arguments.json:
        print(json.dumps({"findings": findings}))
    else:
        for finding in findings:
            line = "{severity} {code}: {message}".format_map(finding)
            print(line.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))
        print(
            locale.text(
                "flows.check.summary", nodes=len(nodes), errors=errors, warnings=len(findings) - errors
            )
        )
    return 1 if errors else 0


def _read(name: str) -> str:
    try:
        return (sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()).decode()
    except OSError as error:
        raise SetupError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SetupError("not UTF-8. Save the file as UTF-8.") from None


def _palette(settings: "Settings", locale: "Locale") -> "Palette":
    from flowhand.flows.palette import stock_palette

    if not settings.nodered_url:
        return stock_palette()

    import asyncio

    from flowhand.nodered.admin import NodeRed
    from flowhand.nodered.palette import LivePalette

    async def live() -> "Palette":
        async with NodeRed(settings) as nodered:
            return await LivePalette(nodered).get()

    try:
        return asyncio.run(live())
    except Failure as failure:
        cause = locale.problem(failure).message
        print(f"flowhand: checking against the stock palette instead. {cause}", file=sys.stderr)
        return stock_palette()
