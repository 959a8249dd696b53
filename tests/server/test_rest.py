import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from erstwhile import Agent, Memory, User
from erstwhile.server._routes import messages, recall
from erstwhile.testing import HashingEmbedder
from tests.server.running import events
from tests.services.fake_openai import Answer, tool_call
from tests.services.processes import wait_until


def every_page(api, path, **params):
    page = api.call("GET", path, **params)
    found = page["items"]
    while page["next"]:
        page = api.call("GET", path, **params, after=page["next"])
        found += page["items"]
    return found


def test_a_message_gives_history_hits_facts_and_context(serve):
    api = serve(embedder=HashingEmbedder())
    said = api.add("bob", "I live in Stockholm.", conversation="c1", at="2024-01-05T00:00:00Z")

    assert api.texts("bob", conversation="c1") == ["I live in Stockholm."]
    assert api.call("POST", "/v1/search", {"query": "Stockholm"}, user="bob")["items"][0]["message"] == said
    assert [(fact["value"], fact["sources"]) for fact in api.items("/v1/facts", user="bob")] == [
        ("Stockholm", [said["id"]])
    ]
    context = api.call("POST", "/v1/context", {"query": "Where do I live?", "budget": 200}, user="bob")
    assert "Stockholm" in context["text"]
    assert context["tokens"] <= 200
    assert api.memory.user("bob").history()[0].id == said["id"]


def test_facts_follow_time_and_can_be_corrected_pinned_and_forgotten(api):
    api.add("bob", "I live in Tartu.", at="2023-02-01")
    api.add("bob", "I've moved to Ghent.", at="2024-01-01")

    assert [fact["value"] for fact in api.items("/v1/facts", user="bob", as_of="2023-06-01")] == ["Tartu"]
    assert [fact["value"] for fact in api.items("/v1/timeline", user="bob")] == ["Tartu", "Ghent"]
    assert [edge["target"] for edge in api.call("GET", "/v1/graph", user="bob")["edges"]] == ["Ghent"]
    (home,) = api.items("/v1/facts", user="bob", query="where do I live")
    changed = api.call("PATCH", "/v1/fact", {"value": "Bruges", "pinned": True}, user="bob", id=home["id"])
    assert (changed["value"], changed["pinned"]) == ("Bruges", True)
    assert api.call("DELETE", "/v1/fact", user="bob", id=home["id"])["facts"] == 1
    assert api.send_json("GET", "/v1/fact", user="bob", id=home["id"]).status_code == 404


def test_metadata_cannot_give_a_fact_to_another_user(api):
    fact = api.call("POST", "/v1/facts", {"text": "I keep bees."}, user="runa")

    api.call("PATCH", "/v1/fact", {"metadata": {"user_id": "teo", "user": "teo"}}, user="runa", id=fact["id"])

    assert [found["id"] for found in api.items("/v1/facts", user="runa")] == [fact["id"]]
    assert api.items("/v1/facts", user="teo") == []
    assert api.send_json("PATCH", "/v1/fact", {"user": "teo"}, user="runa", id=fact["id"]).status_code == 400
    assert api.send_json("PATCH", "/v1/fact", {"pinned": True}, user="teo", id=fact["id"]).status_code == 404


def test_parts_and_tool_calls_come_back_as_they_went_in(api):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QmlzY290dGlQaXhlbHM="}}
    sent = [
        {"role": "user", "content": [{"type": "text", "text": "This is my ferret Biscotti"}, image]},
        {"role": "assistant", "content": None, "tool_calls": [tool_call("look", {})]},
        {"role": "tool", "content": "done", "tool_call_id": "call_1"},
    ]
    api.call("POST", "/v1/messages", {"messages": sent, "conversation": "pets"}, user="bob")

    stored = api.items("/v1/history", user="bob", conversation="pets")
    assert [{name: message[name] for name in given} for message, given in zip(stored, sent, strict=True)] == sent
    assert api.call("POST", "/v1/search", {"query": "ferret"}, user="bob")["items"][0]["message"] == stored[0]
    assert api.call("POST", "/v1/search", {"query": "QmlzY290dGlQaXhlbHM"}, user="bob")["items"] == []


