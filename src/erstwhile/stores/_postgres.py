"""PostgreSQL: one table, and one pipelined transaction for each commit."""

import hashlib
import os
import selectors
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row
from psycopg_pool import ConnectionPool

from erstwhile._errors import InvalidInput, StoreError
from erstwhile._ports import HEAD
from erstwhile._types import Finding
from erstwhile.stores._remote import Deadline, RemoteStore, as_text, conflict, outcome_unknown, refused, unavailable
from erstwhile.stores._urls import Address

T = TypeVar("T")
Connection: TypeAlias = psycopg.Connection[Any]

_MAX_CONNECTIONS = 10
_PAGE = 1000
_VALUE = "coalesce(data, convert_to(text, 'UTF8'))"
_CREATE = """CREATE TABLE IF NOT EXISTS {table} (
    partition text COLLATE "C" NOT NULL, key text COLLATE "C" NOT NULL, text text, data bytea,
    PRIMARY KEY (partition, key))"""
_COMMIT = f"""
WITH guard AS (
    SELECT (SELECT {_VALUE} FROM {{table}} WHERE partition = %(partition)s AND key = '{HEAD}')
        IS NOT DISTINCT FROM %(expect)b::bytea AS holds
), deleted AS (
    DELETE FROM {{table}}
    WHERE partition = %(partition)s AND key = ANY(%(deleted)b::text[]) AND (SELECT holds FROM guard)
), written AS (
    INSERT INTO {{table}} (partition, key, text, data)
    SELECT %(partition)s, key, CASE WHEN readable THEN convert_from(value, 'UTF8') END,
        CASE WHEN NOT readable THEN value END
    FROM unnest(%(keys)b::text[], %(values)b::bytea[], %(readable)b::bool[]) AS new (key, value, readable)
    WHERE (SELECT holds FROM guard)
    ON CONFLICT (partition, key) DO UPDATE SET text = excluded.text, data = excluded.data
)
SELECT holds FROM guard"""
# Steps through the primary key from one partition to the next, without reading their rows.
_PARTITIONS = """
WITH RECURSIVE found (name) AS (
    SELECT min(partition) FROM {table} WHERE partition > %s
    UNION ALL
    SELECT (SELECT min(partition) FROM {table} WHERE partition > name) FROM found WHERE name IS NOT NULL
) SELECT name FROM found WHERE name IS NOT NULL LIMIT %s"""
# A failure to connect has no SQLSTATE, only words.
_LOGIN_FAILURES = (
    "authentication failed",
    "no password supplied",
    "does not exist",
    "pg_hba.conf",
    "permission denied",
)


