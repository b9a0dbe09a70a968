"""Finds every user who has something in memory."""

import re

from flowhand.memory.notes import NOTE_CATEGORIES
from flowhand.store.client import Store


async def users_with_history(store: Store) -> set[str]:
    return await _after(store, store.keys.sessions(""))


async def all_users(store: Store) -> list[str]:
    users = await users_with_history(store)
    for category in NOTE_CATEGORIES:
        users |= await _after(store, store.keys.notes("", category))
    return sorted(users)


async def _after(store: Store, prefix: str) -> set[str]:
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", prefix) + "*"
    return {key.decode().removeprefix(prefix) async for key in store.redis.scan_iter(pattern, count=1000)}
