"""Gets deleted data off Redis's disk: its append-only file holds every past write until it is rewritten."""

import asyncio
import time
from pathlib import Path

import structlog
from redis.exceptions import RedisError, ResponseError

from flowhand.backoff import Backoff
from flowhand.protocol.ids import new_id
from flowhand.store.client import Script, Store, describe
from flowhand.store.lease import Lease

log = structlog.get_logger()

_WISH = Script(Path(__file__).with_name("wish.lua"))
_LOOK_SECONDS = 1
_POLL_SECONDS = 0.1
_LEASE_SECONDS = 3
_REST_SECONDS = 2
_RETRY_SECONDS = 60


async def ask_for_rewrite(store: Store) -> None:
    """Call this after deleting. The wish is kept in Redis, so any worker may fulfil it."""
    await store.run(_WISH, [store.keys.rewrite_wish], [new_id(), "ask"])


async def keep_rewriting(store: Store) -> None:
    """One worker of the pool rewrites at a time, and one rewrite serves all wishes made before it began."""
    backoff = Backoff(_LOOK_SECONDS, _RETRY_SECONDS)
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        try:
            if await store.redis.exists(store.keys.rewrite_wish):
                await _fulfil(store)
            backoff.reset()
        except ResponseError as error:
            if backoff.fresh:
                log.warning(
                    "forgotten text stays in Redis's append-only file",
                    cause=describe(error),
                    remedy="Let Flowhand's login run INFO and BGREWRITEAOF, or rewrite the file yourself.",
                )
            await backoff.pause()
        except RedisError:
            pass  # An outage is reported by whatever waits for Redis.


async def _fulfil(store: Store) -> None:
    redis, keys = store.redis, store.keys
    lease = Lease(store, keys.rewriter, _LEASE_SECONDS)
    if not await lease.take():
        return
    async with lease.held(_POLL_SECONDS):
        # The call that made the wish leaves the queue meanwhile, and its own text with it.
        await asyncio.sleep(_LOOK_SECONDS / 2)
        # A rewrite that is running began too early, and would carry the data over.
        state = await _when_idle(store)
        if not (wish := await redis.get(keys.rewrite_wish)):
            return
        began = time.monotonic()
        if state.get("aof_enabled"):
            await redis.bgrewriteaof()
            if (await _when_idle(store))["aof_last_bgrewrite_status"] != "ok":
                raise ResponseError("The rewrite failed. Redis's log says why.")
        await store.run(_WISH, [keys.rewrite_wish], [wish, "fulfilled"])
        # With the lease held, so that Redis spends less than half its time rewriting, whatever users send.
        await asyncio.sleep(_REST_SECONDS + time.monotonic() - began)


async def _when_idle(store: Store) -> dict[str, object]:
    while True:
        state: dict[str, object] = await store.redis.info("persistence")
        if not (state.get("aof_rewrite_in_progress") or state.get("aof_rewrite_scheduled")):
            return state
        await asyncio.sleep(_POLL_SECONDS)
