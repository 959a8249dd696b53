import random
import re
import sqlite3
from dataclasses import asdict
from datetime import timedelta

import pytest

from erstwhile import Buffer, Erased, Memory, Retention, Stale, Unavailable
from erstwhile.stores import InMemoryStore, SQLiteStore
from erstwhile.testing import HashingEmbedder
from erstwhile.testing._conformance.base import everything
from erstwhile.testing._conformance.interference import Interfering

SECRET = "My dentist is Dr Quillfeather."


def all_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(path.name + "*")).lower()


@pytest.mark.parametrize("how", ["message", "conversation", "user"])
def test_erased_text_and_ids_are_in_no_byte_of_the_open_file(tmp_path, how):
    path = tmp_path / "memory.db"
    with Memory(path, embedder=HashingEmbedder()) as memory, Memory(path, embedder=HashingEmbedder()) as other:
        ann = memory.user("ann@example.com")
        ann.add("Hello there.", conversation="kept")
        ann.add(SECRET, conversation="private-talk", id="private-id", metadata={"note": "Quillfeather"})
        memory.process_pending()
        ann.chat("Who is my dentist?", conversation="kept")
        memory.process_pending()
        assert other.user(ann.id).search("Quillfeather")
        assert b"quillfeather" in all_bytes(path)

        erased = {
            "message": lambda: ann.forget_message("private-id"),
            "conversation": lambda: ann.forget_conversation("private-talk"),
            "user": lambda: memory.forget_user(ann.id),
        }[how]()

        assert erased.facts >= 1
        assert erased.summaries >= 2
        for gone in (b"quillf", b"private-talk", b"private-id", *([b"ann@example"] if how == "user" else [])):
            assert gone not in all_bytes(path)
        assert "Quillfeather" not in repr(other.user(ann.id).search("Quillfeather"))


def test_erasure_says_what_it_removed(memory, bob):
    bob.add_many([{"content": "Hello", "conversation": name, "id": str(n)} for n, name in enumerate("aabbbc")])
    bob.set_block("persona", "Brief.")
    assert bob.forget_message("0") == Erased(messages=1)
    assert bob.forget_message("5") == Erased(messages=1, conversations=1)
    assert bob.forget_conversation("b") == Erased(messages=3, conversations=1)
    for nothing in (bob.forget_message("0"), bob.forget_conversation("b"), memory.forget_user("nobody")):
        assert not any(asdict(nothing).values())
    assert memory.forget_user("bob") == Erased(messages=1, conversations=1, blocks=1)


def test_an_erased_id_is_not_restored_by_adding_it_again(bob, caplog):
    batch = [{"content": SECRET, "id": "m1"}, {"content": "Hello", "id": "m2"}]
    bob.add_many(batch)
    bob.forget_message("m1")
    assert [message.id for message in bob.add_many(batch)] == ["m2"]
    assert [message.id for message in bob.history()] == ["m2"]
    assert "erased" in caplog.text


def test_the_outline_of_a_conversation_follows_an_erasure(bob):
    bob.add_many([{"content": "I love it!", "id": str(day), "at": f"2024-01-0{day}"} for day in (1, 2, 3)])
    bob.forget_message("1")
    bob.forget_message("3")
    (outline,) = bob.conversations()
    assert (outline.messages, outline.first_at.day, outline.last_at.day) == (1, 2, 2)
    assert outline.tags["sentiment"] == {"positive": 1}


def test_heavy_churn_leaves_no_stale_copy_in_sqlite_pages(tmp_path):
    # With plain rows and secure_delete, this pattern leaves some deleted values in rebalanced pages.
    path, rng = tmp_path / "churn.db", random.Random(1)
    store, live = SQLiteStore(path), {}
    for start in range(0, 20_000, 25):
        writes = {}
        for number in range(start, start + 25):
            key = rng.choice(list(writes) or ["k"]) if rng.random() < 0.1 else f"k{rng.randrange(9000)}"
            if rng.random() < 0.35:
                writes[key] = None
                live.pop(key, None)
            else:
                writes[key], live[key] = b"secret%06d" % number + b"x" * rng.randrange(600), number
        store.commit("p", writes, expect=None)
    store.scrub()
    assert {int(number) for number in re.findall(rb"secret(\d{6})", all_bytes(path))} <= set(live.values())
    assert {key: int(value[6:12]) for key, value in store.scan("p", "a", "z", limit=10_000)} == live
    store.close()


