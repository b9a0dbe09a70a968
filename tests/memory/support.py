"""A memory on the test's Redis, and ways to fill it and look into it."""

from contextlib import AsyncExitStack

import pytest

from flowhand.llm.embeddings import Embedder
from flowhand.memory.history import Message
from flowhand.memory.memory import Memory
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor

HERE = Conversation("ann", "here")
THERE = Conversation("ann", "there")
OTHER_USER = Conversation("bob", "here")


@pytest.fixture
async def open_memory(store, settings):
    """Each call stands for another worker."""
    async with AsyncExitStack() as stack:

        async def opened(retention_days=30, embedder=None):
            memory = Memory(store, embedder or Embedder(settings), Redactor(), retention_days)
            return await stack.enter_async_context(memory)

        yield opened


@pytest.fixture
async def memory(open_memory):
    return await open_memory()


def messages(*texts):
    """The user and the assistant take turns."""
    return [
        Message(role=("user", "assistant")[at % 2], content=text, timestamp="2026-01-02T03:04:05.000Z")
        for at, text in enumerate(texts)
    ]


async def say(store, memory, conversation, *texts):
    await store.apply(memory.history.writes(conversation, messages(*texts)))


def contents(hits):
    return [hit.content for hit in hits]


async def everything(store):
    """Every key of the test's prefix, with all that it holds."""
    redis = store.redis
    readers = {
        b"stream": redis.xrange,
        b"hash": redis.hgetall,
        b"zset": lambda key: redis.zrange(key, 0, -1),
        b"string": redis.get,
    }
    keys = await redis.keys(f"{store.keys.prefix}:*")
    return {key.decode(): await readers[await redis.type(key)](key) for key in keys}
