"""Redis and Valkey, single or clustered: one script for each call."""

import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.cluster import RedisCluster
from redis.retry import Retry

from erstwhile._errors import InvalidInput, StoreError, Unavailable
from erstwhile._types import Finding
from erstwhile.stores import _lua
from erstwhile.stores._remote import Deadline, outcome_unknown, refused, unavailable
from erstwhile.stores._urls import Address

Client: TypeAlias = redis.Redis | RedisCluster

_FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)
# Replies that mean "not now": the command did not run.
_PASSING = (exceptions.TryAgainError, exceptions.ClusterDownError, exceptions.BusyLoadingError)
_USE_CLUSTER = "This server is part of a cluster: start the URL with redis+cluster://."
_BROKEN = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.InvalidResponse, OSError)


class RedisStore(_lua.ScriptedStore):
    """Keeps memory under the keys `<prefix>:*`. Takes a URL, or a `redis.Redis` or `RedisCluster` client.

    Commands go straight to a pooled connection. The client's own path would send a commit again after a lost reply,
    and the second copy would report a conflict with the first.
    """

    _commit_script = _lua.COMMIT_WITH_ACL

    def __init__(self, target: str | Client, *, prefix: str | None = None, timeout: float | None = None) -> None:
        if not isinstance(target, str | redis.Redis | RedisCluster):
            raise InvalidInput("RedisStore takes a URL, or a synchronous redis.Redis or RedisCluster client.")
        product = "Valkey" if isinstance(target, str) and target.startswith("valkey") else "Redis"
        self._address = Address.of(product, target, prefix, timeout)
        self._client: Client | None = None if isinstance(target, str) else target
        if isinstance(target, str):
            # Shows a mistake in the URL now. A cluster's client connects when it is made, so that must wait.
            single = _single(self._address)
            self._client = None if "+cluster://" in target else single
        self._connecting = threading.Lock()
        self._slots_stale = False

    def partitions(self) -> Iterator[str]:
        seen: set[str] = set()  # SCAN may give a key twice.
        for node in self._primaries():
            cursor = None
            while cursor != b"0":
                cursor, keys = self._ask(
                    node, "SCAN", cursor or b"0", "MATCH", _lua.pattern(self._address.prefix), "COUNT", "1000"
                )
                names = {_lua.partition_of(key) for key in keys} - seen
                seen |= names
                yield from names

    def scrub(self) -> None:
        """Nothing to do: the append-only file belongs to the whole server, which rewrites it as it grows."""

    def check(self) -> list[Finding]:
        try:
            self._primaries()
        except StoreError as error:
            return [Finding("failure", "connection", str(error))]
        return super().check()

    def close(self) -> None:
        if self._address.url and self._client is not None:
            self._client.close()

    def _evaluate(self, script: str, keys: Sequence[str], arguments: Sequence[str]) -> Any:
        deadline = Deadline(self._address.timeout)
        command = ["EVALSHA", _digest(script), str(len(keys)), *keys, *arguments]
        importing: redis.Redis | None = None
        while True:
            try:
                node, asking, importing = importing or self._node(keys[0]), importing is not None, None
                return self._exchange(node, command, asking=asking, writes=script is self._commit_script)
            except exceptions.NoScriptError:
                command[:2] = "EVAL", script
            except (exceptions.AskError, *_PASSING) as error:
                if not (isinstance(self._client, RedisCluster) or isinstance(error, _PASSING)) or not deadline.pause():
                    raise self._translate(error) from self._address.cause(error)
                importing = self._follow(error)
            except _FAILURES as error:
                self._slots_stale = True
                raise self._translate(error) from self._address.cause(error)

    def _follow(self, error: Exception) -> redis.Redis | None:
        """The node to ask next while a slot is moving to it. Otherwise the map of slots is read again."""
        if type(error) is exceptions.AskError and isinstance(self._client, RedisCluster):
            node = self._client.get_node(host=error.host, port=error.port)  # type: ignore[no-untyped-call]
            if node is not None:
                return self._client.get_redis_connection(node)
        self._slots_stale = not isinstance(error, exceptions.TryAgainError)
        return None

    def _exchange(self, node: redis.Redis, command: Sequence[str | bytes], *, asking: bool, writes: bool) -> Any:
        pool: Any = node.connection_pool
        connection = pool.get_connection()
        try:
            if asking:
                connection.send_command("ASKING")
                connection.read_response()
            connection.send_command(*(part.encode() if isinstance(part, str) else part for part in command))
            return connection.read_response(disable_decoding=True)
        except _BROKEN as error:
            if not writes or isinstance(error, (exceptions.AuthenticationError, *_PASSING)):
                raise
            self._slots_stale = True
            raise outcome_unknown(self._address, error) from self._address.cause(error)
        except KeyboardInterrupt:
            connection.disconnect()  # Or the next command would be given this one's reply.
            raise
        finally:
            pool.release(connection)

    def _ask(self, node: redis.Redis, *command: str | bytes) -> Any:
        try:
            return self._exchange(node, command, asking=False, writes=False)
        except _FAILURES as error:
            raise self._translate(error) from self._address.cause(error)

    def _ask_if_allowed(self, node: redis.Redis, *command: str) -> Any:
        """Hosted servers turn off commands that only describe the server."""
        try:
            return self._ask(node, *command)
        except Unavailable:
            raise
        except StoreError:
            return []

    def _node(self, key: str) -> redis.Redis:
        client = self._connected()
        if isinstance(client, RedisCluster):
            return client.get_redis_connection(client.get_node_from_key(key))  # type: ignore[no-untyped-call]
        return client

    def _primaries(self) -> list[redis.Redis]:
        try:
            self._slots_stale = True
            client = self._connected()
            if isinstance(client, RedisCluster):
                return [client.get_redis_connection(node) for node in client.get_primaries()]  # type: ignore[no-untyped-call]
        except _FAILURES as error:
            raise self._translate(error) from self._address.cause(error)
        hello = self._ask_if_allowed(client, "HELLO")
        if b"cluster" in (hello.values() if isinstance(hello, dict) else hello):  # Or its keys would pass for all.
            raise refused(self._address, "it is one node of several", _USE_CLUSTER)
        return [client]

    def _connected(self) -> Client:
        client = self._client
        if client is None:
            if not self._connecting.acquire(timeout=self._address.timeout):
                raise exceptions.TimeoutError("no answer within the timeout")
            try:
                client = self._client = self._client or _cluster(self._address)
            finally:
                self._connecting.release()
        elif self._slots_stale and isinstance(client, RedisCluster):
            self._slots_stale = False
            # The old pools stay: other threads are waiting for replies on them.
            client.nodes_manager.initialize(disconnect_startup_nodes_pools=False)
        return client

    def _translate(self, error: BaseException) -> StoreError:
        # A cluster's client wraps what a node said, and calls any refusal "Cluster mode is not enabled".
        while isinstance(error, exceptions.RedisClusterException) and (inner := error.__cause__ or error.__context__):
            error = inner
        words = f"{type(error).__name__} {error}"
        if isinstance(self._client, RedisCluster) and isinstance(error, exceptions.AskError):
            return unavailable(self._address, "a slot is moving between nodes")
        clustered = self._client is None or isinstance(self._client, RedisCluster)
        for sign, remedy in _remedies(self._address.prefix, cluster=clustered):
            if re.search(sign, words):
                # The server quotes the arguments of a command that it does not know.
                return refused(self._address, str(error).partition(", with args")[0], remedy)
        passing = isinstance(error, (*_BROKEN, *_PASSING, exceptions.RedisClusterException)) or " BUSY " in words
        return unavailable(self._address, error) if passing else refused(self._address, error)

    def _info(self, node: redis.Redis) -> dict[str, str]:
        lines = self._ask(node, "INFO").decode(errors="replace").splitlines()
        return {name: value for name, _, value in (line.partition(":") for line in lines)}

    def _settings(self) -> Iterator[Finding]:
        findings = [finding for node in self._primaries() for finding in self._node_settings(node)]
        yield from dict.fromkeys(findings)

    def _node_settings(self, node: redis.Redis) -> Iterator[Finding]:
        info = self._info(node)
        policy = info.get("maxmemory_policy", "unknown")
        if policy == "noeviction" or policy.startswith("volatile"):  # No key of ours has a Redis TTL.
            yield Finding("ok", "eviction", f"maxmemory-policy is {policy}")
        else:
            detail = f"maxmemory-policy is {policy}, so a full server may drop memories. Set it to noeviction."
            yield Finding("warning", "eviction", detail)
        if info.get("aof_enabled") != "1":
            detail = "appendonly is off, so a crash loses all since the last snapshot, if any. Set appendonly yes."
            yield Finding("warning", "persistence", detail)
        elif (flushed := self._setting(node, "appendfsync")) == "no":
            detail = "appendfsync is no, so a power cut can lose half a minute. Set it to everysec or always."
            yield Finding("warning", "persistence", detail)
        else:
            risk = "; with appendfsync everysec a crash can lose the last two seconds" if flushed == "everysec" else ""
            yield Finding("ok", "persistence", f"the append-only file is on{risk}")

    def _setting(self, node: redis.Redis, name: str) -> str | None:
        reply = self._ask_if_allowed(node, "CONFIG", "GET", name)
        values = list(reply.values()) if isinstance(reply, dict) else reply[1:]
        return _lua.text(values[0]) if values else None


