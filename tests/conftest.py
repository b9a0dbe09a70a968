"""Servers last for the session. Each test has prefixes of its own, so tests never see each other."""

import contextlib
import os
import uuid

import pytest
from hypothesis import settings as hypothesis_settings

from flowhand.locales.catalogue import Locales
from flowhand.settings import Settings, variable_name
from flowhand.store.client import Store
from tests.support.model import ScriptedModel
from tests.support.servers import CACHE, Mosquitto, Redis
from tests.support.worker import Pool, User

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """Keep the developer's keys, `.env` and running stack out of the tests."""
    for name in {variable_name(field) for field in Settings.model_fields} & set(os.environ):
        monkeypatch.delenv(name)
    monkeypatch.setenv("FLOWHAND_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("FLOWHAND_CACHE_DIR", str(CACHE))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("mosquitto")) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="session")
def locales():
    return Locales()


@pytest.fixture
def settings(broker, redis_server):
    """Change it with `settings.model_copy(update=...)`."""
    prefix = f"t{uuid.uuid4().hex[:10]}"
    return Settings(
        mqtt_url=broker.url,
        redis_url=redis_server.url,
        topic_prefix=prefix,
        key_prefix=prefix,
        embeddings="off",
    )


@pytest.fixture
async def store(settings):
    async with Store(settings) as opened:
        yield opened


@pytest.fixture
async def model():
    async with ScriptedModel() as server:
        yield server


@pytest.fixture
async def user(settings):
    async with User(settings) as connected:
        yield connected


@pytest.fixture
def pool(settings, model, user, tmp_path):
    """`await pool.start(lease_seconds=1)` starts a worker process on the scripted model."""
    with contextlib.closing(Pool(settings, model, user, tmp_path)) as workers:
        yield workers
