from contextlib import closing

import pytest
import redis
import upstash_redis

from erstwhile._errors import StoreError, Unavailable
from erstwhile.stores import RedisStore, UpstashStore, open_store
from tests.services import servers
from tests.services.fixtures import shared
from tests.services.processes import HOST, fresh_name
from tests.services.servers import PASSWORD

ROWS = {"head": "白露".encode(), "vector": b"\0\xff"}


@pytest.fixture
def own():
    """A server whose settings a test may change."""
    with (
        servers.Redis() as server,
        server.client(decode_responses=True) as admin,
        closing(open_store(server.url)) as store,
    ):
        yield server, admin, store


def test_it_makes_two_keys_a_partition_in_which_text_is_readable(own):
    _, admin, store = own
    admin.set("theirs", "kept")
    store.commit("p", ROWS, expect=None)
    assert admin.hgetall("erstwhile:{p}:rows") == {"head": "白露", "vector": "base64:AP8="}
    store.commit("p", dict.fromkeys(ROWS), expect=ROWS["head"])
    assert admin.keys() == ["theirs"]


def test_check_warns_of_eviction_and_of_no_persistence(own):
    _, admin, store = own
    assert {finding.level for finding in store.check()} == {"ok"}
    admin.config_set("maxmemory-policy", "allkeys-lru", "appendonly", "no")
    assert [finding.subject for finding in store.check() if finding.level == "warning"] == ["eviction", "persistence"]


def test_a_full_server_refuses_whole_commits_and_still_reads(own):
    _, admin, store = own
    store.commit("p", ROWS, expect=None)
    admin.config_set("maxmemory", 1)
    with pytest.raises(StoreError, match="Raise maxmemory"):
        store.commit("p", {"vector": None, "new": b"1"}, expect=ROWS["head"])
    assert dict(store.scan("p", "", "~", limit=9)) == ROWS


@pytest.mark.parametrize("evicted", ["rows", "keys"])
def test_an_evicted_key_is_reported_and_not_built_upon(own, evicted):
    _, admin, store = own
    store.commit("p", ROWS, expect=None)
    admin.delete(f"erstwhile:{{p}}:{evicted}")
    with pytest.raises(StoreError, match="Turn eviction off"):
        store.commit("p", {"head": b"2"}, expect=store.get("p", ["head"]).get("head"))
    with pytest.raises(StoreError, match="Turn eviction off"):
        store.scan("p", "", "~", limit=9)


def test_a_missing_permission_writes_nothing_and_the_advice_is_enough(own):
    server, admin, _ = own
    admin.execute_command("ACL SETUSER", *["ada", "on", ">open-sesame", "~*", "+@all", "-zadd"])
    with closing(open_store(f"redis://ada:open-sesame@{HOST}:{server.port}")) as store:
        with pytest.raises(StoreError, match="Allow the user") as raised:
            store.commit("p", ROWS, expect=None)
        assert admin.keys() == []
        advice = str(raised.value).partition("Allow the user: ")[2].split()
        admin.execute_command("ACL SETUSER", "ada", "resetkeys", "-@all", *advice)
        store.commit("p", ROWS, expect=None)
        assert list(store.partitions()) == ["p"]
        assert {finding.level for finding in store.check()} == {"ok"}


def test_in_a_cluster_too_the_advice_is_enough():
    server, name = shared("redis_cluster"), fresh_name()

    def allow(*rules):
        for port in server.ports:
            with server.client(port) as node:
                node.execute_command("ACL SETUSER", name, "on", ">open-sesame", *rules)

    allow()
    with closing(open_store(f"redis+cluster://{name}:open-sesame@{HOST}:{server.port}?prefix={name}")) as store:
        with pytest.raises(StoreError, match="Allow the user") as raised:
            store.commit("p", ROWS, expect=None)
        allow(*str(raised.value).partition("Allow the user: ")[2].split())
        store.commit("p", ROWS, expect=None)
        assert {finding.level for finding in store.check()} == {"ok"}


def test_scripts_are_sent_again_when_the_server_has_forgotten_them(own):
    _, admin, store = own
    store.commit("p", ROWS, expect=None)
    admin.script_flush()
    store.commit("p", {"head": b"2"}, expect=ROWS["head"])
    assert store.get("p", ["head"]) == {"head": b"2"}


