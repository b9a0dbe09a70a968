"""The gateway's dealings with the queue: it puts a request in, and follows the replies."""

import asyncio
import contextlib
import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from functools import partial
from typing import Any

from flowhand.client import Reader
from flowhand.errors import Failure
from flowhand.protocol.events import Accepted, encode
from flowhand.protocol.ids import Conversation
from flowhand.queue.followers import START, Followers
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line
from flowhand.settings import Settings
from flowhand.store.client import Store, persist

# An event or a result as it was published, after its position in the conversation's stream.
Reply = tuple[str, bytes]

# After this much silence the receipt is asked. It has the outcome even if the stream has lost it.
_QUIET_SECONDS = 2
# A worker that stops gives up the lead, and the next takes it within half a second.
_HANDOVER_TRIES, _HANDOVER_PAUSE = 10, 0.1


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reader is in the replies to one request."""

    line: Line
    request_id: str
    position: str
    # What it is told first. If that is the outcome, there is nothing to follow.
    first: bytes | None = None
    finished: bool = False


class Exchange:
    def __init__(self, store: Store, followers: Followers, settings: Settings) -> None:
        self._store = store
        self._followers = followers
        self.inboxes = Inboxes(store, settings)

    async def submit(self, line: Line, job: Job) -> Place:
        """A repeat of a request that is under way is followed from its start."""
        conversation, request_id = line.conversation, str(job.request_id)
        # In this order, as the replies may come before `enqueue` returns.
        end = await self._followers.end(conversation)
        position = await self._start(line, request_id) or end
        if outcome := await self.inboxes.enqueue(line, job):
            return Place(line, request_id, end, outcome, finished=True)
        accepted = encode(Accepted(), job.request_id, conversation.session) if line.kind == "turn" else None
        return Place(line, request_id, position, accepted)

    async def find(self, conversation: Conversation, request_id: str, position: str | None) -> Place:
        """A turn that was submitted earlier, through any gateway."""
        line = Line(conversation)
        start = await self._start(line, request_id)
        known, outcome = await self.inboxes.receipt(line, request_id)
        if not known:
            raise Failure("not_found", "cancel.unknown_target")
        if outcome and not position:
            return Place(line, request_id, await self._followers.end(conversation), outcome, finished=True)
        return Place(line, request_id, position or start or START)

    async def resume(self, line: Line, job: Job, position: str) -> Place:
        """It never starts a turn: the queue is asked only whether this is the same request."""
        place = await self.find(line.conversation, str(job.request_id), position)
        await self.inboxes.enqueue(line, job)
        return place

    async def call(self, line: Line, job: Job, seconds: float) -> dict[str, Any]:
        """With no worker it is not queued: nobody expects an approval to run when one turns up."""
        if not await self._has_worker():
            raise Failure("unavailable", "http.no_worker")
        place = await self.submit(line, job)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds), contextlib.aclosing(self.replies(place)) as replies:
                async for _, result in replies:
                    return dict(json.loads(result))
        raise Failure("timeout", "http.call_timeout")

    async def replies(self, place: Place) -> AsyncGenerator[Reply]:
        """Up to the outcome, each once. It ends early only if Redis no longer knows the request."""
        if place.first:
            yield place.position, place.first
        if place.finished:
            return
        conversation, position, sieve = place.line.conversation, place.position, _Sieve(place)
        if not place.first and (seen := await persist(partial(self._followers.at, conversation, position))):
            sieve.is_new(seen)
        receipt = partial(self.inboxes.receipt, place.line, place.request_id)
        known, outcome = (True, None) if place.first else await persist(receipt)
        async with self._followers.following(conversation, position) as news:
            while True:
                news.clear()
                entries = await persist(partial(self._followers.after, conversation, position))
                for position, payload in entries:
                    if sieve.is_new(payload):
                        yield position, payload
                        if sieve.has_outcome:
                            return
                if entries:
                    continue
                if outcome:
                    yield position, outcome
                if outcome or not known:
                    return
                try:
                    async with asyncio.timeout_at(sieve.heard_at + _QUIET_SECONDS):
                        await news.wait()
                except TimeoutError:
                    known, outcome = await persist(receipt)
                    sieve.hear()

    async def _start(self, line: Line, request_id: str) -> str | None:
        """Just before the request arrived. Redis numbers a stream's entries by the same clock."""
        arrived_ms = await self.inboxes.arrival(line, request_id)
        return f"{arrived_ms - 1}-0" if arrived_ms else None

    async def _has_worker(self) -> bool:
        for _ in range(_HANDOVER_TRIES):
            if await self._store.redis.hget(self._store.keys.leader, "worker"):
                return True
            await asyncio.sleep(_HANDOVER_PAUSE)
        return False


class _Sieve:
    """Picks one request's replies out of its conversation's."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._reader = Reader()
        self.has_outcome = False
        self.hear()

    def hear(self) -> None:
        self.heard_at = asyncio.get_running_loop().time()

    def is_new(self, payload: bytes) -> bool:
        reply = json.loads(payload)
        if str(reply["requestId"]) != self._place.request_id:
            return False
        if self._place.line.kind == "call":
            self.has_outcome = "ok" in reply
            return self.has_outcome
        # Attempt 0 is what a writer to Redis was told about its own use of this id.
        if not reply.get("attempt") or not self._reader.is_new(reply):
            return False
        self.hear()
        self.has_outcome = reply["type"] == "done"
        return True
