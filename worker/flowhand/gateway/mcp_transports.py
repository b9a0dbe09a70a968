"""The two ways by which an agent reaches Flowhand's MCP server."""

import socket

import structlog
import uvicorn
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from flowhand.errors import Failure, SetupError
from flowhand.gateway.logins import ANYONE, Logins
from flowhand.gateway.mcp_tools import Context, agent_server
from flowhand.settings import Settings

log = structlog.get_logger()

_USER = "flowhand.user"


async def serve_stdio(settings: Settings, user: str) -> None:
    server = agent_server(settings, lambda _: user)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def serve_http(settings: Settings, host: str, port: int) -> None:
    logins = _agents(settings)
    app = agent_server(settings, _user_of).streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=settings.max_payload_bytes,
        # A page that rebinds a name to this address has no token, and a proxy may pass on any Host.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise SetupError(f"Cannot listen on {host}:{port}: {error}. Name another --host or --port.") from None
    log.info("serving MCP", host=host, port=port, path="/mcp")
    config = uvicorn.Config(
        _guarded(app, logins), ws="none", log_config=None, access_log=False, timeout_graceful_shutdown=5
    )
    await uvicorn.Server(config).serve([listener])


def _agents(settings: Settings) -> Logins:
    logins, gateways = Logins(settings, mcp=True), {token for _, token in settings.http_logins()}
    for user, token in settings.mcp_logins():
        if token in gateways:
            raise SetupError(
                "A token of FLOWHAND_MCP_TOKENS is also in FLOWHAND_HTTP_TOKENS, where an agent could use it "
                "to approve. Give the agent one of its own."
            )
        if user == ANYONE:
            raise SetupError("FLOWHAND_MCP_TOKENS cannot have the user *. Name each agent.")
    return logins


def _guarded(app: ASGIApp, logins: Logins) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answering = app
        if scope["type"] == "http":
            scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
            try:
                caller = await logins.caller(token if scheme.lower() == "bearer" else None, (), ())
                scope[_USER] = caller.user
            except Failure:
                refusal = {"error": "Send a token of FLOWHAND_MCP_TOKENS as Bearer.", "code": "forbidden"}
                answering = JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})
        await answering(scope, receive, send)

    return guard


def _user_of(context: Context) -> str:
    assert context.request, "an HTTP transport gives each message its request"
    return str(context.request.scope[_USER])
