"""Who is asking: a token names a user."""

import asyncio
import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import structlog

from flowhand.errors import Failure, SetupError
from flowhand.protocol.decoding import check_id
from flowhand.protocol.ids import MAX_ID_CHARS, is_id
from flowhand.settings import Settings

log = structlog.get_logger()

ANYONE = "*"
USER_HEADER = "X-Flowhand-User"
READ_ONLY_HEADER = "X-Flowhand-Read-Only"

_SHORTEST_TOKEN = 16
# A wrong token is a debt of this many seconds. A refusal waits for what is owed beyond a few typing errors.
_GUESS_SECONDS = 0.25
_FREE_GUESSES = 10
_LONGEST_WAIT_SECONDS = 5
_WARNING_SECONDS = 60


class Unauthorised(Failure):
    def __init__(self) -> None:
        super().__init__("forbidden", "http.no_token")


@dataclass(frozen=True, slots=True)
class Caller:
    user: str
    read_only: bool


class Logins:
    def __init__(self, settings: Settings, *, mcp: bool = False) -> None:
        variable, pairs, example = (
            ("FLOWHAND_MCP_TOKENS", settings.mcp_logins(), "agent")
            if mcp
            else ("FLOWHAND_HTTP_TOKENS", settings.http_logins(), "owner")
        )
        # By digest, so that the time of a look-up says nothing about a token.
        self._users: dict[bytes, str] = {}
        self._paid_at = self._warn_at = 0.0
        for number, (user, token) in enumerate(pairs, 1):
            # No part of a pair is quoted: in a wrong one, either part may be the token.
            if not (is_id(user) and re.fullmatch(r"[!-~]+", token) and token.strip("=")):
                raise SetupError(
                    f"{variable}: pair {number} is not user=token. A user has no /, + or #, "
                    "and a token is ASCII with no spaces."
                )
            if re.search(r";[\w.@*-]+=.{16}", token):
                raise SetupError(f"{variable}: pair {number} holds another. Separate the pairs with commas.")
            if len(token) < _SHORTEST_TOKEN:
                raise SetupError(
                    f"{variable}: the token of pair {number} is short enough to guess. Give it "
                    f"{_SHORTEST_TOKEN} characters or more, as from `openssl rand -hex 16`."
                )
            if self._users.setdefault(_digest(token), user) != user:
                raise SetupError(f"{variable}: pair {number} has another user's token. Give each their own.")
        if not self._users:
            raise SetupError(
                "No token is set, so nobody could ask. "
                f"Set one, as in {variable}={example}=$(openssl rand -hex 16)."
            )

    async def caller(self, token: str | None, named: Sequence[str], read_only: Sequence[str]) -> Caller:
        """`named` and `read_only` are all values of their headers, as a careless proxy may add a second."""
        if not (user := self._users.get(_digest(token or ""))):
            if token:
                await self._slow_down()
            raise Unauthorised
        limited = any(value.strip().lower() not in ("", "false", "0") for value in read_only)
        return Caller(_named(named) if user == ANYONE else user, limited)

    async def _slow_down(self) -> None:
        """Wrong tokens share one debt, as a guesser can change its address. A right one never waits."""
        now, free = time.monotonic(), _FREE_GUESSES * _GUESS_SECONDS
        owed = min(max(self._paid_at - now, 0) + _GUESS_SECONDS, free + _LONGEST_WAIT_SECONDS)
        self._paid_at = now + owed
        if owed > free:
            if now >= self._warn_at:
                self._warn_at = now + _WARNING_SECONDS
                log.warning("many wrong tokens are being tried, so their refusals are slowed")
            await asyncio.sleep(owed - free)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.strip().encode()).digest()


def _named(values: Sequence[str]) -> str:
    if len(values) != 1:
        raise Failure("invalid_request", "http.no_user", header=USER_HEADER)
    try:
        return check_id(USER_HEADER, unquote(values[0].encode("latin-1"), errors="strict"))
    except UnicodeError:
        raise Failure("invalid_request", "request.bad_id", field=USER_HEADER, limit=MAX_ID_CHARS) from None
