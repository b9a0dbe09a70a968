"""Trains the tagger on the sample requests, and writes `tagger.npz`. `make tagger` runs it."""

import argparse
import multiprocessing
import random
import time
from pathlib import Path

import numpy as np
import torch

from flowhand.guided.learner import Example, Learner
from flowhand.guided.marks import Marked
from flowhand.guided.network import SHIPPED
from flowhand.guided.samples import digest, shipped_samples, varied
from flowhand.guided.words import Splitter
from flowhand.llm.local_embeddings import WEIGHTS, download, map_tensors
from flowhand.settings import Settings

_BATCH_TOKENS = 1000


def _batches(examples: list[Example], chance: random.Random) -> list[list[Example]]:
    """Requests of about one length go together, so that little is padding."""
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda each: len(each.tokens) + chance.random() * 3):
        if len(batches[-1]) * len(example.tokens) > _BATCH_TOKENS or len(batches[-1]) == 32:
            batches.append([])
        batches[-1].append(example)
    chance.shuffle(batches)
    return batches


def train(learner: Learner, samples: list[Marked], splitter: Splitter, epochs: int, rate: float) -> None:
    chance, began = random.Random(0), time.monotonic()
    optimiser = torch.optim.AdamW(learner.learned.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
    for epoch in range(epochs):
        batches = _batches([Example.of(each, splitter) for each in varied(samples, chance)], chance)
        total = np.zeros(3)
        for at, batch in enumerate(batches):
            done = (epoch + (at + 1) / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = rate * min(done / 0.02, 1.01 - done)
            losses = learner.losses(batch)
            torch.stack(losses).sum().backward()
            torch.nn.utils.clip_grad_norm_(learner.learned.values(), 5)
            optimiser.step()
            optimiser.zero_grad()
            total += [each.item() for each in losses]
        mean, seconds = (total / len(batches)).round(3), time.monotonic() - began
        print(f"epoch {epoch + 1}: losses {mean}, {seconds:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make tagger", description=__doc__)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--layers", type=int, default=10)
    parser.add_argument("--rate", type=float, default=1.5e-3)
    parser.add_argument("--resume", action="store_true", help="go on from the weights that are there")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.set_num_threads(1)
    files, (samples, _) = download(Settings().cache_dir), shipped_samples()
    learner = Learner(map_tensors(files / WEIGHTS), sorted({each.kind for each in samples}), arguments.layers)
    if arguments.resume:
        learner.resume(dict(np.load(arguments.out)))
    # Two processes that step the same weights are half as fast again as one with two threads.
    for each in learner.learned.values():
        each.share_memory_()
    ours, theirs = (
        (learner, samples[at::2], Splitter(files), arguments.epochs, arguments.rate) for at in (0, 1)
    )
    other = multiprocessing.get_context("fork").Process(target=train, args=theirs, daemon=True)
    other.start()
    train(*ours)
    other.join()
    if other.exitcode:
        raise SystemExit(other.exitcode)
    np.savez_compressed(arguments.out, digest=np.array(digest(samples)), **learner.exported())


if __name__ == "__main__":
    main()