def test_any_id_is_carried_and_stays_apart(api):
    ids = ["a/b", "a%2Fb", "..", ".", "a b", "a+b", "?#&=", "白露", "a\0b", "\ud83d", "\ufffd", "A/B"]
    for id in ids:
        query = quote(id, safe="", errors="surrogatepass")
        body = json.dumps({"content": f"x{id}", "conversation": id, "id": id})
        assert api.post(f"/v1/messages?user={query}", content=body).status_code == 201

    assert sorted(api.items("/v1/users")) == sorted(ids)
    for id in ids:
        query = quote(id, safe="", errors="surrogatepass")
        assert api.get(f"/v1/message?user={query}&id={query}").json()["content"] == f"x{id}"
        assert api.delete(f"/v1/user?user={query}").json()["messages"] == 1


def test_lists_are_paged_without_gaps(api, clock):
    api.call("POST", "/v1/messages", {"messages": [{"content": f"m{n}"} for n in range(7)]}, user="many")
    for n in range(7):
        clock.advance(minutes=1)
        api.add(f"u{n % 3}", f"hello {n}", conversation=f"c{n}")

    assert [m["content"] for m in every_page(api, "/v1/messages", user="many", limit=3, order="asc")] == [
        f"m{n}" for n in range(7)
    ]
    assert [m["content"] for m in every_page(api, "/v1/messages", user="many", limit=2)][::6] == ["m6", "m0"]
    assert sorted(every_page(api, "/v1/users", limit=1)) == ["many", "u0", "u1", "u2"]
    everyones = every_page(api, "/v1/conversations", limit=3)
    assert [found["id"] for found in everyones] == [*(f"c{n}" for n in reversed(range(7))), "default"]
    assert (everyones[0]["user"], everyones[0]["preview"]) == ("u0", "hello 6")
    assert [found["id"] for found in every_page(api, "/v1/conversations", user="u0", limit=1)] == ["c6", "c3", "c0"]
    assert [found["id"] for found in every_page(api, "/v1/conversations", contains="U1", limit=1)] == ["c4", "c1"]
    api.add("u0", "told out of order", conversation="c6", at="2020-01-01")
    assert [found["id"] for found in api.items("/v1/conversations", since="2024-02-19T12:06Z")] == ["c6", "c5"]


def test_search_across_users_names_each_hits_user(api):
    api.add("ann", "My ferret is called Biscotti.")
    api.add("bob", "The train was late.")

    found = api.call("POST", "/v1/search/everyone", {"query": "ferret"})

    assert ([hit["user"] for hit in found["items"]], found["next"]) == (["ann"], None)


def test_its_first_round_ends_early_once_it_has_enough_hits(api, monkeypatch):
    monkeypatch.setattr(recall, "_USERS_OF_FIRST_ROUND", 2)
    monkeypatch.setattr(recall, "_SEARCH_SECONDS", 3600)
    for number in range(5):
        api.add(f"u{number}", "My ferret is called Biscotti.")

    first = api.call("POST", "/v1/search/everyone", {"query": "ferret", "k": 3})
    rest = api.call("POST", "/v1/search/everyone", {"query": "ferret", "k": 3}, after=first["next"])

    assert sorted(hit["user"] for hit in first["items"] + rest["items"]) == [f"u{number}" for number in range(5)]
    assert rest["next"] is None


def test_statistics_count_each_message_on_its_day(api):
    for user, day in [("ann", 1), ("ann", 2), ("ann", 2), ("bob", 2)]:
        api.add(user, "I booked a flight to Rome.", at=f"2024-01-0{day}T10:00Z")

    stats = api.call("GET", "/v1/stats")
    assert stats["volume"] == [{"day": "2024-01-01", "messages": 1}, {"day": "2024-01-02", "messages": 3}]
    assert (stats["users"], stats["conversations"], stats["tags"]["topic"]) == (2, 2, {"travel": 4})
    assert api.call("GET", "/v1/stats", until="2024-01-02")["messages"] == 1


