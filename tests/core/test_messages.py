from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erstwhile import UNKNOWN, AlreadyExists, ErstwhileError, InvalidInput, Memory, ModelError
from erstwhile.stores import InMemoryStore
from erstwhile.testing import HashingEmbedder

ANY_TEXT = st.text(st.characters() | st.sampled_from("\ud800\udfff\0\n"))
NAME = ANY_TEXT.filter(str.strip)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60)
@given(user=NAME, conversation=NAME, id=NAME, speaker=NAME, content=ANY_TEXT, value=JSON)
def test_any_text_comes_back_as_it_went_in(user, conversation, id, speaker, content, value):
    memory = Memory(InMemoryStore(), embedder=None)
    added = memory.user(user).add(content, conversation=conversation, id=id, speaker=speaker, metadata={"v": value})
    assert (added.content, added.metadata) == (content, {"v": value})
    assert memory.user(user).history(conversation) == [added]
    assert list(memory.users()) == [user]
    memory.process_pending()
    memory.user(user).context(content, conversation=conversation).text.encode()


def test_defaults(bob, clock):
    message = bob.add("Hello", conversation=None, role=None, at=None)
    assert (message.conversation, message.role, message.at) == ("default", "user", clock.now)
    assert bob.message(message.id) == message
    assert bob.message("unknown") is None


def test_a_time_keeps_its_offset_and_a_naive_one_is_utc(bob):
    tokyo = datetime(2022, 3, 1, 0, 30, tzinfo=timezone(timedelta(hours=9)))
    bob.add_many([{"content": "a", "at": tokyo}, {"content": "b", "at": tokyo.replace(tzinfo=None)}])
    assert [m.at.isoformat() for m in bob.history()] == ["2022-03-01T00:30:00+09:00", "2022-03-01T00:30:00+00:00"]


def test_relative_dates_stay_unresolved_at_an_unknown_time(bob):
    bob.add("I adopted a tortoise yesterday.", at=UNKNOWN)
    assert [(m.at, m.dates) for m in bob.history()] == [(None, ())]


def test_the_same_id_again_changes_nothing(bob, clock):
    first = bob.add("Hello", id="m1")
    clock.advance(days=1)
    assert bob.add("Hello", id="m1") == first
    assert bob.add_many([{"content": "Hello", "id": "m1"}] * 2) == [first, first]
    assert bob.history() == [first]


def test_an_id_with_other_content_fails_the_whole_batch(bob):
    bob.add("Hello", id="m1")
    with pytest.raises(AlreadyExists, match="m1"):
        bob.add_many([{"content": "new", "id": "m2"}, {"content": "Goodbye", "id": "m1"}])
    assert [m.id for m in bob.history()] == ["m1"]


def test_equal_text_is_not_a_duplicate(bob):
    bob.add_many([{"content": "ok"}, {"content": "ok"}])
    assert len(bob.history()) == 2


def test_changing_the_input_afterwards_changes_nothing(bob):
    metadata = {"list": [1]}
    added = bob.add("Hello", metadata=metadata)
    metadata["list"].append(2)
    assert added.metadata == bob.history()[0].metadata == {"list": [1]}


