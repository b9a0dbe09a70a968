"""`flowhand worker`"""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Settings come from the environment or .env. The first Ctrl-C drains, and the second stops."
    )


def run(arguments: argparse.Namespace) -> None:
    from flowhand.settings import load_settings

    settings = load_settings(arguments.data_dir)

    # structlog and httpx2 load rich when they find it, for megabytes that a worker never uses.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    import uvloop

    from flowhand.app import run_worker  # After the settings, so that a wrong one is reported at once.

    if sys.modules["rich"] is None:
        del sys.modules["rich"]
    uvloop.run(run_worker(settings))
