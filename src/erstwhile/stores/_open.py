"""Chooses the store for a path, a URL or a driver's client."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import cast
from urllib.parse import unquote

from erstwhile._errors import InvalidInput, MissingExtra, NotFound
from erstwhile._ports import Store
from erstwhile.stores._urls import redact


@dataclass(frozen=True, slots=True)
class Backend:
    """A store's class, its URL schemes, and the top-level packages whose clients it takes."""

    name: str
    module: str
    schemes: tuple[str, ...]
    drivers: tuple[str, ...] = ()
    extra: str | None = None

    def load(self) -> Callable[..., Store]:
        try:
            return cast("Callable[..., Store]", getattr(import_module(f"erstwhile.stores.{self.module}"), self.name))
        except ImportError as error:
            if self.extra is None:
                raise
            raise MissingExtra.named(self.extra, self.name) from error


_REDIS_SCHEMES = tuple(name + form for name in ("redis", "rediss", "valkey", "valkeys") for form in ("", "+cluster"))

BACKENDS = {
    backend.name: backend
    for backend in (
        Backend("SQLiteStore", "_sqlite", ("sqlite",)),
        Backend("InMemoryStore", "_memory", ("memory",)),
        Backend("PostgresStore", "_postgres", ("postgresql", "postgres"), ("psycopg", "psycopg_pool"), "postgres"),
        Backend("RedisStore", "_redis", _REDIS_SCHEMES, ("redis",), "redis"),
        Backend("MongoDBStore", "_mongodb", ("mongodb", "mongodb+srv"), ("pymongo",), "mongodb"),
        Backend("DynamoDBStore", "_dynamodb", ("dynamodb",), ("botocore", "boto3"), "dynamodb"),
        Backend("UpstashStore", "_upstash", ("upstash",), ("upstash_redis",), "upstash"),
    )
}
_BY_SCHEME = {scheme: backend for backend in BACKENDS.values() for scheme in backend.schemes}
_KNOWN = "Use a file path, or a URL that starts with one of: " + ", ".join(f"{scheme}://" for scheme in _BY_SCHEME)
_LIBPQ_SETTINGS = re.compile(r"\s*(host|hostaddr|dbname|user|password|service)\s*=")


def open_store(target: object, *, create: bool = True) -> Store:
    """The store for a file path, a URL or a driver's client. A Store is returned as it is.

    Without `create`, a file that does not exist is an error.
    """
    if isinstance(target, str):
        return _from_text(target, create=create)
    if isinstance(target, os.PathLike):
        path = Path(target).expanduser()
        if not create and not path.exists():
            raise NotFound(f"There is no store at {path}. Check the path.")
        return BACKENDS["SQLiteStore"].load()(path)
    packages = {kind.__module__.partition(".")[0] for kind in type(target).__mro__}
    for backend in BACKENDS.values():
        # Before the test for a Store, which a client that answers to any attribute would pass.
        if packages.intersection(backend.drivers):
            return backend.load()(target)
    if isinstance(target, Store) and not isinstance(target, type):
        return target
    raise InvalidInput(f"A store is a path, a URL, a Store or a database client, not {type(target).__name__}.")


def _from_text(text: str, *, create: bool) -> Store:
    if not text.strip() or "\0" in text:
        raise InvalidInput(f"The store's name is empty or holds a NUL. {_KNOWN}")
    if text == ":memory:":
        return BACKENDS["InMemoryStore"].load()()
    scheme, separator, rest = text.strip().partition("://")
    if not separator:
        # A mistyped URL must not become a file, with the password in its name.
        if (":" in text and text.partition(":")[0].lower() in _BY_SCHEME) or _LIBPQ_SETTINGS.match(text):
            raise InvalidInput(f"The store's name looks like a database address, but has no '://'. {_KNOWN}")
        return open_store(Path(text), create=create)
    scheme = re.sub(r"^(postgres(?:ql)?)\+\w+$", r"\1", scheme.lower())  # SQLAlchemy's URLs name a driver.
    if scheme not in _BY_SCHEME:
        raise InvalidInput(f"No store has a URL like {redact(text)!r}. {_KNOWN}")
    if scheme == "memory":
        return _BY_SCHEME[scheme].load()()
    if scheme == "sqlite":
        if not rest.startswith("/") or rest == "/":
            raise InvalidInput("Write a SQLite URL as sqlite:///relative/path.db or sqlite:////absolute/path.db.")
        return _from_text(unquote(rest[1:]), create=create)
    return _BY_SCHEME[scheme].load()(f"{scheme}://{rest}")
