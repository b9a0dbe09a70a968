"""Runs rehearsals on a scratch Node-RED of the worker's own, in a sealed process."""

import asyncio
from pathlib import Path

from flowhand.changes.rehearsal.run_result import RunResult
from flowhand.changes.rehearsal.sandbox_process import MOST_BYTES, NotIsolated, SandboxProcess
from flowhand.changes.rehearsal.scratch import PATIENCE_SECONDS, NotRehearsed
from flowhand.changes.rehearsal.staging import Staged
from flowhand.changes.rehearsal.transcript import Transcript
from flowhand.nodered.notices import NodeError, read_notice

# The process beats four times a second, unless a flow blocks it.
_BLOCKED_SECONDS = 5


class Sandbox:
    """Each run gets a new process, so none can read or falsify another. `reuse` is for trusted flows."""

    def __init__(self, cache: Path, wait_seconds: float | None = None, *, reuse: bool = False) -> None:
        self._cache, self._wait, self._reuse = cache, wait_seconds, reuse
        self._turn = asyncio.Lock()
        self._process: SandboxProcess | None = None

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            await process.aclose()

    async def run(self, staged: Staged) -> RunResult:
        """Raises `NotRehearsed`."""
        try:
            async with asyncio.timeout(self._wait):
                await self._turn.acquire()
        except TimeoutError:
            raise NotRehearsed("busy") from None
        keep = False
        try:
            self._process = self._process or await SandboxProcess.start(self._cache)
            result = await _perform(self._process, staged)
            keep = self._reuse and result.report is not None
            return result
        except NotIsolated as cause:
            raise NotRehearsed("no_sandbox", cause=str(cause)) from None
        finally:
            # The next run cannot start before `aclose` has let go of the process.
            self._turn.release()
            if not keep:
                await self.aclose()


async def _perform(process: SandboxProcess, staged: Staged) -> RunResult:
    """A flow that blocks, crashes or floods the process leaves no report."""
    process.tell({"driver": staged.driver, "flow": staged.flow, "starter": staged.starter})
    transcript, most_bytes = Transcript(staged.reporter), process.bytes_read + MOST_BYTES
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            # What comes before is of an earlier run, and none of this flow has run by then.
            while (await process.hear(PATIENCE_SECONDS))[0] != "cleared":
                pass
            while not transcript.result.report and process.bytes_read < most_bytes:
                try:
                    topic, data = await process.hear(_BLOCKED_SECONDS)
                except (TimeoutError, EOFError):
                    break
                if topic == "not_started":
                    raise NotRehearsed("not_started")
                if isinstance(notice := read_notice(topic, data), NodeError):
                    transcript.add(notice)
    except (ValueError, RecursionError):
        raise NotRehearsed("not_started") from None
    except EOFError:
        raise NotRehearsed("interrupted") from None
    except TimeoutError:
        raise NotRehearsed("slow") from None
    return transcript.result
