"""Runs a claimed call."""

from collections.abc import Mapping
from functools import partial

import structlog

from flowhand.assistant.calls import Answer, answer_call
from flowhand.assistant.forgetting import forget
from flowhand.assistant.services import Services
from flowhand.errors import Failure
from flowhand.protocol.calls import CALLS, Cancel, Forget
from flowhand.protocol.ids import Conversation
from flowhand.protocol.results import encode_result
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Line
from flowhand.queue.replies import Replies
from flowhand.queue.tickets import Claim
from flowhand.runner.hold import Hold
from flowhand.runner.runner import Ending
from flowhand.store.client import persist

log = structlog.get_logger()


class Calls:
    """Answers the calls that concern the queue itself, and passes the others to the assistant."""

    def __init__(self, services: Services, inboxes: Inboxes, replies: Replies) -> None:
        self._services = services
        self._inboxes = inboxes
        self._replies = replies
        self._locales = services.locales
        self._timeout = services.settings.turn_timeout_seconds

    async def run(self, hold: Hold) -> Ending:
        claim = hold.claim
        try:
            async with hold.running(self._timeout):
                answer = await self._answer(claim)
        except Failure as failure:
            return Ending(self.refuse(claim, failure))
        except TimeoutError:
            return Ending(
                self.refuse(claim, Failure("timeout", "turn.timeout", seconds=f"{self._timeout:g}"))
            )
        log.info("call finished", op=claim.job.body["op"])
        return Ending(encode_result(claim.job.request_id, answer.fields), answer.writes)

    def refuse(self, claim: Claim, failure: Failure) -> bytes:
        log.info("call failed", op=claim.job.body["op"], reason=failure.key)
        problem = self._locales.get(claim.job.language).problem(failure)
        masked = problem.model_copy(update={"message": self._services.redactor.text(problem.message)})
        return encode_result(claim.job.request_id, {"error": masked})

    async def _answer(self, claim: Claim) -> Answer:
        conversation = claim.ticket.line.conversation
        call = CALLS[claim.job.body["op"]].model_validate(claim.job.body)
        if isinstance(call, Cancel):
            return Answer(await self._cancel(conversation, call))
        if isinstance(call, Forget):
            erase = partial(forget, self._services, claim.ticket.line, claim.origin, call)
            return Answer({"forgotten": await persist(erase)})
        locale = self._locales.get(claim.job.language)
        return await persist(partial(answer_call, self._services, claim.origin, call, locale))

    async def _cancel(self, conversation: Conversation, call: Cancel) -> Mapping[str, object]:
        cancellation = await persist(partial(self._inboxes.cancel, conversation, call.target))
        if outcome := cancellation.outcome:
            self._replies.outcome(Line(conversation), outcome)
            await self._replies.delivered(outcome)
        return {"target": cancellation.target, "cancelled": cancellation.stopped}
