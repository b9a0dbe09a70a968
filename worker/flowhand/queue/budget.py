"""The daily token budget. Days are UTC."""

from datetime import UTC, datetime

from flowhand.protocol.decoding import Kind
from flowhand.protocol.events import Usage
from flowhand.settings import Settings
from flowhand.store.client import Store, Write
from flowhand.store.keys import Keys


def spent_today(keys: Keys) -> str:
    return keys.spent_tokens(datetime.now(UTC).date().isoformat())


async def spent_by(store: Store, user: str) -> int:
    """A turn's tokens count once it has ended."""
    return int(await store.redis.hget(spent_today(store.keys), user) or 0)


def daily_limits(settings: Settings, kind: Kind) -> tuple[int, int]:
    """For a user and for the pool. Calls use no model, so they go on working when the budget is spent."""
    return (settings.daily_tokens, settings.pool_daily_tokens) if kind == "turn" else (0, 0)


def spend(keys: Keys, user: str, usage: Usage) -> list[Write]:
    if not (tokens := usage.input_tokens + usage.output_tokens):
        return []
    key = spent_today(keys)
    return [
        Write("HINCRBY", key, (user, tokens)),
        Write("HINCRBY", key, ("", tokens)),
        Write("EXPIRE", key, (2 * 86_400,)),
    ]
