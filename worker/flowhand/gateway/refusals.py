"""How a refusal looks over HTTP."""

from collections.abc import Mapping

import structlog
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from redis.exceptions import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from flowhand.errors import ErrorCode, Failure
from flowhand.gateway.logins import Unauthorised
from flowhand.locales.catalogue import Locales
from flowhand.store.client import describe

log = structlog.get_logger()

STATUS: dict[ErrorCode, int] = {
    "invalid_request": 400,
    "unknown_profile": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "invalid_flow": 422,
    "invalid_answer": 422,
    "tool_failed": 422,
    "rate_limited": 429,
    "gave_up": 500,
    "model_auth": 502,
    "model_unavailable": 502,
    "unavailable": 503,
    "timeout": 504,
}


class Refusal(BaseModel):
    error: str
    code: ErrorCode


def refusal(code: ErrorCode, message: str, fields: Mapping[str, object]) -> Response:
    return JSONResponse({**fields, "error": message, "code": code}, STATUS[code])


def explain_refusals(app: FastAPI, locales: Locales) -> None:
    def answer(request: Request, failure: Failure) -> Response:
        language = getattr(request.state, "language", None) or request.query_params.get("lang", "")[:64]
        problem = locales.get(language).problem(failure)
        request_id = getattr(request.state, "request_id", None)
        return refusal(problem.code, problem.message, {} if request_id is None else {"requestId": request_id})

    @app.exception_handler(Failure)
    async def failed(request: Request, failure: Failure) -> Response:
        response = answer(request, failure)
        if isinstance(failure, Unauthorised):
            response.status_code = 401
            response.headers["WWW-Authenticate"] = "Bearer"
        log.debug("refused", reason=failure.key)
        return response

    @app.exception_handler(RedisError)
    async def no_redis(request: Request, error: RedisError) -> Response:
        log.warning("Redis failed", cause=describe(error))
        return answer(request, Failure("unavailable", "http.no_redis"))

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        response = answer(request, Failure("not_found", "http.no_route"))
        response.status_code = error.status_code
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(ClientDisconnect)
    async def gone(_request: Request, _error: ClientDisconnect) -> Response:
        return Response(status_code=400)
