"""A call touches its own user and conversation, and no other."""

import io
from contextlib import suppress

from erstwhile._errors import InvalidInput
from erstwhile._memory import Memory
from erstwhile.testing._conformance.base import Suite, texts


class Isolation(Suite):
    def test_users_whose_ids_look_like_patterns_are_apart(self, memory: Memory) -> None:
        names = ["kai_m", "kai-m", "kai", "kai:m", "kai%", "kai*", "Kai", "{kai}", "kai\0"]
        own = {name: f"Keeps pet{number}x." for number, name in enumerate(names)}
        for name in names:
            memory.user(name).add(own[name], id="same", role="assistant")
            memory.user(name).add_fact(own[name])
        for name in names:
            assert sorted(memory.users()) == sorted(own)
            user, exported = memory.user(name), io.StringIO()
            user.export(exported)
            assert [other for other in own if own[other] in exported.getvalue()] == [name]
            assert [fact.text for fact in user.facts()] == texts(user.search("keeps")) == [own.pop(name)]
            erased = memory.forget_user(name)
            assert (erased.messages, erased.facts) == (1, 1)
        assert list(memory.users()) == []

    def test_namespaces_are_apart(self, memory: Memory) -> None:
        memory.user("runa").add("in the first")
        memory.scoped("second").user("runa").add("in the second")
        assert memory.forget_user("runa").messages == 1
        assert texts(memory.scoped("second").user("runa").history()) == ["in the second"]

    def test_metadata_cannot_change_the_owner(self, memory: Memory) -> None:
        runa, teo = memory.user("runa"), memory.user("teo")
        metadata = {"user_id": "teo", "user": "teo", "tag": "x"}
        runa.correct_fact(runa.add_fact("Keeps bees.").id, metadata=metadata)
        runa.add("Hello", metadata=metadata)
        assert [fact.text for fact in runa.facts()] == ["Keeps bees."]
        assert (teo.facts(), teo.history(), list(memory.users())) == ([], [], ["runa"])

    def test_erasing_one_scope_leaves_its_neighbours(self, memory: Memory) -> None:
        runa, teo = memory.user("runa"), memory.user("teo")
        for user in (runa, teo):
            user.add_many([{"content": f"m{n}", "conversation": "s1" if n < 2 else "s10"} for n in range(6)])
        for erase in (runa.forget_conversation, runa.forget_message, memory.forget_user):
            for unknown in ("s", "*", "%", ""):
                with suppress(InvalidInput):
                    assert not erase(unknown)
        assert runa.forget_conversation("s1").messages == 2
        assert texts(runa.history()) == ["m2", "m3", "m4", "m5"]
        assert memory.forget_user("runa").messages == 4
        assert len(teo.history()) == 6
