"""A Redis client whose concurrent callers share round trips.

Writing to a socket is the dearest thing that a turn does. Commands that arrive while a batch is under way go
out together in the next one, so the cost of each falls as the load grows, and an idle worker never waits.
"""

import asyncio
from dataclasses import dataclass
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.asyncio import Connection, ConnectionPool, Redis

from flowhand.tasks import stop

# The commands of a turn's path. None of them holds the connection, unless it is told to BLOCK.
_BATCHED = {"EVALSHA", "HGET", "XDEL", "XRANGE", "XREAD", "XREVRANGE", "ZRANGEBYSCORE"}


@dataclass(slots=True)
class _Command:
    name: str
    packed: bytes
    options: dict[str, Any]
    reply: asyncio.Future[Any]

    @classmethod
    def of(cls, args: tuple[Any, ...], options: dict[str, Any]) -> "_Command":
        return cls(args[0], pack_command(args), options, asyncio.get_running_loop().create_future())


class BatchingRedis(Redis):
    def __init__(self, pool: ConnectionPool, batches: ConnectionPool, timeout: float) -> None:
        """`batches` must have no socket timeout, which costs a task for each write. A batch has `timeout`."""
        super().__init__(connection_pool=pool)
        self._batches = batches
        # Batches go one at a time, and borrowing a connection for each costs as much as its commands.
        self._line = batches.make_connection()  # type: ignore[no-untyped-call]
        self._spare_lines: list[Connection] = []
        self._timeout = timeout
        self._waiting: list[_Command] = []
        self._sender: asyncio.Task[None] | None = None

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        if args[0] == "XREADGROUP":
            return await self._wait_for_tickets(_Command.of(args, options))
        if args[0] not in _BATCHED or (args[0] == "XREAD" and b"BLOCK" in args):
            return await super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
        self._waiting.append(command := _Command.of(args, options))
        if not self._sender or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())
        return await command.reply

    async def aclose(self, close_connection_pool: bool | None = None) -> None:
        await stop(self._sender)
        for line in (self._line, *self._spare_lines):
            await line.disconnect()
        await super().aclose(close_connection_pool=True)

    async def _wait_for_tickets(self, command: _Command) -> Any:
        """It holds a connection, and comes once for each turn. The pool's would cost three times as much."""
        line = self._spare_lines.pop() if self._spare_lines else self._batches.make_connection()  # type: ignore[no-untyped-call]
        try:
            await self._send(line, [command])
        finally:
            self._spare_lines.append(line)
        return command.reply.result()

    async def _send_all(self) -> None:
        await asyncio.sleep(0)  # Tasks that the first caller has just started get to join its batch.
        while batch := [command for command in self._waiting if not command.reply.done()]:
            self._waiting = []
            await self._send(self._line, batch)
        self._waiting = []

    async def _send(self, connection: Connection, batch: list[_Command]) -> None:
        try:
            async with asyncio.timeout(self._timeout):
                await self._exchange(connection, batch)
        except Exception as error:
            failure = exceptions.TimeoutError("No reply") if isinstance(error, TimeoutError) else error
            for command in batch:
                if not command.reply.done():
                    command.reply.set_exception(failure)

    async def _exchange(self, connection: Connection, batch: list[_Command]) -> None:
        try:
            await self._batches.ensure_connection(connection)
            await connection.send_packed_command(b"".join(command.packed for command in batch))
            for command in batch:
                try:
                    reply = await self.parse_response(connection, command.name, **command.options)
                except exceptions.ResponseError as error:
                    if not command.reply.done():
                        command.reply.set_exception(error)
                else:
                    if not command.reply.done():
                        command.reply.set_result(reply)
        except BaseException:
            await connection.disconnect(nowait=True)  # Or its unread replies would go to the next batch.
            raise
