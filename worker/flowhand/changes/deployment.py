"""One deploy, from the last checks to its outcome. Whoever has the deploy lock can take it up again.

open ──► applying ──► applied ──► undoing ──► undone
            └► rolling_back ──► rolled_back
"""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any

import structlog

from flowhand.changes.ledger import Ledger
from flowhand.changes.observations import Observations
from flowhand.changes.posting import Poster
from flowhand.changes.proposal import KEPT_SECONDS, UNDO_DAYS, Entry, Line, Progress, Report, State
from flowhand.changes.reports import DOWN, UNANSWERED, Reporter
from flowhand.changes.vetting import losing_credentials, obstacle
from flowhand.changes.watch import Sighting, Watch, touched_ids
from flowhand.changes.wording import lost_now, not_restored
from flowhand.errors import Failure
from flowhand.flows.check import check_change
from flowhand.flows.diff import Patch
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.graph import Graph
from flowhand.flows.locks import require_unlocked
from flowhand.modules import preload
from flowhand.nodered.admin import DeployUnknown, Flows, NodeRed
from flowhand.nodered.comms import Comms
from flowhand.nodered.connection import NoAnswer
from flowhand.nodered.notices import RuntimeState
from flowhand.nodered.palette import LivePalette
from flowhand.protocol.events import DecisionStatus
from flowhand.protocol.ids import new_id
from flowhand.redaction import Redactor
from flowhand.store.client import Write
from flowhand.store.keys import Keys
from flowhand.store.lease import Lease

log = structlog.get_logger()

_TRIES = 5


@dataclass(frozen=True)
class Site:
    """What every deployment works with."""

    nodered: NodeRed
    palette: LivePalette
    ledger: Ledger
    observations: Observations
    redactor: Redactor
    keys: Keys
    watch_seconds: float


