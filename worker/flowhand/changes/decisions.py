"""Approve, reject and undo. What has begun is seen through, whatever becomes of the request that began it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from functools import partial
from typing import Any, Self

import structlog

from flowhand.changes.approvers import Approvers
from flowhand.changes.deployment import Deployment, Site
from flowhand.changes.ledger import Overtaken
from flowhand.changes.proposal import FLOW, Entry, Line, Progress, Report, Verb
from flowhand.errors import Failure
from flowhand.locales.locale import Locale
from flowhand.protocol.events import DecisionStatus
from flowhand.queue.jobs import Origin
from flowhand.settings import Settings
from flowhand.store.client import Store, persist
from flowhand.store.lease import Lease
from flowhand.tasks import stop

log = structlog.get_logger()

# Carries out an action that is no deploy, once and within the tools' timeout. Its text is masked.
Performer = Callable[[dict[str, Any], Origin, Locale], Awaitable[tuple[DecisionStatus, str]]]

_POLL_SECONDS = 0.1
_SWEEP_SECONDS = 0.5
_EXIT_SECONDS = 20


class Decisions:
    """While it is open, it also finishes any deploy that a worker of the pool has left."""

    def __init__(
        self, site: Site, store: Store, settings: Settings, performers: Mapping[str, Performer]
    ) -> None:
        self._site, self._ledger, self._performers = site, site.ledger, performers
        self.approvers = Approvers(settings)
        self._new_lock = partial(Lease, store, store.keys.deploy_lock, settings.lease_seconds)
        self._perform_ms = (settings.tool_timeout_seconds + 2) * 1000
        self._tasks: set[asyncio.Task[Any]] = set()
        self._sweeping: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        if self._site.nodered.configured:
            self._sweeping = asyncio.create_task(self._keep_sweeping())
        return self

    async def __aexit__(self, *_: object) -> None:
        await stop(self._sweeping)
        if tasks := list(self._tasks):
            log.info("waiting for an approved change to end")
            await asyncio.wait(tasks, timeout=_EXIT_SECONDS)
            for task in tasks:
                task.cancel()  # Its journal entry stays, for the next worker.
            await asyncio.wait(tasks)

    async def decide(
        self, verb: Verb, proposal_id: str, origin: Origin, locale: Locale, begun: asyncio.Event
    ) -> Report:
        """The caller checks who may approve. Once `begun` is set, a cancel no longer stops the change."""
        task = self._spawn(self._decide(verb, proposal_id, origin, locale, begun))
        try:
            await asyncio.wait([task])
        finally:
            if not begun.is_set():
                task.cancel()
        report: Report = task.result()
        return report

    async def state_of(self, entry: Entry) -> str:
        return "unknown" if await self._is_abandoned(entry) else entry.progress.state

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, Failure):
            log.error("a decision crashed", exc_info=error)

    async def _decide(
        self, verb: Verb, proposal_id: str, origin: Origin, locale: Locale, begun: asyncio.Event
    ) -> Report:
        while True:
            entry = await self._ledger.get(proposal_id)
            if not entry or not (
                entry.heading.user == origin.conversation.user or self.approvers.include(origin)
            ):
                raise Failure("not_found", "changes.not_found", id=proposal_id)
            if report := await self._ledger.report(proposal_id, origin.request):
                return report
            with contextlib.suppress(Overtaken):
                await self._advance(verb, entry, origin, locale, begun)

    async def _advance(
        self, verb: Verb, entry: Entry, origin: Origin, locale: Locale, begun: asyncio.Event
    ) -> None:
        progress = entry.progress
        if progress.request == origin.request and progress.state in ("applying", "undoing", "rolling_back"):
            begun.set()
            await self._await_earlier_attempt(entry)
            return
        await self._require_decidable(verb, entry)
        decision = Progress(
            state="rejected" if verb == "reject" else "undoing" if verb == "undo" else "applying",
            verb=verb,
            user=origin.conversation.user,
            via=origin.via,
            request=origin.request,
            since_ms=await self._ledger.now_ms(),
        )
        if verb == "reject":
            await self._end(entry, decision, "rejected")
        elif entry.heading.kind == FLOW:
            await self._deploy(entry, decision, begun)
        else:
            action = await self._ledger.action(entry.heading.id)
            begun.set()
            entry = await self._ledger.move(entry, decision, event="approved")
            status, text = await self._performers[entry.heading.kind](action, origin, locale)
            await self._end(entry, decision, status, Line.of("changes.remark.result", text=text))

    async def _require_decidable(self, verb: Verb, entry: Entry) -> None:
        heading, state = entry.heading, await self.state_of(entry)
        if state not in (("applied", "unknown") if verb == "undo" else ("open",)):
            raise Failure(
                "conflict", f"changes.state.{state}", id=heading.id, successor=entry.progress.successor
            )
        if verb == "undo" and not heading.reversible:
            raise Failure("conflict", "changes.not_reversible", id=heading.id)

    async def _await_earlier_attempt(self, entry: Entry) -> None:
        """A deploy is taken up by the sweep. Anything else may have happened, and is never sent again."""
        if await self._is_abandoned(entry):
            await self._end(entry, entry.progress, "unknown")
        else:
            await asyncio.sleep(_POLL_SECONDS)

    async def _is_abandoned(self, entry: Entry) -> bool:
        return (
            entry.heading.kind != FLOW
            and entry.progress.state == "applying"
            and await self._ledger.now_ms() > entry.progress.since_ms + self._perform_ms
        )

    async def _end(self, entry: Entry, decision: Progress, status: DecisionStatus, *more: Line) -> None:
        key = f"changes.{'status' if status == 'rejected' else 'action'}.{status}"
        report = Report(status=status, lines=(Line.of(key), *more))
        ended = decision.model_copy(update={"state": status})
        await self._ledger.move(entry, ended, event=status, report=report)

    async def _deploy(self, entry: Entry, decision: Progress, begun: asyncio.Event) -> None:
        lock = self._new_lock()
        while True:
            async with lock.held(_POLL_SECONDS):
                if await self._ledger.get(entry.heading.id) != entry:
                    raise Overtaken
                if not (unfinished := await self._ledger.deploying()):
                    action = await self._ledger.action(entry.heading.id)
                    await Deployment(self._site, lock, entry, decision, action).start(begun)
                    return
            if await self._ledger.report(unfinished.heading.id, unfinished.progress.request or ""):
                raise Failure("conflict", "changes.rollback_waits")
            await asyncio.sleep(_SWEEP_SECONDS)  # A dead worker's deploy goes first.

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            if not await self._ledger.deploying():
                continue
            lock = self._new_lock()
            if await persist(lock.take):
                await asyncio.wait([self._spawn(self._resume(lock))])

    async def _resume(self, lock: Lease) -> None:
        async with lock.held(_POLL_SECONDS):
            with contextlib.suppress(Overtaken):
                if entry := await self._ledger.deploying():
                    action = await self._ledger.action(entry.heading.id)
                    await Deployment(self._site, lock, entry, entry.progress, action).resume()
