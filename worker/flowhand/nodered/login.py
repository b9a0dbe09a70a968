"""One login for the whole pool.

Node-RED locks a user after five attempts in ten minutes, and attempts at the same moment count.
"""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from redis.exceptions import RedisError

from flowhand.errors import Failure
from flowhand.nodered.shared_call import SharedCall
from flowhand.store.client import Store
from flowhand.store.lease import Lease

# Three failures in any ten minutes leave the user's own attempts in the editor room to succeed.
PAUSE_SECONDS = 300
# Longer than a login may take, and how long a worker that dies in one holds up the others.
_TURN_SECONDS = 15


@dataclass(frozen=True, slots=True)
class Grant:
    token: str = field(repr=False)
    seconds: int


class Login:
    """`attempt` logs in once, and returns None when Node-RED refuses."""

    def __init__(
        self,
        root: str,
        username: str,
        password: str,
        attempt: Callable[[], Awaitable[Grant | None]],
        store: Store | None,
    ) -> None:
        self.token: str | None = None
        self._username, self._attempt, self._store = username, attempt, store
        # Marks what is stored, so that corrected settings are tried at once and a token never goes to
        # another server. Sixteen bits of the password are too few to confirm a guess.
        self._mark = f"{_digest(f'{root} {username}')[:16]}{_digest(password)[:4]}:".encode()
        self._paused_until = 0.0
        self._renewal = SharedCall(self._renew)

    async def replace(self, refused: str | None) -> str:
        """A token in place of the one that Node-RED refused."""
        if self.token and self.token != refused:
            return self.token
        if time.monotonic() < self._paused_until:
            raise self._refusal()
        return await self._renewal()

    async def close(self) -> None:
        await self._renewal.cancel()

    async def _renew(self) -> str:
        token = None
        if self._store:
            # Without Redis, one login for each worker is the next best.
            with suppress(RedisError):
                token = await self._token_or_turn(self._store)
        self.token = token or await self._log_in()
        return self.token

    async def _token_or_turn(self, store: Store) -> str | None:
        """Another worker's new token, or None once it is this worker's turn to log in."""
        turn = _turn(store)
        while not (token := await self._shared_token(store)):
            if await turn.take_if_free():
                # Another worker may have finished between the look and the lease.
                if token := await self._shared_token(store):
                    await turn.release()
                break
            holder = await store.redis.get(turn.key)
            if holder == self._mark:
                raise self._refusal()
            if holder in (turn.holder.encode(), None):
                await asyncio.sleep(0.05)
            else:  # A pause for other settings than these.
                await store.redis.delete(turn.key)
        return token

    async def _shared_token(self, store: Store) -> str | None:
        stored = await store.redis.get(store.keys.nodered_token)
        if not isinstance(stored, bytes) or not stored.startswith(self._mark):
            return None
        token = stored.removeprefix(self._mark).decode()
        return token if token != self.token else None

    async def _log_in(self) -> str:
        try:
            grant = await self._attempt()
        except Failure:
            await self._share(None, refused=False)
            raise
        await self._share(grant, refused=grant is None)
        if grant is None:
            self._paused_until = time.monotonic() + PAUSE_SECONDS
            raise self._refusal()
        return grant.token

    async def _share(self, grant: Grant | None, *, refused: bool) -> None:
        if not (store := self._store):
            return
        with suppress(RedisError):
            if grant:
                await store.redis.set(
                    store.keys.nodered_token, self._mark + grant.token.encode(), ex=grant.seconds
                )
            if refused:
                await store.redis.set(store.keys.nodered_login, self._mark, ex=PAUSE_SECONDS)
            else:
                await _turn(store).release()

    def _refusal(self) -> Failure:
        minutes = PAUSE_SECONDS // 60
        return Failure("tool_failed", "nodered.login_refused", user=self._username, minutes=minutes)


def _turn(store: Store) -> Lease:
    """Any other holder's name under this key is the mark of a refused login."""
    return Lease(store, store.keys.nodered_login, _TURN_SECONDS, "busy")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
