import contextlib

import pytest

from flowhand.llm import models
from flowhand.llm.addresses import URL_VARIABLES
from tests.support.provider_asking import KEY, asking
from tests.support.provider_wires import WIRES


@pytest.fixture(autouse=True)
def _no_addresses_from_outside(monkeypatch):
    for names in URL_VARIABLES.values():
        for name in names:
            monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(models, "_FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def wire():
    return WIRES["openai"]


@pytest.fixture
async def connect(model, wire):
    """`await connect(max_tokens=5)` gives an `Asker` for the scripted server."""
    async with contextlib.AsyncExitStack() as stack:

        async def connect(**settings):
            own = {"model": f"{wire.name}:{wire.model}", "model_base_url": model.url}
            return await stack.enter_async_context(
                asking(**own | {f"{wire.name.upper()}_API_KEY": KEY} | settings)
            )

        yield connect


@pytest.fixture
async def ask(connect):
    return await connect()
