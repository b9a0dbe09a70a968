"""Loads the heavy parts of Flowhand that a worker may never need."""

import asyncio
from importlib import import_module


async def preload(*modules: str) -> None:
    """Import them in a thread, so that the `import` that follows does not hold up other turns."""
    for module in modules:
        await asyncio.to_thread(import_module, module)
