"""`flowhand fetch`"""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: FLOWHAND_CACHE_DIR")
    parser.add_argument("--no-model", action="store_true", help="leave out the chat model and Ollama")


def run(arguments: argparse.Namespace) -> None:
    from flowhand.local import prerequisites
    from flowhand.local.children import stop_on_signals
    from flowhand.settings import load_settings

    stop_on_signals()
    settings = load_settings(arguments.data_dir, stack=False)
    folder = (arguments.folder or settings.cache_dir).expanduser().absolute()
    prerequisites.fill_cache(settings, folder, chat_model=not arguments.no_model)
    variables = f"FLOWHAND_CACHE_DIR={shlex.quote(str(folder))}"
    if "local_model" in settings.model_fields_set:
        variables += f" FLOWHAND_LOCAL_MODEL={settings.local_model}"
    print("Done. Copy the folder with tar or cp -a to a machine of the same kind, and name it there:")
    print(f"  {variables} flowhand up")
