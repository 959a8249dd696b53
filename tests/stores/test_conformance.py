"""The one conformance suite, on every store."""

from functools import partial

import pytest

from erstwhile.stores import InMemoryStore, open_store
from erstwhile.testing import StoreConformance
from tests.services.fixtures import shared


class TestInMemory(StoreConformance):
    shared_between_processes = False
    seeds = tuple(range(20))

    @pytest.fixture
    def connect(self):
        store = InMemoryStore()
        return lambda: store


class TestSQLite(StoreConformance):
    @pytest.fixture
    def connect(self, tmp_path):
        return partial(open_store, tmp_path / "memory.db")


class OnServer(StoreConformance):
    server: str

    @pytest.fixture
    def connect(self):
        server = shared(self.server)
        url = server.fresh_url()
        yield partial(open_store, url)
        server.discard(url)


class TestPostgres(OnServer):
    server = "postgres"


class TestRedis(OnServer):
    server = "redis"


class TestValkeyOverTLS(OnServer):
    server = "valkey_tls"


class TestRedisCluster(OnServer):
    server = "redis_cluster"


class TestMongoDB(OnServer):
    server = "mongodb"


class TestShardedMongoDB(OnServer):
    server = "mongodb_sharded"


class TestDynamoDB(OnServer):
    server = "dynamodb"


class TestUpstash(OnServer):
    server = "upstash"