def _single(address: Address) -> redis.Redis:
    try:
        client = redis.Redis.from_url(**_options(address))
        client.connection_pool.connection_class(**client.connection_pool.connection_kwargs)  # Rejects unknown options.
    except (ValueError, TypeError, exceptions.RedisError) as error:
        raise InvalidInput(f"The URL of {address} can't be used ({address.clean(error)}).") from None
    return client


def _cluster(address: Address) -> RedisCluster:
    cluster: RedisCluster = RedisCluster.from_url(**_options(address), require_full_coverage=False)
    return cluster


def _options(address: Address) -> dict[str, Any]:
    scheme, _, rest = address.url.partition("://")
    return {
        "url": f"{'rediss' if scheme.startswith(('rediss', 'valkeys')) else 'redis'}://{rest}",
        "socket_timeout": address.timeout,
        "socket_connect_timeout": address.timeout,
        "socket_keepalive": True,
        "retry": Retry(NoBackoff(), 0),
        "max_connections": 10_000,
        "protocol": 2,
    }


def _remedies(prefix: str, *, cluster: bool) -> list[tuple[str, str]]:
    commands = "+@scripting +@hash +@sortedset +scan +info" + " +cluster|slots +command +asking" * cluster
    return [
        ("Authentication|WRONGPASS|NOAUTH", "Check the user and password in the URL."),
        ("NoPermission|NOPERM|ACL failure", f"Allow the user: ~{prefix}:* {commands}"),
        ("OutOfMemory|OOM ", "The server is full. Raise maxmemory or add a node: even an erasure needs a little room."),
        ("ReadOnly|READONLY", "Connect to the primary, not to a replica."),
        ("MovedError|AskError", _USE_CLUSTER),
        ("cluster support disabled", "This server is not a cluster: take +cluster out of the URL."),
        ("WRONGTYPE", f"Something else uses keys under {prefix}:. Choose another name with ?prefix=."),
        ("EVICTED", _lua.EVICTED_REMEDY),
        ("CERTIFICATE_VERIFY_FAILED", "If a private authority signed the certificate, add ?ssl_ca_certs=FILE."),
        ("unknown command", "The server must allow Lua scripts (EVAL and EVALSHA), SCAN and INFO."),
    ]


@cache
def _digest(script: str) -> str:
    return hashlib.sha1(script.encode(), usedforsecurity=False).hexdigest()
