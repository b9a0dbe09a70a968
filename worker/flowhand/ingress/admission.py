"""The one path that every way in takes: validate, enqueue, and tell the user which it was."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import structlog

from flowhand.errors import Failure
from flowhand.ingress.throttle import Throttle
from flowhand.locales.catalogue import Locales
from flowhand.metrics import Metrics
from flowhand.protocol.decoding import Kind, Limits, Payload, check_id
from flowhand.protocol.events import Accepted, Done, Error, encode
from flowhand.protocol.ids import Conversation, RequestId
from flowhand.protocol.results import encode_result
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line, Outcome, Route
from flowhand.queue.replies import Replies
from flowhand.settings import Settings
from flowhand.store.client import persist
from flowhand.store.lease import Lease

log = structlog.get_logger()

# The limits that hold for all of a user's conversations, and how long one is taken to last unasked.
_USER_LIMITS = {"limit.rate", "limit.user_tokens"}
_LIMITED_SECONDS = 0.2


@dataclass(frozen=True)
class Arrival:
    raw: bytes
    route: Route
    # For a request that has no id. It stays the same when the arrival is admitted again.
    spare_id: str
    # On MQTT the topic decides these two, whatever the payload says.
    conversation: Conversation | None = None
    kind: Kind | None = None


@dataclass(frozen=True)
class _Request:
    """An arrival that has been read as far as it can be. `verdict` is its job, or why it is invalid."""

    line: Line
    id: RequestId
    route: Route
    language: str | None
    verdict: Job | Failure


class Admission:
    def __init__(
        self, inboxes: Inboxes, replies: Replies, locales: Locales, settings: Settings, metrics: Metrics
    ) -> None:
        self._inboxes = inboxes
        self._replies = replies
        self._locales = locales
        self._metrics = metrics
        self._limits = Limits(settings.max_payload_bytes, settings.max_message_chars, settings.max_json_depth)
        self._throttle = Throttle()
        self._limited_until: dict[str, float] = {}
        self._dropped: Counter[str] = Counter()

    async def admit(self, arrivals: Iterable[Arrival], lease: Lease) -> None:
        """When this returns, all may be acknowledged. Each write to Redis waits for the `lease`.

        Conversations share round trips, and within each the order is kept.
        """
        now = time.monotonic()
        self._limited_until = {user: until for user, until in self._limited_until.items() if until > now}
        conversations: dict[Conversation, list[_Request]] = {}
        for request in filter(None, map(self._read, arrivals)):
            conversations.setdefault(request.line.conversation, []).append(request)
        if len(conversations) == 1:
            await self._admit_in_order(lease, *conversations.values())
            return
        async with asyncio.TaskGroup() as tasks:
            for requests in conversations.values():
                tasks.create_task(self._admit_in_order(lease, requests))

    def drop(self, reason: str) -> None:
        self._metrics.dropped(reason)
        self._dropped[reason] += 1
        if (count := self._dropped[reason]).bit_count() == 1:  # Ever more rarely, as it may be a flood.
            log.warning("dropped a message without a reply", reason=reason, count=count)

    def _read(self, arrival: Arrival) -> _Request | None:
        conversation, kind = arrival.conversation or Conversation(), arrival.kind or "turn"
        request_id: RequestId = arrival.spare_id
        language = None
        verdict: Job | Failure
        try:
            payload = Payload(arrival.raw, self._limits)
            if payload.is_echo:
                self.drop("echo")
                return None
            kind, language, given_id = arrival.kind or payload.kind, payload.language, payload.request_id
            request_id = request_id if given_id is None else given_id
            conversation = arrival.conversation or payload.conversation()
            check_id("user", conversation.user)
            check_id("session", conversation.session)
            decided = (
                {"user": conversation.user, "session": conversation.session} if arrival.conversation else {}
            )
            verdict = Job(
                request_id=request_id,
                route=arrival.route,
                body=payload.body(kind, **decided),
                language=language,
                made_up_id=given_id is None,
            )
        except Failure as failure:
            verdict = failure.with_traceback(None)
        line = Line(conversation, str(request_id) if kind == "call" else None)
        return _Request(line, request_id, arrival.route, language, verdict)

    async def _admit_in_order(self, lease: Lease, requests: list[_Request]) -> None:
        limited = False
        for request in requests:
            is_turn, user = request.line.kind == "turn", request.line.conversation.user
            if isinstance(request.verdict, Failure):
                self._refuse(request, request.verdict)
            elif is_turn and (limited or user in self._limited_until) and self._throttle.is_spent(user):
                self.drop("flood")  # Its refusal would be throttled, and asking Redis holds up other users.
            else:
                try:
                    await persist(partial(self._enqueue, request.line, request.verdict, lease))
                except Failure as failure:
                    limited = is_turn and failure.code == "rate_limited"
                    if limited and failure.key in _USER_LIMITS:
                        self._limited_until[user] = time.monotonic() + _LIMITED_SECONDS
                    self._refuse(request, failure)

    async def _enqueue(self, line: Line, job: Job, lease: Lease) -> None:
        await lease.confirmed()
        conversation = line.conversation
        if outcome := await self._inboxes.enqueue(line, job):
            self._replies.outcome(line, Outcome(outcome, (job.route,)))
        elif line.kind == "turn":
            self._replies.event(
                conversation, job.route, encode(Accepted(), job.request_id, conversation.session)
            )

    def _refuse(self, request: _Request, failure: Failure) -> None:
        conversation = request.line.conversation
        self._metrics.refused(failure.code)
        if not self._throttle.allows(conversation.user):
            self.drop("flood")
            return
        log.info("refused", request_id=request.id, user=conversation.user[:128], reason=failure.key)
        problem = self._locales.get(request.language).problem(failure)
        if request.line.kind == "call":
            payload = encode_result(request.id, {"error": problem})
        else:
            error = Error(code=problem.code, message=problem.message)
            self._replies.event(conversation, request.route, encode(error, request.id, conversation.session))
            payload = encode(Done(status="error", error=problem), request.id, conversation.session, seq=1)
        self._replies.outcome(request.line, Outcome(payload, (request.route,)))
