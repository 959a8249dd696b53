"""A Flowise installation's `chat_message` table, in SQLite or PostgreSQL. It is only read."""

import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from erstwhile._errors import InvalidInput, MissingExtra
from erstwhile._formats.model import Chat
from erstwhile._formats.readers.flowise import chats_of
from erstwhile._formats.sources import Source
from erstwhile.stores._remote import unavailable
from erstwhile.stores._urls import Address

SQLITE_MARK = b"SQLite format 3\0"

_WANTED = ("role", "content", "chatflowid", "chatId", "sessionId", "createdDate", "usedTools")
_NO_TABLE = "has no table chat_message, so it is not Flowise's database."


def read_sqlite(source: Source) -> Iterator[Chat]:
    return chats_of(_rows_of_file(source), source.tally, oldest_first=True)


def _rows_of_file(source: Source) -> Iterator[Mapping[str, Any]]:
    with ExitStack() as stack:
        path = source.file.on_disk
        if path is None or source.file.head(len(SQLITE_MARK)) != SQLITE_MARK:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="erstwhile-"))) / "flowise"
            with path.open("wb") as copy:
                copy.writelines(source.file.blocks())
        yield from _sqlite_rows(path, source.file.name)


def _sqlite_rows(path: Path, name: str) -> Iterator[Mapping[str, Any]]:
    try:
        # Even a reader makes -wal and -shm files beside a closed WAL database, unless told that it can't change.
        with path.open("rb") as file:
            at_rest = file.read(19)[18:] == b"\x02" and not Path(f"{path}-wal").exists()
        uri = f"{path.resolve().as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
        with closing(sqlite3.connect(uri, uri=True, timeout=30)) as database:
            database.text_factory = lambda raw: raw.decode("utf-8", "replace")
            columns = [row[1] for row in database.execute("PRAGMA table_info(chat_message)") if row[1] in _WANTED]
            if "content" not in columns:
                raise InvalidInput(f"{name} {_NO_TABLE} To bring in an Erstwhile store, use `erstwhile copy`.")
            query = f"SELECT rowid, {', '.join(columns)} FROM chat_message WHERE rowid > ? ORDER BY rowid LIMIT 500"
            last = -(2**63)
            # Short reads, so that a running Flowise is never kept from writing.
            while page := database.execute(query, (last,)).fetchall():
                last = page[-1][0]
                yield from (dict(zip(columns, row[1:], strict=True)) for row in page)
    except (OSError, sqlite3.Error) as error:
        raise InvalidInput(f"{name} can't be read as a SQLite database ({error}). Check the path.") from error


def postgres_rows(url: str) -> Iterator[Mapping[str, Any]]:
    try:
        import psycopg
        from psycopg.rows import dict_row
    except ImportError as error:
        raise MissingExtra.named("postgres", "Reading Flowise's PostgreSQL database") from error
    address = Address.of("PostgreSQL", url, None, None)
    try:
        with psycopg.connect(address.url, connect_timeout=max(2, round(address.timeout))) as connection:
            connection.read_only = True
            with connection.cursor("flowise", row_factory=dict_row) as cursor:
                # ctid is the nearest that the table has to the order of insertion.
                cursor.execute('SELECT * FROM chat_message ORDER BY "createdDate", ctid')
                for row in cursor:
                    yield {**row, **{key: row[key] and str(row[key]) for key in ("chatflowid", "chatId") if key in row}}
    except psycopg.errors.UndefinedTable as error:
        raise InvalidInput(f"{address} {_NO_TABLE} Check the database's name in the URL.") from error
    except psycopg.Error as error:
        raise unavailable(address, error) from address.cause(error)
