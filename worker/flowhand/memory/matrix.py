"""Vectors of numbered entries. This module imports numpy, so it is imported once embeddings are ready."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

_MAX_BYTES = 64 * 2**20


def pack(vector: Vector) -> bytes:
    return vector.astype("<f2").tobytes()


class Matrix:
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.capacity = _MAX_BYTES // (4 * dimensions)
        self._rows = np.empty((0, dimensions), np.float32)
        self._entries = np.empty(0, np.int32)
        self._used = 0

    @property
    def size(self) -> int:
        return self._rows.nbytes

    @property
    def overfull(self) -> bool:
        return self._used > self.capacity * 1.25

    def add(self, entries: list[int], packed: list[bytes]) -> None:
        end = self._used + len(entries)
        if end > len(self._rows):
            rows = end + end // 4
            self._rows = np.resize(self._rows, (rows, self.dimensions))
            self._entries = np.resize(self._entries, rows)
        self._rows[self._used : end] = np.frombuffer(b"".join(packed), "<f2").reshape(-1, self.dimensions)
        self._entries[self._used : end] = entries
        self._used = end

    def blend(
        self, query: Vector, floor: float, words: Mapping[int, float], entries: int
    ) -> Iterator[tuple[int, float]]:
        """Entries that are in `words` or reach a similarity of `floor`, by the mean of both scores."""
        by_words = np.zeros(entries, np.float32)
        by_words[list(words)] = list(words.values())
        # An entry that is not embedded yet keeps its score for words.
        by_meaning = by_words.copy()
        by_meaning[self._entries[: self._used]] = (self._rows[: self._used] @ query).clip(0, 1)
        scores = (by_words + by_meaning) / 2
        found = np.flatnonzero((by_words > 0) | (by_meaning >= floor))[::-1]
        return (
            (int(entry), float(scores[entry])) for entry in found[np.argsort(-scores[found], kind="stable")]
        )
