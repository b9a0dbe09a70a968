"""Servers last for the session. Each test has prefixes of its own, so tests never see each other."""

import contextlib
import os
import subprocess
import sys

import pytest
import pytest_asyncio
from hypothesis import settings as hypothesis_settings

from flowhand.llm import local_embeddings
from flowhand.locales.catalogue import Locales
from flowhand.settings import Settings, variable_name
from flowhand.store.client import Store
from tests.support.model import ScriptedModel
from tests.support.servers import CACHE, Mosquitto, Redis
from tests.support.worker import Pool, User, own_settings, site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Keep the developer's keys, `.env` and running stack out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in {variable_name(field) for field in Settings.model_fields} & set(os.environ):
            patch.delenv(name)
        patch.setenv("FLOWHAND_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("FLOWHAND_CACHE_DIR", str(CACHE))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(autouse=True)
def _own_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("FLOWHAND_DATA_DIR", str(tmp_path / "data"))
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


@pytest.fixture(scope="session")
def embedding_model():
    """Its folder. The tagger stands on it too."""
    subprocess.run([sys.executable, "-m", local_embeddings.__name__, CACHE], check=False, capture_output=True)
    if not local_embeddings.is_cached(CACHE):
        pytest.skip("the embedding model cannot be downloaded")
    return local_embeddings.folder(CACHE)


@pytest.fixture
def settings(broker, redis_server):
    """Change it with `settings.model_copy(update=...)`."""
    return own_settings(broker, redis_server)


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


@pytest.fixture(scope="module")
def worker_settings():
    """Override it in a module to configure the worker of `shared`."""
    return {}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _site(broker, redis_server, tmp_path_factory, worker_settings):
    async with site(broker, redis_server, tmp_path_factory.mktemp("site"), **worker_settings) as running:
        yield running


@pytest.fixture(scope="module")
def shared_gateway(_site, tmp_path_factory, worker_settings):
    """In front of the worker of `shared`, with the same settings."""
    from tests.support.gateway import Gateway  # Most modules need no FastAPI.

    with Gateway(tmp_path_factory.mktemp("gateway"), _site.settings, **worker_settings) as running:
        yield running
        assert '"level": "error"' not in running.log, running.log


@pytest.fixture
def shared(_site):
    """A module's one worker. The module needs `pytestmark = pytest.mark.asyncio(loop_scope="module")`."""
    return _site.next_test()
