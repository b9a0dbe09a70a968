"""Runs `flowhand` in a fork of a process that has imported it once. Imports are most of a worker's start."""

import contextlib
import functools
import multiprocessing
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import threading
import time

# Benchmarks run outside pytest, and get a new interpreter, as they measure its memory and its start.
_UNDER_PYTEST = "PYTEST_VERSION" in os.environ
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["flowhand.app", "flowhand.cli.main", "flowhand.gateway.server"])
# A fork's exit status can be read only once, and tests wait for it on other threads.
_STATUS = threading.Lock()


@functools.cache
def prepare():
    """Wait for the imports. On a busy machine, a client that is connected meanwhile would time out."""
    if _UNDER_PYTEST:
        (idle := _FORKS.Process()).start()
        idle.join()


def start(arguments, variables, log, folder):
    if _UNDER_PYTEST:
        return _Fork(arguments, variables, log, folder)
    with log.open("a") as output:
        command = [sys.executable, "-m", "flowhand", *arguments]
        return subprocess.Popen(command, env=variables, stdout=output, stderr=output, cwd=folder)


class _Fork:
    """Has as much of `Popen` as the tests use."""

    def __init__(self, arguments, variables, log, folder):
        log.touch()
        self._process = _FORKS.Process(target=_run, args=(arguments, variables, log, folder), daemon=True)
        with _STATUS:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _STATUS:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        if not multiprocessing.connection.wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired("flowhand", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):  # It has just ended.
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, variables, log, folder):
    from flowhand.cli.main import main

    with log.open("a") as output:
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(output.fileno(), sys.stderr.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()
    sys.argv = ["flowhand", *arguments]
    main()
