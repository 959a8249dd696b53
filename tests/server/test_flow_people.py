"""What becomes of a flow's people when its store, its TTL or its id changes hands."""

import io

import pytest

from erstwhile import Memory, Unavailable
from erstwhile._journal import handover
from erstwhile._ops.transfer_target import TransferTarget
from erstwhile._runtime import runtime_of

REDIS = "RedisBackedChatMemory"


@pytest.fixture
def swapped(api, redis_url, monkeypatch):
    """Ann and a visitor have chatted in the server's store, and the flow f has been moved to Redis since."""
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    api.flow()
    api.call("POST", "/v1/messages", {"content": "I live in Ghent.", "conversation": "ann"}, user="ann", flow="f")
    api.call("POST", "/v1/messages", {"content": "Hello"}, user="guest", flow="f", visitors=True)
    api.flow(memory=REDIS)
    return api


def left(api):
    return [(place["store"], place["people"], place["messages"]) for place in api.items("/v1/flows/f/left-behind")]


def say(api, text, **fields):
    body = {"content": text, "conversation": "ann", **fields}
    return api.call("POST", "/v1/messages", body, user="ann", flow="f")["items"][0]


def test_people_follow_their_flow_in_order_with_their_facts_and_settings(swapped):
    api = swapped
    assert (left(api), api.texts("ann", flow="f")) == ([("server", 2, 2)], [])
    say(api, "Said since the swap.")
    api.call("PATCH", "/v1/settings", {"recall": False}, user="ann", flow="f")

    assert api.call("POST", "/v1/flows/f/move", store="server") == {"people": 2, "messages": 2}

    assert api.texts("ann", flow="f", conversation="ann") == ["I live in Ghent.", "Said since the swap."]
    assert api.texts("guest", flow="f", visitors=True) == ["Hello"]
    assert "Ghent" in [fact["value"] for fact in api.items("/v1/facts", user="ann", flow="f")]
    assert api.call("GET", "/v1/settings", user="ann", flow="f")["recall"] is False
    assert (left(api), api.items("/v1/users", namespace="default/flows/f")) == ([], [])

    api.flow()
    ((redis, *sizes),) = left(api)
    api.call("POST", "/v1/flows/f/move", store=redis)
    assert (sizes, len(api.texts("ann", flow="f")), left(api)) == ([2, 3], 2, [])


def test_the_last_turn_of_a_user_who_was_erased_before_the_swap_is_not_stored_again_after_the_move(
    api, redis_url, monkeypatch
):
    def chat():
        body = {"model": "f", "user": "bo", "messages": [{"role": "user", "content": "I keep bees."}]}
        api.call("POST", "/v1/chat/completions", body)
        return api.texts("bo", flow="f")[:1]

    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_REDIS", redis_url)
    api.flow()
    assert chat() == ["I keep bees."]
    api.call("DELETE", "/v1/user", user="bo", flow="f")
    api.flow(memory=REDIS)

    api.call("POST", "/v1/flows/f/move", store="server")

    assert chat() == []


def test_a_space_moves_with_its_members_and_their_erasure_still_finds_it(swapped):
    api, acme = swapped, {"flow": "f", "space": "acme"}
    old = api.memory.scoped("default/flows/f")
    old.user("bo").add("Erased in this store once.")
    old.forget_user("bo")
    api.call("PUT", "/v1/space/member", user="bo", **acme)
    api.call("POST", "/v1/messages", {"content": "Back again."}, user="bo", **acme)
    old.user("ann").join("acme")
    old.user("ann").add("Our office is in Leeds.", space="acme")

    api.call("POST", "/v1/flows/f/move", store="server")

    assert [member["user"] for member in api.items("/v1/space/members", **acme)] == ["ann", "bo"]
    assert (api.texts("ann", **acme), left(api)) == (["Our office is in Leeds.", "Back again."], [])
    assert api.items("/v1/spaces", user="ann", flow="f") == ["acme"]
    api.call("DELETE", "/v1/user", user="ann", flow="f")
    assert api.texts("bo", **acme) == ["Back again."]


@pytest.mark.parametrize("by_flow", [True, False])
def test_an_erased_space_goes_from_every_store_and_no_move_brings_it_back(swapped, by_flow):
    api, acme = swapped, {"flow": "f", "space": "acme"}
    old = api.memory.scoped("default/flows/f")
    old.space("acme").add("Said before the swap.")
    api.memory.space("acme").add("Of another namespace.")
    api.call("POST", "/v1/messages", {"content": "Said since."}, **acme)

    erased = api.call("DELETE", "/v1/space", **acme)["messages"] if by_flow else old.forget_space("acme").messages

    api.call("POST", "/v1/flows/f/move", store="server")
    assert (erased, api.items("/v1/spaces", flow="f"), list(api.memory.spaces())) == (2, [], ["acme"])


