"""Times search and recall on a real Redis: python -m tests.benchmarks.memory

Messages are drawn from 20,000 made-up words by Zipf's law: 10 words for a question and 40 for an answer.
"""

import asyncio
import itertools
import random
import statistics
import tempfile
import time

from flowhand.llm.embeddings import Embedder
from flowhand.memory.memory import Memory
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store
from tests.memory.support import say
from tests.support.servers import CACHE, Redis

DICE = random.Random(1)
WORDS = ["".join(DICE.choices("abcdefghiklmnoprstuvw", k=DICE.randint(3, 9))) for _ in range(20_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def text(words):
    return " ".join(DICE.choices(WORDS, cum_weights=ZIPF, k=words))


class Prefilled:
    """Gives entries real vectors of 50 texts in turn, to spare embedding thousands. Queries use the model."""

    ready = True

    def __init__(self, name, vectors):
        self.name, self.vectors = name, vectors

    async def embed(self, texts):
        return self.vectors[DICE.choices(range(len(self.vectors)), k=len(texts))]


async def fill(store, memory, users, messages):
    for user, session in itertools.product(users, range(messages // len(users) // 100)):
        texts = [text((10, 40)[at % 2]) for at in range(100)]
        await say(store, memory, Conversation(user, str(session)), *texts)


async def timed(work):
    """Milliseconds on the clock and of this process's CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    await work
    return (time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000


def report(title, times):
    clock, cpu = zip(*times, strict=True)
    median, used = statistics.median(clock), statistics.median(cpu)
    slow = sorted(clock)[int(len(clock) * 0.95)]
    print(f"{title:58} median {median:7.2f} ms  p95 {slow:7.2f}  CPU {used:7.2f}")


async def search(store, embedder, title):
    conversation, cold = Conversation("searcher"), []
    for _ in range(3):
        async with Memory(store, embedder, Redactor(), 30) as memory:
            cold.append(await timed(memory.search(conversation, text(6), 10)))
    report(f"search, 10,000 entries, {title}, cold", cold)
    async with Memory(store, embedder, Redactor(), 30) as memory:
        await memory.search(conversation, text(6), 10)
        warm = [await timed(memory.search(conversation, text(6), 10)) for _ in range(100)]
    report(f"search, 10,000 entries, {title}, warm", warm)


async def recall(store, embedder, users, messages):
    async with Memory(store, embedder, Redactor(), 30) as memory:
        names = [f"{users}-{messages}-{number}" for number in range(users)]
        await fill(store, memory, names, messages)
        for name in names:
            await memory.search(Conversation(name), "warm", 1)
        times = []
        for name in itertools.islice(itertools.cycle(names), 400):
            conversation, question = Conversation(name, "live"), text(10)
            task = memory.recall(conversation, question, conversation_only=False)
            times.append(await timed(task))
            await say(store, memory, conversation, question, text(40))
        report(f"recall, {messages:,} messages of {users:,} users", times)
        print(f"  indexes: {memory._indexes.word_bytes / 2**20:.1f} MB")


async def main(url):
    settings = Settings(redis_url=url, embeddings="off", cache_dir=CACHE)
    off, local = Embedder(settings), Embedder(settings.model_copy(update={"embeddings": "local"}))
    async with Store(settings) as store:
        await fill(store, Memory(store, off, Redactor(), 30), ["searcher"], 10_000)
        await search(store, off, "words")
        for users, messages in [(1, 0), (1, 10_000), (1, 100_000), (100, 50_000), (200, 100_000)]:
            await recall(store, off, users, messages)
        await local.load()
        if local.ready:
            prefilled = Prefilled(local.name, await local.embed([text(20) for _ in range(50)]))
            async with Memory(store, prefilled, Redactor(), 30) as memory:
                await memory._finder.embed_new(Conversation("searcher"), only=False)
            await search(store, local, "words and meaning")
            report(
                "  of which embedding the query", [await timed(local.embed([text(6)])) for _ in range(100)]
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Redis(folder) as server:
        asyncio.run(main(server.url))
