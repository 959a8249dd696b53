from contextlib import closing

import psycopg
import pytest
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from erstwhile._errors import StoreError
from erstwhile.stores import open_store
from tests.services.fixtures import shared
from tests.services.processes import fresh_name


@pytest.fixture
def url():
    return shared("postgres").fresh_database()


def test_it_makes_one_table_in_which_text_is_readable(url):
    with closing(open_store(url.replace("postgresql", "postgresql+psycopg"))) as store, psycopg.connect(url) as db:
        store.commit("p", {"a": "白露".encode(), "b": b"\0\xff"}, expect=None)
        assert db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall() == [
            ("erstwhile_rows",)
        ]
        rows = db.execute("SELECT text, data FROM erstwhile_rows ORDER BY key").fetchall()
    assert rows == [("白露", None), (None, b"\0\xff")]


@pytest.mark.parametrize(
    "options", ["ENCODING 'LATIN1'", "ENCODING 'SQL_ASCII'", "LOCALE_PROVIDER icu ICU_LOCALE 'sv'"]
)
def test_the_databases_encoding_and_collation_do_not_matter(options):
    rows = {"a-b": "é".encode(), "a.": "白露".encode(), "a/": b"1", "a0": b"2", "a_": b"3", "aa": b"4"}
    with closing(open_store(shared("postgres").fresh_database(f"TEMPLATE template0 {options}"))) as store:
        store.commit("p", rows, expect=None)
        assert store.scan("p", "", "~", limit=9) == list(rows.items())


def test_a_callers_connection_is_left_as_it_was(url):
    with psycopg.connect(url, row_factory=dict_row) as connection:
        with closing(open_store(connection)) as store:
            store.commit("p", {"head": b"1"}, expect=None)
            assert store.get("p", ["head"]) == {"head": b"1"}
        assert not connection.autocommit
        assert connection.execute("SELECT 1 AS one").fetchone() == {"one": 1}
        with pytest.raises(StoreError, match="in a transaction"):
            store.commit("p", {"head": b"2"}, expect=b"1")


def test_a_callers_pool_stays_open(url):
    with ConnectionPool(url, min_size=1, open=True) as pool:
        with closing(open_store(pool)) as store:
            store.commit("p", {"head": b"1"}, expect=None)
        with pool.connection() as connection:
            assert connection.execute("SELECT text FROM erstwhile_rows").fetchall() == [("1",)]


def test_a_missing_permission_is_named_and_those_named_are_enough(url):
    role = fresh_name()
    limited = f"postgresql://{role}:open-sesame@{url.rpartition('@')[2]}"
    with psycopg.connect(url, autocommit=True) as admin, closing(open_store(limited)) as store:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'open-sesame'")
        with pytest.raises(StoreError, match="CREATE on its schema"):
            store.commit("p", {"head": b"1"}, expect=None)
        with closing(open_store(url)) as owner:
            owner.check()
        admin.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON erstwhile_rows TO {role}")
        assert {finding.level for finding in store.check()} == {"ok"}


def test_anothers_table_of_the_same_name_is_left_alone(url):
    with psycopg.connect(url, autocommit=True) as db, closing(open_store(url)) as store:
        db.execute("CREATE TABLE erstwhile_rows AS SELECT 1 AS theirs")
        with pytest.raises(StoreError, match=r"\?prefix="):
            store.commit("p", {"head": b"1"}, expect=None)
        assert db.execute("SELECT * FROM erstwhile_rows").fetchall() == [(1,)]


def test_check_warns_of_commits_that_are_not_flushed(url):
    with closing(open_store(f"{url}?options=-c%20synchronous_commit%3Doff")) as store:
        (warning,) = [finding for finding in store.check() if finding.level == "warning"]
    assert "synchronous_commit is off" in warning.detail


def test_connections_that_the_server_dropped_are_replaced_unnoticed(url):
    with psycopg.connect(url, autocommit=True) as admin, closing(open_store(url)) as store:
        store.commit("p", {"head": b"1"}, expect=None)
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        assert admin.execute(f"SELECT bool_and(pg_terminate_backend(pid, 9000)) {others}").fetchone() == (True,)
        store.commit("p", {"head": b"2"}, expect=b"1")
