"""Accuracy and cost of intent and language detection: `python -m tests.benchmarks.intent [FILE.jsonl]`.

It cross-validates on the shipped examples, then tests on the held-out messages and on FILE, whose lines have
text, language and intent. No message is given its language.
"""

import asyncio
import json
import os
import sys
import time
import tracemalloc
from collections import Counter
from dataclasses import replace
from pathlib import Path

from flowhand.intent.learned import Learned
from flowhand.intent.planner import Planner
from flowhand.llm.embeddings import Embedder
from flowhand.locales.catalogue import Locales
from flowhand.settings import Settings

FOLDS = 5
# Only ever measured: no example, cue or constant may be chosen by looking at these.
HELD_OUT = Path(__file__).parents[1] / "intent" / "held_out.jsonl"


class LocalesWithout(Locales):
    """The shipped locales, less every fifth example."""

    def __init__(self, fold):
        super().__init__()
        self.held_out = []
        for locale in list(self):
            kept = {}
            for intent, texts in locale.intent.examples.items():
                kept[intent] = tuple(text for place, text in enumerate(texts) if place % FOLDS != fold)
                self.held_out += [
                    {"text": text, "language": locale.tag, "intent": intent} for text in texts[fold::FOLDS]
                ]
            intent_file = locale.intent.model_copy(update={"examples": kept})
            self._locales[locale.tag] = replace(locale, intent=intent_file)


class ShippedVectors:
    """The local model for messages that are examples, whose vectors need not be computed again."""

    def __init__(self, embedder):
        from flowhand.intent import vectors  # Not before `main` has limited numpy's threads.

        self.name, self.ready, self.cache_dir = embedder.name, embedder.ready, embedder.cache_dir
        self._rows, self._key = vectors.read(vectors.SHIPPED), vectors.key

    async def embed(self, texts):
        rows = (self._rows[self._key(self.name, text)].astype("float32") for text in texts)
        return [row / (row @ row) ** 0.5 for row in rows]


def read_labelled(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


async def plan(planner, text):
    return await planner.plan(text, language=None, scenario=None, previous_language=None, literal=False)


async def predict(locales, embedder, rows, known=None):
    planner = Planner(locales, embedder, known)
    await planner.prepare()
    return [(row, await plan(planner, row["text"])) for row in rows]


async def cross_validate(embedder):
    """Each fold learns from nothing, since the shipped weights have seen every example."""
    results = []
    for locales in map(LocalesWithout, range(FOLDS)):
        results += await predict(locales, ShippedVectors(embedder), locales.held_out, Learned())
    return results


def accuracy(results):
    return sum(row["intent"] == plan.intent for row, plan in results) / len(results)


def create_f1(results):
    pairs = [(row["intent"] == "create_flow", plan.intent == "create_flow") for row, plan in results]
    return 2 * pairs.count((True, True)) / max(sum(map(sum, pairs)), 1)


def language_accuracy(results):
    right = [plan.locale.tag == row["language"] and plan.answer_language is None for row, plan in results]
    return sum(right) / len(right)


def by_language(results):
    tags = dict.fromkeys(row["language"] for row, _ in results)
    return {tag: [result for result in results if result[0]["language"] == tag] for tag in tags}


def report(title, results):
    print(f"{title}, {len(results)} messages")
    print(f"  intent {accuracy(results):.1%}, create_flow F1 {create_f1(results):.3f}")
    print("    " + ", ".join(f"{tag} {accuracy(own):.0%}" for tag, own in by_language(results).items()))
    for stage, count in Counter(plan.stage for _, plan in results).most_common():
        print(f"    {stage}: {count}, {accuracy([r for r in results if r[1].stage == stage]):.1%} right")
    print(f"  language {language_accuracy(results):.1%}")
    print("    " + ", ".join(f"{t} {language_accuracy(own):.0%}" for t, own in by_language(results).items()))


async def cost(embedder):
    locales = Locales()
    planner = Planner(locales, embedder)
    print(f"Embeddings {embedder.name}: cost")
    start = time.process_time()
    await planner.prepare()
    print(f"  start-up {time.process_time() - start:.1f} s of CPU")
    for locale in locales:  # A language's cues are indexed at its first message.
        await plan(planner, locale.intent.examples["query"][0])
    pasted = "why does this fail? " + json.dumps([{"id": f"n{n}", "type": "debug"} for n in range(300)])
    for name, texts in (
        ("message", [row["text"] for row in read_labelled(HELD_OUT)]),
        (
            "10,000 characters of prose",
            [f"{n} the pump stops, then it starts again. " * 250 for n in range(20)],
        ),
        ("10,000 characters of JSON", [pasted] * 20),
    ):
        start = time.process_time()
        for text in texts:
            await plan(planner, text)
        print(f"  {name}: {(time.process_time() - start) / len(texts) * 1000:.2f} ms of CPU")
    tracemalloc.start()
    await (planner := Planner(locales, embedder)).prepare()
    print(
        "  memory {:.1f} MB, {:.1f} at its peak".format(*(n / 1e6 for n in tracemalloc.get_traced_memory()))
    )
    tracemalloc.stop()


async def main(files):
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As in a worker.
    for mode in ("off", "local"):
        embedder = Embedder(Settings(embeddings=mode))
        await embedder.load()
        if mode != "off" and not embedder.ready:
            sys.exit("The embedding model is unavailable.")
        await cost(embedder)
        report(f"Embeddings {mode}: cross-validation", await cross_validate(embedder))
        for file in (HELD_OUT, *files):
            report(f"Embeddings {mode}: {file.name}", await predict(Locales(), embedder, read_labelled(file)))


if __name__ == "__main__":
    asyncio.run(main([Path(name) for name in sys.argv[1:]]))
