"""What each format stored opens whole. make_fixture.py shows how it was written."""

import gzip
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from erstwhile import Agent, Memory, Settings
from erstwhile._journal.encoding import FORMAT_VERSION
from erstwhile._journal.records import KINDS
from erstwhile._ops.statistics import of_everyone
from erstwhile._runtime import runtime_of
from erstwhile._zones import Period
from erstwhile.stores import open_store
from tests.release import layouts
from tests.release.make_fixture import CALLS, ITALIAN, LONG_TEXT, NOW, ODD_TEXT, PARTS, opened
from tests.server.running import Api, on_a_thread

ADDED_BY_FORMAT_2 = {"read", "hide", "member"}


def fixture_of(version):
    return Path(__file__).with_name(f"format-{version}")


def unpacked(version, name, folder):
    (folder / name).write_bytes(gzip.decompress((fixture_of(version) / f"{name}.gz").read_bytes()))
    return folder / name


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def version(request):
    return request.param


@pytest.fixture
def database(version, tmp_path):
    return unpacked(version, "memory.db", tmp_path)


@pytest.fixture
def stored(database):
    with opened(database) as memory:
        yield memory


@pytest.fixture(params=["store", "export"])
def memory(request, version, tmp_path):
    if request.param == "store":
        yield request.getfixturevalue("stored")
        return
    with opened(tmp_path / "restored.db") as restored:
        restored.restore(unpacked(version, "export.jsonl", tmp_path))
        yield restored


def test_the_fixture_holds_every_kind_of_row(version, database):
    rows = layouts.rows_of(database)
    kinds = {"head", "msg", "id", "idx", "vec", "part", "conv", "todo", "feed", "undo", "user", "due", *KINDS}
    kinds -= ADDED_BY_FORMAT_2 if version == 1 else set()
    assert kinds <= {key.split("/")[0] for _, key, _ in rows}
    assert {f"documents/{name}" for name in ("namespaces", "flows", "keys")} <= {partition for partition, _, _ in rows}


def test_messages(memory):
    bob = memory.user("bob")
    assert [message.id for message in bob.history("home")] == ["old", "new", "plan"]
    moved = bob.message("new")
    assert (moved.at.isoformat(), moved.stored_at) == ("2024-01-05T00:30:00+09:00", NOW)
    assert (moved.metadata, moved.dates[0].start.day) == ({"app": {"v": 2}}, 4)
    assert set(moved.tags) == {"topic", "sentiment", "type"}
    parts, call, result, odd = bob.history("kinds")
    assert (parts.content, parts.speaker, parts.at) == (PARTS, "Bob", None)
    assert (call.content, list(call.tool_calls)) == (None, CALLS)
    assert (result.content, result.tool_call_id, odd.content) == (LONG_TEXT, "call-1", ODD_TEXT)


def test_search_needs_no_new_index_or_vectors(stored):
    bob = stored.user("bob")
    for query, wanted in (("California", "old"), ("quince", "result"), ("陶艺", "odd")):
        hits = bob.search(query, conversation="home" if wanted == "old" else "kinds")
        assert (hits[0].message.id, list(hits.notes)) == (wanted, [])
    assert [hit.message.id for hit in bob.search("Stockholm", metadata={"app": {"v": 2}})] == ["new"]


def test_everyone_is_counted_before_and_after_the_worker_has_read_them_again(stored):
    for _ in range(2):
        found = of_everyone(runtime_of(stored), Period())
        histories = [history for id in stored.users() if (history := stored.user(id).history())]
        messages = [message for history in histories for message in history]
        assert (found.users, found.messages, found.undated) == (len(histories), len(messages), 1)
        assert {day.day: day.messages for day in found.volume} == Counter(str(m.at.date()) for m in messages if m.at)
        assert found.tags == {name: Counter(m.tags[name] for m in messages) for name in found.tags}
        stored.process_pending()


def test_facts_and_changes_by_hand(memory):
    bob = memory.user("bob")
    homes = [(fact.value, fact.status, fact.sources) for fact in bob.timeline(relation="lives_in")]
    assert homes == [
        ("California", "ended", ("old",)),
        ("Stockholm", "current", ("new",)),
        ("Berlin", "planned", ("plan",)),
    ]
    by_value = {fact.value: fact for fact in bob.facts()}
    assert {"opera", "jazz", "peanuts"} <= set(by_value)
    assert {"olives", "opra"}.isdisjoint(by_value)
    assert (by_value["jazz"].pinned, by_value["peanuts"].origin) == (True, "manual")
    (kept,) = memory.user("pruned").facts()
    assert (kept.value, kept.expired_sources) == ("bees", kept.sources)


