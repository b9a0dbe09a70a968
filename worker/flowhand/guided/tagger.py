"""Marks a request: which blueprint it asks for, and which of its words are which part."""

import math
import random
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from flowhand.errors import Failure
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.sketch.addresses import Mentions
from flowhand.guided.marking import Draw, Marking
from flowhand.guided.marks import FLAGS, Marked, unmarked
from flowhand.guided.network import SHIPPED, Network
from flowhand.guided.words import Splitter, Word
from flowhand.llm.local_embeddings import LocalEmbeddings, Matrix, folder

MOST_WORDS = 300
_MOST_TOKENS = 510
_ENOUGH = 0.97
_LITERALS = ("number", "time")
# At this cosine to one of its samples, an operator's blueprint is as likely meant as not.
_LIKENESS, _LIKENESS_SPREAD = 0.74, 0.03


class Tagged:
    """One request after the network has read it. Marking it as one kind or another then costs little."""

    def __init__(self, network: Network, text: str, words: Sequence[Word]) -> None:
        self._network, self.text, self._words = network, text, words
        self._states = network.read(words)
        kinds, flags = network.kind(self._states)
        # The likeliest first.
        self.kinds = {network.kinds[at]: float(np.exp(kinds[at])) for at in np.argsort(-kinds)}
        self._flags: dict[str, float] = dict(zip(FLAGS, flags.tolist(), strict=True))

    def as_kind(self, kind: str, roles: frozenset[str] | None = None, draws: int = 0) -> dict[Marked, float]:
        """The likeliest way to mark it, then others, with their probabilities. The same at each call."""
        marking = Marking(self._network, self.text, self._words, self._states, kind, roles)
        found: dict[Marked, float] = {}
        for draw in map(Draw, [None, *[random.Random(0)] * draws]):
            marks = marking.marks(draw)
            flags = frozenset(flag for flag, chance in self._flags.items() if draw.yes(chance))
            found.setdefault(Marked(kind, self.text, marks, flags), draw.probability)
            if sum(found.values()) > _ENOUGH:
                break
        return found

    def unmarked(self, marked: Marked) -> list[str]:
        """The request's numbers and times that are in no mark. A sample payload's do not count."""
        words = (word for word in self._words if word.shape in _LITERALS and word.setting == "prose")
        left = (
            word for word in words if not any(mark.start <= word.start < mark.end for mark in marked.marks)
        )
        texts = dict.fromkeys(self.text[word.start : word.end] for word in left)
        return [text for text in texts if all(text not in mark.text for mark in marked.marks)]


class Tagger:
    def __init__(self, cache_dir: Path, path: Path = SHIPPED) -> None:
        self._network, self._splitter = Network(cache_dir, path), Splitter(folder(cache_dir))
        self._meanings = LocalEmbeddings(cache_dir)
        self._vector = lru_cache(512)(self._meaning)
        # The router and the handler ask about the same message.
        self.read = lru_cache(8)(self._read)

    def _read(self, text: str) -> Tagged:
        words = self._splitter.split(text[: MOST_WORDS * 20]) or self._splitter.split(".")
        if len(words) > MOST_WORDS or sum(len(word.pieces) for word in words) > _MOST_TOKENS:
            raise Failure("too_large", "guided.too_long", limit=MOST_WORDS)
        return Tagged(self._network, text, words)

    def unlearned(self, text: str, blueprints: Mapping[str, Blueprint]) -> dict[str, float]:
        """How likely each of an operator's blueprints is meant, by its nearest sample in meaning."""
        chances = {}
        for key in (key for key in blueprints if key not in self._network.kinds):
            samples = (unmarked(each) for each in blueprints[key].samples)
            if likeness := max(
                (float(self._vector(each) @ self._vector(text)) for each in samples), default=0
            ):
                chances[key] = 1 / (1 + math.exp((_LIKENESS - likeness) / _LIKENESS_SPREAD))
        return chances

    def _meaning(self, text: str) -> Matrix:
        vector = np.array(self._meanings.embed_query(Mentions.of(text).blanked(text)), np.float32)
        vector /= np.sqrt(vector @ vector)
        return vector
