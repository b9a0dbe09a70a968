"""One request to Node-RED for all who ask at the same moment."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from flowhand.tasks import stop

T = TypeVar("T")


class SharedCall(Generic[T]):
    """The call goes on when a caller is cancelled, so that the others still get its result."""

    def __init__(self, call: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._call = call
        self._task: asyncio.Task[T] | None = None

    async def __call__(self) -> T:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._call())
            # Every caller may be gone by the time it fails.
            self._task.add_done_callback(lambda task: task.cancelled() or task.exception())
        task = self._task
        await asyncio.wait([task])
        return task.result()

    async def cancel(self) -> None:
        await stop(self._task)
