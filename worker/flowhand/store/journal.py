"""What a request has set going outside Redis, so that its next attempt does not do it again."""

from dataclasses import dataclass
from functools import partial

from flowhand.store.client import Store, Write, persist

# Longer than a request can take with all its attempts, unless the whole pool is down.
_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Earlier:
    """An earlier attempt started the effect. `result` is None if it never saw the end."""

    result: str | None


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def begin(self, request: str, attempt: int, effect: str) -> Earlier | None:
        """None means that the effect may start. Within one attempt, it may do so any number of times."""
        key = self._store.keys.journal(request)
        await self._write(Write("HSETNX", key, (effect, attempt)))
        first, result = await persist(partial(self._store.redis.hmget, key, [effect, f"{effect}:result"]))
        if first is None or int(first) == attempt:
            return None
        return Earlier(result.decode() if isinstance(result, bytes) else None)

    async def finish(self, request: str, effect: str, result: str) -> None:
        await self._write(Write("HSET", self._store.keys.journal(request), (f"{effect}:result", result)))

    async def _write(self, write: Write) -> None:
        await persist(partial(self._store.apply, [write, Write("EXPIRE", write.key, (_SECONDS,))]))
