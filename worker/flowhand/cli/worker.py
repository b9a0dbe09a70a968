"""`flowhand worker`"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Settings come from the environment or .env. The first Ctrl-C drains, and the second stops."
    )


def run(arguments: argparse.Namespace) -> int:
    import asyncio

    from flowhand.settings import load_settings

    settings = load_settings(arguments.data_dir)

    from flowhand.app import run_worker  # After the settings, so that a wrong one is reported at once.

    asyncio.run(run_worker(settings))
    return 0
