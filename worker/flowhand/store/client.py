"""The Redis client, set up so that nothing is retried behind the caller's back."""

import contextlib
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import structlog
from redis.asyncio import ConnectionPool, Redis
from redis.exceptions import NoScriptError, RedisError

from flowhand.backoff import Backoff
from flowhand.errors import SetupError
from flowhand.settings import Settings
from flowhand.store.batching import BatchingRedis
from flowhand.store.keys import Keys
from flowhand.store.pool import Pool

log = structlog.get_logger()

T = TypeVar("T")
Value = str | bytes | int | float

FORMAT_VERSION = 1
# Blocking reads stay well below the socket timeout, which is what notices a Redis that has frozen.
BLOCK_MS = 1000
_TIMEOUT = 10


class Write(NamedTuple):
    """One command on one key, to be run inside another's transaction."""

    command: str
    key: str
    arguments: tuple[Value, ...] = ()
    # It stores what a request said, and is left out if the user has asked meanwhile to forget that.
    forgettable: bool = False


class Script:
    """A Lua script from a file. `shared` is put in after its first line, which holds its flags."""

    def __init__(self, path: Path, shared: Path | None = None) -> None:
        flags, _, body = path.read_text("utf-8").partition("\n")
        self.source = "\n".join([flags, shared.read_text("utf-8") if shared else "", body])
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


class Store:
    def __init__(self, settings: Settings) -> None:
        options: dict[str, Any] = {"protocol": 2, "socket_connect_timeout": 3}
        options |= _tls(settings) if settings.redis_url.startswith("rediss:") else {}
        # A pool built from a URL never retries.
        pool = Pool.from_url(
            settings.redis_url, max_connections=64, timeout=_TIMEOUT, socket_timeout=_TIMEOUT, **options
        )
        batches = ConnectionPool.from_url(settings.redis_url, socket_timeout=None, **options)
        self.redis: Redis = BatchingRedis(pool, batches, _TIMEOUT)
        self.keys = Keys(settings.key_prefix)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.redis.aclose()

    async def run(self, script: Script, keys: Sequence[str], arguments: Sequence[Value] = ()) -> Any:
        try:
            return await self.redis.evalsha(script.sha, len(keys), *keys, *arguments)
        except NoScriptError:
            return await self.redis.eval(script.source, len(keys), *keys, *arguments)

    async def apply(self, writes: Sequence[Write]) -> None:
        """Run writes as one transaction."""
        async with self.redis.pipeline(transaction=True) as pipeline:
            for write in writes:
                pipeline.execute_command(write.command, write.key, *write.arguments)
            await pipeline.execute()

    async def check_format(self) -> None:
        """Mark new data with this release's format, and refuse data that a later release wrote."""
        if (stored := await self.redis.get(self.keys.format)) is None:
            await self.redis.set(self.keys.format, FORMAT_VERSION, nx=True)
        elif int(stored) > FORMAT_VERSION:
            raise SetupError(
                f"The data in Redis has format {int(stored)}, and this Flowhand knows {FORMAT_VERSION}. "
                "Upgrade Flowhand, or set another FLOWHAND_KEY_PREFIX."
            )


def _tls(settings: Settings) -> dict[str, str]:
    # redis-py opens the files only when it connects, where a wrong one would look like an outage.
    settings.tls_context("redis")
    authority, certificate, key = settings.redis_ca_file, settings.redis_cert_file, settings.redis_key_file
    files = {"ssl_ca_certs": authority, "ssl_certfile": certificate, "ssl_keyfile": certificate and key}
    return {option: str(path) for option, path in files.items() if path}


async def persist(operation: Callable[[], Awaitable[T]]) -> T:
    """Repeat an operation that is safe to send twice until Redis has taken it."""
    backoff = Backoff(ceiling=1)
    while True:
        try:
            return await operation()
        except RedisError as error:
            if backoff.fresh:
                log.warning("waiting for Redis", cause=describe(error))
            await backoff.pause()


@contextlib.asynccontextmanager
async def for_command(settings: Settings) -> AsyncIterator[Store]:
    """The store for an operator's command, which does not wait for Redis but says what is wrong."""
    try:
        async with Store(settings) as store:
            await store.check_format()
            yield store
    except RedisError as error:
        raise SetupError(
            f"Redis failed ({describe(error)}). Start it or `flowhand up`, or check FLOWHAND_REDIS_URL."
        ) from None


def describe(error: RedisError) -> str:
    """redis-py quotes the failed command of a pipeline, which may hold a user's text."""
    return f"{type(error).__name__}: {str(error).rpartition(' of pipeline caused error: ')[2]}"
