"""`flowhand check FILE`: exit status 1 for an error finding, and 2 when nothing could be checked."""

import argparse
import asyncio
import contextlib
import json
import sys
from pathlib import Path

from flowhand.errors import Failure, SetupError
from flowhand.flows.check import check
from flowhand.flows.export import read_export
from flowhand.flows.palette import Palette, stock_palette
from flowhand.locales.locale import Locale
from flowhand.settings import Settings, load_settings
from flowhand.terminal.language import own_locale


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a flow export, - for standard input, or a blueprint or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help='print {"findings": [...]}')


def run(arguments: argparse.Namespace) -> int:
    locale, path = own_locale("en"), Path(arguments.file)
    try:
        if arguments.file != "-" and (path.is_dir() or path.suffix.lower() == ".toml"):
            return _check_blueprints(path, load_settings(arguments.data_dir), locale, as_json=arguments.json)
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
            _print("{severity} {code}: {message}".format_map(finding))
        print(
            locale.text(
                "flows.check.summary", nodes=len(nodes), errors=errors, warnings=len(findings) - errors
            )
        )
    return 1 if errors else 0


def _check_blueprints(path: Path, settings: Settings, locale: Locale, *, as_json: bool) -> int:
    from flowhand.changes.rehearsal.blueprint_check import check_file
    from flowhand.changes.rehearsal.sandbox import Sandbox
    from flowhand.flows.blueprints.collection import files_in
    from flowhand.local.programs import sandbox_programs

    if not path.exists():
        raise SetupError("cannot be read: No such file or directory")
    if not (paths := files_in(path) if path.is_dir() else [path]):
        raise SetupError("has no blueprint, which is a file that ends in .toml")
    sandbox_programs(settings.cache_dir)
    palette, findings = _palette(settings, locale), list[dict[str, str]]()

    async def check_each() -> None:
        async with contextlib.aclosing(Sandbox(settings.cache_dir, reuse=True)) as sandbox:
            for each in paths:
                passed, found = await check_file(each, sandbox, palette, locale)
                findings.extend(finding | {"file": str(each)} for finding in found)
                lines = ["{severity} {code}: {message}".format_map(finding) for finding in found]
                for line in () if as_json else (*lines, locale.text("blueprints.passed", count=passed)):
                    _print(f"{each}: {line}")

    asyncio.run(check_each())
    if as_json:
        print(json.dumps({"findings": findings}))
    return int(any(finding["severity"] == "error" for finding in findings))


def _print(line: str) -> None:
    print(line.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def _read(name: str) -> str:
    try:
        return (sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()).decode()
    except OSError as error:
        raise SetupError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SetupError("not UTF-8. Save the file as UTF-8.") from None


def _palette(settings: Settings, locale: Locale) -> Palette:
    if not settings.nodered_url:
        return stock_palette()

    from flowhand.nodered.admin import NodeRed
    from flowhand.nodered.palette import LivePalette

    async def live() -> Palette:
        async with NodeRed(settings) as nodered:
            return await LivePalette(nodered).get()

    try:
        return asyncio.run(live())
    except Failure as failure:
        cause = locale.problem(failure).message
        print(f"flowhand: checking against the stock palette instead. {cause}", file=sys.stderr)
        return stock_palette()
