"""The workers' side of the queue: claim a ticket's request, commit the outcome and release."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from flowhand.protocol.decoding import Kind
from flowhand.queue import scripts
from flowhand.queue.budget import daily_limits, spent_today
from flowhand.queue.dead_letters import bury
from flowhand.queue.jobs import Job, Origin, Outcome
from flowhand.queue.lanes import Lanes, Ticket
from flowhand.queue.traces import Traces
from flowhand.settings import Settings
from flowhand.store.client import Store, Value, Write

Standing = Literal["held", "cancelled", "lost"]

MAX_CRASHES = 3
# How long a reader of the event stream has for the outcome of a request that was forgotten.
_READING_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Claim:
    ticket: Ticket
    job: Job
    # By Redis's clock.
    arrived_ms: int
    waited_seconds: float
    attempt: int
    crashes: int
    # An earlier attempt stored the outcome, which only remains to be published.
    committed: bool
    cancelled: bool
    # Which daily token budget ran out while the request waited.
    overspent: str | None

    @property
    def is_suspect(self) -> bool:
        """One more crash and it is given up, though it may only have run beside the request at fault."""
        return self.crashes == MAX_CRASHES - 1

    @property
    def origin(self) -> Origin:
        line, route = self.ticket.line, self.job.route
        request = f"{line.conversation}/{line.kind}/{self.job.request_id}/{self.arrived_ms}"
        return Origin(line.conversation, request, self.attempt, route.via, self.arrived_ms, route.read_only)


class Tickets:
    def __init__(self, store: Store, settings: Settings, kind: Kind, worker: str) -> None:
        self._store = store
        self._keys = store.keys
        self._worker = worker
        self._daily_limits = daily_limits(settings, kind)
        self.lanes = Lanes(store, kind, worker)

    async def claim(self, ticket: Ticket, *, begin: bool = False) -> Claim | None:
        """None if the ticket has gone to another worker, or its line is empty.

        An attempt at a suspect has not begun until its ticket is claimed again with `begin`.
        """
        keys, line, suspect_from = self._keys, str(ticket.line), MAX_CRASHES - (0 if begin else 1)
        reply = await self._store.run(
            scripts.CLAIM,
            [ticket.lane, keys.inbox(line), keys.desk(line), keys.queued, spent_today(keys)],
            [ticket.id, self._worker, ticket.fence, line, suspect_from, *self._daily_limits],
        )
        if not reply:
            return None
        job, arrived_ms, attempt, crashes, committed, cancelled, overspent, now_ms = reply
        return Claim(
            ticket,
            Job.model_validate_json(job),
            arrived_ms=int(arrived_ms),
            waited_seconds=(now_ms - int(arrived_ms)) / 1000,
            attempt=int(attempt),
            crashes=int(crashes or 0),
            committed=bool(committed),
            cancelled=bool(cancelled),
            overspent=overspent and overspent.decode(),
        )

    async def renew(self, tickets: Sequence[Ticket]) -> list[Standing]:
        reply = await self._store.run(
            scripts.RENEW,
            [key for ticket in tickets for key in (ticket.lane, self._keys.desk(str(ticket.line)))],
            [self._worker, *(part for ticket in tickets for part in (ticket.id, ticket.fence))],
        )
        return [cast(Standing, standing.decode()) for standing in reply]

    async def commit(self, claim: Claim, payload: bytes, writes: Sequence[Write] = ()) -> Outcome | None:
        """Returns the outcome to publish, which may be an earlier one, or None if the claim is lost."""
        line = claim.ticket.line
        arguments: list[Value] = [claim.ticket.fence, payload, str(claim.job.request_id)]
        for write in writes:
            arguments += [int(write.forgettable), write.command, len(write.arguments), *write.arguments]
        keys = [self._keys.desk(str(line)), line.receipt(self._keys, claim.job.request_id)]
        reply = await self._store.run(scripts.COMMIT, keys + [write.key for write in writes], arguments)
        return Outcome.from_script(reply) if reply else None

    async def release(self, claim: Claim) -> None:
        """Let the line move on, once the outcome is published."""
        if await self._release(claim, events_erased=False) == b"forgotten":
            if claim.job.route.via != "mqtt":
                await asyncio.sleep(_READING_SECONDS)
            await Traces(self._store).erase_events(claim.ticket.line.conversation, claim.job.request_id)
            await self._release(claim, events_erased=True)

    async def _release(self, claim: Claim, *, events_erased: bool) -> object:
        keys, line, job = self._keys, claim.ticket.line, claim.job
        lanes, receipt = (claim.ticket.lane, *self.lanes.both), line.receipt(keys, job.request_id)
        leftovers = (keys.journal(claim.origin.request), keys.rewrite_wish)
        return await self._store.run(
            scripts.RELEASE,
            [*lanes, keys.inbox(str(line)), keys.desk(str(line)), receipt, keys.queued, *leftovers],
            [claim.ticket.fence, str(line), str(job.request_id), job.receipt_seconds, int(events_erased)],
        )

    async def hand_back(self, ticket: Ticket) -> None:
        line = str(ticket.line)
        await self._store.run(
            scripts.HAND_BACK,
            [ticket.lane, self._keys.desk(line)],
            [ticket.id, self._worker, ticket.fence, line],
        )

    def dead_letter(self, claim: Claim) -> list[Write]:
        return bury(self._keys, claim.ticket.line, claim.job)
