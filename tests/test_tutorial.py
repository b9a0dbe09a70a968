"""The tutorial's own commands, typed into one shell beside a real `flowhand up`."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from flowhand import shipped
from tests.cli.conftest import provider  # noqa: F401
from tests.support.servers import CACHE
from tests.support.stack import data_folder, running_up

ROOT = shipped.DEPLOY.parent
# Each block of commands, with the output that the page shows after it.
STEPS = re.findall(
    r"```sh\n(.*?)```(?:(?:(?!```).)*```text\n(.*?)```)?",
    (ROOT / "docs/tutorial.md").read_text("utf-8"),
    re.S,
)


def without_ids(text):
    return re.sub(r"\bp?[0-9a-f]{15,16}\b", "ID", text)


class Shell:
    """A second terminal. It ends at the first command that fails."""

    def __init__(self):
        self.screen = Path("screen.txt")
        with self.screen.open("w") as screen:
            self.process = subprocess.Popen(
                ["bash", "-e"],
                stdin=subprocess.PIPE,
                stdout=screen,
                stderr=screen,
                text=True,
                process_group=0,
            )

    def shown(self):
        return without_ids(self.screen.read_text("utf-8"))

    def run(self, commands, output):
        seen, finished = len(self.shown()), Path("finished")
        print(f"{{\n{commands}}} </dev/null\ntouch {finished}", file=self.process.stdin, flush=True)
        deadline = time.monotonic() + 60
        pieces = without_ids(output).split("…\n")
        while not (finished.exists() and all(piece in self.shown()[seen:] for piece in pieces)):
            assert self.process.poll() is None and time.monotonic() < deadline, (commands, self.shown())
            time.sleep(0.05)
        finished.unlink()

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.communicate()


@pytest.fixture
def newcomer(provider, monkeypatch, tmp_path, embedding_model):  # noqa: F811
    """A home folder and a clone as `make run` leaves them, with a scripted model for the local one."""
    for folder in (".cache", ".local/share"):
        Path(folder).mkdir(parents=True)
    Path(".cache/flowhand").symlink_to(CACHE)
    Path(".venv").symlink_to(sys.prefix)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("FLOWHAND_DATA_DIR", str(tmp_path / ".local/share/flowhand"))
    monkeypatch.setenv("FLOWHAND_EMBEDDINGS", "off")
    monkeypatch.setenv("FLOWHAND_MODEL", "openai:scripted")
    monkeypatch.setenv("FLOWHAND_MODEL_BASE_URL", provider.url)
    monkeypatch.setenv("FLOWHAND_MODEL_TOOL_CALLS", "guided")
    data_folder()


def test_the_automation_publishes_once_approved_and_stops_once_undone(newcomer):
    (start, _), *steps, stop = STEPS
    assert start == "make run\n"
    assert re.search(r"^run:.*\n\t@\$\(BIN\)/flowhand up ", (ROOT / "Makefile").read_text(), re.M)
    with running_up(FLOWHAND_DEPLOY_WATCH_SECONDS="1"), contextlib.closing(Shell()) as shell:
        for step in steps:
            shell.run(*step)
        time.sleep(1)  # An alarm that must not come gives no signal to wait for.
        shell.run(*stop)
    assert re.findall(r"^plant/.*", shell.shown(), re.M) == [
        "plant/boiler/temp 70",
        "plant/boiler/temp 90",
        "plant/alarms OVERHEAT",
        "plant/boiler/temp 95",
    ]
