"""A process may die after any commit. What it was doing is then all done or not done at all."""

from collections.abc import Callable, Iterator
from itertools import count

import pytest

from erstwhile._journal import settling
from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile.testing._conformance.base import Suite, everything, open_memory, texts
from erstwhile.testing._conformance.interference import Crash, crashing
from erstwhile.testing._models import HashingEmbedder

_SECRET = "quillfeather"
_LONG = [
    {"content": f"I own Quillfeather boat {number}.", "conversation": "long", "id": f"m{number}"}
    for number in range(45)
]


def _open(store: Store) -> Memory:
    return open_memory(store, embedder=HashingEmbedder(8))


def _crashes(store: Store, prepare: Callable[[], object], act: Callable[[Memory], object]) -> Iterator[None]:
    """Yields after a crash at the first commit of `act`, then at the second, and so on, until it has no more."""
    for after in count(1):
        prepare()
        try:
            act(_open(crashing(store, after=after)))
        except Crash:
            yield
        else:
            assert after > 4, "this was meant to take many commits"
            return


class Crashes(Suite):
    @pytest.fixture
    def impatient(self, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setattr(settling, "_STAGE_PATIENCE", 0.0)
        monkeypatch.setattr(settling, "_ERASURE_PATIENCE", 0.0)

    @pytest.mark.usefixtures("impatient")
    def test_a_batch_that_is_cut_short_is_whole_or_absent(self, store: Store) -> None:
        memory = _open(store)
        user = memory.user("runa")

        def prepare() -> None:
            memory.forget_user("runa")
            user.add("I keep bees.", conversation="long")
            assert (len(user.search("bees")), len(user.facts())) == (1, 1)  # Fills the cache.

        seen = set()
        for _ in _crashes(store, prepare, lambda doomed: doomed.user("runa").add_many(_LONG)):
            added = len(user.history()) - 1
            seen.add(added)
            assert user.conversations()[0].messages == added + 1
            assert (user.message("m0") is not None) == (added > 0)
            assert added or len(user.facts()) == 1
            assert any("Quillfeather" in text for text in texts(user.search(_SECRET))) == (added > 0)
            memory.process_pending()  # Facts follow in a commit of their own.
            assert (len(user.facts()) > 1) == (added > 0)
            assert (_SECRET.encode() in everything(store)) == (added > 0)
            user.add_many(_LONG, defer=True)
            assert texts(user.history()) == ["I keep bees.", *(message["content"] for message in _LONG)]
        assert seen == {0, len(_LONG)}

    @pytest.mark.usefixtures("impatient")
    @pytest.mark.parametrize("scope", ["conversation", "user"])
    def test_an_erasure_that_is_cut_short_is_finished_by_anyone(self, store: Store, scope: str) -> None:
        memory = _open(store)
        user, readers = memory.user("runa"), count()
        memory.user("teo").add("I sail.")
        kept = ["I keep bees."] if scope == "conversation" else []

        def prepare() -> None:
            memory.forget_user("runa")
            user.add_many([{"content": "I keep bees."}, *_LONG])
            assert user.search(_SECRET)  # Fills the cache.

        def erase(doomed: Memory) -> object:
            return doomed.user("runa").forget_conversation("long") if kept else doomed.forget_user("runa")

        for _ in _crashes(store, prepare, erase):
            if next(readers) % 2:  # Nobody may ever read this user again, so the worker must finish it too.
                memory.process_pending()
                assert (_SECRET.encode() if kept else b"runa") not in everything(store)
            assert texts(user.search(f"bees {_SECRET}")) == texts(user.history()) == kept
            assert len(user.facts(history=True)) == len(kept)
            assert _SECRET.encode() not in everything(store)
            assert sorted(memory.users()) == ["runa"] * len(kept) + ["teo"]
        assert texts(memory.user("teo").history()) == ["I sail."]