@pytest.mark.parametrize("options", [{}, {"decode_responses": True, "protocol": 3}, {"encoding": "latin-1"}])
def test_a_callers_client_works_whatever_its_options(options):
    with shared("redis").client(**options) as client:
        with closing(RedisStore(client, prefix=fresh_name())) as store:
            store.commit("p", ROWS, expect=None)
            assert (dict(store.scan("p", "", "~", limit=9)), list(store.partitions())) == (ROWS, ["p"])
            assert {finding.level for finding in store.check()} == {"ok"}
        assert isinstance(open_store(client), RedisStore)
        assert client.ping()


def test_tls_checks_the_certificate():
    url = shared("valkey_tls").fresh_url().replace("valkeys", "rediss")
    with closing(open_store(url)) as store:
        assert store.check()[0].level == "ok"
    with closing(open_store(url.partition("?")[0])) as store, pytest.raises(StoreError, match="ssl_ca_certs"):
        store.get("p", ["head"])


def test_a_valkey_cluster_over_tls():
    class ValkeyCluster(servers.RedisCluster):
        product = "valkey"

    with ValkeyCluster(tls=True) as server, closing(open_store(server.url)) as store:
        for name in "abc":
            store.commit(name, ROWS, expect=None)
        assert sorted(store.partitions()) == ["a", "b", "c"]


def test_the_wrong_form_of_url_names_the_right_one():
    with closing(open_store(shared("redis_cluster").url.replace("+cluster", ""))) as store:
        for call in (lambda: [store.get(name, ["head"]) for name in "abc"], lambda: list(store.partitions())):
            with pytest.raises(StoreError, match=r"start the URL with redis\+cluster://"):
                call()
        assert "failure" in {finding.level for finding in store.check()}
    with (
        closing(open_store(shared("redis").url.replace("redis", "redis+cluster"))) as store,
        pytest.raises(StoreError, match="not a cluster"),
    ):
        store.get("p", ["head"])


def test_a_partition_follows_its_slot_to_another_node():
    with servers.RedisCluster() as server, redis.RedisCluster(HOST, server.port, password=PASSWORD) as client:
        store = RedisStore(client, timeout=0.5)
        store.commit("p", ROWS, expect=None)
        slot, home = client.keyslot("p"), client.get_node_from_key("p").port
        away = next(port for port in server.ports if port != home)
        with server.client(home) as source, server.client(away) as target:
            ids = [node.execute_command("CLUSTER", "MYID") for node in (source, target)]
            target.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", ids[0])
            source.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", ids[1])
            source.migrate(HOST, away, "erstwhile:{p}:keys", 0, 5000, auth=PASSWORD)
            with pytest.raises(Unavailable):
                store.commit("p", {"head": b"half"}, expect=ROWS["head"])
            source.migrate(HOST, away, "erstwhile:{p}:rows", 0, 5000, auth=PASSWORD)
            store = RedisStore(client)
            store.commit("p", {"head": b"asked"}, expect=ROWS["head"])
            for node in (target, source):
                node.execute_command("CLUSTER", "SETSLOT", slot, "NODE", ids[1])
            store.commit("p", {"head": b"moved"}, expect=b"asked")
            assert target.hget("erstwhile:{p}:rows", "head") == b"moved"


def test_upstash_by_url_environment_client_or_redis_protocol_is_one_store(monkeypatch):
    server, prefix = shared("upstash"), fresh_name()
    endpoint = f"http://{HOST}:{server.rest_port}"
    monkeypatch.setenv("UPSTASH_REDIS_REST_URL", endpoint)
    monkeypatch.setenv("UPSTASH_REDIS_REST_TOKEN", PASSWORD)
    with closing(RedisStore(server.redis_url, prefix=prefix)) as store:
        store.commit("p", ROWS, expect=None)
    # The client would send telemetry, which the stand-in refuses.
    with upstash_redis.Redis(endpoint, PASSWORD) as client:
        for target in (server.url, "upstash://", client):
            with closing(UpstashStore(target, prefix=prefix)) as store:
                assert store.get("p", list(ROWS)) == ROWS
        with closing(open_store(client)) as store:
            assert PASSWORD not in repr(store)
