"""Each test of the store runs on Redis 7.0 and on Valkey."""

import pytest
import redis

from service.settings import ServiceSettings
from service.store import Store
from tests.servers import Stack, program


@pytest.fixture(scope="package", params=["redis-server", "valkey-server"])
def servers(request, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("store"), redis_program=program(request.param)) as running:
        yield running


@pytest.fixture
def state(servers):
    """A plain client of the state Redis, which starts empty."""
    with redis.from_url(servers.state.url) as client:
        client.flushall()
        yield client


@pytest.fixture
def memory(servers):
    """A plain client of the memory-only Redis, which starts empty."""
    with redis.from_url(servers.queue.url) as client:
        client.flushall()
        yield client


@pytest.fixture
def store_with(servers, state, memory, tmp_path):
    """Makes stores of the same data, with other settings."""
    usual = {"redis_url": servers.state.url, "queue_url": servers.queue.url, "data_dir": tmp_path}
    return lambda **settings: Store(ServiceSettings(**usual | settings))


@pytest.fixture
def store(store_with):
    return store_with()
