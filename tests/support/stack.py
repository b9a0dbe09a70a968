"""Runs `flowhand` commands as a user would."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from dotenv import dotenv_values

from tests.support.servers import free_port

FLOWHAND = (sys.executable, "-m", "flowhand")


def offline():
    """Variables under which every download fails: a proxy on a loopback port where nothing listens."""
    proxy = f"http://127.0.0.1:{free_port()}"
    variables = {"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "NO_PROXY": "127.0.0.1"}
    return variables | {name.lower(): value for name, value in variables.items()}


def flowhand(*arguments, stdin="", program=FLOWHAND, **variables):
    return subprocess.run(
        [*program, *map(str, arguments)],
        input=stdin,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def data_folder(**ports):
    """The test's data folder, with ports that keep `up` off the usual ones."""
    folder = Path(os.environ["FLOWHAND_DATA_DIR"])
    folder.mkdir(exist_ok=True)
    free = {server: free_port() for server in ("mosquitto", "redis", "node-red", "ollama", "gateway")}
    (folder / "stack.json").write_text(json.dumps({"ports": free | ports}))
    return folder


def written(folder):
    return dotenv_values(folder / "stack.env")


@contextlib.contextmanager
def running_up(*arguments, **variables):
    """Yields the process, with what it has printed in `said` and its descendants in `family`."""
    with subprocess.Popen(
        [*FLOWHAND, "up", "--stay", *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            process.said = ""
            while "Ctrl-C stops it" not in process.said:
                line = process.stdout.readline()
                assert line, process.said
                process.said += line
            process.family = psutil.Process(process.pid).children(recursive=True)
            yield process
        finally:
            process.terminate()


def survivors(processes, seconds=20):
    """Those that have not ended in time. An orphan stays a zombie in a container with no init."""

    def lives(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + seconds
    while (alive := list(filter(lives, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return alive
