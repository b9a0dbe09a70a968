"""The routes under `/ai-sidebar`."""

import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sse_starlette import EventSourceResponse, ServerSentEvent

from flowhand import __version__
from flowhand.errors import Failure
from flowhand.gateway import openapi
from flowhand.gateway.exchange import Exchange, Place
from flowhand.gateway.logins import READ_ONLY_HEADER, USER_HEADER, Caller, Logins
from flowhand.gateway.reading import EventId, make_job, read_payload
from flowhand.gateway.refusals import refusal
from flowhand.protocol.decoding import Limits, Payload, check_id
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from flowhand.settings import Settings

# Each call's method, path and summary.
CALL_ROUTES = {
    "scenarios": ("GET", "/scenarios", "List the scenarios"),
    "tools": ("GET", "/tools", "List the tools that this user may run"),
    "execute-tool": ("POST", "/execute-tool", "Run a tool"),
    "memory-stats": ("GET", "/memory-stats", "Count what is remembered"),
    "history": ("GET", "/history/{sessionId:path}", "Read a conversation"),
    "search": ("POST", "/search", "Search the memory"),
    "templates": ("GET", "/templates", "Find flow templates"),
    "save-template": ("POST", "/save-template", "Save a flow template"),
    "sessions": ("GET", "/sessions", "List the conversations"),
    "forget": ("POST", "/forget", "Forget a conversation or a part of the memory"),
    "cancel": ("POST", "/cancel", "Stop a turn"),
    "proposals": ("GET", "/proposals", "List proposals, or read one"),
    "approve": ("POST", "/approve", "Apply a proposal"),
    "reject": ("POST", "/reject", "Reject a proposal"),
    "undo": ("POST", "/undo", "Undo an applied proposal"),
    "audit": ("GET", "/audit", "List the decisions"),
}

# A reader that takes nothing for this long is dropped. It can resume.
_SEND_SECONDS = 60
_BEARER = HTTPBearer(auto_error=False)


class Door:
    """Lets a caller in, and counts it until its response has ended."""

    def __init__(self, logins: Logins, settings: Settings) -> None:
        self._logins = logins
        self._most = settings.http_max_open
        self._open: Counter[str] = Counter()

    async def __call__(
        self, request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> AsyncIterator[None]:
        named, read_only = map(request.headers.getlist, (USER_HEADER, READ_ONLY_HEADER))
        caller = await self._logins.caller(bearer.credentials if bearer else None, named, read_only)
        # A user who is at the limit must still be able to stop a turn.
        spare = self._most if request.url.path.endswith("/cancel") and request.method == "POST" else 0
        if self._open[caller.user] >= self._most + spare:
            raise Failure("rate_limited", "http.too_many_open", limit=self._most)
        request.state.caller = caller
        self._open[caller.user] += 1
        try:
            yield
        finally:
            self._open[caller.user] -= 1
            if not self._open[caller.user]:
                del self._open[caller.user]


class Routes:
    def __init__(self, exchange: Exchange, redactor: Redactor, settings: Settings) -> None:
        self._exchange = exchange
        self._redactor = redactor
        self._settings = settings
        self._limits = Limits(settings.max_payload_bytes, settings.max_message_chars, settings.max_json_depth)

    def router(self, door: Door) -> APIRouter:
        router = APIRouter(prefix="/ai-sidebar", dependencies=[Depends(door)])
        table = [
            ("POST", "/stream-chat", "Ask, and stream the turn's events", "stream-chat", self._chat),
            ("GET", "/events/{sessionId:path}", "Stream an earlier turn's events", "events", self._events),
            ("GET", "/pending/{sessionId:path}", "List the unfinished turns", "pending", self._pending),
            ("GET", "/status", "Say who is asking, and whether a worker answers", "status", self._status),
            *((*route, op, self._call(op)) for op, route in CALL_ROUTES.items()),
        ]
        for method, path, summary, name, endpoint in table:
            router.add_api_route(
                path,
                endpoint,
                methods=[method],
                summary=summary,
                operation_id=name,
                response_class=Response,
                openapi_extra=openapi.operation(name, method, path),
            )
        return router

    async def _chat(self, request: Request) -> Response:
        payload, last = await read_payload(request, self._limits, None), EventId.last(request)
        line, job = make_job(payload, request.state.caller, None, last.request_id if last else "")
        request.state.request_id = job.request_id
        if last and last.request_id == str(job.request_id):
            return self._stream(await self._exchange.resume(line, job, last.position))
        return self._stream(await self._exchange.submit(line, job))

    async def _events(self, request: Request) -> Response:
        last = EventId.last(request)
        if not (request_id := request.query_params.get("requestId") or (last and last.request_id)):
            raise Failure("invalid_request", "request.missing_field", field="requestId")
        position = last.position if last and last.request_id == request_id else None
        found = await self._exchange.find(_conversation(request), check_id("requestId", request_id), position)
        return self._stream(found)

    async def _pending(self, request: Request) -> Response:
        # Masked as history will have it. A silent turn is never going to be shown there.
        pending = [
            {"requestId": job.request_id, "message": self._redactor.text(job.body["message"])}
            for job in await self._exchange.inboxes.unfinished(_conversation(request))
            if not job.body.get("silent")
        ]
        return JSONResponse({"ok": True, "pending": pending})

    async def _status(self, request: Request) -> Response:
        """A worker is asked, since the approvers are its setting."""
        caller: Caller = request.state.caller
        question = make_job(Payload(b'{"op": "proposals", "limit": 0}', self._limits), caller, "proposals")
        try:
            result = await self._exchange.call(*question, self._settings.lease_seconds)
        except Failure as failure:
            if failure.code not in ("unavailable", "timeout"):
                raise
            result = {}
        facts = {"ready": bool(result), "approver": result.get("approver", False)}
        return JSONResponse({"ok": True, "user": caller.user, "version": __version__, **facts})

    def _call(self, op: str) -> Callable[[Request], Awaitable[Response]]:
        # Long enough for a takeover, and for the worker to report its own timeout.
        seconds = self._settings.turn_timeout_seconds + self._settings.lease_seconds

        async def endpoint(request: Request) -> Response:
            line, job = make_job(await read_payload(request, self._limits, op), request.state.caller, op)
            request.state.request_id = job.request_id
            result: dict[str, Any] = await self._exchange.call(line, job, seconds)
            if problem := result.get("error"):
                return refusal(problem["code"], problem["message"], result)
            return JSONResponse(result)

        return endpoint

    def _stream(self, place: Place) -> Response:
        async def frames() -> AsyncIterator[bytes]:
            async with contextlib.aclosing(self._exchange.replies(place)) as replies:
                async for position, event in replies:
                    yield b"id: %s\ndata: %s\n\n" % (str(EventId(position, place.request_id)).encode(), event)

        return EventSourceResponse(
            frames(),
            sep="\n",
            ping=self._settings.http_heartbeat_seconds,
            ping_message_factory=lambda: ServerSentEvent(comment="heartbeat", sep="\n"),
            send_timeout=_SEND_SECONDS,
        )


def _conversation(request: Request) -> Conversation:
    return Conversation(request.state.caller.user, check_id("sessionId", request.path_params["sessionId"]))
