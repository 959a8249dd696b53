"""Where a server's flows keep messages besides the store: a database of their own, or Zep.

Each is noted in the store before it is first written to, and stays noted when its flow changes or goes, so that erasing
a user still reaches it.
"""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlsplit

from erstwhile._errors import Damaged, InvalidInput, NotFound, StoreError, Unavailable
from erstwhile._flows.credentials import secret
from erstwhile._forks import reset_after_fork
from erstwhile._journal.cache import Cache
from erstwhile._journal.journal import Journal
from erstwhile._runtime import Runtime
from erstwhile._types import Finding
from erstwhile.stores import open_store

if TYPE_CHECKING:
    from erstwhile.zep import ZepMemory

T = TypeVar("T")

ZEP_TYPES = ("ZepMemory", "ZepMemoryCloud")
# For each type of memory node, the options that say where it is.
ADDRESS_OPTIONS = {
    "DynamoDBChatMemory": ("credential", "tableName", "region"),
    "MongoDBAtlasChatMemory": ("credential", "databaseName", "collectionName"),
    "RedisBackedChatMemory": ("credential",),
    "upstashRedisBackedChatMemory": ("credential", "baseURL"),
    **dict.fromkeys(ZEP_TYPES, ("credential", "baseURL", "humanPrefix", "aiPrefix")),
}
_CACHE_BYTES = 64 * 2**20
_MAX_ZEP_SESSION_CHARS = 300


@dataclass(frozen=True, kw_only=True)
class FlowStore:
    """It holds a credential's name, never a secret."""

    namespace: str
    type: str
    options: Mapping[str, str | None]

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:12]

    @property
    def is_zep(self) -> bool:
        return self.type in ZEP_TYPES


@dataclass(frozen=True)
class ZepSession:
    """One person's session in Zep, and what of it goes into a prompt."""

    zep: "ZepMemory"
    id: str
    recent: int = 0
    with_summary: bool = True

    def clear(self) -> None:
        self.zep.clear(self.id)


class FlowStores:
    """Each is opened once, on first use."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._documents = runtime.journal.documents("connected")
        self._start()
        reset_after_fork(self, FlowStores._start)

    def _start(self) -> None:
        self._open: dict[Hashable, Any] = {}
        self._lock = threading.Lock()
        self._closing = ExitStack()

    def used(self) -> list[FlowStore]:
        return [_decoded(id, stored) for id, stored in self._documents.all().items()]

    def use(self, store: FlowStore) -> None:
        """It is noted only once it has answered, so that a mistyped address never holds up an erasure."""
        if self._documents.get(store.id) is not None:
            return
        if not store.is_zep:
            self.runtime(store).journal.namespaces()
        elif failures := [found for found in self.check(store) if found.level == "failure"]:
            raise Unavailable(failures[0].detail)
        self._documents.put(store.id, asdict(store))

    def release(self, id: str) -> None:
        """Stop reaching it, until a flow uses it again. What it holds stays there."""
        if self._documents.get(id) is None:
            raise NotFound(f"There is no flow store {id[:40]!r}. List them with: erstwhile flows stores")
        self._documents.delete(id)

    def check(self, store: FlowStore) -> list[Finding]:
        return self._zep(store).check() if store.is_zep else self.runtime(store).journal.store.check()

    def runtime(self, store: FlowStore) -> Runtime:
        """Ours, moved to its database and namespace."""

        def open_journal(url: str) -> Journal:
            opened = self._closing.enter_context(closing(open_store(url)))
            return Journal(opened, store.namespace, Cache(_CACHE_BYTES), self._runtime.journal.clock)

        journal = self._once(store, lambda: _url(store), open_journal)
        return replace(self._runtime, journal=journal.sibling(store.namespace))

    def zep_session(self, store: FlowStore, user: str, *, visitor: bool) -> ZepSession:
        """A known user's session keeps its bare id, so that what Flowise wrote to Zep carries on."""
        if visitor or len(user) > _MAX_ZEP_SESSION_CHARS or not user.isprintable():
            digest = hashlib.sha256(user.encode(errors="surrogatepass")).hexdigest()[:40]
            user = f"{'visitor' if visitor else 'session'}-{digest}"
        return ZepSession(self._zep(store), user)

    def close(self) -> None:
        with self._lock:
            self._open.clear()
            self._closing.close()

    def _zep(self, store: FlowStore) -> "ZepMemory":
        return self._once(
            store,
            lambda: (store.type, secret(store.options["credential"]), *sorted(store.options.items())),
            lambda _: self._closing.enter_context(closing(_open_zep(store))),
        )

    def _once(self, store: FlowStore, address: Callable[[], Any], open: Callable[[Any], T]) -> T:
        try:
            key = address()
            with self._lock:  # Opening is quick, since stores connect on first use.
                if key not in self._open:
                    self._open[key] = open(key)
                opened: T = self._open[key]
        except InvalidInput as error:
            raise StoreError(f"The flow's {store.type} can't be used. {error}") from None
        return opened


