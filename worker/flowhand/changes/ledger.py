"""Proposals in Redis. Every change of state is one guarded write, together with its audit entry."""

import asyncio
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter

from flowhand.changes.proposal import (
    CLOSED,
    KEPT_SECONDS,
    Entry,
    Heading,
    Progress,
    Report,
    moment,
    publishable,
)
from flowhand.protocol.events import Proposal
from flowhand.protocol.ids import Conversation, new_id
from flowhand.store.client import Script, Store, Value, Write, persist
from flowhand.store.lease import Lease

_MOVE = Script(Path(__file__).with_name("move.lua"))
_CLOSED_ENTRY = TypeAdapter(Entry)

MOST_LISTED = 1000
MOST_AUDITED = 10_000
# Of one conversation's proposals.
MOST_RECALLED = 20


class Overtaken(Exception):
    """Somebody else has moved the proposal on, or has the deploy lock now. Read it again."""


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = store.keys

    async def now_ms(self) -> int:
        """By Redis's clock, which also times the arrival of requests."""
        seconds, microseconds = await persist(self._store.redis.time)
        return int(seconds) * 1000 + int(microseconds) // 1000

    async def add(
        self,
        heading: Heading,
        shown: Proposal,
        action: dict[str, Any],
        made_by: dict[str, Any] | None = None,
        superseded: Sequence[Entry] = (),
    ) -> bool:
        """All or nothing: false if the id exists, or if one of `superseded` has moved on since it was read.

        Each of those comes with the progress that it is to get.
        """
        key, progress = self._keys.proposal(heading.id), Progress()
        fields = ("heading", _json(heading), "progress", _json(progress), "shown", _json(shown))
        writes = [
            Write("HSET", key, (*fields, "action", json.dumps(action), "made_by", publishable(made_by))),
            Write("PEXPIREAT", key, (heading.expires_ms,)),
        ]
        for index in (self._keys.proposals(heading.user), self._keys.proposals(None)):
            writes += capped(index, heading.created_ms, heading.id, MOST_LISTED)
        writes += capped(self._keys.open_proposals(heading.user), heading.created_ms, heading.id, MOST_LISTED)
        for old in superseded:
            writes += self._moving(old.heading, old.progress, "superseded")
        return bool(await self._guarded([Entry(heading, progress, ""), *superseded], writes))

    async def asked_again(self, entry: Entry, attempt: int) -> None:
        """Count an open proposal among those of a later attempt at its request."""
        heading = entry.heading.model_copy(update={"attempt": attempt})
        write = Write("HSET", self._keys.proposal(heading.id), ("heading", _json(heading)))
        await self._guarded([entry], [write])

    async def these(self, conversation: Conversation, proposal_ids: Sequence[str]) -> list[Entry]:
        """Those of a conversation's proposals that exist or were lately closed, in the same order."""

        async def read() -> list[Entry]:
            stored, closed = await asyncio.gather(
                self._entries(list(map(self._keys.proposal, proposal_ids))),
                self._store.redis.zrange(self._keys.closed_proposals(conversation), 0, -1),
            )
            return [*map(_CLOSED_ENTRY.validate_json, cast(list[bytes], closed)), *stored]

        known = {entry.heading.id: entry for entry in await persist(read)} if proposal_ids else {}
        return [known[proposal_id] for proposal_id in proposal_ids if proposal_id in known]

    async def made_by(self, proposal_id: str) -> dict[str, Any] | None:
        (stored,) = await self._fields(proposal_id, "made_by")
        return json.loads(stored) if stored else None

    async def get(self, proposal_id: str) -> Entry | None:
        return _entry(await self._fields(proposal_id, "heading", "progress", "move"))

    async def shown(self, proposal_id: str) -> Proposal | None:
        (stored,) = await self._fields(proposal_id, "shown")
        return Proposal.model_validate_json(stored) if stored else None

    async def action(self, proposal_id: str) -> dict[str, Any]:
        (stored,) = await self._fields(proposal_id, "action")
        if stored is None:
            raise Overtaken  # It has just expired.
        return dict(json.loads(stored))

    async def report(self, proposal_id: str, request: str) -> Report | None:
        """How this very request's decision ended, which is the answer to any further attempt at it."""
        (stored,) = await self._fields(proposal_id, f"report:{request}")
        return Report.model_validate_json(stored) if stored else None

    async def deploying(self) -> Entry | None:
        """The proposal whose deploy has begun and not ended."""
        found = await persist(partial(self._store.redis.get, self._keys.deploying))
        return await self.get(found.decode()) if isinstance(found, bytes) else None

    async def last_change(self) -> object:
        return await persist(partial(self._store.redis.get, self._keys.last_change))

    async def unanswered_revs(self) -> set[str]:
        """While the flows have one of these, a deploy that is still on its way would be taken."""
        revs: Any = await persist(partial(self._store.redis.hvals, self._keys.unanswered_deploys))
        return set(map(bytes.decode, revs))

    def posting(self, post_id: str, rev: str) -> list[Write]:
        """The writes that record a post as unanswered."""
        key = self._keys.unanswered_deploys
        return [Write("HSET", key, (post_id, rev)), Write("EXPIRE", key, (KEPT_SECONDS,))]

    async def answered(self, post_id: str) -> None:
        await persist(partial(self._store.redis.hdel, self._keys.unanswered_deploys, post_id))

    async def move(
        self,
        entry: Entry,
        progress: Progress,
        *,
        event: str | None = None,
        report: Report | None = None,
        writes: Sequence[Write] = (),
        lock: Lease | None = None,
    ) -> Entry:
        """`event` goes into the audit trail. Raises `Overtaken`."""
        own = self._moving(entry.heading, progress, event, report)
        if not (move := await self._guarded([entry], [*writes, *own], lock)):
            raise Overtaken
        return Entry(entry.heading, progress, move)

    async def drop_oldest(self, user: str, keep: int) -> None:
        """Let the user's open proposals expire now, but for the newest."""
        index = self._keys.open_proposals(user)
        surplus: Any = await persist(partial(self._store.redis.zrange, index, 0, -keep - 1))
        for proposal_id in map(bytes.decode, surplus):
            if (entry := await self.get(proposal_id)) and entry.progress.state == "open":
                await self._guarded([entry], [Write("DEL", self._keys.proposal(proposal_id))])
            await persist(partial(self._store.redis.zrem, index, proposal_id))

    async def erase(self, entry: Entry) -> None:
        """Delete a proposal, unless somebody has moved it on since it was read."""
        heading, keys = entry.heading, self._keys
        indexes = (keys.proposals(heading.user), keys.proposals(None), keys.open_proposals(heading.user))
        writes = [Write("ZREM", index, (heading.id,)) for index in indexes]
        await self._guarded([entry], [*writes, Write("DEL", keys.proposal(heading.id))])

    async def every(self, user: str) -> list[Entry]:
        """All of a user's proposals, with those that the capped index has dropped."""

        async def read() -> list[Entry]:
            found = self._store.redis.scan_iter(self._keys.every_proposal, count=1000)
            return await self._entries([key async for key in found])

        return [entry for entry in await persist(read) if entry.heading.user == user]

    async def newest(self, user: str | None, limit: int) -> list[Entry]:
        """Of one user, or of all."""

        async def read() -> list[Entry]:
            ids: Any = await self._store.redis.zrange(self._keys.proposals(user), 0, -1, desc=True)
            return await self._entries([self._keys.proposal(found.decode()) for found in ids])

        return (await persist(read))[:limit]

    async def audit(
        self, user: str | None, limit: int, since_ms: int | None = None, until_ms: int | None = None
    ) -> list[dict[str, Any]]:
        """Newest first. For a user, the entries about their proposals and of their decisions.

        An entry at `since_ms` is included, and one at `until_ms` is not.
        """
        found: list[dict[str, Any]] = []
        if until_ms is not None and until_ms <= 0:
            return found
        before, first = "+" if until_ms is None else str(until_ms - 1), str(max(since_ms or 0, 0))
        while len(found) < limit:
            page: Any = await self._store.redis.xrevrange(self._keys.audit, before, first, count=500)
            if not page:
                break
            for entry_id, fields in page:
                entry = json.loads(fields[b"entry"])
                if user in (None, entry["user"], entry["proposedBy"]):
                    found.append({"time": moment(int(entry_id.partition(b"-")[0]))} | entry)
            before = f"({page[-1][0].decode()}"
        return found[:limit]

    async def _entries(self, keys: Sequence[str]) -> list[Entry]:
        async with self._store.redis.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.hmget(key, ["heading", "progress", "move"])
            return [entry for fields in await pipeline.execute() if (entry := _entry(fields))]

    async def _fields(self, proposal_id: str, *names: str) -> list[Any]:
        return await persist(partial(self._store.redis.hmget, self._keys.proposal(proposal_id), names))

    def _moving(
        self, heading: Heading, progress: Progress, event: str | None, report: Report | None = None
    ) -> list[Write]:
        key = self._keys.proposal(heading.id)
        writes = [Write("HSET", key, ("progress", _json(progress)))]
        if report:
            writes.append(Write("HSETNX", key, (f"report:{progress.request}", _json(report))))
        if event:
            fields = ("entry", json.dumps(_audited(heading, progress, event)))
            writes.append(Write("XADD", self._keys.audit, ("MAXLEN", MOST_AUDITED, "*", *fields)))
        if progress.state in ("open", *CLOSED):
            writes.append(Write("PEXPIREAT", key, (heading.expires_ms,)))
        else:
            writes.append(Write("EXPIRE", key, (KEPT_SECONDS,)))
        if progress.state in CLOSED:
            writes.append(Write("HDEL", key, ("action",)))
            # The proposal still expires, and its conversation must know of the decision for longer.
            closed = self._keys.closed_proposals(Conversation(heading.user, heading.session))
            entry = _CLOSED_ENTRY.dump_json(Entry(heading, progress, "")).decode()
            writes += capped(closed, progress.since_ms, entry, MOST_RECALLED)
        if progress.state != "open":
            writes.append(Write("ZREM", self._keys.open_proposals(heading.user), (heading.id,)))
        return writes

    async def _guarded(
        self, entries: Sequence[Entry], writes: Sequence[Write], lock: Lease | None = None
    ) -> str | None:
        move, guarded = new_id(), [self._keys.proposal(entry.heading.id) for entry in entries]
        keys = [self._keys.deploy_lock, *guarded, *(each.key for each in writes)]
        arguments: list[Value] = [move, lock.holder if lock else "", len(entries), *(e.move for e in entries)]
        for write in writes:
            arguments += [write.command, len(write.arguments), *write.arguments]
        return move if await persist(partial(self._store.run, _MOVE, keys, arguments)) else None


def capped(key: str, score: float, member: str, most: int) -> list[Write]:
    """Add to a sorted set that keeps its newest members. One that is there keeps its score."""
    return [
        Write("ZADD", key, ("NX", score, member)),
        Write("ZREMRANGEBYRANK", key, (0, -most - 1)),
        Write("EXPIRE", key, (KEPT_SECONDS + 86_400,)),
    ]


def _json(model: Heading | Progress | Proposal | Report) -> str:
    return model.model_dump_json(exclude_none=isinstance(model, Proposal))


def _entry(fields: list[Any]) -> Entry | None:
    heading, progress, move = fields
    if not heading:
        return None
    return Entry(Heading.model_validate_json(heading), Progress.model_validate_json(progress), move.decode())


def _audited(heading: Heading, progress: Progress, event: str) -> dict[str, Any]:
    return {
        "event": event,
        "proposalId": heading.id,
        "title": heading.title,
        "proposedBy": heading.user,
        "decision": progress.verb,
        "user": progress.user,
        "via": progress.via,
    } | ({"supersededBy": progress.successor} if progress.successor else {})
