"""From an HTTP request to a job, by the rules of every other way in."""

import asyncio
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from starlette.requests import Request

from flowhand.errors import Failure
from flowhand.gateway.logins import Caller
from flowhand.protocol.decoding import Limits, Payload, check_id
from flowhand.protocol.ids import Conversation, new_id
from flowhand.queue.jobs import Job, Line, Route
from flowhand.userjson import fault_in

_BODY_SECONDS = 60
_EVENT_ID = re.compile(r"([0-9]{1,18}-[0-9]{1,18})/(.+)")


@dataclass(frozen=True, slots=True)
class EventId:
    """It names its request, so that one which had no id of its own can be resumed."""

    position: str
    request_id: str

    def __str__(self) -> str:
        return f"{self.position}/{quote(self.request_id, safe='')}"

    @classmethod
    def last(cls, request: Request) -> "EventId | None":
        if not (header := request.headers.get("Last-Event-ID", "").strip()):
            return None
        if not (found := _EVENT_ID.fullmatch(header)):
            raise Failure("invalid_request", "http.bad_event_id")
        return cls(found[1], check_id("Last-Event-ID", unquote(found[2])))


async def read_payload(request: Request, limits: Limits, op: str | None) -> Payload:
    """The path counts before the body, and the body before the query. No `op` is a chat request."""
    raw = await _body(request, limits.payload_bytes) if request.method == "POST" else b""
    payload = Payload(raw if raw.strip() else b"{}", limits)
    is_text = request.headers.get("Content-Type", "").lower().startswith("text/")
    if not payload.is_object and (op or not is_text):
        bad = fault_in(raw.decode())
        reason = f"{bad.cause}, {bad.line}:{bad.column}" if bad else '{"name": …}'
        raise Failure("invalid_request", "http.not_an_object", reason=reason)
    payload.fill(dict(request.query_params))
    payload.fix(request.path_params | ({"op": op} if op else {}))
    request.state.language = payload.language
    return payload


def make_job(payload: Payload, caller: Caller, op: str | None, spare_id: str = "") -> tuple[Line, Job]:
    given = payload.request_id
    job = Job(
        request_id=(spare_id or new_id()) if given is None else given,
        route=Route(via="http", read_only=caller.read_only),
        body=payload.body("call" if op else "turn", user=caller.user),
        language=payload.language,
        made_up_id=given is None,
    )
    return Line(Conversation(caller.user, payload.session()), str(job.request_id) if op else None), job


async def _body(request: Request, limit: int) -> bytes:
    too_large = Failure("too_large", "request.payload_too_large", limit=limit)
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise Failure("invalid_request", "http.slow_body", seconds=_BODY_SECONDS) from None
    return bytes(body)
