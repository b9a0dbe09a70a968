"""The cache folder. What is in it under its final name is complete, and holds no path of its own."""

import fcntl
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from flowhand.errors import SetupError
from flowhand.local.children import Group


def say(line: str) -> None:
    """Progress goes to stderr, which leaves stdout to the answer."""
    print(line, file=sys.stderr, flush=True)


@contextmanager
def working(label: str) -> Iterator[None]:
    """A moving bar for a step that cannot tell how far it is."""
    if not sys.stderr.isatty():
        say(label)
        yield
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task(label, total=None)
        yield
        progress.update(task, total=1, completed=1)


def provide(folder: Path, build: Callable[[Path], None]) -> Path:
    """Have `build` fill a folder once. Other processes wait for it; an interrupted build never counts."""
    folder = folder.absolute()
    if folder.is_dir():
        return folder
    partial = folder.with_name(f"{folder.name}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_name(f"{folder.name}.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"Waiting for another Flowhand to prepare {folder.name}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                _build(partial, build, folder)
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder.parent}: {error.strerror}. "
            "Set FLOWHAND_CACHE_DIR to a folder of your own with enough space."
        ) from None
    return folder


def _build(partial: Path, build: Callable[[Path], None], folder: Path) -> None:
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        build(partial)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def download(what: str, remedy: str, *job: str | Path) -> None:
    """Run a job of `flowhand.local.downloads`.

    In a process of its own, Ctrl-C ends it at once, and its memory is free before the servers start.
    """
    command = [sys.executable, "-P", "-m", "flowhand.local.downloads", *job]
    with Group(command, stdout=subprocess.PIPE, text=True) as group:
        cause, _ = group.process.communicate()
    if status := group.process.returncode:
        cause = " ".join(cause.split())[:400].rstrip(".") or f"the download ended with status {status}"
        raise SetupError(f"Could not download {what}: {cause}. {remedy}".rstrip())
