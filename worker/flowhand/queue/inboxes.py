"""The users' side of the queue: putting a request in, and taking it back."""

import asyncio
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from flowhand.errors import Failure
from flowhand.protocol.events import Done, encode
from flowhand.protocol.ids import Conversation, RequestId
from flowhand.queue import scripts
from flowhand.queue.budget import daily_limits, spent_today
from flowhand.queue.jobs import REPEAT_SECONDS, Job, Line, Outcome
from flowhand.settings import Settings
from flowhand.store.client import Store

# A full queue must not keep a user from cancelling, or an approver from undoing.
_SMALL_CALL = 1000


@dataclass(frozen=True)
class Cancellation:
    target: RequestId
    # False when the turn had finished already.
    stopped: bool
    # For a request that had not started. No worker will run it, so the caller publishes this.
    outcome: Outcome | None = None


class Inboxes:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._keys = store.keys
        self._settings = settings

    async def enqueue(self, line: Line, job: Job) -> bytes | None:
        """Store a request, unless it is a repeat. A repeat of a finished one gets its outcome back."""
        keys, settings, user = self._keys, self._settings, line.conversation.user
        rate = settings.rate_limit if line.kind == "turn" else settings.call_rate_limit
        stored = job.model_dump_json(exclude_defaults=True)
        verdict, *detail = await self._store.run(
            scripts.ENQUEUE,
            [
                line.receipt(keys, job.request_id),
                keys.inbox(str(line)),
                keys.desk(str(line)),
                *keys.lanes(line.kind),
                keys.queued,
                keys.rate(line.kind, user),
                spent_today(keys),
            ],
            [
                str(line),
                str(job.request_id),
                hashlib.sha256(json.dumps(job.body, sort_keys=True).encode()).hexdigest(),
                job.route.model_dump_json(exclude_defaults=True),
                stored,
                settings.max_waiting,
                rate,
                *self._byte_limits(line, len(stored)),
                *daily_limits(settings, line.kind),
            ],
        )
        if verdict == b"conflict":
            raise Failure("conflict", "queue.conflict")
        if verdict == b"limited":
            raise Failure(
                "rate_limited", f"limit.{detail[0].decode()}", rate=rate, waiting=settings.max_waiting
            )
        return detail[0] if verdict == b"finished" else None

    def _byte_limits(self, line: Line, size: int) -> tuple[int, int]:
        if line.kind == "call" and size <= _SMALL_CALL:
            return 0, 0
        return self._settings.max_user_queued_bytes, self._settings.max_pool_queued_bytes

    async def receipt(self, line: Line, request_id: RequestId) -> tuple[bool, bytes | None]:
        """Whether the request is known, and its outcome if it has one."""
        key, redis = line.receipt(self._keys, request_id), self._store.redis
        found: Any = await asyncio.gather(redis.hget(key, "digest"), redis.hget(key, "outcome"))
        return any(found), found[1]

    async def arrival(self, line: Line, request_id: RequestId) -> int | None:
        """When a request that is still in its inbox arrived, in milliseconds by Redis's clock."""
        since = await self._store.redis.hget(self._keys.desk(str(line)), f"since:{request_id}")
        return int(since) if since else None

    async def unfinished(self, conversation: Conversation) -> list[Job]:
        """The conversation's turns that have no outcome yet, in order."""
        keys, redis, line = self._keys, self._store.redis, Line(conversation)
        ids: Any = await redis.lrange(keys.inbox(str(line)), 0, -1)
        # The first stays in the inbox until its outcome has been published.
        if ids and (await self.receipt(line, ids[0].decode()))[1]:
            del ids[0]
        jobs = await redis.hmget(keys.desk(str(line)), [b"job:" + id_ for id_ in ids]) if ids else []
        return [Job.model_validate_json(job) for job in jobs if job]

    async def cancel(self, conversation: Conversation, target: RequestId | None) -> Cancellation:
        """Stop the request `target`, or else the conversation's running one."""
        keys, redis, line = self._keys, self._store.redis, Line(conversation)
        inbox, desk = keys.inbox(str(line)), keys.desk(str(line))
        if target is None:
            if (first := await redis.lindex(inbox, 0)) is None:
                raise Failure("not_found", "cancel.nothing_running")
            target = first.decode() if isinstance(first, bytes) else first
        if stored := await redis.hget(desk, f"job:{target}"):
            target = Job.model_validate_json(stored).request_id  # A number stays a number.
        done = encode(Done(status="cancelled"), target, conversation.session, attempt=1)
        verdict, *detail = await self._store.run(
            scripts.CANCEL,
            [inbox, desk, line.receipt(keys, target), keys.queued, keys.rewrite_wish],
            [str(line), str(target), done, REPEAT_SECONDS],
        )
        if verdict == b"unknown":
            raise Failure("not_found", "cancel.unknown_target")
        return Cancellation(target, verdict != b"finished", Outcome.from_script(detail) if detail else None)
