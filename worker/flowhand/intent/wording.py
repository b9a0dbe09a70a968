"""Scores the intents by a message's cues and words, with weights learned from the examples.

It is logistic regression in plain Python, since a worker with embeddings off has no room for numpy.
Cues and words learn apart and their scores add up. Learning together, the cues would explain every
example, and the words would have nothing to say about a message whose cues are missing or misleading.
"""

import math
import random
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, get_args
from zlib import crc32

from flowhand.intent.cues import Lexicon
from flowhand.intent.text import UNSPACED
from flowhand.protocol.events import Intent

INTENTS: tuple[Intent, ...] = get_args(Intent)

# Features are hashed into this many weights for each intent, which costs far less memory than their names.
_SLOTS, _CUE_SLOTS = 2**18, 2**15
# A weight is one byte, and this many make 1 in log-odds.
_UNIT = 40
# Cues and words largely tell the same, so their plain sum would be too sure.
_TRUST = 0.6
_EPOCHS = 10
_CUE_RATE, _CUE_DROPOUT = 0.025, 0.15
_WORD_RATE, _WORD_DROPOUT = 0.1, 0.4
_COUNT_WEIGHT, _COUNT_PRIOR = 0.12, 0.2
_STEM = 4
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Features(NamedTuple):
    cues: Sequence[int]
    words: Sequence[int]


def features(words: list[str], question: bool, language: str, lexicon: Lexicon) -> Features:
    return Features(
        _slots(_cue_features(words, language, lexicon, question), 0, _CUE_SLOTS),
        _slots(["", "?" * question, *_grams(words)], _CUE_SLOTS, _SLOTS - _CUE_SLOTS),
    )


def _slots(names: Iterable[str], first: int, count: int) -> Sequence[int]:
    return array("I", sorted({first + code % count for code in map(crc32, map(str.encode, names))}))


def _cue_features(words: list[str], language: str, lexicon: Lexicon, question: bool) -> list[str]:
    hits = lexicon.find(words)
    order = [hit.cue for hit in hits] + ["ask"] * question
    return [
        "",
        "?" * question,
        # What a cue means everywhere counts twice, and what it means in this language once.
        *(f"{where}#{cue}" for cue in set(order) for where in ("1", "2", language)),
        # After a long preamble, the last clause holds the request.
        *(f"${hit.cue}" for hit in hits if hit.clause == hits[-1].clause),
        *(f"^{hit.cue}" for hit in hits if hit.opens),
        *(f"{hit.cue}." for hit in hits if hit.closes),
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
            # Pieces of a word survive a typo, an inflection and a compound.
            spaced = f"<{word}>"
            grams += [spaced[at : at + _STEM] for at in range(len(word) - 1)]
            grams += (word, word[:_STEM] + "-")
            units.append(word)
    if words:  # Many languages mark an order or a question by how its first or last word ends.
        grams += (f"^-{words[0][-1:]}", f"^-{words[0][-2:]}", f"$-{words[-1][-2:]}")
    return grams + list(map(" ".join, pairwise([*units, "$"])))


class Weights:
    def __init__(self, packed: bytes | None = None) -> None:
        """`packed` is what `bytes` made of earlier weights."""
        whole = packed or bytes(len(INTENTS) * _SLOTS)
        self._rows = [array("b", whole[at : at + _SLOTS]) for at in range(0, len(whole), _SLOTS)]

    def __bytes__(self) -> bytes:
        return b"".join(self._rows)

    def scores(self, found: Features) -> list[float]:
        """Log-odds, in the order of INTENTS."""
        return [score * _TRUST for score in _scores(self._rows, [*found.cues, *found.words])]

    def taught(self, examples: Sequence[tuple[Features, Intent]]) -> "Weights":
        """These weights, trained further. Seeded, so that all workers of a pool learn the same."""
        rows = [array("f", row) for row in self._rows]
        _train(rows, [(found.cues, intent) for found, intent in examples], _CUE_RATE, _CUE_DROPOUT)
        words = [(found.words, intent) for found, intent in examples]
        _train(rows, words, _WORD_RATE, _WORD_DROPOUT)
        packed = array("b", bytes(self))
        if not any(packed):  # Further training would count the shipped examples a second time.
            _add_counts(rows, words)
        for slot in {slot for found, _ in examples for slots in found for slot in slots}:
            for place, row in enumerate(rows):
                packed[place * _SLOTS + slot] = max(-127, min(127, round(row[slot])))
        return Weights(packed.tobytes())


def _scores(rows: Iterable[Sequence[float]], slots: Sequence[int]) -> list[float]:
    pick = itemgetter(0, 0, *slots)  # It gives a tuple only for two places or more.
    return [sum(pick(row)[2:]) / _UNIT for row in rows]


def _train(
    rows: "list[array[float]]", examples: list[tuple[Sequence[int], Intent]], rate: float, dropout: float
) -> None:
    chance = random.Random(0)
    for epoch in range(_EPOCHS):
        chance.shuffle(examples)
        stride = rate * (1 - epoch / _EPOCHS) * _UNIT
        for every_slot, intent in examples:
            # Hiding some features each time keeps an example from being explained by one rare word.
            slots = [slot for slot in every_slot if chance.random() > dropout]
            scores = _scores(rows, slots)
            best = max(scores)
            odds = [math.exp(score - best) for score in scores]
            total = sum(odds)
            for row, name, share in zip(rows, INTENTS, odds, strict=True):
                error = (name == intent) - share / total
                if abs(error) > 0.02:
                    step = stride * error
                    for slot in slots:
                        row[slot] += step


def _add_counts(rows: "list[array[float]]", examples: list[tuple[Sequence[int], Intent]]) -> None:
    """Naive Bayes. Training ignores an example once it is explained, so alone it misses rare words."""
    counts = [Counter(slot for slots, own in examples if own == name for slot in slots) for name in INTENTS]
    seen = set().union(*counts)
    totals = [count.total() + _COUNT_PRIOR * len(seen) for count in counts]
    for slot in seen:
        logs = [
            math.log((one[slot] + _COUNT_PRIOR) / total) for one, total in zip(counts, totals, strict=True)
        ]
        for row, log in zip(rows, logs, strict=True):
            row[slot] += (log - sum(logs) / len(logs)) * _COUNT_WEIGHT * _UNIT
