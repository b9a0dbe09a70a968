"""Runs a claimed turn, and publishes its events."""

import time
from functools import partial

import structlog

from flowhand.assistant.services import Services
from flowhand.assistant.turn import Turn
from flowhand.errors import Failure
from flowhand.metrics import Metrics
from flowhand.protocol.events import Done, Error, Event, encode
from flowhand.protocol.requests import ChatRequest
from flowhand.queue.budget import spend
from flowhand.queue.replies import Replies
from flowhand.queue.tickets import Claim
from flowhand.runner.hold import Hold
from flowhand.runner.runner import Ending
from flowhand.store.keys import Keys
from flowhand.typed.checker import Checker

log = structlog.get_logger()


class _Attempt:
    """Numbers and times the events of one attempt at a turn."""

    def __init__(self, claim: Claim, replies: Replies, metrics: Metrics) -> None:
        self._claim = claim
        self._replies = replies
        self._metrics = metrics
        self._conversation = claim.ticket.line.conversation
        self._seq = 0
        self._accepted_at = time.monotonic() - claim.waited_seconds
        self._has_spoken = False
        self._called_at: dict[str, float] = {}

    def publish(self, event: Event) -> None:
        self._replies.event(self._conversation, self._claim.job.route, self._encode(event))
        if event.type == "token":
            if not self._has_spoken:
                self._metrics.first_token(time.monotonic() - self._accepted_at)
            self._has_spoken = True
        elif event.type == "tool_call":
            self._called_at[event.call_id] = time.monotonic()
        elif event.type == "tool_result" and (called_at := self._called_at.pop(event.call_id, None)):
            self._metrics.tool_ran(event.tool, event.ok, time.monotonic() - called_at)

    def end(self, done: Done) -> bytes:
        """`done` itself is published only once it is committed."""
        if done.error:
            self.publish(Error(code=done.error.code, message=done.error.message))
        outcome, seconds = (
            done.error.code if done.error else done.status,
            time.monotonic() - self._accepted_at,
        )
        read, written = done.usage.input_tokens, done.usage.output_tokens
        log.info("turn finished", outcome=outcome, seconds=round(seconds, 3), tokens=read + written)
        self._metrics.turn_ended(outcome, seconds, read, written)
        return self._encode(done)

    def _encode(self, event: Event) -> bytes:
        self._seq += 1
        claim = self._claim
        return encode(event, claim.job.request_id, self._conversation.session, claim.attempt, self._seq - 1)


class Turns:
    def __init__(self, services: Services, replies: Replies, metrics: Metrics) -> None:
        self._services = services
        self._metrics = metrics
        self._replies = replies
        self._keys = Keys(services.settings.key_prefix)
        self._checker = Checker()
        self._timeout = services.settings.turn_timeout_seconds

    async def run(self, hold: Hold) -> Ending:
        claim = hold.claim
        conversation, attempt = claim.ticket.line.conversation, _Attempt(claim, self._replies, self._metrics)

        async def emit(event: Event) -> None:
            await hold.confirmed()
            attempt.publish(event)

        request = ChatRequest.model_validate(claim.job.body)
        turn = Turn(self._services, claim.origin, str(claim.job.request_id), request, emit, self._checker)
        try:
            async with hold.running(self._timeout):
                done = turn.end("cancelled" if hold.cancelled else await turn.run())
        except Failure as failure:
            done = turn.fail(failure)
        except TimeoutError:
            timeout = Failure("timeout", "turn.timeout", seconds=f"{self._timeout:g}")
            done = turn.end("cancelled") if hold.cancelled else turn.fail(timeout)
        await hold.confirmed()
        writes = turn.writes(done) + spend(self._keys, conversation.user, done.usage)
        return Ending(attempt.end(done), writes, partial(self._services.memory.committed, conversation))

    def refuse(self, claim: Claim, failure: Failure) -> bytes:
        problem = self._services.locales.get(claim.job.language).problem(failure)
        return _Attempt(claim, self._replies, self._metrics).end(Done(status="error", error=problem))
