"""One MCP server, kept connected by a task of its own.

The `mcp` client never reconnects, and a dead server cancels the task that opened the connection.
"""

import asyncio
import json
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
import structlog
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from flowhand.backoff import Backoff
from flowhand.errors import ErrorCode, Failure
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.mcp_config import ServerConfig
from flowhand.tools.mcp_transport import LastWords, connect
from flowhand.tools.tool import Tool, ToolContext
from flowhand.tools.tool_schema import compact

log = structlog.get_logger()

# `npx` may have to download the server first.
CONNECT_SECONDS = 120
CHECK_EVERY_SECONDS = 10
# On top of a tool's timeout, as a server that does one thing at a time cannot answer during a call.
SILENCE_SECONDS = 10


class McpServer:
    """`tools` outlasts an outage, so that a caller hears that the server is away, not of an unknown tool."""

    def __init__(
        self,
        name: str,
        config: ServerConfig,
        settings: Settings,
        redactor: Redactor,
        on_new_tools: Callable[[], None],
    ) -> None:
        self.name = name
        self.tools: list[Tool] = []
        # Set once the first attempt to connect is over, either way.
        self.tried = asyncio.Event()
        self._config = config
        self._settings = settings
        self._redactor = redactor
        self._on_new_tools = on_new_tools
        self._listing: list[types.Tool] = []
        self._client: Client | None = None
        # Set to have the supervisor check the client at once.
        self._suspect = asyncio.Event()
        self._checked = asyncio.Event()
        self._backoff = Backoff(first=0.2, ceiling=10)
        # Unlike `Task.cancel`, it respects the shield under which `mcp` ends a child process.
        self._running = anyio.CancelScope()

    def start(self) -> None:
        self._supervisor = asyncio.create_task(self._supervise(), name=f"mcp {self.name}")

    async def stop(self) -> None:
        self._running.cancel()
        await asyncio.shield(self._supervisor)

    async def _supervise(self) -> None:
        with self._running:
            while True:
                last_words = LastWords()
                try:
                    await self._stay_connected(last_words)
                except Exception as error:
                    if self._backoff.fresh:
                        self._log_outage(error, last_words)
                self.tried.set()
                await self._backoff.pause()

    async def _stay_connected(self, last_words: LastWords) -> None:
        """Listing the tools doubles as the sign of life, since newer servers have no ping."""
        with anyio.fail_after(CONNECT_SECONDS) as patience:
            async with connect(self._config, last_words) as client:
                await self._list_tools(client)
                patience.deadline = math.inf
                log.info("connected to an MCP server", server=self.name, tools=len(self.tools))
                self._backoff.reset()
                self.tried.set()
                await self._watch(client)

    async def _watch(self, client: Client) -> None:
        self._client = client
        try:
            while True:
                self._checked.set()
                with anyio.move_on_after(CHECK_EVERY_SECONDS):
                    await self._suspect.wait()
                self._suspect.clear()
                with anyio.fail_after(self._settings.tool_timeout_seconds + SILENCE_SECONDS):
                    await self._list_tools(client)
        finally:
            self._client = None
            self._checked.clear()

    async def _list_tools(self, client: Client) -> None:
        page = await client.list_tools()
        listing = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            listing += page.tools
        if listing != self._listing:
            self._listing = listing
            self.tools = [self._adapt(tool) for tool in listing]
            self._on_new_tools()

    def _adapt(self, tool: types.Tool) -> Tool:
        description = self._redactor.text(tool.description or tool.title or tool.name)
        return Tool(tool.name, description, compact(tool.input_schema), partial(self._call, tool.name))

    async def _call(self, tool: str, context: ToolContext, arguments: dict[str, Any]) -> str:
        """Sends the call once at most: a tool that was cut off may already have acted."""
        client = await self._live_client(tool)
        try:
            result = await client.call_tool(tool, arguments)
        except (ConnectionClosedError, SessionNotFoundError):
            self._suspect.set()
            raise Failure("tool_failed", "tools.mcp_lost", server=self.name, tool=tool) from None
        except MCPError as error:
            code: ErrorCode = "invalid_request" if error.code == types.INVALID_PARAMS else "tool_failed"
            raise Failure(code, "tools.failed", tool=tool, reason=error.message) from None
        text = _text(result, context.locale)
        if result.is_error:
            raise Failure("tool_failed", "tools.failed", tool=tool, reason=text)
        return text

    async def _live_client(self, tool: str) -> Client:
        """Have the server checked first. A death since the last check then costs a wait, not the call."""
        if self._client:
            self._checked.clear()
            self._suspect.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._settings.tool_timeout_seconds / 2):
                await self._checked.wait()
        if self._client is None:
            raise Failure("tool_failed", "tools.mcp_away", server=self.name, tool=tool)
        return self._client

    def _log_outage(self, error: BaseException, last_words: LastWords) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        # Once a server has had calls, its output may quote a user's message.
        output = str(last_words) if self._settings.tool_debug or not self.tried.is_set() else ""
        log.warning(
            "an MCP server is away, and will be tried again",
            server=self.name,
            cause=self._redactor.text(f"{type(error).__name__}: {error}"),
            output=self._redactor.text(output),
        )


def _text(result: types.CallToolResult, locale: Locale) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(_block_text(block, locale) for block in result.content)


def _block_text(block: types.ContentBlock, locale: Locale) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return locale.text("tools.mcp_attachment", kind=block.type)