def test_blocks_summaries_settings_and_rules(memory):
    (block,) = memory.user("bob").blocks()
    assert (block.name, block.text, block.max_chars) == ("human", "Prefers short answers.", 200)
    assert "Stockholm" in memory.user("bob").summary("home").text
    assert memory.user("private").settings() == Settings(facts=False, recall=False)
    memory.prune()
    assert [message.content for message in memory.user("ruled").history()] == ["Two."]


def test_what_models_made(memory, version):
    runa = memory.scoped("read").user("runa")
    # Format 1 holds the LLM's wording, and later ones the words of the message that it pointed to.
    told = ITALIAN if version == 1 else ITALIAN.removesuffix(".")
    assert [(fact.text, fact.origin) for fact in runa.facts()] == [(told, "llm")]
    assert "Her sister lives in Trieste." in runa.summary("default").text
    assert runa.usage().calls >= 2
    assert memory.scoped("failed").user("teo").failures()
    john = Agent("John", memory=memory.scoped("play"), goals={"job": "What do you do?"})
    assert "startup" in john.other_memory["Cindy"]
    assert "Leeds" in john.self_description
    assert [goal.value for goal in john.goals("Cindy")] == ["nurse"]


def test_erasure_still_reaches_all_that_was_derived(stored, database):
    bob = stored.user("bob")
    bob.add_many([{"id": "erased", "content": "My dentist is Dr Quillfeather.", "conversation": "home"}])
    bob.forget_message("new")
    assert [fact.value for fact in bob.facts() if fact.relation == "lives_in"] == ["California"]
    held = b"".join(file.read_bytes() for file in database.parent.iterdir())
    assert b"Stockholm" not in held
    assert b"Quillfeather" not in held


def test_a_ttl_still_runs_out(database):
    for days, left in ((0, 1), (2, 0)):
        with opened(database, clock=lambda days=days: NOW + timedelta(days=days)) as memory:
            assert len(memory.user("brief").history()) == left


def test_what_was_cut_short_is_finished(stored):
    stored.user("staged").add("And so was this.")
    assert [message.content for message in stored.user("staged").history()] == [
        "This was acknowledged.",
        "And so was this.",
    ]
    assert stored.user("erasing").history() == []
    stored.process_pending()
    assert [fact.value for fact in stored.user("waiting").facts()] == ["oboe"]


def test_flows_keys_and_sessions(version, stored):
    key = (fixture_of(version) / "key.txt").read_text().strip()
    with on_a_thread(stored) as url, Api(url) as stranger, Api(url, key) as api:
        assert stranger.get("/v1/flows").status_code == 401
        assert api.call("GET", "/v1/flows/shop")["memory"]["options"]["k"] == 2
        assert api.rows("shop", sessionId="s1")[0]["content"] == "hi i am ada"
        api.call("POST", "/v1/messages", {"content": "Sent twice."}, {"Idempotency-Key": "once"}, user="retried")
        assert api.texts("retried") == ["Sent twice."]


@pytest.mark.parametrize("layout", layouts.ALL)
def test_each_databases_layout(layout, database):
    rows = layouts.rows_of(database)
    with closing(open_store(layout(rows))) as store:
        assert set(store.partitions()) == {partition for partition, _, _ in rows}
        bob = opened(store).user("bob")
        bob.add("I've moved to Ghent.", at=datetime(2024, 3, 8, 11, tzinfo=UTC), conversation="home")
        assert len(bob.history("home")) == 4
        assert bob.search("quince")[0].message.content == LONG_TEXT


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_what_was_withheld_stays_so(memory):
    ines = memory.scoped("withheld").user("ines")
    shown = ines.context("Where do I live, and does it look strong?", conversation="new").text
    assert ines.facts(history=True) == []
    assert "look strong" in shown
    assert "Tartu" not in shown
    assert "plum-otter" not in shown


def test_a_model_that_is_gone_costs_no_text(database):
    with Memory(database, embedder=None) as memory:
        assert memory.user("bob").search("ferret")[0].message.id == "parts"
