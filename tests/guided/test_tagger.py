"""The shipped tagger, and the samples that it learned from."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from flowhand.errors import Failure
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.guided.choosing import candidates, choose
from flowhand.guided.marks import Marked, read_sample
from flowhand.guided.network import SHIPPED
from flowhand.guided.samples import digest, shipped_samples
from flowhand.guided.tagger import Tagger
from tests.benchmarks.tagger import BLUEPRINTS, as_marked, measure, setting_for
from tests.support.servers import CACHE


@pytest.fixture(scope="module")
def samples():
    return shipped_samples()


# What no request can say: these depend on what is set up.
OF_THE_SITE = ("asks source", "asks target", "asks server", "asks log", "asks notify")


@pytest.fixture(scope="module")
def tagger(embedding_model):
    return Tagger(CACHE)


def test_it_has_learned_the_samples_as_they_are(samples):
    with np.load(SHIPPED) as stored:
        assert stored["digest"] == digest(samples[0]), "run `make tagger`"
        kinds = set(stored["kinds"].tolist())
    with_samples = {key for key, blueprint in BLUEPRINTS.items() if blueprint.samples}
    assert kinds == with_samples | {"several", "none", "amend", "also", "other"}


@pytest.mark.parametrize("every", [40, pytest.param(3, marks=pytest.mark.slow)])
def test_nearly_all_samples_of_each_blueprint_build_as_they_are_marked(samples, every):
    requests = [each for each in samples[0][::every] if each.kind in BLUEPRINTS]
    outcomes = ((each.kind, as_marked(each)) for each in requests)
    unbuilt = Counter(kind for kind, found in outcomes if isinstance(found, str) and found not in OF_THE_SITE)
    counts = Counter(each.kind for each in requests)
    assert [kind for kind in unbuilt if unbuilt[kind] > 2 + 0.05 * counts[kind]] == []


@pytest.mark.parametrize("every", [48, pytest.param(8, marks=pytest.mark.slow)])
def test_it_reads_requests_that_it_has_not_learned(tagger, samples, every):
    counts = measure(tagger, samples[1][::every])
    assert counts["first three"] > 0.9 * counts["samples"] and counts["right"] > 0.7 * counts["requests"]


def test_an_operators_blueprint_is_found_by_its_samples_and_filled_in_order(tagger, tmp_path):
    guide = (Path(__file__).parents[2] / "docs/how-to/blueprints.md").read_text()
    (tmp_path / "stair_light.toml").write_text(guide.split("```toml")[1].split("```")[0])
    blueprints = Blueprints(tmp_path)

    def read(text):
        tagged = tagger.read(text)
        tried = candidates(tagged, blueprints, tagger.unlearned(text, blueprints))
        return choose(tagged, tried, blueprints, setting_for(Marked("", text)))[1][0]

    found = read("On cellar/key send 1 to cellar/lamp, after 5 minutes send FLASH as a warning, and then 0")
    sent = [found.blanks[name][0]["message"] for name in ("then", "warning", "else")]
    assert (found.blueprint, sent) == ("stair_light", ["1", "FLASH", "0"])
    other = "When hall/button is pressed, send ON to hall/light, and OFF after 3 minutes"
    assert read(other).blueprint != "stair_light"


def test_a_long_request_is_refused_at_once(tagger):
    with pytest.raises(Failure, match="too_long"):
        tagger.read("send a to b/c " * 100_000)


@pytest.mark.parametrize("text", ["", "\ud800 a/b", '{"a": "', "/ + # //"])
def test_any_text_can_be_marked(tagger, text):
    assert {each.text for each in tagger.read(text).as_kind("threshold", draws=3)} == {text}


def test_a_wrong_mark_is_named():
    with pytest.raises(ValueError, match=r"\[9\|whenever gt a\] is no mark"):
        read_sample("threshold: over [9|whenever gt a]")