def test_a_member_whose_move_was_cut_short_is_erased_from_the_space_that_has_moved(swapped, monkeypatch):
    api, restore = swapped, TransferTarget.restore
    ann = api.memory.scoped("default/flows/f").user("ann")
    ann.join("acme")
    ann.add("Our office is in Leeds.", space="acme")

    def failing(target, rows, written):
        rows = list(rows)
        if any(row.get("content") == "I live in Ghent." for row in rows):
            raise Unavailable("The store went away.")
        return restore(target, rows, written)

    monkeypatch.setattr(TransferTarget, "restore", failing)
    assert api.post("/v1/flows/f/move?store=server").status_code == 503
    assert len(api.items("/v1/history", flow="f", space="acme")) == 1

    api.call("DELETE", "/v1/user", user="ann", flow="f")

    assert api.items("/v1/history", flow="f", space="acme") == []


def test_and_also_when_it_was_cut_short_with_their_pointers_in_neither_store(swapped, monkeypatch):
    api, drop = swapped, handover.drop
    ann = api.memory.scoped("default/flows/f").user("ann")
    ann.join("acme")
    ann.add("Our office is in Leeds.", space="acme")

    def failing(partition, claimed):
        if drop(partition, claimed) and partition.user == "ann":
            raise Unavailable("The store went away.")
        return True

    monkeypatch.setattr(handover, "drop", failing)
    assert api.post("/v1/flows/f/move?store=server").status_code == 503
    assert len(api.items("/v1/history", flow="f", space="acme")) == 1

    api.call("DELETE", "/v1/user", user="ann", flow="f")

    assert api.items("/v1/history", flow="f", space="acme") == []


def test_what_was_erased_in_either_store_stays_erased_after_a_move(swapped):
    api, old = swapped, swapped.memory.scoped("default/flows/f")
    old.user("ann").forget_message(old.user("ann").add("Before.", id="before").id)
    old.user("bo").add("Erased whole.")
    old.user("bo").export(earlier := io.BytesIO())
    old.forget_user("bo")
    api.call("DELETE", "/v1/message", user="ann", flow="f", id=say(api, "Since.", id="since")["id"])

    api.call("POST", "/v1/flows/f/move", store="server")

    for id in ("before", "since"):
        api.call("POST", "/v1/messages", {"content": "Again.", "conversation": "ann", "id": id}, user="ann", flow="f")
    api.post("/v1/import?user=bo&flow=f", content=earlier.getvalue()).raise_for_status()
    assert (api.texts("ann", flow="f"), api.texts("bo", flow="f")) == (["I live in Ghent."], [])


