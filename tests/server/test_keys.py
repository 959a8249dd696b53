"""Keys that only read, and keys that expire."""

import json
from datetime import timedelta

import anyio
import pytest
from click.testing import CliRunner

from erstwhile import InvalidInput, Memory
from erstwhile._cli import main
from erstwhile.stores import InMemoryStore
from erstwhile.testing._conformance.base import rows_of
from tests.server.running import mcp_client
from tests.server.test_access import operations

POSTS_THAT_READ = {
    "/v1/search": {"query": "bees"},
    "/v1/search/everyone": {"query": "bees"},
    "/v1/context": {"query": "bees"},
    "/v1/agent/goals": {"goals": ["job"]},
    "/v1/agent/recall": {"query": "bees"},
    "/v1/responses/input_tokens": {"user": "bob", "input": "Do I keep bees?"},
    "/anthropic/v1/messages/count_tokens": {"messages": [{"role": "user", "content": "Do I keep bees?"}]},
    "/api/v1/public-history/{id}": {"chatId": "bob"},
}


def memory_in(store):
    return {name: rows_of(store, name) for name in store.partitions() if not name.startswith("trails/")}


def test_a_read_only_key_reads_by_every_route_and_changes_nothing(serve):
    api = serve(store := InMemoryStore())
    api.predict("I keep bees.", "default", chatId="bob")
    api.memory.user("bob").join("hive")
    api.memory.process_pending()  # Or the first to ask about all users would count them.
    reader = api.using(api.new_key(read_only=True))
    before, described = memory_in(store), api.get("/openapi.json").json()["paths"]
    given = {"user": "bob", "name": "guide", "query": "bees", "id": "x"}

    for method, pattern, path in operations(api):
        declared = {
            one["name"] for one in described[pattern][method.lower()].get("parameters", ()) if one["in"] == "query"
        }
        query = {name: value for name, value in given.items() if name in declared}
        query |= {"space": "hive"} if pattern.startswith("/v1/space/") else {}
        response = reader.send_json(method, path, POSTS_THAT_READ.get(pattern), **query)
        if method == "GET" or pattern in POSTS_THAT_READ:
            assert response.status_code == 200 or (response.status_code == 404 and "id" in query), (path, response.text)
        else:
            assert (path, response.status_code, "read-only" in response.text) == (path, 403, True)

    assert memory_in(store) == before
    assert "bees" in reader.call("POST", "/v1/context", {"query": "bees"}, user="bob")["text"]
    assert reader.call("GET", "/v1/me")["read_only"]


def test_a_route_that_nobody_has_marked_counts_as_writing(api):
    key = api.new_key("user", user="bob", read_only=True)

    for path in ("/v1/responses", "/anthropic/v1/messages", "/v1/search/and-replace", "/api/v2/anything"):
        assert api.using(key).post(path).status_code == 403
    assert api.using(**{"X-Api-Key": key}).post("/anthropic/v1/messages").status_code == 403
    assert api.using(key).delete("/v1/search").status_code == 403


def test_a_read_only_key_gets_only_the_mcp_tools_that_read(api):
    api.memory.user("ann").add_fact("I keep bees.")
    (fact,) = api.memory.user("ann").facts()
    key = api.new_key("user", user="ann", read_only=True)

    async def scenario():
        async with mcp_client(api.url, key) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["recall", "facts", "context"]
            assert "bees" in (await client.call_tool("facts", {})).content[0].text
            for tool, arguments in [("forget", {"kind": "fact", "id": fact.id}), ("remember", {"text": "I ski."})]:
                result = await client.call_tool(tool, arguments)
                assert (result.is_error, "read-only" in result.content[0].text) == (True, True)

    anyio.run(scenario)
    assert api.memory.user("ann").facts() == [fact]


def test_a_key_stops_at_its_expiry_and_that_does_not_open_the_server(api, clock):
    made = api.call("POST", "/v1/keys", {"scope": "admin", "expires_in": 3600})
    brief = api.using(made["key"])
    assert made["expires_at"] == brief.call("GET", "/v1/me")["expires_at"] == "2024-02-19T13:00:00+00:00"

    clock.advance(seconds=3599)
    assert brief.get("/v1/users").status_code == 200
    clock.advance(seconds=1)

    assert [client.get("/v1/users").status_code for client in (brief, api)] == [401, 401]
    assert "expired" in brief.post("/mcp").text


def test_no_key_makes_one_that_outlives_it_or_is_expired_from_the_start(api):
    brief = api.using(api.new_key(expires_at="2024-03-01T01:00:00+01:00"))

    def status(**fields):
        return brief.post("/v1/keys", json={"scope": "admin", **fields}).status_code

    assert [status(), status(expires_in=1e7), status(expires_at="2024-03-01T00:00:00")] == [403, 403, 201]
    assert {status(expires_at="2024-01-01"), status(expires_in=0), status(expires_in=1, expires_at="2024-02-20")} == {
        400
    }


def test_the_library_and_the_commands_make_the_same_keys():
    def run(*arguments):
        return CliRunner().invoke(main, ["keys", *arguments])

    by_command = json.loads(run("create", "--read-only", "--expires", "30d", "--json").stdout)
    assert "expires at 2999-01-31T00:00:00+00:00" in run("create", "--expires", "2999-01-31").stderr
    assert [run("create", "--expires", when).exit_code for when in ("2001-01-01", "soon", "30", "")] == [1, 2, 2, 2]

    with Memory(embedder=None) as memory:
        first = memory.list_keys()[0]
        assert (first.id, first.read_only, round((first.expires_at - first.created_at) / timedelta(1))) == (
            by_command["id"],
            True,
            30,
        )
        key, _ = memory.create_key(user="bob", expires=timedelta(microseconds=1))
        memory.revoke_key(first.id)
        for wrong in ({"read_only": "no"}, {"expires": 30}, {"expires": timedelta(-1)}, {"expires": timedelta(0)}):
            with pytest.raises(InvalidInput):
                memory.create_key(**wrong)
    assert key.scope == "user"
    assert [line.split()[-1] for line in run("list").stdout.splitlines()] == ["State", "revoked", "valid", "expired"]
