"""A commit whose acknowledgement is lost happens once."""

from contextlib import suppress

import pytest

from erstwhile._errors import Conflict, OutcomeUnknown, Unavailable
from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile.testing._conformance.base import Suite, everything, open_memory, texts
from erstwhile.testing._conformance.interference import Commit, Interfering
from erstwhile.testing._models import HashingEmbedder


class LostReplies(Suite):
    @pytest.mark.parametrize("applied", [True, False])
    def test_every_commit_may_go_unanswered_once(self, store: Store, applied: bool) -> None:
        def around(number: int, commit: Commit) -> None:
            if number % 2 == 0 or applied:
                commit()
            if number % 2:
                raise OutcomeUnknown("The reply was lost.")

        memory = open_memory(Interfering(store, around), embedder=HashingEmbedder(8))
        user, batch = memory.user("runa"), [f"quill {number}" for number in range(40)]
        user.add("yes")
        user.add("yes")
        assert texts(user.add_many([{"content": text, "conversation": "long"} for text in batch])) == batch
        assert texts(user.history()) == ["yes", "yes", *batch]
        user.edit_block("notes", "", "once")
        assert [(block.text, block.version) for block in user.blocks()] == [("once", 1)]
        assert user.forget_conversation("long").messages == 40
        assert memory.forget_user("runa").messages == 2
        assert b"quill" not in everything(store)

    def test_a_lost_reply_is_recognised_after_many_other_commits(self, store: Store, memory: Memory) -> None:
        def around(number: int, commit: Commit) -> None:
            commit()
            if texts(memory.user("runa").history(last=1)) == ["mine"]:
                for _ in range(12):
                    memory.user("runa").add("theirs")
                raise OutcomeUnknown("The reply was lost.")

        memory.user("runa").add("first")
        assert open_memory(Interfering(store, around)).user("runa").add("mine").text == "mine"
        assert texts(memory.user("runa").history()) == ["first", "mine", *["theirs"] * 12]

    def test_an_edit_whose_reply_is_lost_is_made_once_after_many_other_commits(
        self, store: Store, memory: Memory
    ) -> None:
        def around(number: int, commit: Commit) -> None:
            commit()
            if number == 1:
                for _ in range(12):
                    memory.user("runa").add("theirs")
                raise OutcomeUnknown("The reply was lost.")

        memory.user("runa").add("first")
        open_memory(Interfering(store, around)).user("runa").edit_block("notes", "", "once")
        assert [block.text for block in memory.user("runa").blocks()] == ["once"]

    def test_a_commit_that_lands_after_the_caller_has_tried_again_doubles_nothing(
        self, store: Store, memory: Memory
    ) -> None:
        delayed: list[Commit] = []

        def around(number: int, commit: Commit) -> None:
            delayed.append(commit)
            raise OutcomeUnknown("The server is frozen.")

        user = memory.user("runa")
        user.add("first")
        with pytest.raises(Unavailable):
            open_memory(Interfering(store, around)).user("runa").add("late", id="a")
        user.add("late", id="a")
        for commit in delayed:
            with suppress(Conflict):
                commit()
        assert texts(user.history()) == ["first", "late"]
