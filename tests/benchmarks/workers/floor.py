"""The least that Python can do: aiohttp and merged tokens, with no queue and no history."""

import asyncio
import json
import time

import aiohttp

from tests.benchmarks.workers.serving import MODEL_URL, serve


async def main():
    async def answer(_conversation, message, publish):
        request = {"model": "scripted", "stream": True, "messages": [{"role": "user", "content": message}]}
        text, sent, due = "", 0, 0
        async with session.post(f"{MODEL_URL}/chat/completions", json=request) as response:
            async for line in response.content:
                if line.startswith(b"data: {"):
                    text += json.loads(line[6:])["choices"][0]["delta"].get("content", "")
                if len(text) > sent and (time.monotonic() >= due or line.startswith(b"data: [DONE]")):
                    await publish(type="token", content=text[sent:])
                    sent, due = len(text), time.monotonic() + 0.06
        return text

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await serve(answer)


asyncio.run(main())
