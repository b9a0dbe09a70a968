"""The workers' side of the queue: take a ticket, claim its request, commit the outcome and release."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from redis.exceptions import ResponseError

from flowhand.protocol.decoding import Kind
from flowhand.protocol.ids import new_id
from flowhand.queue import scripts
from flowhand.queue.budget import daily_limits, spent_today
from flowhand.queue.jobs import Job, Line, Origin, Outcome, ticket_stream
from flowhand.settings import Settings
from flowhand.store.client import Store, Value, Write

Standing = Literal["held", "cancelled", "lost"]

_MAX_DEAD_LETTERS = 1000


@dataclass(frozen=True, slots=True)
class Ticket:
    id: bytes
    line: Line
    # Names this one attempt in every write, so that a write from an earlier attempt is turned away.
    fence: str = field(default_factory=new_id)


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
    def origin(self) -> Origin:
        line = self.ticket.line
        request = f"{line.conversation}/{line.kind}/{self.job.request_id}/{self.arrived_ms}"
        return Origin(line.conversation, request, self.attempt, self.job.route.via, self.arrived_ms)


class Tickets:
    def __init__(self, store: Store, settings: Settings, kind: Kind, worker: str) -> None:
        self._store = store
        self._keys = store.keys
        self._stream = ticket_stream(store.keys, kind)
        self._worker = worker
        self._lease_ms = int(settings.lease_seconds * 1000)
        self._daily_limits = daily_limits(settings, kind)
        self._sweep_from: bytes = b"0-0"

    async def join(self) -> None:
        await self._store.run(scripts.JOIN, [self._stream])

    async def read(self, count: int, block_ms: int | None) -> list[Ticket]:
        """Tickets that nobody has had yet."""
        reply = await self._in_group(
            self._store.redis.xreadgroup(scripts.GROUP, self._worker, {self._stream: ">"}, count, block_ms)
        )
        return _tickets(reply[0][1]) if reply else []

    async def take_over(self, count: int) -> tuple[list[Ticket], bool]:
        """Tickets that nobody has renewed for a lease, and whether there are more to look through."""
        reply = await self._in_group(
            self._store.redis.xautoclaim(
                self._stream, scripts.GROUP, self._worker, self._lease_ms, self._sweep_from, count
            )
        )
        self._sweep_from, entries = reply[:2] if reply else (b"0-0", [])
        return _tickets(entries), self._sweep_from != b"0-0"

    async def _in_group(self, command: Any) -> Any:
        try:
            return await command
        except ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            await self.join()  # Redis was emptied, or came back without its data.
            return None

    async def claim(self, ticket: Ticket) -> Claim | None:
        """None if the ticket has gone to another worker, or its line is empty."""
        line = str(ticket.line)
        reply = await self._store.run(
            scripts.CLAIM,
            [self._stream, self._keys.inbox(line), self._keys.desk(line), spent_today(self._keys)],
            [ticket.id, self._worker, ticket.fence, ticket.line.conversation.user, *self._daily_limits],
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
            [self._stream, *(self._keys.desk(str(ticket.line)) for ticket in tickets)],
            [self._worker, *(part for ticket in tickets for part in (ticket.id, ticket.fence))],
        )
        return [cast(Standing, standing.decode()) for standing in reply]

    async def commit(self, claim: Claim, payload: bytes, writes: Sequence[Write] = ()) -> Outcome | None:
        """Returns the outcome to publish, which may be an earlier one, or None if the claim is lost."""
        line = claim.ticket.line
        arguments: list[Value] = [claim.ticket.fence, payload]
        for write in writes:
            arguments += [write.command, len(write.arguments), *write.arguments]
        keys = [self._keys.desk(str(line)), line.receipt(self._keys, claim.job.request_id)]
        reply = await self._store.run(scripts.COMMIT, keys + [write.key for write in writes], arguments)
        return Outcome.from_script(reply) if reply else None

    async def release(self, claim: Claim) -> None:
        keys, line, job = self._keys, claim.ticket.line, claim.job
        receipt = line.receipt(keys, job.request_id)
        await self._store.run(
            scripts.RELEASE,
            [self._stream, keys.inbox(str(line)), keys.desk(str(line)), receipt, keys.queued_bytes],
            [claim.ticket.fence, str(line), line.conversation.user, str(job.request_id), job.receipt_seconds],
        )

    async def hand_back(self, ticket: Ticket) -> None:
        line = str(ticket.line)
        await self._store.run(
            scripts.HAND_BACK,
            [self._stream, self._keys.desk(line)],
            [ticket.id, self._worker, ticket.fence, line],
        )

    def dead_letter(self, claim: Claim) -> Write:
        fields = ("line", str(claim.ticket.line), "job", claim.job.model_dump_json(exclude_defaults=True))
        return Write("XADD", self._keys.dead_letters, ("MAXLEN", _MAX_DEAD_LETTERS, "*", *fields))


def _tickets(entries: list[tuple[bytes, dict[bytes, bytes]]]) -> list[Ticket]:
    return [Ticket(entry_id, Line.parse(fields[b"line"].decode())) for entry_id, fields in entries]
