"""The default store: one SQLite file, which several processes may share.

When SQLite rebalances its pages it leaves stale copies of the rows that it moved, even with `secure_delete`, and
those outlive a later DELETE. So values are kept in slots that never move. The slot table only grows at its end, a
slot is only ever overwritten at the same size, and a freed slot is zeroed and handed to the next value of its size.
"""

import os
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from erstwhile._errors import Conflict, Damaged, ErstwhileError, StoreError, Unavailable
from erstwhile._ports import HEAD
from erstwhile._types import Finding
from erstwhile.stores._sqlite_pool import Pool
from erstwhile.stores._sqlite_versions import known_faults

_APPLICATION_ID = int.from_bytes(b"Erst")
_LAYOUT_VERSION = 1
_SMALLEST_PAGE = 512
_KEYS_PER_QUERY = 500
_SCHEMA = (
    "CREATE TABLE keys (partition TEXT, key TEXT, slot INTEGER NOT NULL, size INTEGER NOT NULL,"
    " PRIMARY KEY (partition, key)) WITHOUT ROWID",
    "CREATE TABLE slots (slot INTEGER PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE free_slots (capacity INTEGER, slot INTEGER, PRIMARY KEY (capacity, slot)) WITHOUT ROWID",
    "CREATE VIEW rows AS SELECT partition, key, substr(value, 1, size) AS value"
    " FROM keys CROSS JOIN slots USING (slot)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {_LAYOUT_VERSION}",
)


