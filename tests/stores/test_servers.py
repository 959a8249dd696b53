"""What all stores on a network have in common, beyond the protocol."""

import logging
import re
import time
import traceback
from contextlib import closing, suppress

import pytest

from erstwhile import Memory
from erstwhile._errors import Conflict, OutcomeUnknown, StoreError, Unavailable
from erstwhile.stores import open_store
from tests.services.fixtures import SERVERS, shared
from tests.services.processes import HOST, free_port, fresh_name, with_options
from tests.services.proxy import Proxy
from tests.services.recovery import on_recovery
from tests.services.servers import PASSWORD

# What marks the request that decides a commit.
COMMITS = {
    "postgres": b"WITH guard",
    "redis": b"marked",
    "mongodb": b"commitTransaction",
    "dynamodb": b"TransactWriteItems",
    "upstash": b"HSET",
}


def port_of(server):
    return int(re.search(rf"{HOST}:(\d+)", server.url)[1])


@pytest.mark.parametrize("name", SERVERS)
def test_prefixes_are_apart(name):
    url, prefix = shared(name).url, fresh_name()
    with (
        closing(open_store(with_options(url, prefix=prefix))) as one,
        closing(open_store(with_options(url, prefix=f"{prefix}_b"))) as other,
    ):
        one.commit("p", {"head": b"1"}, expect=None)
        other.commit("q", {"head": b"2"}, expect=None)
        assert (list(one.partitions()), list(other.partitions())) == (["p"], ["q"])
        assert other.get("p", ["head"]) == {}


@pytest.mark.parametrize("name", ["postgres", "redis_cluster", "mongodb_sharded", "upstash"])
def test_more_partitions_than_one_page_are_each_listed_once(name):
    with closing(open_store(shared(name).fresh_url())) as store:
        # MongoDB pages by rows, the others by partitions.
        count, rows = (40, 70) if name.startswith("mongodb") else (1100, 2)
        for number in range(count):
            store.commit(f"p{number}", {f"k{row}": b"1" for row in range(rows)}, expect=None)
        assert sorted(store.partitions()) == sorted(f"p{number}" for number in range(count))


@pytest.mark.parametrize("name", ["postgres", "redis", "valkey_tls", "redis_cluster", "upstash", "mongodb"])
def test_a_wrong_password_is_named_and_shown_nowhere(name, caplog):
    caplog.set_level(logging.DEBUG)
    wrong = "hunter" + "22"
    url = shared(name).fresh_url().replace(PASSWORD, wrong).replace("mongodb://", f"mongodb://ada:{wrong}@")
    with closing(open_store(url)) as store:
        with pytest.raises(StoreError, match=r"password|token") as raised:
            store.get("p", ["head"])
        findings = store.check()
    assert not isinstance(raised.value, Unavailable)
    assert [finding.level for finding in findings] == ["failure"]
    assert wrong not in f"{traceback.format_exception(raised.value)} {findings} {store!r} {caplog.text}"


@pytest.mark.parametrize("name", [*COMMITS, "redis_cluster"])
def test_a_closed_port_is_unavailable_and_nothing_is_in_doubt(name):
    server = shared(name)
    url = with_options(server.fresh_url(), timeout=0.3).replace(f":{port_of(server)}", f":{free_port()}")
    with closing(open_store(url)) as store, pytest.raises(Unavailable, match="server is running") as raised:
        store.commit("p", {"head": b"1"}, expect=None)
    assert not isinstance(raised.value, OutcomeUnknown)
    assert PASSWORD not in str(raised.value)


@pytest.mark.parametrize("name", COMMITS)
def test_a_silent_server_times_out_and_then_the_store_recovers(name):
    server = shared(name)
    url = server.fresh_url()
    with closing(open_store(url)) as direct:
        direct.commit("p", {"head": b"1"}, expect=None)
    with Proxy(port_of(server)) as proxy, closing(open_store(with_options(proxy.url(url), timeout=1))) as store:
        for call in (lambda: store.get("p", ["head"]), lambda: store.commit("p", {"head": b"2"}, expect=b"1")):
            assert on_recovery(lambda: store.get("p", ["head"])) == {"head": b"1"}
            proxy.silent, start = True, time.monotonic()
            with pytest.raises(Unavailable):
                call()
            assert time.monotonic() - start < 5  # Far above the timeout, and below every driver's default.
            proxy.silent = False
        with suppress(Conflict):  # With a try of its own whose reply came too late.
            on_recovery(lambda: store.commit("p", {"head": b"2"}, expect=b"1"))
        assert on_recovery(lambda: store.get("p", ["head"])) == {"head": b"2"}


@pytest.mark.parametrize("name", COMMITS)
def test_a_reply_lost_on_the_wire_is_an_unknown_outcome_and_never_a_conflict(name):
    server = shared(name)
    with Proxy(port_of(server)) as proxy, closing(open_store(proxy.url(server.fresh_url()))) as store:
        store.commit("p", {"head": b"1"}, expect=None)
        if name == "mongodb":  # Its driver may ask again, which MongoDB answers from its record of the transaction.
            proxy.lose(COMMITS[name])
            store.commit("p", {"head": b"marked"}, expect=b"1")
        while store.get("p", ["head"]) == {"head": b"1"}:  # The DynamoDB stand-in turns some commits away.
            proxy.lose(COMMITS[name])
            with pytest.raises(OutcomeUnknown):
                store.commit("p", {"head": b"marked"}, expect=b"1")
        assert store.get("p", ["head"]) == {"head": b"marked"}


@pytest.mark.parametrize("name", COMMITS)
def test_a_message_whose_reply_is_lost_on_the_wire_is_stored_once(name):
    server = shared(name)
    with Proxy(port_of(server)) as proxy, Memory(proxy.url(server.fresh_url()), embedder=None, llm=None) as memory:
        memory.user("ada").add("first")
        proxy.lose(COMMITS[name])
        memory.user("ada").add("marked")
        assert [message.text for message in memory.user("ada").history()] == ["first", "marked"]


@pytest.mark.parametrize(("name", "for_a_commit"), [("postgres", 1), ("redis", 1), ("upstash", 1), ("mongodb", 2)])
def test_each_call_takes_as_few_round_trips_as_the_database_allows(name, for_a_commit):
    server = shared(name)
    with Proxy(port_of(server)) as proxy, closing(open_store(proxy.url(server.fresh_url()))) as store:

        def trips(call):
            counts = []
            for _ in range(8):  # The least: a first call connects, and drivers check on servers now and then.
                before = proxy.round_trips
                call()
                counts.append(proxy.round_trips - before)
            return min(counts)

        rows = {f"k{number}": b"1" for number in range(20)}
        assert trips(lambda: store.commit("p", rows, expect=None)) <= for_a_commit + (name == "mongodb")
        store.commit("p", {"head": b"1"}, expect=None)
        assert trips(lambda: store.commit("p", rows | {"head": b"1"}, expect=b"1")) == for_a_commit
        assert trips(lambda: store.get("p", list(rows))) == 1
        assert trips(lambda: store.scan("p", "", "~", limit=500)) == 1
