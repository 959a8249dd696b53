"""Servers that start once for a test run. Import a fixture where you need it, or call `shared`."""

import atexit
from contextlib import ExitStack
from functools import cache

import pytest

from tests.services import servers

SERVERS = {
    "postgres": servers.Postgres,
    "redis": servers.Redis,
    "valkey_tls": lambda: servers.Valkey(tls=True),
    "redis_cluster": servers.RedisCluster,
    "mongodb": servers.MongoDB,
    "mongodb_sharded": servers.ShardedMongoDB,
    "dynamodb": servers.DynamoDB,
    "upstash": servers.Upstash,
}

_running = ExitStack()
atexit.register(_running.close)


@cache
def shared(name):
    """The running server of that name. Skips the test if its program is missing."""
    return _running.enter_context(SERVERS[name]())


@pytest.fixture
def postgres_url():
    """An empty database on a real PostgreSQL server."""
    return shared("postgres").fresh_database()


@pytest.fixture
def redis_url():
    """An unused prefix on a real Redis server."""
    return shared("redis").fresh_url()


@pytest.fixture
def mongodb_url():
    """An unused prefix on a real MongoDB replica set."""
    return shared("mongodb").fresh_url()