class SQLiteStore:
    """One file on a local disk.

    An acknowledged write survives a crash of the process. With `sync_each_commit` it survives a power cut too, at
    the cost of one disk flush a commit; without it, a power cut can lose the last commits but never damages the file.
    """

    shows_commits_whole = True
    takes_large_commits = True

    def __init__(self, path: str | os.PathLike[str], *, timeout: float = 30.0, sync_each_commit: bool = False) -> None:
        self._path = Path(path).expanduser().absolute()
        self._timeout = timeout
        self._synchronous = "FULL" if sync_each_commit else "NORMAL"
        self._write_lock = threading.Lock()
        self._create_file()
        self._refuse_if_cut_short()
        self._pool = Pool(self._path)
        try:
            with self._connection() as db:
                self._prepare(db)
        except ErstwhileError:
            self.close()
            raise

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        with self._connection() as db:
            return dict(_select(db, "key, value FROM rows", partition, keys))

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        order = "DESC" if reverse else "ASC"
        query = f"SELECT key, value FROM rows WHERE partition = ? AND key >= ? AND key < ? ORDER BY key {order} LIMIT ?"
        with self._connection() as db:
            return db.execute(query, (partition, start, stop, limit)).fetchall()

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        # Threads queue on a lock, because SQLite's own busy handler waits by sleeping.
        with self._connection() as db, self._write_lock, db:
            db.execute("BEGIN IMMEDIATE")
            head = db.execute("SELECT value FROM rows WHERE partition = ? AND key = ?", (partition, HEAD)).fetchone()
            if (head[0] if head else None) != expect:
                raise Conflict("Another writer changed the partition first.")
            _apply(db, partition, writes)

    def partitions(self) -> Iterator[str]:
        name = ""
        while True:
            with self._connection() as db:
                (name,) = db.execute("SELECT min(partition) FROM keys WHERE partition > ?", (name,)).fetchone()
            if name is None:
                return
            yield name

    def scrub(self) -> None:
        deadline = time.monotonic() + self._timeout
        with self._connection() as db, self._write_lock:
            # A checkpoint that meets another process's checkpoint gives up at once, without the busy handler.
            while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise Unavailable(
                        f"The rows are erased, but {self._path}-wal may still hold their text, because another "
                        "program is in the middle of reading the file. Close that program and erase again."
                    )
                time.sleep(0.01)

    def check(self) -> list[Finding]:
        with self._connection() as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            return [Finding("failure", "store", f"{self._path} is damaged ({verdict}). Restore it from a backup.")]
        if not os.access(self._path, os.W_OK):
            return [Finding("failure", "store", f"{self._path} is read-only. Make it writable.")]
        megabytes = self._path.stat().st_size / 1e6
        sound = Finding("ok", "store", f"SQLite {sqlite3.sqlite_version}, {self._path}, {megabytes:.1f} MB")
        return [sound, *known_faults(sqlite3.sqlite_version_info)]

    def close(self) -> None:
        self._pool.closed = True
        self._pool.release()

    def _create_file(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                os.close(os.open(self._path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except (OSError, ValueError) as error:
            raise StoreError(f"Can't create {self._path} ({error}). Choose a folder that you can write to.") from error
        if self._path.is_dir():
            raise StoreError(f"{self._path} is a folder. Name a file in it, such as {self._path / 'memory.db'}.")

    def _refuse_if_cut_short(self) -> None:
        """SQLite would read the rest of a last page as zeros, and would write over a file of one byte."""
        # Another process may be growing the file, but never without a log or a journal beside it.
        with suppress(OSError):  # Opening it says what is wrong.
            path = Path(os.path.realpath(self._path))
            size = path.stat().st_size
            in_use = any(Path(f"{path}{suffix}").exists() for suffix in ("-wal", "-journal"))
            if size % _SMALLEST_PAGE and not in_use and size == path.stat().st_size:
                raise self._damaged("it does not end with a whole page")

    def _prepare(self, db: sqlite3.Connection) -> None:
        """Refuse a file that is not ours before anything is written to it; lay out an empty one."""
        if self._is_blank(db):
            db.execute("PRAGMA page_size = 8192")
            with db:
                db.execute("BEGIN IMMEDIATE")
                if self._is_blank(db):
                    for statement in _SCHEMA:
                        db.execute(statement)
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                # Changing the journal mode does not wait for other processes by itself.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _is_blank(self, db: sqlite3.Connection) -> bool:
        owner, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if owner != _APPLICATION_ID and (owner or version or tables):
            raise Damaged(f"{self._path} is another program's database, and was left untouched. Name another file.")
        if version > _LAYOUT_VERSION:
            raise Damaged(
                f"{self._path} has the newer format {version}, and was left untouched. Upgrade Erstwhile to open it."
            )
        return not tables

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self._pool.closed:
            raise StoreError(f"{self._path} is closed. Open it again to use it.")
        try:
            with self._pool.borrow(self._connect) as db:
                yield db
        except sqlite3.Error as error:
            raise self._translate(error) from error

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=self._timeout, isolation_level=None, check_same_thread=False)
        try:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA temp_store = MEMORY")
            db.execute(f"PRAGMA synchronous = {self._synchronous}")
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _damaged(self, sign: object) -> Damaged:
        return Damaged(
            f"{self._path} is damaged or is no Erstwhile store ({sign}), and was left untouched. "
            "Restore it from a backup, or name another file."
        )

    def _translate(self, error: sqlite3.Error) -> ErstwhileError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return Unavailable(f"{self._path} stayed locked by another program for {self._timeout:g} s. Try again.")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self._damaged(error)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return StoreError(f"Can't use {self._path} ({error}). Check that the disk has free space, and try again.")
        return StoreError(f"Can't use {self._path} ({error}). Check that the file and its folder are writable.")


def _select(db: sqlite3.Connection, what: str, partition: str, keys: Sequence[str]) -> list[Any]:
    found = []
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        some = keys[start : start + _KEYS_PER_QUERY]
        query = f"SELECT {what} WHERE partition = ? AND key IN ({','.join('?' * len(some))})"
        found += db.execute(query, (partition, *some)).fetchall()
    return found


def _capacity(size: int) -> int:
    """The slot size for a value: at most an eighth larger, so that few sizes exist and freed slots find takers."""
    step = 1 << max(5, size.bit_length() - 4)
    return -(-size // step) * step


def _apply(db: sqlite3.Connection, partition: str, writes: Mapping[str, bytes | None]) -> None:
    slot_of: dict[str, int] = {}
    freed: list[tuple[int, int]] = []
    for key, slot, size in _select(db, "key, slot, size FROM keys", partition, list(writes)):
        value = writes[key]
        if value is not None and _capacity(len(value)) == _capacity(size):
            slot_of[key] = slot
            continue
        freed.append((_capacity(size), slot))
        if value is None:
            db.execute("DELETE FROM keys WHERE partition = ? AND key = ?", (partition, key))
    db.executemany("UPDATE slots SET value = zeroblob(?) WHERE slot = ?", freed)
    db.executemany("INSERT INTO free_slots VALUES (?, ?)", freed)

    values = {key: value for key, value in writes.items() if value is not None}
    padded = {key: value.ljust(_capacity(len(value)), b"\0") for key, value in values.items()}
    slot_of |= _take_free_slots(db, {key: len(value) for key, value in padded.items() if key not in slot_of})
    db.executemany("UPDATE slots SET value = ? WHERE slot = ?", [(padded[key], slot) for key, slot in slot_of.items()])

    (highest,) = db.execute("SELECT coalesce(max(slot), 0) FROM slots").fetchone()
    appended = {key: slot for slot, key in enumerate((key for key in values if key not in slot_of), highest + 1)}
    db.executemany("INSERT INTO slots VALUES (?, ?)", [(slot, padded[key]) for key, slot in appended.items()])
    db.executemany(
        "INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?)",
        [(partition, key, slot, len(values[key])) for key, slot in (slot_of | appended).items()],
    )


def _take_free_slots(db: sqlite3.Connection, capacities: Mapping[str, int]) -> dict[str, int]:
    keys_by_capacity = defaultdict(list)
    for key, capacity in capacities.items():
        keys_by_capacity[capacity].append(key)
    taken: dict[str, int] = {}
    for capacity, keys in keys_by_capacity.items():
        query = "SELECT slot FROM free_slots WHERE capacity = ? ORDER BY slot LIMIT ?"
        if slots := [slot for (slot,) in db.execute(query, (capacity, len(keys)))]:
            db.execute("DELETE FROM free_slots WHERE capacity = ? AND slot <= ?", (capacity, slots[-1]))
            taken.update(zip(keys, slots, strict=False))
    return taken
