from pathlib import Path

import numpy as np
import pytest

from flowhand.intent.planner import Planner
from flowhand.intent.reader import examples
from flowhand.intent.text import prose, tokens
from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.settings import Settings
from tests.benchmarks import intent as measure

SAMPLE = Path(__file__).parents[3] / "shared" / "intent-sample.jsonl"


@pytest.fixture(params=["off", "local"])
async def embedder(request):
    loaded = Embedder(Settings(embeddings=request.param))
    await loaded.load()
    if request.param == "local" and not loaded.ready:
        pytest.skip("the embedding model cannot be downloaded")
    return loaded


def assert_on_target(results):
    assert measure.accuracy(results) >= 0.85
    assert measure.create_f1(results) >= 0.85
    assert min(map(measure.accuracy, measure.by_language(results).values())) >= 0.75
    assert measure.language_accuracy(results) >= 0.95


async def test_on_the_held_out_messages(locales, embedder):
    assert_on_target(await measure.predict(locales, embedder, measure.read_labelled(measure.HELD_OUT)))


def test_no_held_out_message_is_an_example(locales):
    known = {tuple(tokens(text)) for locale in locales for text, _ in examples(locale)}
    held_out = [row["text"] for row in measure.read_labelled(measure.HELD_OUT)]
    assert [text for text in held_out if tuple(tokens(prose(text))) in known] == []


@pytest.mark.skipif(not SAMPLE.exists(), reason="no labelled sample beside the repository")
async def test_on_the_sample(locales, embedder):
    assert_on_target(await measure.predict(locales, embedder, measure.read_labelled(SAMPLE)))


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_by_cross_validation(embedder):
    assert_on_target(await measure.cross_validate(embedder))


class OtherModel:
    name, ready, down, embedded = "openai:other", True, False, 0

    def __init__(self, cache_dir):
        self.cache_dir = cache_dir

    async def embed(self, texts):
        if self.down:
            raise EmbeddingsUnavailable
        self.embedded += len(texts)
        return np.array([[len(text), 1] for text in texts], np.float32)


async def test_another_models_vectors_are_computed_once_and_rules_stand_in_when_it_fails(
    locales, plan, tmp_path
):
    model = OtherModel(tmp_path)
    planner = Planner(locales, model)
    await planner.prepare()
    assert model.embedded > 2000
    model.embedded = 0
    await planner.prepare()
    assert model.embedded == 0

    unclear = "the thing in the shed"
    await plan(unclear, planner)
    assert model.embedded == 1
    model.down = True
    assert await plan(unclear, planner) == await plan(unclear)
