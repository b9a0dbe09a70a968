"""How much of what recall adds to a prompt bears on the question: python -m tests.benchmarks.recall

The conversations are in tests/memory/conversations. Each question opens a new conversation of its user.
`--misses` lists what went wrong in the tuning part.
"""

import asyncio
import sys
import tempfile

from flowhand.llm.embeddings import Embedder
from flowhand.memory.memory import Memory
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store
from tests.memory.relevance import measure
from tests.support.servers import CACHE, Redis


async def main(url):
    print("| Embeddings | Part | Precision | Recall | Unrelated questions that get anything |")
    print("|---|---|---|---|---|")
    for embeddings in ("off", "local"):
        settings = Settings(redis_url=url, key_prefix=embeddings, embeddings=embeddings, cache_dir=CACHE)
        await (embedder := Embedder(settings)).load()
        async with Store(settings) as store, Memory(store, embedder, Redactor(), 30) as memory:
            for part in ("tuning", "held_out"):
                score = await measure(store, memory, part)
                print(f"| {embeddings} | {part} | {score} |")
                if part == "tuning" and "--misses" in sys.argv:
                    print(*score.misses, sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Redis(folder) as server:
        asyncio.run(main(server.url))