def test_a_retried_write_is_stored_once_on_any_server(serve, tmp_path):
    one, other = serve(tmp_path / "shared.db"), serve(tmp_path / "shared.db")
    key = {"Idempotency-Key": "k1"}
    writes = [
        ("POST", "/v1/messages", {"content": "hello"}, {}),
        ("POST", "/v1/facts", {"text": "I keep bees."}, {}),
        ("PATCH", "/v1/block", {"old": "", "new": "a line"}, {"name": "notes"}),
    ]
    for number, (method, path, body, params) in enumerate(writes):
        headers = {"Idempotency-Key": f"k{number}"}
        first = one.call(method, path, body, headers, user="bob", **params)
        assert other.call(method, path, body, headers, user="bob", **params) == first

    assert one.texts("bob") == ["hello"]
    assert [block["text"] for block in one.items("/v1/blocks", user="bob")] == ["a line"]
    assert one.send_json("POST", "/v1/facts", {"text": "I row."}, key, user="bob").status_code == 409
    for body in ({"content": "other"}, {"messages": [{"content": "hello"}, {"content": "more"}]}):
        assert one.send_json("POST", "/v1/messages", body, {"Idempotency-Key": "k0"}, user="bob").status_code == 409
    assert one.call("POST", "/v1/messages", {"content": "hers"}, {"Idempotency-Key": "k0"}, user="ann")


def test_simultaneous_retries_of_a_chat_store_one_turn(chatting, fake_openai):
    release = threading.Event()
    fake_openai.script(Answer("first", hold=release), Answer("second", hold=release))

    def ask(_):
        return chatting.call("POST", "/v1/chat", {"text": "Hi"}, {"Idempotency-Key": "k"}, user="bob")["text"]

    with ThreadPoolExecutor(2) as pool:
        replies = pool.map(ask, range(2))
        wait_until(lambda: len(fake_openai.requests) == 2)
        release.set()
        (reply,) = set(replies)

    assert ask(0) == reply
    assert chatting.texts("bob") == ["Hi", reply]
    assert len(fake_openai.requests) == 2


def test_a_reply_with_no_llm_points_to_the_message_that_gave_it(api):
    source = api.add("bob", "I live in Tartu.", conversation="old")
    api.add("bob", "My sister lives in Oslo.", conversation="old")
    reply = api.call("POST", "/v1/chat", {"text": "Where do I live?", "conversation": "new"}, user="bob")
    why = api.call("GET", "/v1/message/context", user="bob", id=reply["message"]["id"])
    assert [message["id"] for message in why["quoted"]] == [source["id"]]


def test_a_streamed_chat_shows_the_exact_prompt_and_keeps_only_pointers(chatting, fake_openai):
    source = chatting.add("bob", "My dentist is Dr Quillfeather.", conversation="old")
    fake_openai.script("I know who.")

    body = {"text": "Who is my dentist?", "conversation": "new", "stream": True}
    (_, opening), *tokens, (_, done) = events(chatting.send_json("POST", "/v1/chat", body, user="bob"))

    assert opening["prompt"] == fake_openai.requests[0].messages
    assert "".join(token["text"] for _, token in tokens) == done["text"] == "I know who."
    why = chatting.call("GET", "/v1/message/context", user="bob", id=done["message"]["id"])
    assert "Quillfeather" in json.dumps(why)
    chatting.call("DELETE", "/v1/message", user="bob", id=source["id"])
    why = chatting.call("GET", "/v1/message/context", user="bob", id=done["message"]["id"])
    assert (why["facts"], why["recalled"], why["gone"] > 0) == ([], [], True)
    assert "Quillfeather" not in chatting.get("/v1/export/all").text
    assert chatting.call("GET", "/v1/usage", user="bob")["calls"] == 1


def test_a_stale_block_write_is_a_conflict(api):
    api.call("PUT", "/v1/block", {"text": "one"}, user="bob", name="notes")

    assert api.send_json("PUT", "/v1/block", {"text": "x", "version": 0}, user="bob", name="notes").status_code == 409
    assert api.call("DELETE", "/v1/block", user="bob", name="notes")["blocks"] == 1


def test_retention_settings_and_summaries(api):
    for n in range(3):
        api.add("bob", f"I adopted tortoise number {n}.")

    changes = {"recall": False, "timezone": "Asia/Tokyo"}
    assert api.call("PATCH", "/v1/settings", changes, user="bob") == {"facts": True, **changes}
    assert "tortoise" in api.call("POST", "/v1/summary", user="bob", conversation="default")["text"]
    api.call("PUT", "/v1/retention", {"max_messages": 1})
    assert api.call("POST", "/v1/prune", {"dry_run": True})["messages"] == 2
    assert api.call("POST", "/v1/prune")["messages"] == 2
    assert len(api.texts("bob")) == 1


