"""Requests that were given up, kept for an operator to look at and replay."""

from dataclasses import dataclass, replace
from typing import Any

from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line
from flowhand.store.client import Store, Write
from flowhand.store.keys import Keys

_MAX_LETTERS = 1000
# A letter holds the request as it was sent, unmasked, so the stream goes this long after its last one.
_KEEP_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class DeadLetter:
    id: str
    line: Line
    job: Job

    @property
    def given_up_at(self) -> float:
        return int(self.id.partition("-")[0]) / 1000


def bury(keys: Keys, line: Line, job: Job) -> list[Write]:
    fields = ("line", str(line), "job", job.model_dump_json(exclude_defaults=True))
    return [
        Write("XADD", keys.dead_letters, ("MAXLEN", _MAX_LETTERS, "*", *fields), forgettable=True),
        Write("EXPIRE", keys.dead_letters, (_KEEP_SECONDS,)),
    ]


async def read_letters(store: Store) -> list[DeadLetter]:
    entries: Any = await store.redis.xrange(store.keys.dead_letters)
    return [
        DeadLetter(
            id_.decode(), Line.parse(fields[b"line"].decode()), Job.model_validate_json(fields[b"job"])
        )
        for id_, fields in entries
    ]


async def replay(store: Store, inboxes: Inboxes, letter: DeadLetter) -> str:
    """Queue it again, under a new id that is returned: the old one has its outcome, and may have only one.

    The id follows from the letter's, so a replay that is interrupted and repeated runs once.
    """
    request_id = f"replay-{letter.id}"
    line = replace(letter.line, call_id=request_id) if letter.line.call_id else letter.line
    await inboxes.enqueue(line, letter.job.model_copy(update={"request_id": request_id, "made_up_id": False}))
    await drop(store, letter)
    return request_id


async def drop(store: Store, letter: DeadLetter) -> None:
    await store.redis.xdel(store.keys.dead_letters, letter.id)
