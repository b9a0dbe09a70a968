"""The two binary files of `intent/` are current. `make intent` rebuilds them."""

import numpy as np
import pytest

from flowhand.default_models import EMBEDDING_MODEL
from flowhand.intent import learned, vectors
from flowhand.intent.reader import Reader, examples
from flowhand.llm.embeddings import Embedder
from flowhand.settings import Settings

STALE = "run make intent"


def test_the_weights_are_of_today_s_locales(locales):
    assert Reader(list(locales)).learned.profiles.keys() == learned.shipped().profiles.keys(), STALE


def test_the_vectors_are_of_today_s_examples(locales):
    wanted = {vectors.key(EMBEDDING_MODEL, text) for locale in locales for text, _ in examples(locale)}
    assert wanted == vectors.read(vectors.SHIPPED).keys(), STALE


@pytest.mark.slow
def test_today_s_code_learns_the_same_weights(locales):
    fresh, shipped = Reader(list(locales), learned.Learned()).learned, learned.shipped()
    is_same = bytes(fresh.weights) == bytes(shipped.weights) and fresh.profiles == shipped.profiles
    assert is_same, STALE


@pytest.mark.slow
async def test_today_s_code_computes_the_same_vectors(locales):
    embedder = Embedder(Settings(embeddings="local"))
    await embedder.load()
    if not embedder.ready:
        pytest.skip("the embedding model cannot be downloaded")
    texts = [text for locale in locales for text, _ in examples(locale)[::100]]
    cosines = np.sum(await embedder.embed(texts) * await vectors.example_vectors(embedder, texts), axis=1)
    assert cosines.min() > 0.999, f"delete {vectors.SHIPPED.name}, and {STALE}"
