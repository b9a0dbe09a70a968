"""Vectors of numbered entries. This module imports numpy, so it is imported once embeddings are ready."""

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

    def add(self, entries: list[int], packed: list[bytes]) -> None:
        end = self._used + len(entries)
        if end > len(self._rows):
            rows = end + end // 4
            self._rows = np.resize(self._rows, (rows, self.dimensions))
            self._entries = np.resize(self._entries, rows)
        self._rows[self._used : end] = np.frombuffer(b"".join(packed), "<f2").reshape(-1, self.dimensions)
        self._entries[self._used : end] = entries
        self._used = end

    def match(self, query: Vector, floor: float, also: set[int]) -> dict[int, float]:
        """The similarity of each entry that reaches `floor` or is in `also`."""
        scores, entries = self._rows[: self._used] @ query, self._entries[: self._used]
        chosen = (scores >= floor) | np.isin(entries, list(also))
        return dict(zip(entries[chosen].tolist(), scores[chosen].clip(0, 1).tolist(), strict=True))