class Deployment:
    """Its methods raise `Overtaken` once another worker has taken over."""

    def __init__(self, site: Site, lock: Lease, entry: Entry, decision: Progress, action: dict[str, Any]):
        self._site, self._nodered, self._lock = site, site.nodered, lock
        self._entry, self._decision = entry, decision
        self._undoing = decision.verb == "undo"
        patch = Patch.from_json(action["patch"])
        self._patch = patch.invert() if self._undoing else patch
        self._premises = () if self._undoing else action.get("premises", ())
        self._promised_watch = bool(action["watched"]) and not self._undoing
        self._reporter = Reporter(site.redactor, Graph([]))
        self._poster = Poster(
            site.nodered, site.ledger, lambda writes: self._move(self._decision, writes=writes)
        )
        self._nodes: Sequence[Node] = ()
        self._context_lost: list[Line] = []
        self._context_not_restored = not_restored(action)
        # A post may have reached Node-RED, so only the flows themselves can tell what happened.
        self._maybe_sent = False

    async def start(self, begun: asyncio.Event) -> None:
        """Sets `begun` when it may no longer be cancelled. After a `Failure`, nothing has changed."""
        before = self._entry.progress
        try:
            await self._deploy(begun)
        except Failure as failure:
            if self._maybe_sent:
                await self._settle(failure)
                return
            if begun.is_set():
                await self._move(self._decision.model_copy(update={"state": before.state}), "refused")
            raise

    async def resume(self) -> None:
        """Go on with what another worker, or an earlier try, left unfinished."""
        await self._move(self._decision)  # From here on, a frozen predecessor can do nothing more.
        if self._decision.state == "rolling_back":
            await self._roll_back()
            return
        log.warning("taking over an interrupted deploy", proposal=self._entry.heading.id)
        self._maybe_sent = True
        try:
            await self._deploy(asyncio.Event())
        except Failure as failure:
            await self._settle(failure)

    async def _deploy(self, begun: asyncio.Event) -> None:
        async with self._listening() as comms:
            rev = await self._send(comms, begun)
            sighting = Sighting(await asyncio.to_thread(touched_ids, self._patch, self._nodes))
            if rev is None:
                sighting.partial = True
                for error in await self._site.observations.errors_since(self._decision.since_ms):
                    sighting.note(error)
            if self._undoing:
                sighting.touched = set()  # What was there comes back, faults and all.
                sighting.faults.clear()
            await Watch(self._nodered, comms, sighting, self._site.watch_seconds).run(rev)
        self._reporter = Reporter(self._site.redactor, Graph(self._nodes))
        if causes := self._reporter.causes(sighting):
            await self._give_up(causes)
            return
        remarks = self._reporter.remarks(sighting) if comms else [Line.of("changes.remark.unwatched")]
        remarks += self._context_lost + (self._context_not_restored if self._undoing else [])
        status: DecisionStatus = "undone" if self._undoing else "applied"
        if not self._undoing and self._entry.heading.reversible:
            remarks.append(Line.of("changes.remark.undo", id=self._entry.heading.id, days=UNDO_DAYS))
        await self._end(status, status, remarks)

    @contextlib.asynccontextmanager
    async def _listening(self) -> AsyncIterator[Comms | None]:
        async with contextlib.AsyncExitStack() as stack:
            try:
                comms = await stack.enter_async_context(self._nodered.comms(5))
            except Failure:
                if self._promised_watch:
                    raise
                comms = None
            yield comms

    async def _send(self, comms: Comms | None, begun: asyncio.Event) -> str | None:
        """The new `rev`, or None if the change was in place before this deployment could listen."""
        posted = False
        for _ in range(_TRIES):
            await self._nodered.state()  # It gives up on a runtime that hangs sooner than a read would.
            flows = await self._nodered.flows()
            if self._maybe_sent and self._patch.is_applied(flows.nodes):
                self._nodes = flows.nodes
                return flows.rev if posted else None
            self._nodes = await self._vetted(flows.nodes)
            await self._require_running(comms)
            self._context_lost = await lost_now(flows.nodes, self._nodes, self._nodered, self._site.redactor)
            await self._journal(flows, begun)
            posted = True
            try:
                return await self._poster.post(flows, self._nodes) or ""
            except DeployUnknown:
                self._maybe_sent = True
            except Failure as failure:
                if failure.code != "conflict":
                    raise
        raise Failure("conflict", "changes.busy")

    async def _vetted(self, deployed: list[Node]) -> list[Node]:
        heading = self._entry.heading
        if not self._undoing and await self._site.ledger.now_ms() > heading.expires_ms:
            raise Failure("not_found", "changes.not_found", id=heading.id)
        await asyncio.to_thread(require_unlocked, self._patch, deployed)
        nodes = await asyncio.to_thread(self._patch.apply, deployed)
        if self._premises:
            await preload("flowhand.flows.arranging.premises")
            from flowhand.flows.arranging.premises import require_premises

            await asyncio.to_thread(require_premises, self._premises, deployed)
        palette = await self._site.palette.get()
        added, _ = await asyncio.to_thread(check_change, deployed, nodes, palette)
        for finding in added:
            if finding.severity == "error" and (not self._undoing or finding.code == "unknown_type"):
                raise Failure("invalid_flow", finding.key, node=finding.node, **finding.values)
        was_promised = heading.reversible and not self._undoing
        if was_promised and (losing := await losing_credentials(self._patch, palette, self._nodered)):
            raise Failure("conflict", "changes.new_credentials", node=mention(losing[0]))
        return nodes

    async def _require_running(self, comms: Comms | None) -> None:
        state = RuntimeState(await self._poster.state_after_restart())
        # Only /comms tells of missing types and modules, and of unreadable credentials.
        if cause := obstacle(comms.state if comms and comms.state.error else state):
            raise cause

    async def _journal(self, flows: Flows, begun: asyncio.Event) -> None:
        first = self._entry.progress.state != self._decision.state
        begun.set()
        now = await self._site.ledger.now_ms()
        self._decision = self._decision.model_copy(update={"since_ms": now})
        kept = json.dumps({"proposalId": self._entry.heading.id, "time": now, "flows": flows.nodes})
        previous = Write("SET", self._site.keys.previous_flows, (kept, "EX", KEPT_SECONDS))
        await self._move(self._decision, "approved" if first else None, writes=[previous])

    async def _settle(self, failure: Failure) -> None:
        """Find out what became of a post that was not answered."""
        if isinstance(failure, NoAnswer) or failure.key == "nodered.unreachable":
            await self._give_up([UNANSWERED, DOWN])
            return
        cause = self._reporter.refusal(failure)
        try:
            flows = await self._nodered.flows()
            if await self._poster.may_be_replaced(flows):
                await self._poster.restore(flows, flows.nodes)
        except Failure:
            await self._give_up([UNANSWERED, cause])
            return
        if self._patch.is_applied(flows.nodes):
            await self._give_up([cause])  # It could not be watched.
        elif self._patch.invert().is_applied(flows.nodes):
            await self._end("applied" if self._undoing else "failed", "failed", [cause])
        else:
            await self._end("unknown", "unknown", [cause])

    async def _give_up(self, causes: list[Line]) -> None:
        self._decision = self._decision.model_copy(update={"state": "rolling_back", "causes": tuple(causes)})
        await self._move(self._decision)
        await (self._report_waiting() if DOWN in causes else self._roll_back())

    async def _report_waiting(self, *reasons: Line) -> None:
        """The proposal stays `rolling_back`, for any worker to try again."""
        if await self._site.ledger.report(self._entry.heading.id, self._decision.request or ""):
            return
        log.error("a deploy failed, and its rollback waits for Node-RED", proposal=self._entry.heading.id)
        lines = (*self._decision.causes, *reasons, Line.of("changes.remark.by_hand"))
        if UNANSWERED in lines:
            report = Report(status="unknown", lines=lines)
        else:
            report = Report(status="failed", lines=(Line.of("changes.status.down"), *lines))
        await self._move(self._decision, report.status, report)

    async def _roll_back(self) -> None:
        causes = [cause for cause in self._decision.causes if cause != UNANSWERED]
        try:
            conflict = await self._put_back()
        except Failure as failure:
            await self._report_waiting(self._reporter.refusal(failure))
            return
        if conflict:
            await self._end("unknown", "unknown", [*causes, self._reporter.refusal(conflict)])
            return
        if not self._undoing:
            causes += self._context_not_restored
        if not self._entry.heading.reversible:
            causes.append(Line.of("changes.remark.credentials_gone"))
        await self._end("applied" if self._undoing else "rolled_back", "rolled_back", causes)

    async def _put_back(self) -> Failure | None:
        """Returns the conflict, if somebody has edited the same nodes since."""
        inverse = self._patch.invert()
        for _ in range(_TRIES):
            await self._nodered.state()
            flows = await self._nodered.flows()
            is_back = inverse.is_applied(flows.nodes)
            if is_back and not await self._poster.may_be_replaced(flows):
                return None
            try:
                nodes = flows.nodes if is_back else inverse.apply(flows.nodes)
            except Failure as conflict:
                return conflict
            try:
                await self._poster.restore(flows, nodes)
            except Failure as failure:
                if failure.key != "nodered.deploy_conflict":
                    raise
            else:
                return None
        raise Failure("conflict", "changes.busy")

    async def _end(self, state: State, status: DecisionStatus, lines: list[Line]) -> None:
        log.info("deploy ended", proposal=self._entry.heading.id, status=status)
        report = Report(status=status, lines=(Line.of(f"changes.status.{status}"), *lines))
        await self._move(self._decision.model_copy(update={"state": state, "causes": ()}), status, report)

    async def _move(
        self,
        progress: Progress,
        event: str | None = None,
        report: Report | None = None,
        writes: Sequence[Write] = (),
    ) -> None:
        keys = self._site.keys
        if progress.state in ("applying", "undoing", "rolling_back"):
            writes = [*writes, Write("SET", keys.deploying, (self._entry.heading.id, "EX", KEPT_SECONDS))]
        else:
            writes = [*writes, Write("DEL", keys.deploying)]
        if report:
            writes = [*writes, Write("SET", keys.last_change, (new_id(), "EX", KEPT_SECONDS))]
        self._entry = await self._site.ledger.move(
            self._entry, progress, event=event, report=report, writes=writes, lock=self._lock
        )
