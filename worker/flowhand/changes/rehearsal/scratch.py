"""A scratch Node-RED that the operator names, which runs one rehearsal at a time.

Its flows are the lock: a worker deploys its driver with the `rev` that it read, and Node-RED lets one win.
So pools that share no Redis take turns too.
"""

import asyncio
import contextlib
import random
import time
from urllib.parse import urlsplit

from flowhand.changes.rehearsal.run_result import RunResult
from flowhand.changes.rehearsal.sandbox_process import START_SECONDS
from flowhand.changes.rehearsal.staging import MARK, RUN_SECONDS, Staged
from flowhand.changes.rehearsal.transcript import Transcript
from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.graph import home_of, id_of
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.comms import Comms
from flowhand.nodered.notices import Deployed, NodeError
from flowhand.settings import Settings
from flowhand.urls import public

_STEP_SECONDS = 3
PATIENCE_SECONDS = RUN_SECONDS + 7
# A claim that has not moved for this long was left by a worker that died.
_STALE_SECONDS = PATIENCE_SECONDS + 5
# The most that a rehearsal takes once its turn has come.
LONGEST_SECONDS = PATIENCE_SECONDS + max(4 * _STEP_SECONDS, START_SECONDS)
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class NotRehearsed(Failure):
    """It says nothing about the flow."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__("unavailable", f"rehearsal.skipped.{reason}", **values)
        self.reason = reason


class Scratch:
    def __init__(self, settings: Settings, production: NodeRed) -> None:
        # Production's login is never sent here.
        own = dict.fromkeys(("nodered_token", "nodered_username", "nodered_password"))
        self._nodered = NodeRed(settings.model_copy(update=own | {"nodered_url": settings.rehearsal_url}))
        self._production, self._wait = production, settings.rehearsal_wait_seconds
        self._turn = asyncio.Lock()
        self.is_production = _place(settings.rehearsal_url) == _place(settings.nodered_url)

    async def aclose(self) -> None:
        await self._nodered.__aexit__()

    async def inspect(self) -> tuple[str, list[Node], bool]:
        """Its `rev`, its own empty tabs and comments, and whether a rehearsal holds it."""
        if self.is_production:
            raise NotRehearsed("production")
        try:
            flows = await self._nodered.flows()
        except Failure:
            raise NotRehearsed("unreachable") from None
        others = _not_ours(flows.nodes)
        if any(node.get("type") not in ("tab", "comment", "global-config") for node in others):
            raise NotRehearsed("in_use")
        return flows.rev, others, len(others) < len(flows.nodes)

    async def run(self, staged: Staged) -> RunResult:
        """Raises `NotRehearsed`."""
        async with contextlib.AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(self._wait):
                    await stack.enter_async_context(self._turn)
                    await self.inspect()
                    comms = await stack.enter_async_context(self._nodered.comms())
                    stack.push_async_callback(self._release, staged)
                    rev, others = await self._claim(staged, comms)
                await self._refuse_production(staged)
                return await self._perform(staged, others, rev, comms)
            except TimeoutError:
                raise NotRehearsed("busy") from None
            except NotRehearsed:
                raise
            except Failure as failure:
                raise NotRehearsed("too_large" if failure.code == "too_large" else "unreachable") from None

    async def _claim(self, staged: Staged, comms: Comms) -> tuple[str, list[Node]]:
        """Deploying the driver alone also drops the context of the nodes that ran before."""
        seen, since = "", 0.0
        while True:
            rev, others, held = await self.inspect()
            if rev != seen:
                seen, since = rev, time.monotonic()
            if not held or time.monotonic() - since > _STALE_SECONDS:
                try:
                    mine = await self._nodered.deploy([*staged.driver, *others], rev) or ""
                except Failure as failure:
                    if failure.code != "conflict":
                        raise
                else:
                    while await anext(comms) != Deployed(mine):
                        pass
                    return mine, others
            await asyncio.sleep(random.uniform(0.05, 0.2))

    async def _refuse_production(self, staged: Staged) -> None:
        """An empty production under a second address shows itself only now, before any proposed code runs."""
        try:
            self.is_production = staged.reporter in map(id_of, (await self._production.flows()).nodes)
        except Failure:
            raise NotRehearsed("unverified") from None
        if self.is_production:
            raise NotRehearsed("production")

    async def _perform(self, staged: Staged, others: list[Node], rev: str, comms: Comms) -> RunResult:
        transcript, deployed = Transcript(staged.reporter), ""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                deployed = await self._nodered.deploy([*staged.driver, *others, *staged.flow], rev) or ""
                async for notice in comms:
                    if isinstance(notice, Deployed):
                        if notice.rev != deployed or not comms.state.running:
                            raise NotRehearsed("not_started" if notice.rev == deployed else "busy")
                        await self._nodered.inject(staged.starter)
                    elif isinstance(notice, NodeError):
                        if (notice.node_id, notice.text) == (staged.reporter, "stopping"):
                            raise NotRehearsed("interrupted")
                        transcript.add(notice)
                        if transcript.result.report:
                            break
        except NotRehearsed:
            raise
        except (ValueError, RecursionError):
            raise NotRehearsed("not_started") from None
        except (TimeoutError, Failure) as error:
            if isinstance(error, Failure) and error.code == "conflict":
                raise NotRehearsed("busy") from None
            if not deployed:
                raise
            if await self._holds(staged):
                raise NotRehearsed("slow") from None
        return transcript.result

    async def _holds(self, staged: Staged) -> tuple[str, list[Node]] | None:
        with contextlib.suppress(TimeoutError, Failure):
            async with asyncio.timeout(_STEP_SECONDS):
                flows = await self._nodered.flows()
            if any(id_of(node) == staged.reporter for node in flows.nodes):
                return flows.rev, _not_ours(flows.nodes)
        return None

    async def _release(self, staged: Staged) -> None:
        with contextlib.suppress(Failure):
            if held := await self._holds(staged):
                await self._nodered.deploy(held[1], held[0], _STEP_SECONDS)


def _not_ours(nodes: list[Node]) -> list[Node]:
    marked = {id_of(node) for node in nodes if node.get("info") == MARK}
    return [node for node in nodes if not marked & {id_of(node), home_of(node)}]


def _place(url: str | None) -> tuple[object, ...]:
    parts = urlsplit(public(url or "").rstrip("/"))
    host = "localhost" if parts.hostname in _LOOPBACK else parts.hostname
    return host, parts.port or {"http": 80, "https": 443}.get(parts.scheme), parts.path
