"""These tests stop, kill and fill their servers, so each has its own."""

import pytest

from tests.support.servers import Mosquitto, Redis


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path / "mosquitto") as server:
        yield server


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path / "redis") as server:
        yield server