def test_a_reader_that_blocks_the_scrub_is_reported_and_a_second_call_completes_it(tmp_path):
    path = tmp_path / "memory.db"
    store = SQLiteStore(path, timeout=0.05)
    bob = Memory(store, embedder=None).user("bob")
    bob.add(SECRET, id="m")
    reader = sqlite3.connect(path, isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT count(*) FROM keys").fetchone()
    with pytest.raises(Unavailable, match="erase again"):
        bob.forget_message("m")
    assert bob.history() == []
    reader.close()
    bob.forget_message("m")
    assert b"quillfeather" not in all_bytes(path)
    store.close()


def test_expiry_takes_the_replies_that_quote_the_conversation(clock):
    store = InMemoryStore()
    memory = Memory(store, embedder=None, clock=clock)
    memory.scoped(ttl=timedelta(minutes=1)).user("bob").add(SECRET, conversation="brief")
    assert "Quillfeather" in memory.user("bob").chat("Who is my dentist?", conversation="lasting")
    clock.advance(minutes=2)
    assert [message.text for message in memory.user("bob").history()] == ["Who is my dentist?"]
    assert b"quillfeather" not in everything(store)


def test_a_reply_is_not_stored_when_its_source_is_erased_just_before_the_commit():
    store = InMemoryStore()
    other = Memory(store, embedder=None).user("bob")
    other.add(SECRET, id="m")

    def erase_first(number, commit):
        other.forget_message("m")
        commit()

    with pytest.raises(Stale):
        Memory(Interfering(store, erase_first), embedder=None).user("bob").chat("Who is my dentist?")
    assert b"quillfeather" not in everything(store)


def test_a_reply_is_stored_when_something_else_is_erased_just_before_the_commit():
    store = InMemoryStore()
    other = Memory(store, embedder=None).user("bob")
    other.add_many([{"content": SECRET}, {"content": "Hmm.", "conversation": "aside"}])

    def erase_first(number, commit):
        if number == 1:
            other.forget_conversation("aside")
        commit()

    Memory(Interfering(store, erase_first), embedder=None).user("bob").chat("Who is my dentist?", policy=Buffer())
    assert [message.role for message in other.history()] == ["user", "user", "assistant"]


def test_a_reply_that_acknowledges_a_message_goes_with_it():
    store = InMemoryStore()
    bob = Memory(store, embedder=None).user("bob")
    reply = bob.chat(SECRET)
    assert "Quillfeather" in reply
    bob.forget_message(reply.question.id)
    assert b"quillfeather" not in everything(store)


def test_facts_that_were_kept_outlast_the_expiry_of_the_last_conversation(memory, bob, clock):
    bob.add(SECRET, conversation="old")
    memory.prune(Retention(max_messages=0, keep_facts=True))
    memory.scoped(ttl=timedelta(minutes=1)).user("bob").add("Hello", conversation="brief")
    clock.advance(minutes=2)
    assert bob.history() == []
    assert "Quillfeather" in repr(bob.facts())


def test_a_kept_fact_goes_with_its_message_after_a_restore_too(memory, bob, tmp_path):
    bob.add_many([{"content": SECRET, "id": "m/1"}, {"content": "I live in Tartu.", "id": "m/2"}])
    bob.pin_fact(next(fact.id for fact in bob.facts() if "Quillfeather" in fact.text))
    memory.prune(Retention(max_messages=0, keep_facts=True))
    memory.export(tmp_path / "all.jsonl")
    store = InMemoryStore()
    restored = Memory(store, embedder=None)
    restored.restore(tmp_path / "all.jsonl")
    assert restored.user("bob").forget_message("m/1").facts >= 1
    assert b"quillfeather" not in everything(store)
    assert [fact.value for fact in restored.user("bob").facts()] == ["Tartu"]


@pytest.mark.parametrize("prefix", ["msg/", "conv/", "fact/", "sum/"])
def test_a_user_with_a_damaged_row_can_still_be_erased(prefix):
    store = InMemoryStore()
    memory = Memory(store, embedder=None)
    memory.user("bob").add(SECRET)
    memory.process_pending()
    name = memory.user("bob")._partition.name
    ((key, value),) = store.scan(name, prefix, prefix + "~", limit=1)
    store.commit(name, {key: value[1:]}, expect=store.get(name, ["head"])["head"])
    Memory(store, embedder=None).forget_user("bob")
    assert name not in store.partitions()