def test_an_upload_is_previewed_imported_with_progress_and_exported(api):
    chat = [{"role": "user", "content": "I row on Sundays."}, {"role": "assistant", "content": "Nice."}]
    file = json.dumps({"messages": chat})

    assert api.post("/v1/import?user=bob&dry_run=true", content=file).json()["messages"] == 2
    assert api.items("/v1/users") == []
    *progress, (name, report) = events(api.post("/v1/import?user=bob&stream=true&name=a.json", content=file))
    assert ({name for name, _ in progress}, name, report["messages"]) == ({"progress"}, "done", 2)
    assert api.post("/v1/import?user=bob&name=a.json", content=file).json()["messages"] == 0
    (conversation,) = api.items("/v1/conversations", user="bob")
    download = api.get("/v1/export", params={"user": "bob", "conversation": conversation["id"], "format": "markdown"})
    assert "I row on Sundays." in download.text
    assert download.headers["content-disposition"].startswith("attachment")


def test_an_upload_is_never_read_as_a_path(api, tmp_path):
    (path := tmp_path / "chat.json").write_text(json.dumps({"messages": [{"role": "user", "content": "secret"}]}))

    for route in ("/v1/import", "/v1/import/flowise", "/v1/restore"):
        assert api.post(route, params={"user": "bob", "name": str(path)}, content=str(path)).status_code == 400
    assert api.post("/v1/import?user=bob", files={"file": io.BytesIO(b"{}")}).status_code == 400


def test_a_whole_export_carries_users_and_flows_but_no_keys(serve):
    old, new = serve(), serve()
    old.flow("shop")
    old.predict("I keep bees.", "shop", chatId="s1")

    backup = old.using(old.new_key()).get("/v1/export/all").content
    assert new.post("/v1/restore", content=backup).json()["messages"] == 2

    assert new.rows("shop")[0]["content"] == "I keep bees."
    assert new.items("/v1/keys") == []


def test_an_agent_keeps_its_goals_and_a_summary(api):
    body = {"text": "My name is Runa and I keep bees.", "goals": ["name"]}
    first = api.call("POST", "/v1/agent/respond", body, {"Idempotency-Key": "k"}, user="runa", name="guide")
    again = api.call("POST", "/v1/agent/respond", body, {"Idempotency-Key": "k"}, user="runa", name="guide")

    assert first["goals"][0]["value"] == "Runa"
    assert again["message"] == first["message"]
    assert "bees" in api.call("POST", "/v1/agent/other-memory", user="runa", name="guide")["text"]
    assert api.call("DELETE", "/v1/user", user="runa")["messages"] == 2


def test_an_agent_tells_what_it_knows_and_agents_converse(api):
    for user, text in [("runa", "My name is Runa and I keep bees."), ("teo", "The train was late.")]:
        api.call("POST", "/v1/agent/respond", {"text": text}, user=user, name="guide")
        api.call("POST", "/v1/agent/other-memory", user=user, name="guide")

    known = {found["user"]: found["text"] for found in every_page(api, "/v1/agent/other-memory", name="guide", limit=1)}
    assert (known.keys(), "bees" in known["runa"]) == ({"runa", "teo"}, True)
    assert api.items("/v1/agent/other-memory", name="guide", user="nobody") == []
    goals = api.call("POST", "/v1/agent/goals", {"goals": ["name", "job"]}, user="runa", name="guide")["items"]
    assert [goal["value"] for goal in goals] == ["Runa", None]
    assert api.call("POST", "/v1/agent/recall", {"query": "bees"}, name="guide")["items"][0]["person"] == "runa"
    namespace = api.call("GET", "/v1/agent", name="guide")["namespace"]
    assert sorted(api.items("/v1/users", namespace=namespace)) == ["runa", "teo"]

    dialogue = {"agents": [{"name": "Ada"}, {"name": "Bo"}], "opening": "I grow ferns.", "turns": 2}
    assert [said["speaker"] for said in api.call("POST", "/v1/converse", dialogue)["items"]] == ["Ada", "Bo", "Ada"]
    assert "ferns" in api.items("/v1/agent/other-memory", name="Bo", user="Ada")[0]["text"]


def test_a_chat_takes_the_librarys_options_in_place_of_the_flows(chatting, fake_openai):
    for text in ("one", "two", "three"):
        options = {"policy": {"type": "window", "k": 1}, "template": "Be kind."} if text == "three" else {}
        chatting.call("POST", "/v1/chat", {"text": text, **options}, user="bob", flow="f")

    prompts = [[message["content"] for message in request.messages] for request in fake_openai.requests]
    assert prompts[1:] == [["Be brief.", "one", "You said: one", "two"], ["Be kind.", "two", "You said: two", "three"]]


