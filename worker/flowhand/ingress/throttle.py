"""Keeps a flood of bad requests from becoming a flood of replies."""

import time

_BURST = 200
_PER_SECOND = 20
_MAX_USERS = 10_000


class Throttle:
    """A token bucket for each user."""

    def __init__(self) -> None:
        self._buckets: dict[str, tuple[float, float]] = {}

    def is_spent(self, user: str) -> bool:
        return self._buckets.get(user, (_BURST, 0))[0] < 1

    def allows(self, user: str) -> bool:
        now = time.monotonic()
        tokens, then = self._buckets.pop(user, (_BURST, now))
        tokens = min(_BURST, tokens + (now - then) * _PER_SECOND)
        self._buckets[user] = (tokens - 1 if tokens >= 1 else tokens, now)
        if len(self._buckets) > _MAX_USERS:
            del self._buckets[next(iter(self._buckets))]
        return tokens >= 1
