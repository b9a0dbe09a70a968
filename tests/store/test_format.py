"""A worker leaves alone what later releases stored."""

import pytest

from flowhand.store.client import FORMAT_VERSION
from tests.support.servers import Redis


@pytest.fixture
def settings(settings, tmp_path):
    with Redis(tmp_path / "redis") as own:
        yield settings.model_copy(update={"redis_url": own.url, "key_prefix": "flowhand"})


async def test_a_worker_refuses_newer_data_and_touches_none_of_it(pool, store):
    await store.redis.set(store.keys.format, FORMAT_VERSION + 1)
    await store.redis.rpush(store.keys.queue, "Hello")
    worker = pool.launch()
    assert await worker.exited() == 1
    assert f"has format {FORMAT_VERSION + 1}, and this Flowhand knows {FORMAT_VERSION}" in worker.log
    assert "Traceback" not in worker.log
    assert {key.decode() for key in await store.redis.keys()} == {store.keys.format, store.keys.queue}
