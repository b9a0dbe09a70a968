"""Asking a server whether it is an Ollama must not cost every turn a request."""

import asyncio
from types import SimpleNamespace

import aiohttp

from flowhand.llm import ollama
from flowhand.llm.profiles import ModelSpec


async def test_a_server_that_hangs_up_is_asked_until_it_chats_and_then_once_a_minute(monkeypatch):
    clock, asked = SimpleNamespace(now=0), set()
    monkeypatch.setattr(ollama, "time", SimpleNamespace(monotonic=lambda: clock.now))

    async def hang_up(_, writer):
        asked.add(clock.now)
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as server, aiohttp.ClientSession() as http:
        spec = ModelSpec("openai", "m", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1")
        contexts = ollama.Contexts(http, 1)
        for clock.now in range(130):
            assert await contexts.of(spec, may_guess=True) is None
            if clock.now >= 2:
                contexts.replied(spec)
    assert asked == {0, 1, 2, 3, 63, 123}