def _decoded(id: str, stored: Mapping[str, Any]) -> FlowStore:
    """A restored export may have held anything."""
    namespace, type, options = (stored.get(name) for name in ("namespace", "type", "options"))
    if (
        isinstance(namespace, str)
        and isinstance(type, str)
        and isinstance(options, dict)
        and options.keys() == set(ADDRESS_OPTIONS.get(type, [None]))
        and all(isinstance(value, str | None) for value in options.values())
    ):
        return FlowStore(namespace=namespace, type=type, options=options)
    raise Damaged(f"The note of a flow's store can't be read. Drop it with: erstwhile flows release {id[:40]}")


def _url(store: FlowStore) -> str:
    options = {name: value or "" for name, value in store.options.items()}
    credential = secret(store.options["credential"]) or ""
    if store.type == "RedisBackedChatMemory":
        return _of_scheme(credential, r"(redis|valkey)s?(\+cluster)?", "redis://HOST")
    if store.type == "upstashRedisBackedChatMemory":
        address = urlsplit(options["baseURL"])
        return f"upstash://:{_escaped(credential)}@{address.netloc}?tls={str(address.scheme == 'https').lower()}"
    if store.type == "DynamoDBChatMemory":
        region = options["region"] and f"region={_escaped(options['region'])}"
        return f"dynamodb://{_escaped(options['tableName'])}?{'&'.join(filter(None, [region, credential]))}"
    base, _, query = _of_scheme(credential, r"mongodb(\+srv)?", "mongodb://HOST").partition("?")
    scheme, _, rest = base.partition("://")
    hosts, _, in_url = rest.partition("/")
    # The URL's database is also where its user signs in, and must stay so when the node names another.
    signs_in = in_url and "@" in hosts and scheme == "mongodb" and "authsource=" not in query.lower()
    prefix = re.sub("[^a-z0-9_]", "_", options["collectionName"].lower())
    query = "&".join(filter(None, [query, f"authSource={in_url}" if signs_in else "", f"prefix={prefix}"]))
    return f"{scheme}://{hosts}/{_escaped(options['databaseName']) or in_url}?{query}"


def _escaped(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _of_scheme(url: str, scheme: str, example: str) -> str:
    if not re.match(f"{scheme}://", url):
        raise InvalidInput(f"Its credential must hold a URL such as {example}.")
    return url


def _open_zep(store: FlowStore) -> "ZepMemory":
    options: Mapping[str, Any] = store.options
    key = secret(options["credential"])
    if store.type == "ZepMemory":
        from erstwhile.zep import ZepServer

        prefixes = {"human_prefix": options["humanPrefix"], "ai_prefix": options["aiPrefix"]}
        return ZepServer(options["baseURL"], api_key=key, **prefixes)
    from erstwhile.zep import ZepCloud

    return ZepCloud(key, base_url=options["baseURL"])