@pytest.mark.parametrize("drops_before_it", [0, 1, 2])
def test_a_move_that_is_cut_short_loses_nothing_and_can_be_repeated(swapped, monkeypatch, drops_before_it):
    api, drop, allowed = swapped, handover.drop, iter(range(drops_before_it))
    say(api, "Said since the swap.")

    def failing(*arguments):
        if next(allowed, None) is None:
            raise Unavailable("The store went away.")
        return drop(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(handover, "drop", failing)
        assert api.post("/v1/flows/f/move?store=server").status_code == 503
    api.call("POST", "/v1/flows/f/move", store="server")

    assert api.texts("ann", flow="f", conversation="ann") == ["I live in Ghent.", "Said since the swap."]
    assert (api.texts("guest", flow="f", visitors=True), left(api)) == (["Hello"], [])


@pytest.mark.parametrize(
    ("meanwhile", "texts"),
    [
        (lambda ann: ann.add("Late.", conversation="ann"), ["I live in Ghent.", "Late."]),
        (lambda ann: ann.forget_message(ann.history("ann")[0].id), []),
        (lambda ann: runtime_of(ann).partition.erase_everything(), []),
    ],
    ids=["a write", "a message erased", "the person erased"],
)
def test_what_happens_in_the_old_store_during_a_move_holds_in_the_new(swapped, monkeypatch, meanwhile, texts):
    api, drop, pending = swapped, handover.drop, [meanwhile]

    def late(*arguments):
        while pending:
            pending.pop()(api.memory.scoped("default/flows/f").user("ann"))
        return drop(*arguments)

    monkeypatch.setattr(handover, "drop", late)
    api.call("POST", "/v1/flows/f/move", store="server")

    assert (api.texts("ann", flow="f"), left(api)) == (texts, [])


def test_while_the_new_store_is_unusable_people_are_counted_and_stay(swapped, monkeypatch):
    monkeypatch.delenv("ERSTWHILE_CREDENTIAL_REDIS")

    assert swapped.post("/v1/flows/f/move?store=server").status_code == 503
    assert left(swapped) == [("server", 2, 2)]


def test_nobody_is_moved_out_of_a_store_that_is_still_in_use(swapped, redis_url, monkeypatch):
    api = swapped
    api.flow("twin", namespace="default/flows/f")
    assert (left(api), api.post("/v1/flows/f/move?store=server").status_code) == ([], 404)

    say(api, "In Redis.")
    (redis,) = runtime_of(api.memory).journal.documents("connected").all()
    monkeypatch.setenv("ERSTWHILE_CREDENTIAL_SAME", redis_url)
    api.flow(memory=REDIS, options={"credential": "same"})
    assert left(api) == []
    assert api.call("POST", "/v1/flows/f/move", store=redis)["people"] == 0
    assert api.texts("ann", flow="f") == ["In Redis."]


@pytest.mark.parametrize(
    ("ttls", "hours_left"),
    [((None, 2), 2), ((9, 2), 2), ((2, 9), 8), ((2, None), None), ((None, 2, 2), 1), ((None, 2, None), None)],
)
def test_a_changed_ttl_reaches_the_sessions_that_exist(api, clock, ttls, hours_left):
    for step, hours in enumerate(ttls):
        clock.advance(hours=1)
        api.flow(options={"sessionTTL": hours and hours * 3600})
        if step == 0:
            say(api, "Hello")

    clock.advance(hours=hours_left or 100, seconds=-1)
    assert api.texts("ann", flow="f") == ["Hello"]
    clock.advance(seconds=2)
    assert api.texts("ann", flow="f") == ([] if hours_left else ["Hello"])


def test_a_flows_ttl_leaves_alone_what_it_did_not_write_or_set(api, clock):
    api.add("bob", "Through the API.")
    api.predict("Hi", "default", chatId="cy")
    api.flow("default", options={"sessionTTL": 3600})
    api.flow(options={"sessionTTL": 10**6})
    say(api, "Short-lived.", ttl=60)
    api.flow()

    clock.advance(hours=2)

    assert [api.texts("bob"), api.texts("cy"), api.texts("ann", flow="f")] == [["Through the API."], [], []]


@pytest.mark.parametrize("answer", ["inherit", "namespace", "erase"])
def test_a_new_flow_gets_a_deleted_ones_people_only_by_asking(api, answer):
    api.flow()
    say(api, "Hello")
    api.call("DELETE", "/v1/flows/f")
    chatflow = {"nodes": [{"id": "m", "data": {"name": "bufferMemory", "inputs": {}}}]}
    for refused in (api.put("/v1/flows/f", json={}), api.post("/v1/flows/f/import", json=chatflow)):
        assert (refused.status_code, refused.json()["error"]["code"]) == (409, "people_left")

    if answer == "erase":
        assert api.call("DELETE", "/v1/flows/f", erase=True)["messages"] == 1
    body = {"namespace": "default/flows/f"} if answer == "namespace" else {}
    api.call("PUT", "/v1/flows/f", body, inherit=answer == "inherit")

    assert api.texts("ann", flow="f") == ([] if answer == "erase" else ["Hello"])


def test_a_negative_window_is_refused_and_one_that_was_stored_or_is_imported_is_empty(serve, tmp_path):
    negative = {"memory": {"type": "bufferWindowMemory", "options": {"k": -3}}}
    with Memory(tmp_path / "memory.db", embedder=None) as memory:
        runtime_of(memory).journal.documents("flows").put("old", negative)
    api = serve(tmp_path / "memory.db")

    assert api.put("/v1/flows/f", json=negative).status_code == 400
    assert api.call("GET", "/v1/flows/old")["memory"]["options"]["k"] == 0
    chatflow = {"nodes": [{"id": "m", "data": {"name": "bufferWindowMemory", "inputs": {"k": "-3"}}}]}
    assert api.call("POST", "/v1/flows/f/import", chatflow)["flow"]["memory"]["options"]["k"] == 0
