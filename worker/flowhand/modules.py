"""Loads the heavy parts of Flowhand that a worker may never need."""

import asyncio
from importlib import import_module


async def preload(module: str) -> None:
    """Import it in a thread, so that the `import` that follows does not hold up other turns."""
    await asyncio.to_thread(import_module, module)
