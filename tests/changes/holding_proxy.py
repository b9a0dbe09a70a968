"""A TCP proxy before Node-RED that keeps a deploy back, and delivers it when its sender has long gone."""

import asyncio
import contextlib
import re
from collections import deque

from tests.support.servers import free_port

BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
TOO_LARGE = b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class HoldingProxy:
    """Each of `plan` takes one deploy: None passes it on, bytes are answered in its place, and a function
    is called before it is passed on. A deploy that is not passed on goes into `held`."""

    def __init__(self, target_port):
        self.target_port, self.port = target_port, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.plan, self.held, self._tasks, self._websockets = deque(), asyncio.Queue(), set(), []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def release(self):
        """Deliver the oldest held deploy, and return Node-RED's HTTP status."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.target_port)
        with contextlib.closing(writer):
            writer.write(self.held.get_nowait())
            return int((await reader.readline()).split()[1])

    def cut_websockets(self):
        while self._websockets:
            self._websockets.pop().close()

    async def _serve(self, reader, near):
        self._tasks.add(asyncio.current_task())
        with contextlib.closing(near), contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            answers, far = await asyncio.open_connection("127.0.0.1", self.target_port)
            self._tasks.add(asyncio.create_task(self._copy(answers, near)))
            with contextlib.closing(far):
                await self._pass_requests(reader, near, far)

    async def _pass_requests(self, reader, near, far):
        while data := await reader.read(65536):
            if data.startswith(b"GET /comms"):
                self._websockets.append(near)
            if data.startswith(b"POST /flows") and self.plan:
                head, _, body = data.partition(b"\r\n\r\n")
                data += await reader.readexactly(int(re.search(rb"(?i)length: (\d+)", head)[1]) - len(body))
                if isinstance(step := self.plan.popleft(), bytes):
                    self.held.put_nowait(data)
                    near.write(step)
                    continue
                if step:
                    step()
            far.write(data)

    async def _copy(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
