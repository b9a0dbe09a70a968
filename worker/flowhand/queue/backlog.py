"""How much work the pool has."""

from dataclasses import dataclass

from flowhand.queue import scripts
from flowhand.store.client import Store


@dataclass(frozen=True)
class Backlog:
    # Accepted turns with no outcome yet, and the conversations that they belong to.
    requests: int
    conversations: int
    running: int
    # The longest that a conversation has been waiting for a free slot.
    oldest_seconds: float
    dead_letters: int


async def read_backlog(store: Store) -> Backlog:
    keys = store.keys
    reply = await store.run(scripts.BACKLOG, [keys.queued, keys.dead_letters, *keys.lanes("turn")])
    requests, conversations, running, oldest_ms, dead_letters = reply
    return Backlog(requests, conversations, running, oldest_ms / 1000, dead_letters)
