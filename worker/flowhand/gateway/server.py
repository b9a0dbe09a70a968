"""Runs the gateway from its start to a drained stop."""

import signal
import socket

import structlog
import uvicorn
from starlette.types import ASGIApp

from flowhand.errors import SetupError
from flowhand.gateway.logins import Logins
from flowhand.gateway.site import build_site
from flowhand.logs import configure_logs
from flowhand.open_files import allow_open_files
from flowhand.queue.followers import Followers
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store, persist
from flowhand.tasks import running

log = structlog.get_logger()

_SOCKETS = 10_000
# Longer than proxies and Node.js keep an idle connection, so that none is closed under a request.
_IDLE_SECONDS = 75


async def run_gateway(settings: Settings, logins: Logins) -> None:
    redactor = Redactor(settings.secrets())
    configure_logs(settings.log_level, redactor)
    allow_open_files(_SOCKETS)
    # Uvicorn raises a signal again when it has drained, which would pass for a crash.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    with _listen(settings.http_host, settings.http_port) as listener:
        async with Store(settings) as store:
            followers = Followers(store)
            server = _server(settings, build_site(settings, logins, store, followers, redactor))
            async with running(_watch(store, followers)) as watching:
                watching.add_done_callback(lambda _: setattr(server, "should_exit", True))
                log.info("listening", host=settings.http_host, port=settings.http_port)
                await server.serve([listener])
    if not watching.cancelled():
        watching.result()
    log.info("stopped")


async def _watch(store: Store, followers: Followers) -> None:
    await persist(store.check_format)
    await followers.run()


def _server(settings: Settings, site: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        site,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # A URL may hold a user's words.
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=round(settings.drain_seconds),
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise SetupError(
            f"HTTP cannot be served on {host}:{port} ({cause}). "
            "Change FLOWHAND_HTTP_HOST or FLOWHAND_HTTP_PORT."
        ) from None
