"""The tagger's network: the lower layers of the default embedding model, adapted, and what reads them.

`training.py` makes `tagger.npz` with PyTorch. It holds only what differs from the embedding model.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from flowhand.guided.marks import DETAILS, FLAGS, PARTS
from flowhand.guided.words import SETTINGS, SHAPES, Word
from flowhand.llm.local_embeddings import END, START, LocalEmbeddings, Matrix, gelu

SHIPPED = Path(__file__).with_name("tagger.npz")
# What a mark may be to another: about it, subtracting it, or in the same case.
LINKS = ("links", "versus", "cases")
LINK_SIZE = 64
FARTHEST = 12


def tokens_of(words: Sequence[Word]) -> list[tuple[int, int, int]]:
    """Each token with its look, and the word that it belongs to. A look is a shape in a setting."""
    inner = [
        (piece, 1 + SHAPES.index(word.shape) * len(SETTINGS) + SETTINGS.index(word.setting), at)
        for at, word in enumerate(words)
        for piece in word.pieces
    ]
    return [(START, 0, -1), *inner, (END, 0, -1)]


class Network(LocalEmbeddings):
    def __init__(self, cache_dir: Path, path: Path = SHIPPED) -> None:
        super().__init__(cache_dir)
        with np.load(path) as stored:
            self.kinds: list[str] = stored["kinds"].tolist()
            self._layers = int(stored["layers"])
            numbers = (name for name in stored.files if stored[name].dtype == np.float16)
            self._weights |= {name: stored[name].astype(np.float32) for name in numbers}

    def read(self, words: Sequence[Word]) -> Matrix:
        """A row for each word."""
        tokens, looks, owners = map(list, zip(*tokens_of(words), strict=True))
        states = self._input([tokens], self._weights["looks"][looks])
        for layer in range(self._layers):
            states = self._layer(f"encoder.layer.{layer}", states, [slice(None)])
        return np.stack([states[np.equal(owners, at)].mean(axis=0) for at in range(len(words))])

    def kind(self, words: Matrix) -> tuple[Matrix, Matrix]:
        """The logarithms of each kind's probability, and each flag's probability."""
        hidden = gelu(self._linear("whole.hidden", words))
        scores = self._linear("whole.out", np.concatenate([hidden.mean(axis=0), hidden.max(axis=0)]))
        return _log_shares(scores[len(FLAGS) :]), _probability(scores[: len(FLAGS)])

    def labels(self, words: Matrix, kind: str | None) -> tuple[Matrix, Matrix, Matrix]:
        """For each word, logarithms for its part and its detail, and the probability that it opens a mark."""
        given = self._weights["given"][self.kinds.index(kind) if kind else -1]
        scores = self._linear("word.out", gelu(self._linear("word.hidden", words) + given))
        parts, details, opens = np.split(scores, [len(PARTS), len(PARTS) + len(DETAILS)], axis=1)
        return _log_shares(parts), _log_shares(details), _probability(opens[:, 0])

    def links(self, marks: Matrix, parts: Sequence[int]) -> Matrix:
        """For each of `LINKS`, the probability from each mark to each other."""
        hidden = gelu(self._linear("link.hidden", marks) + self._weights["part"][list(parts)])
        first, second = (
            self._linear(f"link.{end}", hidden).reshape(len(marks), len(LINKS), -1).swapaxes(0, 1)
            for end in ("first", "second")
        )
        places = np.arange(len(marks))
        apart = np.clip(places[None] - places[:, None], -FARTHEST, FARTHEST) + FARTHEST
        near = self._linear("link.near", hidden).reshape(len(marks), len(LINKS), -1).swapaxes(0, 1)
        scores = first @ second.swapaxes(1, 2) * LINK_SIZE**-0.5
        return _probability(scores + np.take_along_axis(near, apart[None], axis=2))

    def _linear(self, name: str, states: Matrix) -> Matrix:
        plain = super()._linear(name, states)
        if (down := self._weights.get(f"{name}.down")) is None:
            return plain
        return plain + states @ down.T @ self._weights[f"{name}.up"].T


def _log_shares(scores: Matrix) -> Matrix:
    shares: Matrix = scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)
    return shares


def _probability(scores: Matrix) -> Matrix:
    return np.exp(-np.logaddexp(0, -scores), dtype=np.float32)
