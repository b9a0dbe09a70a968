"""Scores the intents by a message's embedding."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flowhand.intent.wording import INTENTS
from flowhand.protocol.events import Intent

_RIDGE = 3.0
# Turns the regression's output, which runs from about 0 to 1, into log-odds beside those of the wording.
_WEIGHT = 7.0
_NEIGHBOURS, _ALIKE = 3, 0.9


class Meaning:
    def __init__(self, vectors: NDArray[np.float32], intents: Sequence[Intent]) -> None:
        """Fits a ridge regression from the examples' vectors to their intents."""
        self._vectors, self._intents = vectors, list(intents)
        targets = np.eye(len(INTENTS), dtype=np.float32)[[INTENTS.index(intent) for intent in intents]]
        self._mean = vectors.mean(axis=0)
        centred = vectors - self._mean
        spread = centred.T @ centred
        # In proportion to the spread, as some providers' vectors all lie close together.
        spread += np.eye(len(spread), dtype=np.float32) * (_RIDGE * np.trace(spread) / len(vectors) + 1e-6)
        self._weights = np.linalg.solve(spread, centred.T @ (targets - targets.mean(axis=0))) * _WEIGHT

    def fits(self, vector: NDArray[np.float32]) -> bool:
        """False when the server behind a model's name now gives vectors of another size."""
        return bool(vector.shape == self._mean.shape)

    def scores(self, vector: NDArray[np.float32]) -> list[float]:
        scores: list[float] = ((vector - self._mean) @ self._weights).tolist()
        return scores

    def alike(self, vector: NDArray[np.float32]) -> Intent | None:
        """The intent of the nearest examples, if one is very near and they agree."""
        similarity = self._vectors @ vector
        nearest = np.argsort(similarity)[-_NEIGHBOURS:]
        intents = {self._intents[index] for index in nearest}
        return intents.pop() if len(intents) == 1 and similarity[nearest[-1]] >= _ALIKE else None
