from contextlib import closing, suppress

import pytest

from erstwhile._errors import Conflict, StoreError
from erstwhile.stores import open_store
from tests.services import servers
from tests.services.fixtures import shared
from tests.services.processes import HOST, fresh_name, with_options
from tests.services.recovery import on_recovery


def test_a_callers_database_gets_one_collection_in_which_text_is_readable():
    with shared("mongodb").client() as client:
        database = client[fresh_name()]
        with closing(open_store(database)) as store:
            store.commit("p", {"a": "白露".encode(), "b": b"\0\xff"}, expect=None)
        assert database.list_collection_names() == ["erstwhile_rows"]
        assert {row["_id"]: row["v"] for row in database.erstwhile_rows.find()} == {"p:a": "白露", "p:b": b"\0\xff"}
        assert open_store(client).check()[0].level == "ok"


def test_a_replica_set_is_found_by_its_name():
    url = f"mongodb://{HOST}:{shared('mongodb').port}/?replicaSet=rs0&prefix={fresh_name()}"
    with closing(open_store(url)) as store:
        assert {finding.level for finding in store.check()} == {"ok"}


def test_a_standalone_server_is_told_how_to_become_a_replica_set():
    with (
        servers.MongoDB(standalone=True) as server,
        closing(open_store(server.url)) as store,
        pytest.raises(StoreError, match=r"standalone.*--replSet"),
    ):
        store.get("p", ["head"])


def test_the_read_write_role_is_enough_and_is_named_when_missing():
    with servers.SecuredMongoDB() as server:
        with closing(open_store(server.url)) as store:
            store.commit("p", {"head": b"1"}, expect=None)
            assert ({finding.level for finding in store.check()}, list(store.partitions())) == ({"ok"}, ["p"])
        with closing(open_store(server.url.replace("/memory", "/other"))) as store:
            assert "readWrite role on the database other" in store.check()[0].detail


def test_partitions_spread_over_the_shards_and_none_is_split():
    server, database = shared("mongodb_sharded"), fresh_name()
    with closing(open_store(server.url.replace("/memory", f"/{database}"))) as store:
        for number in range(30):
            store.commit(f"p{number}", {"head": b"1", "a": b"1", "z": b"1"}, expect=None)
        assert {finding.level for finding in store.check()} == {"ok"}
    held = []
    for port in server.shard_ports:
        with server.client(port) as shard:
            held.append(set(shard[database].erstwhile_rows.distinct("p")))
    assert all(held)
    assert len(held[0]) + len(held[1]) == len(held[0] | held[1]) == 30


def test_check_warns_of_a_collection_that_is_not_sharded():
    with shared("mongodb_sharded").client() as client:
        database = client[fresh_name()]
        database.create_collection("erstwhile_rows")
        assert [finding.subject for finding in open_store(database).check() if finding.level != "ok"] == ["sharding"]


@pytest.mark.parametrize(("name", "timeout"), [("mongodb", 10), ("mongodb", 1), ("mongodb_sharded", 10)])
def test_a_dead_writers_transaction_is_ended_and_another_programs_is_not(name, timeout):
    server, database = shared(name), fresh_name()
    with (
        closing(open_store(with_options(server.url.replace("/memory", f"/{database}"), timeout=timeout))) as store,
        server.client(appname="erstwhile-store-erstwhile") as dead,
        server.client() as theirs,
    ):
        with closing(open_store(server.url.replace("/memory", f"/{database}"))) as patient:
            patient.commit("p", {"head": b"1"}, expect=None)
        theirs[database].create_collection("orders")
        abandoned, slow = dead.start_session(), theirs.start_session()
        slow.start_transaction()
        theirs[database].orders.insert_one({}, session=slow)
        abandoned.start_transaction()
        dead[database].erstwhile_rows.update_one({"_id": "p:head", "p": "p"}, {"$set": {"v": "x"}}, session=abandoned)
        with suppress(Conflict):  # With a try of its own whose reply came too late.
            on_recovery(lambda: store.commit("p", {"head": b"2"}, expect=b"1"))
        assert on_recovery(lambda: store.get("p", ["head"])) == {"head": b"2"}
        slow.commit_transaction()
        assert theirs[database].orders.count_documents({}) == 1
