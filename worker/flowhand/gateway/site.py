"""Puts the routes, the probes and the page together."""

import asyncio
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse
from redis.exceptions import RedisError
from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flowhand import __version__
from flowhand.gateway import openapi
from flowhand.gateway.exchange import Exchange
from flowhand.gateway.logins import Logins
from flowhand.gateway.refusals import explain_refusals
from flowhand.gateway.routes import Door, Routes
from flowhand.locales.catalogue import Locales
from flowhand.queue.followers import Followers
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store

PAGE = Path(__file__).with_name("page")

_PROBE_SECONDS = 2
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def build_site(
    settings: Settings, logins: Logins, store: Store, followers: Followers, redactor: Redactor
) -> ASGIApp:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="Flowhand", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False
    )
    routes = Routes(Exchange(store, followers, settings), redactor, settings)
    app.include_router(routes.router(Door(logins, settings)))
    explain_refusals(app, Locales(settings.locales_dir))

    @app.get("/healthz", response_class=PlainTextResponse, operation_id="healthz")
    async def health() -> PlainTextResponse:
        """Answers while the process lives."""
        return PlainTextResponse("ok\n")

    @app.get("/readyz", response_class=PlainTextResponse, operation_id="readyz")
    async def readiness() -> PlainTextResponse:
        """503 while Redis is away."""
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await store.redis.ping()
        except (RedisError, TimeoutError):
            return PlainTextResponse("not ready\n", 503)
        return PlainTextResponse("ready\n")

    # Not mounted, which would hide a route from a request with the wrong method.
    app.router.default = StaticFiles(directory=PAGE, html=True)
    app.openapi()["components"]["schemas"] = openapi.components()
    return CORSMiddleware(
        _with_headers(app),
        allow_origins=settings.http_origins,
        allow_methods=["GET", "POST"],
        # Not `X-Flowhand-User`: the token that goes with it has no place in a browser.
        allow_headers=["Authorization", "Last-Event-ID"],
    )


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # A file is checked each time, so that an upgrade never mixes old scripts with new.
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped
