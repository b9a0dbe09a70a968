"""Fills this worker's slots with turns or with calls, and sees each request through to its outcome."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import structlog
from redis.exceptions import RedisError

from flowhand.backoff import Backoff
from flowhand.errors import Failure
from flowhand.metrics import Metrics
from flowhand.queue.lanes import Ticket
from flowhand.queue.replies import Replies
from flowhand.queue.tickets import MAX_CRASHES, Claim, Tickets
from flowhand.runner.hold import Hold
from flowhand.runner.ticket_picker import TicketPicker
from flowhand.settings import Settings
from flowhand.store.client import Write, describe, persist

log = structlog.get_logger()

_HAND_BACK_SECONDS = 3


@dataclass(frozen=True)
class Ending:
    """An outcome that is not committed yet, and what is to be written with it."""

    payload: bytes
    writes: Sequence[Write] = ()
    on_commit: Callable[[], None] = lambda: None


class Work(Protocol):
    """What differs between turns and calls."""

    async def run(self, hold: Hold) -> Ending: ...

    def refuse(self, claim: Claim, failure: Failure) -> bytes: ...


@dataclass
class _Slot:
    ticket: Ticket
    task: asyncio.Task[None]
    hold: Hold | None = None


class Runner:
    def __init__(
        self, tickets: Tickets, work: Work, replies: Replies, settings: Settings, slots: int, metrics: Metrics
    ) -> None:
        self._tickets = tickets
        self._work = work
        self._replies = replies
        self._capacity = slots
        self._lease = settings.lease_seconds
        self._max_wait = settings.max_wait_seconds
        # Renewing also brings the news of a cancel, which has two seconds to take effect.
        self._tick = min(0.75, self._lease / 4)
        self._slots: dict[Ticket, _Slot] = {}
        self._changed = asyncio.Event()
        self._stopping = False
        self._picker = TicketPicker(tickets.lanes, slots, self._lease, self._tick)
        self._one_suspect = asyncio.Lock()
        self._metrics = metrics

    @property
    def running(self) -> int:
        return len(self._slots)

    def stop(self) -> None:
        """Take nothing new. `run` returns when what is running has finished."""
        self._stopping = True
        self._changed.set()

    async def run(self) -> None:
        """Cancelling it hands what is running back to the pool."""
        async with asyncio.TaskGroup() as tasks:
            renewing = tasks.create_task(self._keep_renewing())
            try:
                await persist(self._tickets.lanes.join)
                await self._keep_filling()
                while self._slots:
                    await self._change()
            finally:
                renewing.cancel()
                await self._hand_back()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _keep_filling(self) -> None:
        backoff, crowd = Backoff(ceiling=1), self._tickets.lanes.crowd
        while not self._stopping:
            if (free := self._capacity - len(self._slots)) <= 0:
                await self._change()
                continue
            try:
                crowd_is_running = any(ticket.lane == crowd for ticket in self._slots)
                for ticket in await self._picker.take(free, crowd_is_running=crowd_is_running):
                    await self._start(ticket)
                backoff.reset()
            except RedisError as error:
                if backoff.fresh:
                    log.warning("waiting for Redis", cause=describe(error))
                await backoff.pause()
                self._picker.after_outage()

    async def _start(self, ticket: Ticket) -> None:
        if ticket in self._slots:
            return  # This worker's own, which it was too slow to renew.
        if self._stopping or len(self._slots) >= self._capacity:
            await self._tickets.hand_back(ticket)
            return
        slot = self._slots[ticket] = _Slot(ticket, asyncio.create_task(self._see_through(ticket)))
        slot.task.add_done_callback(partial(self._vacate, ticket))

    def _vacate(self, ticket: Ticket, task: asyncio.Task[None]) -> None:
        del self._slots[ticket]
        self._changed.set()
        if not task.cancelled() and (error := task.exception()):
            # Its claim lapses, which counts as a crash, so it is tried again and then given up.
            log.error("a request crashed", line=str(ticket.line), exc_info=error)

    async def _see_through(self, ticket: Ticket) -> None:
        asked = time.monotonic()
        if not (claim := await persist(partial(self._tickets.claim, ticket))):
            return
        hold = self._slots[ticket].hold = Hold(claim, asked + self._lease)
        structlog.contextvars.bind_contextvars(
            request_id=claim.job.request_id, conversation=str(ticket.line.conversation), attempt=claim.attempt
        )
        if claim.crashes:
            self._metrics.took_over()
        ending = await self._decide(hold)
        hold.finishing = True
        if outcome := await persist(partial(self._tickets.commit, claim, ending.payload, ending.writes)):
            self._replies.outcome(ticket.line, outcome)
            ending.on_commit()
            await self._replies.delivered(outcome)
            await persist(partial(self._tickets.release, claim))

    async def _decide(self, hold: Hold) -> Ending:
        claim = hold.claim
        if claim.committed:
            return Ending(b"")  # Committing again returns the stored outcome.
        if claim.crashes >= MAX_CRASHES:
            log.error("gave up on a request that crashed its workers")
            failure = Failure("gave_up", "queue.gave_up", crashes=claim.crashes)
            return Ending(self._work.refuse(claim, failure), self._tickets.dead_letter(claim))
        if claim.attempt == 1 and claim.waited_seconds > self._max_wait:
            failure = Failure("timeout", "queue.waited_too_long", seconds=f"{self._max_wait:g}")
            return Ending(self._work.refuse(claim, failure))
        if claim.overspent:
            return Ending(self._work.refuse(claim, Failure("rate_limited", f"limit.{claim.overspent}")))
        if not claim.is_suspect:
            return await self._work.run(hold)
        # One at a time, so that a request that kills its worker takes no other to its last crash.
        async with self._one_suspect:
            await persist(partial(self._tickets.claim, claim.ticket, begin=True))
            return await self._work.run(hold)

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._tick)
            with contextlib.suppress(RedisError):
                await self._renew()

    async def _renew(self) -> None:
        if not (held := [(slot, slot.hold) for slot in self._slots.values() if slot.hold]):
            return
        asked = time.monotonic()
        standings = await self._tickets.renew([slot.ticket for slot, _ in held])
        for (slot, hold), standing in zip(held, standings, strict=True):
            if standing != "lost":
                hold.extend(asked + self._lease)
            elif not hold.finishing:
                log.warning("another worker took a request over", request_id=hold.claim.job.request_id)
                slot.task.cancel()
            if standing == "cancelled":
                hold.cancel()

    async def _hand_back(self) -> None:
        if not (slots := list(self._slots.values())):
            return
        log.info("handing requests back to the pool", count=len(slots))
        for slot in slots:
            slot.task.cancel()
        with contextlib.suppress(TimeoutError, RedisError):  # Then they are taken over after a lease.
            async with asyncio.timeout(_HAND_BACK_SECONDS):
                await asyncio.wait([slot.task for slot in slots])
                for slot in slots:
                    await self._tickets.hand_back(slot.ticket)