def test_a_write_can_give_its_conversation_a_ttl(api, clock):
    api.add("bob", "brief", conversation="a", ttl=60)
    api.add("bob", "lasting", conversation="b")

    clock.advance(minutes=2)

    assert api.texts("bob") == ["lasting"]


def test_a_long_history_is_paged_and_never_cut_silently(api, monkeypatch):
    monkeypatch.setattr(messages, "_HISTORY_PAGE", 2)
    api.call("POST", "/v1/messages", {"messages": [{"content": f"m{n}"} for n in range(5)]}, user="bob")

    assert [m["content"] for m in every_page(api, "/v1/history", user="bob")] == ["m3", "m4", "m1", "m2", "m0"]
    assert api.texts("bob", last=3) == ["m2", "m3", "m4"]


@pytest.mark.parametrize("query", ["usr=ann", "user=ann&user=bob", "user=ann&visitors=maybe", "user=%FF"])
def test_a_mistyped_query_never_widens_a_rule_to_everyone(api, query):
    api.add("bob", "keep me")

    assert api.put(f"/v1/retention?{query}", json={"max_messages": 0}).status_code == 400
    assert api.post(f"/v1/prune?{query}", json={"retention": {"max_messages": 0}}).status_code == 400
    assert api.call("POST", "/v1/prune", {})["messages"] == 0


def test_a_newcomers_first_mistakes_are_explained(api):
    assert "goes in the query" in api.post("/v1/messages", json={"user": "bob", "content": "Hi"}).text
    assert "Send a JSON object" in api.post("/v1/messages?user=bob").text
    assert "?user=bob" in api.get("/v1/facts").text


def test_each_method_of_the_library_has_a_route(api):
    routes = {op["operationId"] for path in api.get("/openapi.json").json()["paths"].values() for op in path.values()}
    methods = {name for kind in (Memory, User, Agent) for name in dir(kind) if not name.startswith("_")}
    # Handles and properties, and what another route or one of its parameters does.
    otherwise = {"user", "space", "scoped", "close", "id", "namespace", "add_many", "pin_fact", "search_facts"}

    assert methods - otherwise - routes == set()


@pytest.mark.parametrize("query", ["user=bob&conversation=c1", "user=", "", "users=bob"])
def test_an_erasure_with_a_wrong_or_missing_parameter_erases_nothing(api, query):
    api.add("bob", "keep me")

    assert api.delete(f"/v1/user?{query}").status_code == 400
    assert api.texts("bob") == ["keep me"]


@pytest.mark.parametrize(("path", "query"), [("/v1/restore", {}), ("/v1/import", {"user": "bob"})])
def test_an_erased_user_has_no_export_and_is_restored_only_when_asked_for(api, path, query):
    api.add("bob", "I row.")
    backup = api.get("/v1/export", params={"user": "bob"}).content
    api.call("DELETE", "/v1/user", user="bob")

    assert api.post(path, content=backup, params=query).json()["erased_users"] == ["bob"]
    assert api.get("/v1/export", params={"user": "bob"}).status_code == 404
    api.post(path, content=backup, params=query | {"restore_erased": True})
    assert api.texts("bob") == ["I row."]


def test_facts_are_replaced_ended_and_reopened(api):
    team = api.call("POST", "/v1/facts", {"text": "The account is on Team."}, user="bob")
    scale = api.call("POST", "/v1/facts", {"text": "The account is on Scale.", "replaces": team["id"]}, user="bob")
    assert api.call("GET", "/v1/fact", user="bob", id=team["id"])["status"] == "ended"
    after = [api.call("POST", f"/v1/fact/{step}", user="bob", id=scale["id"])["status"] for step in ("end", "reopen")]
    assert after == ["ended", "current"]


@pytest.mark.parametrize("route", ["messages", "history", "conversations"])
def test_lists_are_filtered_by_tag(api, route):
    api.call("POST", "/v1/messages", {"content": "I love this, it is wonderful!"}, user="bob")
    found = [api.call("GET", f"/v1/{route}", user="bob", sentiment=tone)["items"] for tone in ("positive", "negative")]
    assert list(map(len, found)) == [1, 0]
