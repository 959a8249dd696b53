"""A conversation with a time to live is erased once it has been idle for that long."""

from datetime import timedelta

from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile.testing._conformance.base import Clock, Suite, everything, open_memory, texts
from erstwhile.testing._models import HashingEmbedder


def _open(store: Store, clock: Clock) -> Memory:
    return open_memory(store, clock=clock, ttl=timedelta(seconds=2), embedder=HashingEmbedder(8))


class Expiry(Suite):
    def test_an_expired_conversation_is_in_no_answer_and_no_row(self, store: Store) -> None:
        clock = Clock()
        user = _open(store, clock).user("runa")
        user.add("I live in Quillby.", conversation="old")
        user.add("Hello", conversation="renewed")
        assert texts(user.search("Quillby"))[0] == "I live in Quillby."
        assert user.facts()
        clock.advance(1.5)
        user.add("Hello again", conversation="renewed")
        clock.advance(1.5)
        assert "I live in Quillby." not in texts(user.search("Quillby"))
        assert (user.history("old"), user.facts(history=True)) == ([], [])
        assert [conversation.id for conversation in user.conversations()] == ["renewed"]
        assert texts(user.history()) == ["Hello", "Hello again"]
        assert b"quillby" not in everything(store)

    def test_the_worker_erases_an_expired_user_whom_nobody_reads(self, store: Store) -> None:
        clock = Clock()
        memory = _open(store, clock)
        memory.user("runa").add("I live in Quillby.")
        memory.process_pending()
        clock.advance(4)
        open_memory(store, clock=clock).process_pending()  # The expiry is stored, so this needs no `ttl`.
        assert [word for word in (b"quillby", b"runa") if word in everything(store)] == []
        assert list(memory.users()) == []

    def test_writing_to_an_expired_conversation_starts_it_afresh(self, store: Store) -> None:
        clock = Clock()
        user = _open(store, clock).user("runa")
        user.add("before", id="a")
        clock.advance(3)
        user.add("after", id="a")
        assert texts(user.history()) == ["after"]
