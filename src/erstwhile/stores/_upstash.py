"""Upstash Redis over its REST protocol, with the layout and scripts of the Redis store."""

import os
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

import httpx
from upstash_redis import Redis
from upstash_redis.errors import UpstashError

from erstwhile._errors import InvalidInput, StoreError
from erstwhile._types import Finding
from erstwhile.stores import _lua
from erstwhile.stores._remote import outcome_unknown, refused, unavailable
from erstwhile.stores._urls import Address

_FORM = "Write upstash://:TOKEN@HOST, or write upstash:// and set UPSTASH_REDIS_REST_URL and UPSTASH_REDIS_REST_TOKEN."
# Without this line a script locks the whole database.
_KEY_LOCKING = "#!lua flags=allow-key-locking"
_NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class UpstashStore(_lua.ScriptedStore):
    """Keeps memory under the keys `<prefix>:*`. Takes `upstash://:TOKEN@HOST`, or an `upstash_redis.Redis` client.

    Reads are scripts too, because Upstash runs scripts on the primary, and a replica may lag behind another process.
    """

    def __init__(self, target: str | Redis, *, prefix: str | None = None, timeout: float | None = None) -> None:
        if not isinstance(target, str | Redis):
            raise InvalidInput("UpstashStore takes a URL, or a synchronous upstash_redis.Redis client.")
        self._connection = Connection(target, prefix, timeout)
        self._address = self._connection.address

    def partitions(self) -> Iterator[str]:
        keys = self._connection.keys("MATCH", _lua.pattern(self._address.prefix))
        yield from dict.fromkeys(map(_lua.partition_of, keys))  # SCAN may give a key twice.

    def scrub(self) -> None:
        """Nothing to do: Upstash gives no control over its storage."""

    def close(self) -> None:
        self._connection.close()

    def _evaluate(self, script: str, keys: Sequence[str], arguments: Sequence[str]) -> Any:
        command = ["EVAL", _KEY_LOCKING + script, len(keys), *keys, *arguments]
        return self._connection.send(command, writes=script is self._commit_script)

    def _settings(self) -> Iterator[Finding]:
        if "maxmemory_policy:noeviction" in self._connection.send(["INFO"]):
            yield Finding("ok", "eviction", "eviction is off")
        else:
            detail = "Eviction may be on, so a full database could drop memories. Turn it off in Upstash's console."
            yield Finding("warning", "eviction", detail)


class Connection:
    """Upstash's client, with a timeout and our errors."""

    def __init__(self, target: str | Redis, prefix: str | None = None, timeout: float | None = None) -> None:
        options = Address.of("Upstash", target, prefix, timeout)
        # Of a caller's client only the address is used: it has no timeout, and sends a failed commit again.
        self._endpoint, self._token = _parse(options.url) if isinstance(target, str) else _credentials(target)
        shown = f"upstash://:{self._token}@{self._endpoint.partition('://')[2]}"
        self.address = Address(product="Upstash", url=shown, prefix=options.prefix, timeout=options.timeout)
        self._client, self._process = self._connect(), os.getpid()

    def send(self, command: list[Any], *, writes: bool = False) -> Any:
        if self._process != os.getpid():  # The parent still uses the sockets that a fork inherits.
            self._client, self._process = self._connect(), os.getpid()
        try:
            return self._client.execute(command)
        except UpstashError as error:
            raise self._translate(error) from self.address.cause(error)
        except (httpx.HTTPError, ValueError, KeyError, AttributeError) as error:  # The last three: a foreign reply.
            throttled = isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 429
            sent = writes and not throttled and not isinstance(error, _NOT_SENT)
            raise (outcome_unknown if sent else unavailable)(self.address, error) from self.address.cause(error)

    def keys(self, *filters: str) -> Iterator[str]:
        cursor = None
        while cursor != 0:
            cursor, keys = self.send(["SCAN", cursor or 0, "COUNT", 1000, *filters])
            yield from keys

    def close(self) -> None:
        self._client.close()  # type: ignore[no-untyped-call]

    def _connect(self) -> Redis:
        client = Redis(self._endpoint, self._token, rest_retries=0, allow_telemetry=False, read_your_writes=True)
        session = client._http._client  # noqa: SLF001 (the client has no setting for either of these)
        session.timeout = httpx.Timeout(self.address.timeout)
        session.event_hooks = {"response": [_raise_for_outage]}
        return client

    def _translate(self, error: UpstashError) -> StoreError:
        remedies = {
            "unauthorized": "Check the REST token.",
            "wrongpass": "Check the REST token.",
            "noperm": "Use the database's standard token, not its read-only one.",
            "record size": "One user is one record, and this one is at the plan's limit. Ask Upstash to raise it.",
            "quota exceeded": "The database is full. Raise its plan's capacity.",
            "limit exceeded": "The database has reached a limit of its plan.",
            "wrongtype": "Something else uses these keys. Choose another name with ?prefix=.",
            "evicted": _lua.EVICTED_REMEDY,
        }
        return refused(self.address, error, next((v for k, v in remedies.items() if k in str(error).lower()), ""))


def _raise_for_outage(response: httpx.Response) -> None:
    if response.status_code >= 500 or response.status_code == 429:
        raise httpx.HTTPStatusError(f"HTTP {response.status_code}", request=response.request, response=response)


def _parse(url: str) -> tuple[str, str]:
    rest, _, query = url.partition("://")[2].partition("?")
    credentials, _, host = rest.rpartition("@")
    if query not in ("", "tls=true", "tls=false"):
        raise InvalidInput("An Upstash URL takes the options prefix, timeout and tls.")
    token = unquote(credentials.rpartition(":")[2]) or os.environ.get("UPSTASH_REDIS_REST_TOKEN", "").strip()
    scheme = "http" if query == "tls=false" else "https"
    endpoint = f"{scheme}://{host}" if host else os.environ.get("UPSTASH_REDIS_REST_URL", "").strip()
    try:
        usable = bool(httpx.URL(endpoint).host and token) and token.isascii() and token.isprintable()
    except httpx.InvalidURL:
        usable = False
    if not usable:
        raise InvalidInput(f"Upstash needs a host and a REST token. {_FORM}")
    return endpoint, token


def _credentials(client: Redis) -> tuple[str, str]:
    return client._url, client._headers["Authorization"].removeprefix("Bearer ")  # noqa: SLF001 (it has no getters)
