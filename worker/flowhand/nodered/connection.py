"""Requests to the Admin API: logging in, and a cause and a remedy for each way they fail."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

import aiohttp

from flowhand.errors import Failure
from flowhand.nodered.login import PAUSE_SECONDS, Grant, Login
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.urls import login_of, public
from flowhand.userjson import json_or_none

READ_SECONDS = 10.0
_CONNECT_SECONDS = 4
_DEFAULT_TOKEN_SECONDS = 7 * 24 * 3600


class NoAnswer(Failure):
    """The request was sent and no answer came, so it may have taken effect."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        return json_or_none(self.body)


class Connection:
    def __init__(self, url: str, settings: Settings, store: Store | None) -> None:
        # With the `httpAdminRoot`, and safe to show.
        self.root = public(url).rstrip("/")
        user, password = login_of(url)
        # The Authorization header for a proxy in front of Node-RED.
        self.basic = aiohttp.encode_basic_auth(user, password) if user else None
        self._fixed_token = settings.nodered_token.get_secret_value() if settings.nodered_token else None
        self._username = settings.nodered_username
        self._password = settings.nodered_password.get_secret_value() if settings.nodered_password else None
        self._login = None
        if self._username and self._password:
            self._login = Login(self.root, self._username, self._password, self._attempt_login, store)
        # What even a new token was not allowed to do, and until when that is believed.
        self._denied: dict[tuple[str, str], tuple[str | None, float]] = {}
        # Node.js drops an idle connection after 5 s. A deploy sent into one would have an unknown outcome.
        connector = aiohttp.TCPConnector(keepalive_timeout=2)
        self.session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    async def close(self) -> None:
        if self._login:
            await self._login.close()
        await self.session.close()

    @property
    def token(self) -> str | None:
        return (self._login and self._login.token) or self._fixed_token

    def failure(self, key: str, **values: object) -> Failure:
        return Failure("tool_failed", key, url=self.root, **values)

    async def replace_token(self, refused: str | None) -> str:
        if self._login:
            return await self._login.replace(refused)
        raise self.failure("nodered.token_refused" if refused else "nodered.login_needed")

    async def request(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        timeout: float = READ_SECONDS,
    ) -> Reply:
        """Any reply but a 401 or a redirect. It logs in again once at most."""
        token, action = self.token, (method, path.split("/")[1])
        reply = await self._send(method, path, token, headers, body, timeout)
        if reply.status != 401:
            return reply
        denied, until = self._denied.get(action, (None, 0))
        if denied != token or time.monotonic() > until:
            token = await self.replace_token(token)
            reply = await self._send(method, path, token, headers, body, timeout)
            if reply.status != 401:
                return reply
            self._denied[action] = token, time.monotonic() + PAUSE_SECONDS
        raise self.failure("nodered.not_permitted", user=self._username, request=f"{method} {path}")

    def unexpected(self, reply: Reply, path: str) -> Failure:
        if reply.status in (200, 404):
            return self.failure("nodered.wrong_root")
        return self.failure("nodered.bad_status", status=reply.status, path=path)

    async def _send(
        self,
        method: str,
        path: str,
        token: str | None,
        headers: Mapping[str, str] | None,
        body: bytes | dict[str, str] | None,
        timeout: float,
    ) -> Reply:
        headers, query = {"Accept": "application/json", **(headers or {})}, {}
        if self.basic:
            # The proxy takes the one Authorization header. Node-RED also reads a token from the query.
            headers["Authorization"], query = self.basic, {"access_token": token} if token else {}
        elif token:
            headers["Authorization"] = f"Bearer {token}"
        try:
            async with self.session.request(
                method,
                self.root + path,
                params=query,
                headers=headers,
                data=body,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=_CONNECT_SECONDS),
            ) as response:
                reply = Reply(response.status, response.headers, await response.read())
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            # Never chained: aiohttp's errors quote the URL and the headers.
            raise self.transport_failure(error) from None
        self._check_proxy(reply)
        return reply

    def transport_failure(self, error: Exception) -> Failure:
        if isinstance(error, aiohttp.ClientSSLError):
            return self.failure("nodered.tls")
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return self.failure("nodered.unreachable")
        if isinstance(error, ValueError):
            return self.failure("nodered.bad_setting")
        return NoAnswer("tool_failed", "nodered.no_answer", url=self.root)

    def _check_proxy(self, reply: Reply) -> None:
        if reply.status in (301, 302, 303, 307, 308):
            try:
                target = public(urljoin(self.root, reply.headers.get("Location", ""))).rstrip("/")
            except ValueError:
                target = "?"
            raise self.failure("nodered.redirected", target=target)
        if reply.status == 401 and reply.headers.get("WWW-Authenticate", "").lower().startswith("basic"):
            raise self.failure("nodered.basic_refused" if self.basic else "nodered.basic_needed")

    async def _attempt_login(self) -> Grant | None:
        form = {"client_id": "node-red-admin", "grant_type": "password", "scope": ""}
        form |= {"username": self._username or "", "password": self._password or ""}
        try:
            reply = await self._send("POST", "/auth/token", None, None, form, READ_SECONDS)
        except NoAnswer as silence:
            # Whatever the login was for has not been sent.
            raise self.failure(silence.key) from None
        answer = reply.json()
        if isinstance(answer, dict) and isinstance(token := answer.get("access_token"), str):
            seconds = answer.get("expires_in")
            return Grant(
                token, max(1, int(seconds)) if isinstance(seconds, int | float) else _DEFAULT_TOKEN_SECONDS
            )
        if reply.status == 404:
            raise self.failure("nodered.no_password_login")
        # A locked account is a 500.
        if reply.status in (400, 401, 403, 429, 500):
            return None
        raise self.unexpected(reply, "/auth/token")
