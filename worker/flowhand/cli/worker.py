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

    # structlog, httpx2 and langsmith load these when they find them, for megabytes that a worker never uses.
    hidden = {"rich", "psutil"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import uvloop

    from flowhand.app import run_worker  # After the settings, so that a wrong one is reported at once.

    for name in hidden:
        del sys.modules[name]
    uvloop.run(run_worker(settings))
