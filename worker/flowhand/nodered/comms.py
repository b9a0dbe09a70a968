"""The `/comms` websocket, on which the editor learns what the runtime does."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import aiohttp

from flowhand.nodered.connection import Connection
from flowhand.nodered.notices import NodeStatus, Notice, RuntimeState, read_notice
from flowhand.userjson import json_or_none

# Live notices need no subscription. One only replays what is retained, in the order asked for.
# The runtime's state is always retained, so its arrival marks the end of the replay.
_REPLAYED = ("status/#", "notification/runtime-state")


class _TokenRefused(Exception):
    pass


class Comms:
    """Iterate for live notices. It raises `Failure` when the connection is lost, and never just ends.

    `state` and `statuses` follow the notices that have been taken. Cancelling a wait loses none.
    """

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, connection: Connection) -> None:
        self.state = RuntimeState("")
        self.statuses: dict[str, NodeStatus] = {}
        self._socket, self._connection = socket, connection
        self._waiting: deque[Notice] = deque()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Notice:
        try:
            return await self._next()
        except _TokenRefused:
            raise self._connection.failure("nodered.comms_closed") from None

    async def retained(self, topics: Sequence[str]) -> dict[str, Any]:
        """What nodes have left under these topics. Live notices that come meanwhile are dropped."""
        for topic in (*topics, _REPLAYED[-1]):
            await self._socket.send_json({"subscribe": topic})
        found: dict[str, Any] = {}
        while _REPLAYED[-1] not in found:
            frame = await self._frame()
            items = frame if isinstance(frame, list) else ()
            found |= {str(item.get("topic")): item.get("data") for item in items if isinstance(item, dict)}
        return {topic: found[topic] for topic in topics if topic in found}

    async def _start(self, token: str | None) -> None:
        if token:
            await self._socket.send_json({"auth": token})
            while await self._frame() != {"auth": "ok"}:
                pass
        for topic in _REPLAYED:
            await self._socket.send_json({"subscribe": topic})
        while not isinstance(await self._next(), RuntimeState):
            pass

    async def _next(self) -> Notice:
        while not self._waiting:
            frame = await self._frame()
            for item in frame if isinstance(frame, list) else ():
                data = item.get("data") if isinstance(item, dict) else None
                if isinstance(data, dict) and (read := read_notice(str(item.get("topic")), data)):
                    self._waiting.append(read)
        notice = self._waiting.popleft()
        if isinstance(notice, RuntimeState):
            self.state = notice
        elif isinstance(notice, NodeStatus):
            self.statuses[notice.node_id] = notice
            if notice.cleared:
                del self.statuses[notice.node_id]
        return notice

    async def _frame(self) -> Any:
        message = await self._socket.receive()
        if message.type is not aiohttp.WSMsgType.TEXT:
            raise self._connection.failure("nodered.comms_closed")
        frame = json_or_none(message.data)
        if frame == {"auth": "fail"}:
            raise _TokenRefused
        return frame


@asynccontextmanager
async def open_comms(connection: Connection, timeout: float) -> AsyncIterator[Comms]:
    # This also proves the address, and that no redirect will carry the websocket elsewhere.
    reply = await connection.request("GET", "/auth/login")
    if reply.status != 200 or not isinstance(scheme := reply.json(), dict):
        raise connection.unexpected(reply, "/auth/login")
    # A Node-RED without `adminAuth` has nothing to check a token with, and must not be sent one.
    token = connection.token if scheme else None
    try:
        comms = await _connect(connection, token, timeout)
    except _TokenRefused:
        try:
            comms = await _connect(connection, await connection.replace_token(token), timeout)
        except _TokenRefused:
            raise connection.failure("nodered.comms_not_permitted") from None
    try:
        yield comms
    finally:
        await comms._socket.close()


async def _connect(connection: Connection, token: str | None, timeout: float) -> Comms:
    try:
        async with asyncio.timeout(timeout):
            socket = await connection.session.ws_connect(
                f"{connection.root}/comms",
                headers={"Authorization": connection.basic} if connection.basic else None,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
                heartbeat=20,
                max_msg_size=32 * 2**20,
            )
            comms = Comms(socket, connection)
            try:
                await comms._start(token)
            except BaseException:
                await socket.close()
                raise
            return comms
    except aiohttp.ClientConnectorError as error:
        raise connection.transport_failure(error) from None
    except (aiohttp.ClientError, TimeoutError, ConnectionError):
        raise connection.failure("nodered.comms_unavailable") from None
