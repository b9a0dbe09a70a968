"""The pool of Redis connections."""

import asyncio
from typing import Any

from redis.asyncio import BlockingConnectionPool


class Pool(BlockingConnectionPool):
    """It waits where the plain pool raises, and its connections never swallow a cancellation.

    redis-py writes under `asyncio.wait_for`, which in Python 3.11 forgets a cancellation that arrives just as
    the write ends. A loop that was told to stop would run on for good.
    """

    def make_connection(self) -> Any:
        connection = super().make_connection()  # type: ignore[no-untyped-call]
        send = connection.send_packed_command

        async def send_or_stop(*arguments: Any, **options: Any) -> None:
            task = asyncio.current_task()
            before = task.cancelling() if task else 0
            await send(*arguments, **options)
            if task and task.cancelling() > before:
                await connection.disconnect(nowait=True)  # Nobody is going to read the reply.
                raise asyncio.CancelledError

        connection.send_packed_command = send_or_stop
        return connection
