"""A scripted model server that speaks OpenAI's wire format."""

import asyncio
import inspect
import json
import re
from collections import deque

from aiohttp import web

from tests.support.servers import free_port

CUT = object()


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def ending(reason="stop"):
    return [
        delta(reason),
        {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}},
        b"data: [DONE]\n\n",
    ]


def says(*parts):
    """A whole reply. Besides text, a part may be a pause in seconds, an event to wait for, or a raw chunk."""
    return [*parts, *ending()]


def calls(*tools, text=None):
    """A reply that calls tools, given as pairs of a name and its arguments."""
    parts = [
        {"index": n, "id": f"call_{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(tools)
    ]
    return [*([text] if text else []), delta(tool_calls=parts), *ending("tool_calls")]


def fails(status, message="it broke", **headers):
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


def last_message(request):
    """Without its first paragraph, if that tells the time."""
    return re.sub(
        r"(?s)^[^\n]{1,16}\w+day \d{4}-\d\d-\d\d \d\d:\d\d .*?\n\n", "", request["messages"][-1]["content"]
    )


class ScriptedModel:
    """Gives the replies in `script` in order, and then those of `respond`, which echoes the last message."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.open = 0
        self._changed = asyncio.Condition()
        self.reset()

    def reset(self):
        self.script = deque()
        self.respond = lambda request: says("You said: ", last_message(request))
        self.requests = []
        self.headers = []
        self.paths = []
        # Functions from a request to a response, for the paths beside the one for chat.
        self.routes = {}

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=4096).start()
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def will(self, *replies):
        self.script.extend(replies)

    async def until(self, condition):
        async with asyncio.timeout(60), self._changed:
            await self._changed.wait_for(condition)

    async def asked(self, count=1):
        await self.until(lambda: len(self.requests) >= count)

    async def _count(self, change):
        self.open += change
        async with self._changed:
            self._changed.notify_all()

    async def _handle(self, request):
        if route := self.routes.get(request.path):
            return await route(request)
        if request.method != "POST":
            return web.Response(status=404)
        self.paths.append(request.path)
        self.requests.append(body := await request.json())
        self.headers.append(request.headers)
        await self._count(1)
        try:
            reply = self.script.popleft() if self.script else self.respond(body)
            reply = await reply if inspect.isawaitable(reply) else reply
            return reply if isinstance(reply, web.StreamResponse) else await self._stream(request, reply)
        finally:
            await self._count(-1)

    async def _stream(self, request, parts):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for part in parts:
            if part is CUT:
                request.transport.close()
                break
            if isinstance(part, asyncio.Event):
                await part.wait()
            elif isinstance(part, int | float):
                await asyncio.sleep(part)
            elif isinstance(part, bytes):
                await response.write(part)
            else:
                chunk = delta(content=part) if isinstance(part, str) else part
                await response.write(b"data: %s\n\n" % json.dumps(chunk).encode())
        return response