class PostgresStore(RemoteStore):
    """Keeps memory in the table `<prefix>_rows`. Takes a URL, or a psycopg connection or pool."""

    shows_commits_whole = True

    def __init__(
        self,
        target: "str | Connection | ConnectionPool[Any]",
        *,
        prefix: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self._address = Address.of("PostgreSQL", target, prefix, timeout)
        self._table = f"{self._address.prefix}_rows"
        self._connections: _OwnConnections | _LentConnections
        if isinstance(target, str):
            self._connections = _OwnConnections(self._address)
        elif isinstance(target, psycopg.Connection | ConnectionPool):
            self._connections = _LentConnections(target, self._address)
        else:
            raise InvalidInput("PostgresStore takes a URL, or psycopg's synchronous Connection or ConnectionPool.")

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        query = f"SELECT key, {_VALUE} FROM {self._table} WHERE partition = %s AND key = ANY(%b::text[])"
        return dict(self._read(query, partition, list(keys))) if keys else {}

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        query = (
            f"SELECT key, {_VALUE} FROM {self._table} WHERE partition = %s AND key >= %s AND key < %s "
            f"ORDER BY key {'DESC' if reverse else 'ASC'} LIMIT %s"
        )
        return self._read(query, partition, start, stop, limit)

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        def apply(connection: Connection) -> bool:
            try:
                return self._apply(connection, partition, writes, expect)
            except errors.UndefinedTable:
                connection.rollback()
            self._create_table(connection)
            return self._apply(connection, partition, writes, expect)

        if not self._run(apply, writes=True):
            raise conflict()

    def partitions(self) -> Iterator[str]:
        after = ""
        while names := self._read(_PARTITIONS.format(table=self._table), after, _PAGE):
            yield from (name for (name,) in names)
            after = names[-1][0]

    def scrub(self) -> None:
        """Nothing to do: autovacuum reclaims deleted rows, and the log is the server's own."""

    def close(self) -> None:
        self._connections.close()

    def _apply(
        self, connection: Connection, partition: str, writes: Mapping[str, bytes | None], expect: bytes | None
    ) -> bool:
        kept = {key: value for key, value in writes.items() if value is not None}
        unicode = connection.info.parameter_status("server_encoding") == "UTF8"
        arguments = {
            "partition": partition,
            "expect": expect,
            "deleted": [key for key in writes if key not in kept],
            "keys": list(kept),
            "values": list(kept.values()),
            "readable": [as_text(value) is not None and (unicode or value.isascii()) for value in kept.values()],
        }
        # A lock by name, because there may be no row to lock. The next statement sees what its last holder wrote.
        lock = "SELECT set_config('lock_timeout', %s, true), pg_advisory_xact_lock(%s)"
        wait = f"{max(1, int(self._address.timeout * 800))}ms"
        with connection.pipeline():
            _execute(connection, "BEGIN ISOLATION LEVEL READ COMMITTED")
            _execute(connection, lock, (wait, self._lock_id(partition)))
            outcome = _execute(connection, _COMMIT.format(table=self._table), arguments)
            _execute(connection, "COMMIT")
        return bool(outcome.fetchall()[0][0])

    def _create_table(self, connection: Connection) -> None:
        with connection.transaction():  # IF NOT EXISTS alone fails when two processes start at once.
            _execute(connection, "SELECT pg_advisory_xact_lock(%s)", (self._lock_id(""),))
            _execute(connection, _CREATE.format(table=self._table))

    def _lock_id(self, partition: str) -> int:
        return int.from_bytes(
            hashlib.blake2b(f"{self._table} {partition}".encode(), digest_size=8).digest(), signed=True
        )

    def _read(self, query: str, *arguments: object) -> list[Any]:
        def fetch(connection: Connection) -> list[Any]:
            try:
                return _execute(connection, query, arguments).fetchall()
            except errors.UndefinedTable:
                return []

        return self._run(fetch, writes=False)

    def _run(self, work: Callable[[Connection], T], *, writes: bool) -> T:
        sent = False
        try:
            with self._connections.borrow() as connection:
                sent = writes
                return work(connection)
        except psycopg.Error as error:
            raise self._translate(error, sent=sent) from self._address.cause(error)

    def _translate(self, error: psycopg.Error, *, sent: bool) -> StoreError:
        state = error.sqlstate or ""
        said = error.diag.message_primary or error  # The detail could quote a row.
        if not state and any(words in str(error) for words in _LOGIN_FAILURES):
            return refused(self._address, error, "Check the user, password and database name.")
        if state.startswith(("08", "57P")) or (not state and isinstance(error, psycopg.OperationalError)):
            return (outcome_unknown if sent else unavailable)(self._address, said)
        if state.startswith(("40", "53", "55P03", "57014")):
            return unavailable(self._address, said)
        remedy = {
            "42501": f"The role needs SELECT, INSERT, UPDATE and DELETE on {self._table}, "
            "and CREATE on its schema until that table exists.",
            "42703": f"The table {self._table} is not Erstwhile's. Choose another name with ?prefix=.",
            "25006": "Connect to the primary, not to a read-only replica.",
        }
        return refused(self._address, said, remedy.get(state, ""))

    def _settings(self) -> Iterator[Finding]:
        risks = {
            "fsync": "a power cut can damage the database",
            "full_page_writes": "a power cut can damage the database",
            "synchronous_commit": "a crash loses the latest acknowledged messages",
            "autovacuum": "erased rows stay on disk",
        }
        off = self._read("SELECT name FROM pg_settings WHERE name = ANY(%b::text[]) AND setting = 'off'", list(risks))
        for (name,) in off:
            yield Finding("warning", "durability", f"{name} is off, so {risks[name]}. Turn it on.")
        if not off:
            yield Finding("ok", "durability", "commits are flushed to disk")


def _execute(
    connection: Connection, query: str, arguments: Sequence[object] | Mapping[str, object] | None = None
) -> psycopg.Cursor[Any]:
    # Never prepared, so that a pooler in transaction mode can sit in between.
    cursor = psycopg.Cursor(connection, row_factory=tuple_row)
    return cursor.execute(query, arguments or None, prepare=False, binary=True)


class _TimedConnection(psycopg.Connection[Any]):
    """Gives up on a server that stops answering. libpq has a timeout only for connecting."""

    deadline: Deadline

    def wait(self, gen: Generator[Any, Any, T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._until_deadline(gen), *args, **kwargs)

    def _until_deadline(self, steps: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        try:
            awaited = next(steps)
            while True:
                ready = yield awaited
                if not ready and self.deadline.left <= 0:
                    steps.close()
                    raise psycopg.OperationalError("no answer within the timeout")
                awaited = steps.send(ready)
        except StopIteration as done:
            result: T = done.value
            return result


class _OwnConnections:
    """A pool with no threads. psycopg's would hide a wrong password behind a timeout, and is slow to reconnect."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._idle: list[_TimedConnection] = []
        self._slots = threading.Semaphore(_MAX_CONNECTIONS)
        self._process = os.getpid()
        defaults = {"connect_timeout": max(2, round(address.timeout)), "application_name": "erstwhile"}
        try:
            self._options: dict[str, Any] = defaults | conninfo_to_dict(address.url) | {"client_encoding": "UTF8"}
        except (psycopg.Error, UnicodeError) as error:
            raise InvalidInput(f"The URL of {address} can't be used ({address.clean(error)}).") from None

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        deadline = Deadline(self._address.timeout)
        if not self._slots.acquire(timeout=deadline.left):
            raise unavailable(self._address, "all connections are in use")
        try:
            connection = self._live() or _TimedConnection.connect(autocommit=True, **self._options)
            connection.deadline = deadline
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            self._idle.append(connection)
        finally:
            self._slots.release()

    def _live(self) -> _TimedConnection | None:
        if self._process != os.getpid():  # The parent still uses the sockets that a fork inherits.
            self._idle, self._process = [], os.getpid()
        while (connection := self._take()) is not None:
            with selectors.DefaultSelector() as selector:
                selector.register(connection.fileno(), selectors.EVENT_READ)
                if not selector.select(0):  # An idle connection has something to read only once it is dropped.
                    return connection
            connection.close()
        return None

    def _take(self) -> _TimedConnection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def close(self) -> None:
        while self._process == os.getpid() and (connection := self._take()) is not None:
            connection.close()


class _LentConnections:
    """The caller's connection or pool, handed back as it was found."""

    def __init__(self, source: "Connection | ConnectionPool[Any]", address: Address) -> None:
        self._source = source
        self._address = address
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        with self._exclusive() as connection:
            if connection.info.transaction_status not in (TransactionStatus.IDLE, TransactionStatus.UNKNOWN):
                raise refused(self._address, "the connection is in a transaction", "Commit it first, or pass a pool.")
            autocommit, connection.autocommit = connection.autocommit, True
            try:
                yield connection
            finally:
                if not connection.closed:
                    connection.rollback()
                    connection.autocommit = autocommit

    @contextmanager
    def _exclusive(self) -> Iterator[Connection]:
        if isinstance(self._source, ConnectionPool):
            with self._source.connection(timeout=self._address.timeout) as connection:
                yield connection
        else:
            with self._lock:
                yield self._source

    def close(self) -> None:
        """The caller closes what the caller opened."""
