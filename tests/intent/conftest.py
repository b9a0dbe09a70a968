import asyncio

import pytest

from flowhand.intent.planner import Planner
from flowhand.llm.embeddings import Embedder
from flowhand.settings import Settings


@pytest.fixture(scope="session")
def planner(locales):
    prepared = Planner(locales, Embedder(Settings(_env_file=None, embeddings="off")))
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(prepared.prepare())
    return prepared


@pytest.fixture
def plan(planner):
    def run(message, using=planner, **given):
        absent = {"language": None, "scenario": None, "previous_language": None, "literal": False}
        return using.plan(message, **absent | given)

    return run
