import contextlib

import pytest_asyncio

from flowhand.changes.rehearsal.sandbox import Sandbox
from flowhand.local.programs import sandbox_programs
from tests.support.servers import CACHE


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def sandbox():
    sandbox_programs(CACHE)
    async with contextlib.aclosing(Sandbox(CACHE, reuse=True)) as running:
        yield running
