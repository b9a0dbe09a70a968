"""A worker's `/metrics`, `/healthz` and `/readyz`."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Counter, Gauge, Histogram, generate_latest
from redis.exceptions import RedisError

from flowhand.errors import SetupError
from flowhand.metrics import Metrics
from flowhand.queue.backlog import Backlog, read_backlog
from flowhand.store.client import Store

# From a hosted model's first token to a whole turn of a local one.
_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
_SCRAPE_SECONDS = 2


class Prometheus(Metrics):
    def __init__(self, is_tool: Callable[[str], bool]) -> None:
        self._is_tool = is_tool
        self._refused = Counter("flowhand_refused", "Requests refused on the way in", ["code"])
        self._dropped = Counter("flowhand_dropped", "Messages that got no reply", ["reason"])
        self._takeovers = Counter("flowhand_takeovers", "Requests taken over from a dead or frozen worker")
        self._turns = Counter("flowhand_turns", "Turns, by status or error code", ["outcome"])
        self._tokens = Counter("flowhand_tokens", "Model tokens", ["direction"])
        self._first = Histogram("flowhand_first_token_seconds", "From acceptance", buckets=_SECONDS)
        self._whole = Histogram("flowhand_turn_seconds", "From acceptance to the outcome", buckets=_SECONDS)
        self._tools = Histogram("flowhand_tool_seconds", "Tools in turns", ["tool", "ok"], buckets=_SECONDS)
        self._running = Gauge("flowhand_running_turns", "Turns running on this worker")
        self._ready = Gauge("flowhand_ready", "1 when a request sent now would be answered")
        self._pool = {
            "requests": Gauge("flowhand_queue_requests", "The pool's turns, waiting or running"),
            "conversations": Gauge("flowhand_queue_conversations", "The pool's conversations with work"),
            "oldest_seconds": Gauge("flowhand_queue_oldest_seconds", "The longest wait for a free slot"),
            "dead_letters": Gauge("flowhand_dead_letters", "Requests that were given up"),
        }

    def refused(self, code: str) -> None:
        self._refused.labels(code).inc()

    def dropped(self, reason: str) -> None:
        self._dropped.labels(reason).inc()

    def took_over(self) -> None:
        self._takeovers.inc()

    def first_token(self, seconds: float) -> None:
        self._first.observe(seconds)

    def tool_ran(self, tool: str, ok: bool, seconds: float) -> None:
        # A made-up name would be a label that holds a user's text, and stays for good.
        self._tools.labels(tool if self._is_tool(tool) else "unknown", str(ok).lower()).observe(seconds)

    def turn_ended(self, outcome: str, seconds: float, input_tokens: int, output_tokens: int) -> None:
        self._turns.labels(outcome).inc()
        self._whole.observe(seconds)
        self._tokens.labels("input").inc(input_tokens)
        self._tokens.labels("output").inc(output_tokens)

    @contextlib.asynccontextmanager
    async def serving(
        self, host: str, port: int, store: Store, is_ready: Callable[[], bool], running: Callable[[], int]
    ) -> AsyncIterator[None]:
        self._ready.set_function(is_ready)
        self._running.set_function(running)

        async def metrics(_request: web.Request) -> web.Response:
            await self._read_pool(store)
            return web.Response(body=generate_latest(REGISTRY), headers={"Content-Type": CONTENT_TYPE_LATEST})

        async def health(_request: web.Request) -> web.Response:
            """It depends on no server: restarting a worker does not bring Redis back."""
            return web.Response(text="ok\n")

        async def readiness(_request: web.Request) -> web.Response:
            return (
                web.Response(text="ready\n") if is_ready() else web.Response(status=503, text="not ready\n")
            )

        app = web.Application()
        app.add_routes(
            [web.get("/metrics", metrics), web.get("/healthz", health), web.get("/readyz", readiness)]
        )
        await (server := web.AppRunner(app, access_log=None)).setup()
        try:
            await _listen(server, host, port)
            yield
        finally:
            await server.cleanup()

    async def _read_pool(self, store: Store) -> None:
        backlog: Backlog | None = None
        with contextlib.suppress(RedisError, TimeoutError):
            async with asyncio.timeout(_SCRAPE_SECONDS):
                backlog = await read_backlog(store)
        for name, gauge in self._pool.items():
            gauge.set(getattr(backlog, name) if backlog else math.nan)


async def _listen(server: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(server, host, port).start()
    except OSError as error:
        raise SetupError(
            f"Metrics cannot be served on {host}:{port} ({error.strerror}). Change FLOWHAND_METRICS_PORT."
        ) from None
