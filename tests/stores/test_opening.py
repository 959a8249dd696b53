import subprocess
import sys
from contextlib import closing
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from erstwhile._errors import InvalidInput, MissingExtra
from erstwhile.stores import InMemoryStore, SQLiteStore, open_store, redact


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("UPSTASH_REDIS_REST_URL", "UPSTASH_REDIS_REST_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.mark.parametrize("name", ["a b.db", "sqlite:///a%20b.db", "sqlite:///{folder}/a b.db", "{folder}/a b.db"])
def test_paths_and_sqlite_urls_name_a_file(folder, name):
    with closing(open_store(name.format(folder=folder))) as store:
        assert isinstance(store, SQLiteStore)
    assert (folder / "a b.db").is_file()


def test_a_store_is_returned_as_it_is_and_each_memory_url_is_a_new_one():
    store = open_store("memory://")
    assert isinstance(store, InMemoryStore)
    assert open_store(store) is store
    assert open_store("memory://") is not store


@pytest.mark.parametrize(
    "target",
    [
        "",
        "mysql://ada:hunter22@127.0.0.1/db",
        "postgres:/ada:hunter22@127.0.0.1/db",
        "host=127.0.0.1 password=hunter22",
        "sqlite://memory.db",
        "redis://:hunter22@127.0.0.1:1?prefix=Bad*",
        "redis://:hunter22@127.0.0.1:1?timeout=soon",
        "redis://:hunter22@127.0.0.1:1?no_such_option=1",
        "redis://:hunter22/x@127.0.0.1:1",
        "postgresql://ada:hunter22@127.0.0.1:1/db?no_such_option=1",
        "postgresql://ada:hunter22%zz@127.0.0.1:1/db",
        "mongodb://ada:hunter22@x@127.0.0.1:1",
        "upstash://",
        "upstash://127.0.0.1:1",
        "dynamodb://key:hunter22@table",
        "dynamodb://table?secret=hunter22",
        7,
        b"memory.db",
        InMemoryStore,
    ],
)
def test_a_bad_target_is_refused_at_once_without_a_file_or_its_password(folder, target):
    with pytest.raises(InvalidInput) as raised:
        open_store(target)
    assert "hunter22" not in str(raised.value)
    assert raised.value.__cause__ is None
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ada:pw@db:5432/app?sslmode=require", "postgresql://ada:***@db:5432/app?sslmode=require"),
        ("postgresql://db/app?user=ada&password=p@w&x=1", "postgresql://db/app?user=ada&password=***&x=1"),
        ("mongodb://a,b/app?tlsCertificateKeyFilePassword=pw", "mongodb://a,b/app?tlsCertificateKeyFilePassword=***"),
        ("upstash://TOKEN@eu.example", "upstash://***@eu.example"),
        ("redis://cache:6379/0", "redis://cache:6379/0"),
        ("/home/ada@work/memory.db", "/home/ada@work/memory.db"),
    ],
)
def test_redact_hides_only_the_secret(url, shown):
    assert redact(url) == shown


@given(st.text("ab@:/?#%[] é\n", min_size=1), st.booleans())
def test_redact_hides_any_password_escaped_or_not(password, escaped):
    assert redact(f"redis://ada:{quote(password, safe='') if escaped else password}@db/0") == "redis://ada:***@db/0"


@pytest.mark.parametrize(
    ("url", "driver", "module", "extra"),
    [
        ("postgres://127.0.0.1:1", "psycopg", "_postgres", "postgres"),
        ("valkeys+cluster://127.0.0.1:1", "redis", "_redis", "redis"),
        ("mongodb://127.0.0.1:1", "pymongo", "_mongodb", "mongodb"),
        ("dynamodb://", "boto3", "_dynamodb", "dynamodb"),
        ("upstash://", "upstash_redis", "_upstash", "upstash"),
    ],
)
def test_a_missing_driver_names_its_extra(monkeypatch, url, driver, module, extra):
    monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.delitem(sys.modules, f"erstwhile.stores.{module}", raising=False)
    with pytest.raises(MissingExtra, match=rf"\.\[{extra}\]"):
        open_store(url)


def test_importing_the_packages_loads_no_driver_and_no_pytest():
    heavy = "{'psycopg', 'redis', 'pymongo', 'boto3', 'upstash_redis', 'zep_cloud', 'httpx', 'pytest'}"
    code = f"import sys, erstwhile.stores, erstwhile.zep, erstwhile.testing; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
