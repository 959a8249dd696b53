"""The record of which key erased, exported, changed or added what."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import anyio
import pytest
from click.testing import CliRunner

from erstwhile import InvalidInput, Memory, Unavailable
from erstwhile._cli import main
from erstwhile._journal import keys, trails
from erstwhile.stores import InMemoryStore, open_store
from erstwhile.testing._conformance.base import everything
from tests.facts.helpers import stored_bytes
from tests.server.running import mcp_client
from tests.services.fixtures import shared

QUILL = "quillfeather@example.org"


def told(api, *fields, **filters):
    return [tuple(entry[name] for name in fields) for entry in reversed(api.items("/v1/audit", **filters))]


def test_it_says_which_key_did_what_to_whom(api):
    admin = api.using(api.new_key(name="owner"))
    made = admin.call("POST", "/v1/keys", {"scope": "namespace", "namespace": "shop"})
    shop = api.using(made["key"])

    message = shop.add("bob", "Good morning.", conversation="one")
    shop.add("bob", "Good night.", conversation="two")
    fact = shop.call("POST", "/v1/facts", {"text": "I keep bees."}, user="bob")
    shop.call("PATCH", "/v1/fact", {"pinned": True}, user="bob", id=fact["id"])
    shop.get("/v1/export?user=bob").raise_for_status()
    shop.call("DELETE", "/v1/message", user="bob", id=message["id"])
    shop.call("POST", "/v1/prune", {"retention": {"max_messages": 0}})
    admin.call("DELETE", f"/v1/keys/{made['id']}")

    assert told(admin, "effect", "action", "namespace", "user", "counts", key=made["id"]) == [
        ("added", "add", "shop", "bob", {}),
        ("changed", "add_fact", "shop", "bob", {}),
        ("changed", "correct_fact", "shop", "bob", {}),
        ("exported", "export", "shop", "bob", {}),
        ("erased", "forget_message", "shop", "bob", {"messages": 1, "conversations": 1}),
        ("erased", "prune", "shop", None, {"users": 1, "messages": 1, "conversations": 1}),
    ]
    assert told(admin, "action", target=fact["id"]) == [("add_fact",), ("correct_fact",)]
    assert told(admin, "action", target=message["id"]) == [("forget_message",)]
    assert told(admin, "action", target=made["id"]) == [("create_key",), ("revoke_key",)]
    assert told(admin, "key")[0] == ("no-key",)
    assert api.using(admin.new_key("namespace")).get("/v1/audit").status_code == 403


def test_reads_refusals_and_dry_runs_leave_no_entry_and_no_stray_parameter_hides_one(api, clock):
    api.memory.user("bob").add("Hello.")
    api.call("POST", "/v1/search", {"query": "hello"}, user="bob")
    api.call("POST", "/v1/prune", {"retention": {"max_messages": 0}, "dry_run": True})
    api.post("/v1/import?user=bob&dry_run=True", content='[{"role": "user", "content": "Hi"}]').raise_for_status()
    assert api.delete("/v1/user").status_code == 400
    assert told(api, "action") == []

    for minutes in (0, 1, 60):
        clock.advance(minutes=minutes)
        api.post("/api/v1/prediction/default?dry_run=true", json={"question": "Hi", "chatId": "bob"})
    api.post("/v1/import?user=bob&stream=true", content='[{"role": "user", "content": "Hi"}]').raise_for_status()

    assert told(api, "action", "user") == [("predict", "bob"), ("predict", "bob"), ("import_file", "bob")]
    assert told(api, "action", since=clock.now.isoformat()) == [("predict",), ("import_file",)]


def test_no_byte_of_an_erased_users_ids_or_words_stays(serve, tmp_path, caplog):
    caplog.set_level(logging.INFO, "erstwhile")
    api = serve(tmp_path / "memory.db")
    admin = api.using(api.new_key())
    own = api.using(key := admin.new_key("user", user=QUILL, name="quillfeather's phone"))
    own.add(QUILL, "I am Quillfeather.", id="quillfeather-1", conversation="quillfeather-chat")
    own.call("PUT", "/v1/block", {"text": "Quillfeather"}, name="quillfeather-block")
    own.call("POST", "/v1/chat/completions", {"messages": [{"role": "user", "content": "Quillfeather here"}]})
    admin.predict("Quillfeather again", "default", chatId=QUILL)
    own.get("/v1/export?conversation=quillfeather-chat").raise_for_status()
    own.call("DELETE", "/v1/fact", id="quillfeather-fact")
    admin.call("DELETE", "/api/v1/chatmessage/default", chatId=QUILL)
    assert own.delete(f"/v1/keys/{quote(QUILL)}").status_code == 403

    async def by_mcp():
        async with mcp_client(api.url, key) as client:
            await client.call_tool("facts", {})
            await client.call_tool("forget", {"kind": "block", "id": "quillfeather-block"})

    anyio.run(by_mcp)
    assert told(admin, "action", target="quillfeather-block") == [("set_block",), ("mcp.forget",)]
    assert told(admin, "user", user=QUILL) == [(QUILL,)] * 9

    own.call("DELETE", "/v1/user")

    entries = told(admin, "user", "user_digest", user=QUILL)
    assert (len(entries), len(set(entries)), entries[0][0]) == (10, 1, None)
    assert told(admin, "action", target="quillfeather-block") == [], "Not even a right guess is confirmed."
    assert b"quillfeather" not in stored_bytes(tmp_path)
    assert "quillfeather" not in (admin.get("/v1/audit").text + caplog.text).lower()
    assert entries[0][1] in caplog.text


def test_an_id_cannot_be_tried_out_against_the_entries(serve, caplog):
    caplog.set_level(logging.INFO, "erstwhile")
    servers = [serve(store := InMemoryStore()), serve(store), serve()]
    for api in servers:
        api.call("PUT", "/v1/space/member", {}, space="acme", user="bob")

    same, other = (set(told(api, "user", "space", "user_digest", "space_digest")) for api in servers[1:])
    assert [entry[:2] for entry in (*same, *other)] == [("bob", "acme")] * 2
    assert len({digest for entry in (*same, *other) for digest in entry[2:]}) == 4
    stored = str(list(trails.newest_first(store, ["changed"], None)))
    for unsalted in (keys.partition("default", "bob"), keys.space_partition("default", "acme")):
        assert unsalted not in stored + caplog.text + str(same)


def test_it_names_visitors_and_the_users_of_a_flows_own_store(api, redis_url, monkeypatch):
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    api.flow(memory="RedisBackedChatMemory")
    api.predict("Hi", chatId="bob")
    api.call("PUT", "/v1/block", {"text": "Terse."}, user="ann", name="style", flow="f", visitors=True)

    assert told(api, "action", "namespace", "user") == [
        ("save_flow", None, None),
        ("predict", "default/flows/f", "bob"),
        ("set_block", "default/flows/f/visitors", "ann"),
    ]
    monkeypatch.delenv("ERSTWHILE_CREDENTIAL_REDIS")
    assert told(api, "action", "user", user="bob") == [("predict", None)]


def test_it_names_the_user_whom_an_agent_answered(chatting):
    chatting.call("POST", "/v1/agent/respond", {"text": "Hello."}, name="John", user="bob")
    namespace = chatting.call("GET", "/v1/agent", name="John")["namespace"]

    assert told(chatting, "action", "namespace", "user", effect="added") == [("respond", namespace, "bob")]


class Failing(InMemoryStore):
    fails = staticmethod(lambda partition: False)

    def commit(self, partition, *arguments, **options):
        if self.fails(partition):
            raise Unavailable("The store is down.")
        super().commit(partition, *arguments, **options)


def test_a_record_that_cannot_be_written_stops_an_export_and_no_erasure(serve, caplog):
    api = serve(store := Failing())
    api.add("bob", "I keep bees.")
    store.fails = lambda partition: not partition.startswith("trails/")
    assert api.delete("/v1/user?user=bob").status_code == 503
    assert told(api, "action", "failed", effect="erased") == [("forget_user", True)]

    store.fails = lambda partition: partition.startswith("trails/")
    export = api.get("/v1/export/all")

    assert (export.status_code, "bees" in export.text) == (503, False)
    assert api.call("DELETE", "/v1/user", user="bob")["messages"] == 1
    assert (
        'missing from the audit record: {"at":"2024-02-19T12:00:00+00:00","key":"no-key","effect":"erased"'
        in caplog.text
    )

    api.add("ann", "Hello.")
    store.fails = lambda partition: False
    api.add("ann", "Hello again.")
    assert told(api, "action", user="ann") == [("add",)]


@pytest.mark.parametrize("server", [None, "postgres", "redis", "mongodb", "dynamodb", "upstash"])
def test_each_store_keeps_the_newest_entries_of_racing_writers_within_the_bound(server, tmp_path, monkeypatch):
    monkeypatch.setattr(trails, "KEPT_PER_SHARD", 3)
    with closing(open_store(shared(server).fresh_url() if server else tmp_path / "memory.db")) as store:

        def numbers(trail, after=None):
            return [entry["n"] for _, entry in trails.newest_first(store, [trail], after)]

        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda n: trails.append(store, "few", {"n": n}), range(3)))
        for n in range(16):
            trails.append(store, "many", {"n": n})

        kept, (place, _) = numbers("many"), next(trails.newest_first(store, ["many"], None))
        assert (sorted(numbers("few")), kept[:3], numbers("many", place)) == ([0, 1, 2], [15, 14, 13], kept[1:])
        assert everything(store).count(b'"kind":"entry"') == len(kept) + 3 <= 4 * 3 + 3


def test_the_command_and_the_library_list_it_in_pages(serve, tmp_path):
    api = serve(tmp_path / "default.db", admin_key=(secret := "a-key-of-sufficient-length"))
    admin = api.using(api.using(secret).new_key(name="laptop"))
    for user in ("ann", "[bold]bob"):
        admin.add(user, "Hello.")
    admin.call("DELETE", "/v1/user", user="ann")

    def run(*arguments):
        return CliRunner().invoke(main, ["audit", "--embedder", "none", *arguments])

    _, erasure, addition = (first := run("--limit", "2")).stdout.splitlines()
    assert all(word in erasure for word in ("(laptop)", "erased", "forget_user", "(digest ", "1 message"))
    assert "[bold]bob" in addition
    rest = json.loads(run("--json", "--after", first.stderr.split()[-1]).stdout)
    assert ([entry["key"] == "admin-key" for entry in rest["items"]], rest["next"]) == ([False, True], None)
    assert "no such entry" in run("--since", "1d").stdout
    with Memory(embedder=None) as memory:
        assert [entry.effect for entry in memory.audit(user="ann")] == ["erased", "added"]
        for wrong in ({"effect": "read"}, {"after": "2"}, {"limit": 0}, {"user": 7}):
            with pytest.raises(InvalidInput):
                memory.audit(**wrong)
