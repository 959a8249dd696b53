"""The stores, Zep servers and models that flows name. Each is opened once, and secrets come from the environment."""

import os
import re
import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, urlsplit

from erstwhile._errors import ErstwhileError, InvalidInput, ModelUnavailable, StoreError
from erstwhile._facade.memory import Memory
from erstwhile._journal.cache import Cache
from erstwhile._journal.journal import Journal
from erstwhile._models.llm import OpenAIChat
from erstwhile._ports import LLM
from erstwhile._types import Finding
from erstwhile.server._flow import MemorySettings, ModelSettings
from erstwhile.stores import open_store

if TYPE_CHECKING:
    from erstwhile.zep import ZepMemory

T = TypeVar("T")

# Only these variables can be named, so a flow can't send the rest of the environment anywhere.
_PREFIX = "ERSTWHILE_CREDENTIAL_"
_CACHE_BYTES = 64 * 2**20


def credential_names() -> list[str]:
    return sorted(name.removeprefix(_PREFIX).lower() for name in os.environ if name.startswith(_PREFIX))


def secret(name: str | None) -> str | None:
    if name is None:
        return None
    if not (value := os.environ.get(_PREFIX + name.upper(), "").strip()):
        raise InvalidInput(f"The credential {name!r} is not set. Start the server with {_PREFIX}{name.upper()}.")
    return value


class Connections:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._open: dict[Hashable, Any] = {}
        self._lock = threading.Lock()
        self._closing = ExitStack()
        self._client = lru_cache(maxsize=128)(self._new_client)

    def memory(self, settings: MemorySettings) -> Memory:
        """The server's memory, on the node's own store if it has one."""
        if not settings.has_own_store:
            return self._memory
        try:
            url = _store_url(settings.type, settings.options)
            return self._once(url, lambda: self._on_store(url))
        except InvalidInput as error:
            raise StoreError(f"{settings.node.label} can't be used. {error}") from None

    def zep(self, settings: MemorySettings) -> "ZepMemory | None":
        if not settings.is_zep:
            return None
        try:
            options = {name: settings.options[name] for name in ("baseURL", "humanPrefix", "aiPrefix")}
            key = secret(settings.options["credential"])
            return self._once(
                (settings.type, key, *options.values()),
                lambda: self._closing.enter_context(closing(_open_zep(settings.type, options, key))),
            )
        except InvalidInput as error:
            raise StoreError(f"{settings.node.label} can't be used. {error}") from None

    def llm(self, settings: ModelSettings) -> LLM | None:
        ours = self._memory._runtime.llm
        given = settings.model_dump(exclude_none=True)
        if not given or (settings.url is None and not isinstance(ours, OpenAIChat)):
            return ours
        try:
            return self._client(tuple(given.items()), secret(settings.credential))
        except InvalidInput as error:
            raise ModelUnavailable(f"The flow's model can't be used. {error}") from None

    def test_memory(self, settings: MemorySettings) -> list[Finding]:
        try:
            zep = self.zep(settings)
            return zep.check() if zep else self.memory(settings)._runtime.journal.store.check()
        except ErstwhileError as error:
            return [Finding("failure", "store", str(error))]

    def test_model(self, settings: ModelSettings) -> list[Finding]:
        try:
            if (llm := self.llm(settings)) is None:
                return [Finding("warning", "llm", "The server has no LLM, so replies quote memory. Give a URL.")]
            llm.complete([{"role": "user", "content": "Say OK."}], max_tokens=16)
        except ErstwhileError as error:
            return [Finding("failure", "llm", str(error))]
        return [Finding("ok", "llm", "It answers.")]

    def close(self) -> None:
        with self._lock:
            self._open.clear()
            self._closing.close()

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:  # Opening is quick, since stores connect on first use.
            if key not in self._open:
                self._open[key] = make()
            opened: T = self._open[key]
            return opened

    def _on_store(self, url: str) -> Memory:
        store = self._closing.enter_context(closing(open_store(url)))
        moved = self._memory.scoped()
        journal = Journal(store, moved.namespace, Cache(_CACHE_BYTES), moved._runtime.journal.clock)
        moved._runtime = replace(moved._runtime, journal=journal)
        return moved

    def _new_client(self, settings: tuple[tuple[str, Any], ...], key: str | None) -> OpenAIChat:
        options = {name: value for name, value in settings if name != "credential"}
        url, name = options.pop("url", None), options.pop("name", None)
        ours = self._memory._runtime.llm
        # The server's own key goes only to the server's own URL.
        if url is None and isinstance(ours, OpenAIChat):
            url, name = ours._url, name or ours.model
            key = key or ours._headers.get("Authorization", "").removeprefix("Bearer ")
        return OpenAIChat(url, name, api_key=key, **options)


def _store_url(type: str, options: Mapping[str, Any]) -> str:
    credential = secret(options["credential"]) or ""
    if type == "RedisBackedChatMemory":
        return _of_scheme(credential, r"(redis|valkey)s?(\+cluster)?", "redis://HOST")
    if type == "upstashRedisBackedChatMemory":
        address = urlsplit(options["baseURL"])
        return f"upstash://:{quote(credential, safe='')}@{address.netloc}?tls={str(address.scheme == 'https').lower()}"
    if type == "DynamoDBChatMemory":
        region = options["region"] and f"region={_escaped(options['region'])}"
        return f"dynamodb://{_escaped(options['tableName'])}?{'&'.join(filter(None, [region, credential]))}"
    base, _, query = _of_scheme(credential, r"mongodb(\+srv)?", "mongodb://HOST").partition("?")
    scheme, _, rest = base.partition("://")
    hosts, _, in_url = rest.partition("/")
    # The URL's database is also where its user signs in, and must stay so when the node names another.
    signs_in = in_url and "@" in hosts and scheme == "mongodb" and "authsource=" not in query.lower()
    prefix = re.sub("[^a-z0-9_]", "_", options["collectionName"].lower())
    query = "&".join(filter(None, [query, f"authSource={in_url}" if signs_in else "", f"prefix={prefix}"]))
    return f"{scheme}://{hosts}/{_escaped(options['databaseName'] or '') or in_url}?{query}"


def _escaped(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _of_scheme(url: str, scheme: str, example: str) -> str:
    if not re.match(f"{scheme}://", url):
        raise InvalidInput(f"Its credential must hold a URL such as {example}.")
    return url


def _open_zep(type: str, options: Mapping[str, Any], key: str | None) -> "ZepMemory":
    if type == "ZepMemory":
        from erstwhile.zep import ZepServer

        prefixes = {"human_prefix": options["humanPrefix"], "ai_prefix": options["aiPrefix"]}
        return ZepServer(options["baseURL"], api_key=key, **prefixes)
    from erstwhile.zep import ZepCloud

    return ZepCloud(key, base_url=options["baseURL"])