def _contains_itself():
    value = {}
    value["self"] = value
    return value


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"content": 5}, "content"),
        ({"content": b"bytes"}, "content"),
        ({"content": None}, "content"),
        ({"content": [{"text": "no type"}]}, "type"),
        ({"content": ["part"]}, "content"),
        ({"id": ""}, "id"),
        ({"id": 7}, "id"),
        ({"id": "x" * 513}, "512"),
        ({"conversation": " "}, "conversation"),
        ({"role": "robot"}, "role"),
        ({"at": "yesterday"}, "ISO 8601"),
        ({"at": 1700000000}, "datetime"),
        ({"at": datetime.min.replace(tzinfo=UTC)}, "year"),
        ({"metadata": []}, "mapping"),
        ({"metadata": {"a": {1, 2}}}, "set"),
        ({"metadata": {1: 2}}, "key"),
        ({"metadata": {"a": float("nan")}}, "NaN"),
        ({"metadata": {"a": 10**5000}}, "huge"),
        ({"metadata": _contains_itself()}, "nested"),
        ({"metadata": {"a": "x" * 1_000_000}}, "limit"),
        ({"tool_calls": "call"}, "tool_calls"),
        ({"text": "misnamed"}, "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_stores_nothing(memory, bob, fields, named):
    with pytest.raises(InvalidInput, match=f"Message 2 of 2: .*{named}"):
        bob.add_many([{"content": "fine"}, {"content": "Hello"} | fields])
    assert list(memory.users()) == []


def test_content_past_the_limit_is_refused(bob):
    with pytest.raises(InvalidInput, match="32,000,000"):
        bob.add("é" * 16_000_001)


@pytest.mark.parametrize(
    "call",
    [
        lambda memory: memory.user(""),
        lambda memory: memory.user(None),
        lambda memory: memory.forget_user(""),
        lambda memory: memory.users(limit=0),
        lambda memory: memory.users(after="page two"),
        lambda memory: memory.user("u").add_many("Hello"),
        lambda memory: memory.user("u").add_many({"content": "Hello"}),
        lambda memory: memory.user("u").add_many(["Hello"]),
        lambda memory: memory.user("u").history("c", last=-1),
        lambda memory: memory.user("u").history("c", last="3"),
        lambda memory: memory.user("u").history("c", within=10),
        lambda memory: memory.user("u").history("c", tags={"mood": "sad"}),
        lambda memory: memory.user("u").conversations(after="x"),
        lambda memory: memory.user("u").search(None),
        lambda memory: memory.user("u").search("q", k=1.5),
        lambda memory: memory.user("u").search("q", min_score=float("nan")),
        lambda memory: memory.user("u").context("q", budget=-1),
        lambda memory: memory.user("u").context("q", policy="window"),
        lambda memory: memory.user("u").context("q", style="fancy"),
        lambda memory: memory.user("u").forget_conversation(""),
        lambda memory: memory.user("u").forget_message(None),
        lambda memory: Memory(5),
        lambda memory: Memory(InMemoryStore(), ttl=60),
        lambda memory: Memory(InMemoryStore(), token_counter="tiktoken"),
        lambda memory: Memory(InMemoryStore(), categories=["mood"]),
    ],
)
def test_wrong_arguments_raise_our_own_error(memory, call):
    with pytest.raises(ErstwhileError):
        call(memory)


def test_a_message_of_several_megabytes_is_stored_and_found(bob):
    text = "lorem ipsum dolor " * 170_000 + "quillfeather"
    bob.add_many([{"content": "small talk"}, {"content": text, "id": "big"}])
    assert bob.message("big").content == text
    assert bob.search("quillfeather")[0].message.id == "big"


def test_a_failing_model_loses_no_message(caplog):
    class Flaky(HashingEmbedder):
        broken = True

        def embed(self, texts):
            if self.broken:
                raise ModelError("The model is gone.")
            return super().embed(texts)

    embedder = Flaky()
    memory = Memory(InMemoryStore(), embedder=embedder)
    memory.user("bob").add("I keep bees.")
    assert "The model is gone." in caplog.text
    assert memory.user("bob").search("bees")[0].message.text == "I keep bees."
    assert memory.process_pending().failures
    embedder.broken = False
    assert memory.process_pending().embedded == 1


def test_users_and_conversations_are_paged(memory, bob):
    names = {f"user {n}" for n in range(23)}
    for name in names:
        memory.user(name).add("Hello")
    bob.add_many([{"content": "Hello", "conversation": f"c{n % 7}"} for n in range(14)])

    def pages(listing):
        page = listing(limit=5)
        yield from page
        while page.next:
            page = listing(limit=5, after=page.next)
            yield from page

    assert sorted(pages(memory.users)) == sorted(names | {"bob"})
    assert [(c.id, c.messages) for c in pages(bob.conversations)] == [(f"c{n}", 2) for n in reversed(range(7))]


def test_namespaces_are_apart(memory, bob):
    bob.add("In the default.")
    other = memory.scoped("shop")
    other.user("bob").add("In the shop.")
    assert [m.text for m in other.user("bob").history()] == ["In the shop."]
    memory.forget_user("bob")
    assert len(other.user("bob").history()) == 1
    assert memory.namespaces() == ["default", "shop"]
