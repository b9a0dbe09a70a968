"""Validates answers in a child process, as no thread can be stopped inside a pattern that backtracks.

The child starts with the first typed turn, so a worker that has none never pays for the validator.
"""

import asyncio
import contextlib
import json
import signal
import subprocess
import sys
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import structlog

from flowhand.errors import Failure
from flowhand.typed.subschemas import Schema

log = structlog.get_logger()

# For each value what is wrong with it. None when that could not be found out within the limits.
Faults = list[list[str]] | None


class Checker:
    def __init__(self) -> None:
        # One thread has the pipes, so a turn that is cancelled never leaves half an exchange in them.
        self._thread = ThreadPoolExecutor(1, "checker")
        self._child: subprocess.Popen[bytes] | None = None
        self._users: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    def prepare(self) -> None:
        """Have the child start while the model writes."""
        self._thread.submit(self._running)

    async def faults(self, user: str, draft: str, schema: Schema, values: Sequence[object]) -> Faults:
        """A user has one place in the line, so slow schemas hold others up for one check at most."""
        question = json.dumps([draft, schema, values]).encode()
        async with self._users.setdefault(user, asyncio.Lock()):
            return await asyncio.get_running_loop().run_in_executor(self._thread, self._ask, question)

    def _running(self) -> "subprocess.Popen[bytes]":
        """The child exits when its input closes, so it never outlives the worker."""
        if not self._child:
            # With -P, a file in the working folder cannot stand in for a module.
            command = [sys.executable, "-P", "-m", "flowhand.typed.checker_process"]
            self._child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
            self._reap = weakref.finalize(self, _reap, self._child)
        return self._child

    def _ask(self, question: bytes) -> Faults:
        # Twice, as a service manager that stops the worker signals the child too, while turns still drain.
        for _ in range(2):
            try:
                child = self._running()
            except OSError as error:
                log.error("the validator cannot be started", cause=str(error))
                break
            assert child.stdin and child.stdout
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(question + b"\n")
                child.stdin.flush()
            if (answer := child.stdout.readline()).endswith(b"\n"):
                faults: Faults = json.loads(answer)
                return faults
            self._child = None
            self._reap()
            if child.returncode == -signal.SIGPROF:
                return None
            log.warning("the validator ended", status=child.returncode)
        raise Failure("invalid_answer", "typed.no_validator")


def _reap(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(BrokenPipeError), process:
        process.kill()
    process.wait()
