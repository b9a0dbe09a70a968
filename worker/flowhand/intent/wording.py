"""Scores the intents by a message's cues and words, with weights learned from the examples.

It is logistic regression in plain Python, since a worker with embeddings off has no room for numpy.
"""

import math
import random
import re
from array import array
from collections.abc import Sequence
from itertools import combinations, pairwise
from operator import itemgetter
from typing import get_args
from zlib import crc32

from flowhand.intent.cues import Lexicon
from flowhand.intent.text import UNSPACED, is_question, tokens
from flowhand.protocol.events import Intent

INTENTS: tuple[Intent, ...] = get_args(Intent)

# Features are hashed into this many weights for each intent, which costs far less memory than their names.
_SLOTS = 2**17
_EPOCHS, _RATE = 10, 0.05
_DROPOUT = 0.4
_STEM = 4
# What a message lacks tells too: a question about nothing that the user owns is chat.
_FAMILIES = {
    "question": {"ask", "which", "why", "howto", "concept", "opinion"},
    "general": {"howto", "concept", "opinion", "social"},
    "order": {"build", "edit", "add", "make", "wish", "request"},
    "own": {"this", "mine", "state", "system"},
    "part": {"flow", "node", "field"},
    "task": {"trigger", "automatic", "act", "product", "device"},
}
_UNSPACED = re.compile(f"[{UNSPACED}]")


def features(text: str, lexicon: Lexicon) -> Sequence[int]:
    words = tokens(text)
    names = {"", "?" * is_question(text), *_cue_features(words, lexicon, is_question(text)), *_grams(words)}
    return array("I", sorted({crc32(name.encode()) % _SLOTS for name in names}))


def _cue_features(words: list[str], lexicon: Lexicon, question: bool) -> list[str]:
    hits = lexicon.find(words)
    order = [hit.cue for hit in hits] + ["ask"] * question
    present = sorted(set(order))
    # After a long preamble, the last clause holds the request.
    closing = [hit.cue for hit in hits if hit.clause == hits[-1].clause]
    families = [("-" if cues.isdisjoint(present) else "+") + name for name, cues in _FAMILIES.items()]
    return [
        "".join(families),
        *map("".join, combinations(families, 2)),
        # A cue is worth more than one word, and copies are how a feature is given more weight.
        *(f"{copy}#{cue}" for cue in present for copy in "1234"),
        *(f"${cue}" for cue in closing),
        *map("&".join, combinations(present, 2)),
        *map(">".join, pairwise(["^", *order, "$"])),
    ]


def _grams(words: list[str]) -> list[str]:
    grams: list[str] = []
    units = ["^"]
    for word in words:
        if _UNSPACED.match(word):
            grams += word
            units += word
        else:
            grams += (word, word[:_STEM] + "-", "-" + word[-3:])
            units.append(word)
    if words:  # Many languages mark an order or a question by how its first or last word ends.
        grams += (f"^-{words[0][-1:]}", f"^-{words[0][-2:]}", f"$-{words[-1][-2:]}")
    return grams + list(map(" ".join, pairwise([*units, "$"])))


class Weights:
    def __init__(self, examples: Sequence[tuple[Sequence[int], Intent]]) -> None:
        """Seeded, so that all workers of a pool learn the same weights."""
        self._rows = [array("f", bytes(4 * _SLOTS)) for _ in INTENTS]
        order, chance = list(examples), random.Random(0)
        for epoch in range(_EPOCHS):
            chance.shuffle(order)
            rate = _RATE * (1 - epoch / _EPOCHS)
            for slots, intent in order:
                # Hiding some features each time keeps an example from being explained by one rare word.
                self._learn([slot for slot in slots if chance.random() > _DROPOUT], intent, rate)

    def scores(self, slots: Sequence[int]) -> list[float]:
        """Log-odds, in the order of INTENTS."""
        pick = itemgetter(0, 0, *slots)
        return [sum(pick(row)[2:]) for row in self._rows]

    def _learn(self, slots: list[int], intent: Intent, rate: float) -> None:
        scores = self.scores(slots)
        best = max(scores)
        odds = [math.exp(score - best) for score in scores]
        total = sum(odds)
        for row, name, share in zip(self._rows, INTENTS, odds, strict=True):
            error = (name == intent) - share / total
            if abs(error) > 0.02:
                step = rate * error
                for slot in slots:
                    row[slot] += step
