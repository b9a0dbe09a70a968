"""The sandbox's process: Node.js on two pipes, which the kernel keeps from all else.

It listens nowhere, so nobody but its parent can use it. `deploy/scratch/sandbox.js` is the other end.
"""

import asyncio
import contextlib
import json
import os
from asyncio.subprocess import DEVNULL, PIPE, Process
from pathlib import Path
from typing import Any, Self

from flowhand import shipped

SCRIPT = shipped.DEPLOY / "scratch/sandbox.js"
START_SECONDS = 30
# Of what one run may tell.
MOST_BYTES = 2**24
_NODE = "programs/nodejs-26/bin/node"
_NODE_RED = "programs/node-red-5/node_modules/node-red"
_OPTIONS = ("--no-warnings", "--disable-sigusr1", "--max-old-space-size=256", "--max-semi-space-size=2")
# Its only variables.
_TIME_AND_LANGUAGE = ("TZ", "LANG", "LC_ALL")


class NotIsolated(Exception):
    """Its text is the cause, as a sentence without the full stop."""


class SandboxProcess:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._input, self._output = process, process.stdin, process.stdout
        self.bytes_read = 0

    @classmethod
    async def start(cls, cache: Path, *, empty: bool = False) -> Self:
        """Returns once the process has found that its seal holds. An `empty` one loads no Node-RED."""
        node, node_red = _programs(cache)
        async with contextlib.AsyncExitStack() as cleanup:
            try:
                process = await asyncio.create_subprocess_exec(
                    node,
                    *_OPTIONS,
                    SCRIPT,
                    *([] if empty else [node_red]),
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=DEVNULL,
                    cwd="/",
                    limit=MOST_BYTES,
                    env={name: os.environ[name] for name in _TIME_AND_LANGUAGE if name in os.environ},
                )
                started = await cleanup.enter_async_context(contextlib.aclosing(cls(process)))
                topic, data = await started.hear(START_SECONDS)
            except TimeoutError:
                raise NotIsolated(f"Node.js was not ready in {START_SECONDS} s") from None
            except (OSError, EOFError, ValueError) as error:
                raise NotIsolated(f"{node} does not run ({error})") from None
            if topic != "ready":
                raise NotIsolated(data.get("cause"))
            cleanup.pop_all()
        return started

    async def aclose(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        self._input.close()
        await self._process.communicate()

    def tell(self, order: dict[str, Any]) -> None:
        self._input.write(f"{json.dumps(order)}\n".encode())

    async def hear(self, seconds: float) -> tuple[str, dict[str, Any]]:
        """The next notice, which the flow's own code could have written.

        Raises `TimeoutError`, `EOFError` if the process has ended, and `ValueError` for what is no notice.
        """
        async with asyncio.timeout(seconds):
            if not (line := await self._output.readline()).endswith(b"\n"):
                raise EOFError(f"it ended with status {await self._process.wait()}")
        self.bytes_read += len(line)
        match json.loads(line):
            case {"topic": str(topic), "data": dict(data)}:
                return topic, data
        raise ValueError("it wrote what is no notice")


def _programs(cache: Path) -> list[Path]:
    paths = [cache.absolute() / each for each in (_NODE, _NODE_RED)]
    if not all(path.exists() for path in paths):
        raise NotIsolated("Node.js 26 or Node-RED is not in FLOWHAND_CACHE_DIR. Run `flowhand fetch`")
    return paths


async def why_not_isolated(cache: Path) -> str | None:
    """A quick trial of the seal on this machine."""
    try:
        await (await SandboxProcess.start(cache, empty=True)).aclose()
    except NotIsolated as cause:
        return str(cause)
    return None
