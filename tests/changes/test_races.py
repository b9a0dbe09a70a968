"""What can happen between reading the flows and hearing of the post, staged by a proxy before Node-RED."""

import asyncio
from collections import deque

import aiohttp
import pytest
from aiohttp import web

from tests.changes.site import Admin, Chat, setting, two_tabs
from tests.support.servers import NodeRed, free_port


class Proxy:
    """Each of `tricks` handles one post, and is given the function that would pass it on."""

    def __init__(self, target):
        self.target, self.port, self.tricks = target, free_port(), deque()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/comms", self._websocket)
        app.router.add_route("*", "/{path:.*}", self._request)
        self._http = aiohttp.ClientSession()
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        await self._http.close()

    async def _request(self, request):
        async def pass_on():
            sent = {"headers": request.headers, "data": await request.read() or None}
            async with self._http.request(request.method, self.target + request.path, **sent) as reply:
                return web.Response(status=reply.status, body=await reply.read())

        return await (
            self.tricks.popleft()(pass_on) if request.method == "POST" and self.tricks else pass_on()
        )

    async def _websocket(self, request):
        async def copy(source, sink):
            async for message in source:
                await sink.send_str(message.data)

        near = web.WebSocketResponse()
        await near.prepare(request)
        async with self._http.ws_connect(f"{self.target}/comms") as far:
            downstream = asyncio.create_task(copy(far, near))
            try:
                await copy(near, far)
            finally:
                downstream.cancel()
                await asyncio.gather(downstream, return_exceptions=True)
        return near


@pytest.mark.slow
async def test_a_post_that_goes_astray_never_deploys_twice_or_loses_an_edit(pool, user, tmp_path):
    with NodeRed(tmp_path / "node-red", flows=two_tabs()) as server:
        async with Proxy(server.url) as proxy:
            url, admin, ann = f"http://127.0.0.1:{proxy.port}", Admin(server), Chat(user)
            await pool.start(nodered_url=url, approvers="ann", deploy_watch_seconds=0.4)

            async def outcome(trick, **properties):
                """With the number of deploys that it took."""
                proposal, before = await ann.update(setting("work", **properties)), admin.deploys
                proxy.tricks.append(trick)
                return await ann.outcome("approve", proposal), admin.deploys - before

            def after_an_edit(node_id, name):
                async def trick(pass_on):
                    await admin.edit(node_id, name=name)
                    return await pass_on()

                return trick

            async def answer_lost(pass_on):
                await pass_on()
                return web.Response(status=502)

            def refused(status):
                async def trick(_):
                    return web.Response(status=status)

                return trick

            assert await outcome(after_an_edit("count", "Theirs"), name="A") == ("applied", 2)
            assert (await admin.node("count"))["name"] == "Theirs"
            assert await outcome(after_an_edit("work", "Theirs"), name="B") == ("conflict", 1)
            assert await outcome(answer_lost, name="C") == ("applied", 1)
            assert await outcome(answer_lost, initialize="throw new Error('x')") == ("rolled_back", 2)
            assert await outcome(refused(502), name="D") == ("applied", 1)
            assert await outcome(refused(413), name="E") == ("too_large", 0)
            (last,) = (await ann.call("proposals", limit=1))["proposals"]
            assert await ann.outcome("approve", last) == "applied"
