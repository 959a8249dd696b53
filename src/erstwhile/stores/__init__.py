"""Where memory is kept: a file, or a database that you already run. A driver is imported when its store is opened."""

from typing import TYPE_CHECKING, Any

from erstwhile._ports import Store
from erstwhile.stores._copy import Copied, copy_store
from erstwhile.stores._open import BACKENDS, open_store
from erstwhile.stores._urls import redact

if TYPE_CHECKING:
    from erstwhile.stores._dynamodb import DynamoDBStore
    from erstwhile.stores._memory import InMemoryStore
    from erstwhile.stores._mongodb import MongoDBStore
    from erstwhile.stores._postgres import PostgresStore
    from erstwhile.stores._redis import RedisStore
    from erstwhile.stores._sqlite import SQLiteStore
    from erstwhile.stores._upstash import UpstashStore

__all__ = [
    "Copied",
    "DynamoDBStore",
    "InMemoryStore",
    "MongoDBStore",
    "PostgresStore",
    "RedisStore",
    "SQLiteStore",
    "Store",
    "UpstashStore",
    "copy_store",
    "open_store",
    "redact",
]


def __getattr__(name: str) -> Any:
    if name in BACKENDS:
        return BACKENDS[name].load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
