"""The two ways to reach an MCP server: a child process, or streamable HTTP."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from flowhand.tools.mcp_config import ServerConfig

# These log URLs and whatever a server sent, unmasked. The supervisor reports what went wrong.
for _logger in ("mcp.client", "httpx2"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class LastWords(asyncio.Protocol):
    """Why a server may have failed: its HTTP refusals, or the end of its stderr, kept here to be masked."""

    _KEPT_BYTES = 2000

    def __init__(self) -> None:
        self._tail = b""

    def data_received(self, data: bytes) -> None:
        self._tail += data
        if len(self._tail) > self._KEPT_BYTES:
            # Whole lines only, as masking would not know the second half of a secret.
            self._tail = self._tail[-self._KEPT_BYTES :].partition(b"\n")[2]

    async def response_received(self, response: httpx2.Response) -> None:
        """`mcp` reports a wrong token and a wrong path in the same words."""
        if response.is_error:
            self.data_received(f"HTTP {response.status_code} {response.reason_phrase}\n".encode())

    def __str__(self) -> str:
        return self._tail.decode(errors="replace").strip()


@asynccontextmanager
async def connect(config: ServerConfig, last_words: LastWords) -> AsyncIterator[Client]:
    if config.url:
        # No read timeout: the toolbox limits a call, and the supervisor a silent server.
        timeout, hooks = httpx2.Timeout(10, read=None), {"response": [last_words.response_received]}
        async with (
            httpx2.AsyncClient(headers=config.headers, timeout=timeout, event_hooks=hooks) as http,
            Client(streamable_http_client(config.url, http_client=http), cache=None) as client,
        ):
            yield client
        return
    # The child gets `env`, and of the worker's own environment only PATH, HOME and the like.
    child = StdioServerParameters(
        command=config.command, args=list(config.args), env=config.env, cwd=config.cwd or None
    )
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb", 0) as reader, os.fdopen(write_end, "w") as writer:
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: last_words, reader)
        try:
            async with Client(stdio_client(child, errlog=writer), cache=None) as client:
                yield client
        finally:
            pipe.close()
