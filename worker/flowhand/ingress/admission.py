"""The one path that every way in takes: validate, enqueue, and tell the user which it was."""

from collections import Counter
from dataclasses import dataclass

import structlog

from flowhand.errors import Failure
from flowhand.ingress.throttle import Throttle
from flowhand.locales.catalogue import Locales
from flowhand.protocol.decoding import Kind, Limits, Payload, check_id
from flowhand.protocol.events import Accepted, Done, Error, encode
from flowhand.protocol.ids import Conversation, RequestId
from flowhand.protocol.results import encode_refusal
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line, Outcome, Route
from flowhand.queue.replies import Replies
from flowhand.settings import Settings

log = structlog.get_logger()


@dataclass(frozen=True)
class Arrival:
    raw: bytes
    route: Route
    # For a request that has no id. It stays the same when the arrival is admitted again.
    spare_id: str
    # On MQTT the topic decides these two, whatever the payload says.
    conversation: Conversation | None = None
    kind: Kind | None = None


class Admission:
    def __init__(self, inboxes: Inboxes, replies: Replies, locales: Locales, settings: Settings) -> None:
        self._inboxes = inboxes
        self._replies = replies
        self._locales = locales
        self._limits = Limits(settings.max_payload_bytes, settings.max_message_chars, settings.max_json_depth)
        self._throttle = Throttle()
        # What got no reply, by reason.
        self.dropped: Counter[str] = Counter()

    async def admit(self, arrival: Arrival) -> None:
        """When this returns, the arrival may be acknowledged. After a `RedisError` it can be called again."""
        conversation, kind = arrival.conversation or Conversation(), arrival.kind or "turn"
        request_id: RequestId = arrival.spare_id
        language = None
        try:
            payload = Payload(arrival.raw, self._limits)
            if payload.is_echo:
                self.drop("echo")
                return
            kind, language, given_id = arrival.kind or payload.kind, payload.language, payload.request_id
            request_id = request_id if given_id is None else given_id
            conversation = arrival.conversation or payload.conversation()
            check_id("user", conversation.user)
            check_id("session", conversation.session)
            job = Job(
                request_id=request_id,
                route=arrival.route,
                body=payload.body(kind),
                language=language,
                made_up_id=given_id is None,
            )
            await self._enqueue(_line(conversation, kind, request_id), job)
        except Failure as failure:
            self._refuse(_line(conversation, kind, request_id), request_id, arrival.route, failure, language)

    def drop(self, reason: str) -> None:
        self.dropped[reason] += 1
        if (count := self.dropped[reason]).bit_count() == 1:  # Ever more rarely, as it may be a flood.
            log.warning("dropped a message without a reply", reason=reason, count=count)

    async def _enqueue(self, line: Line, job: Job) -> None:
        conversation = line.conversation
        if outcome := await self._inboxes.enqueue(line, job):
            self._replies.outcome(line, Outcome(outcome, (job.route,)))
        elif line.kind == "turn":
            self._replies.event(
                conversation, job.route, encode(Accepted(), job.request_id, conversation.session)
            )

    def _refuse(
        self, line: Line, request_id: RequestId, route: Route, failure: Failure, language: str | None
    ) -> None:
        conversation = line.conversation
        if not self._throttle.allows(conversation.user):
            self.drop("flood")
            return
        log.info("refused", request_id=request_id, user=conversation.user[:128], reason=failure.key)
        problem = self._locales.get(language).problem(failure)
        if line.kind == "call":
            payload = encode_refusal(request_id, problem)
        else:
            error = Error(code=problem.code, message=problem.message)
            self._replies.event(conversation, route, encode(error, request_id, conversation.session))
            payload = encode(Done(status="error", error=problem), request_id, conversation.session, seq=1)
        self._replies.outcome(line, Outcome(payload, (route,)))


def _line(conversation: Conversation, kind: Kind, request_id: RequestId) -> Line:
    return Line(conversation, str(request_id) if kind == "call" else None)
