"""A space is shared by its members and by nobody else, and an erasure reaches into it."""

import io
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import pytest

from erstwhile._errors import NotAllowed
from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile._types import Retention
from erstwhile.testing._conformance.base import Connect, Suite, everything, open_memory, texts
from erstwhile.testing._conformance.interference import Commit, Crash, Interfering, crashing


class Spaces(Suite):
    def test_a_space_is_apart_from_its_members_and_from_a_user_of_its_name(self, memory: Memory) -> None:
        runa, teo, namesake = memory.user("runa"), memory.user("teo"), memory.user("crew")
        for member in (runa, teo):
            member.join("crew")
        runa.add("I sail with Quillfeather.", id="same")
        runa.add("I sail on Fridays.", id="same", space="crew")
        namesake.add("I sail alone.", id="same")
        assert sorted(texts(runa.search("sail"))) == ["I sail on Fridays.", "I sail with Quillfeather."]
        assert texts(teo.search("sail")) == texts(memory.space("crew").history()) == ["I sail on Fridays."]
        assert "Quillfeather" not in teo.context("Who sails with Quillfeather?").text
        assert texts(namesake.search("sail")) == ["I sail alone."]
        assert (sorted(memory.users()), list(memory.spaces())) == (["crew", "runa", "teo"], ["crew"])
        assert memory.forget_user("crew").messages == 1
        assert texts(teo.search("sail")) == ["I sail on Fridays."]

    def test_nothing_reaches_one_who_has_left_in_another_process(
        self, memory: Memory, connect: Connect, elsewhere: Executor
    ) -> None:
        teo, held = memory.user("teo"), memory.space("crew", member="teo")
        teo.join("crew")
        teo.add("I know the Quillfeather cove.", space="crew")
        assert held.search("cove")  # These fill the cache.
        assert "Quillfeather" in teo.context("Which cove?").text
        elsewhere.submit(_leave, connect).result()
        for call in (lambda: held.search("cove"), held.history, held.facts, lambda: teo.add("Back.", space="crew")):
            with pytest.raises(NotAllowed):
                call()
        assert (teo.context("Which cove?").text, teo.search("cove"), teo.spaces()) == ("", [], [])

    def test_a_write_cannot_outrun_the_erasure_of_its_author(self, store: Store, memory: Memory) -> None:
        memory.user("teo").join("crew")
        memory.user("teo").add("I was here.", space="crew")

        def around(number: int, commit: Commit) -> None:
            if number == 1:
                memory.forget_user("teo")
            commit()

        with pytest.raises(NotAllowed):
            open_memory(Interfering(store, around)).user("teo").add("I know Quillfeather.", space="crew")
        assert b"quillfeather" not in everything(store)

    def test_forgetting_a_user_erases_what_they_wrote_in_a_space_that_they_left(
        self, store: Store, memory: Memory
    ) -> None:
        runa, leaver, crew = memory.user("runa"), memory.user("quillfeather"), memory.space("crew")
        runa.join("crew", instructs=True)
        leaver.join("crew", instructs=True)
        leaver.add("I live in Quillby.", space="crew", conversation="old")
        crew.set_retention(Retention(max_messages=0, keep_facts=True), conversation="old")
        memory.prune()
        runa.add("I keep bees.", space="crew")
        leaver.add("I keep quillfish.", space="crew")
        leaver.add_fact("The quillboat is ours.", space="crew")
        memory.space("crew", member="runa").set_block("rules", "Be on time.")
        memory.space("crew", member="quillfeather").edit_block("rules", "", "Bring a quillhat.")
        memory.process_pending()
        leaver.leave("crew")
        exported = io.StringIO()
        leaver.export(exported)
        assert all(word in exported.getvalue() for word in ("Quillby", "quillfish", "quillboat", "quillhat"))
        assert "bees" not in exported.getvalue()

        assert memory.forget_user("quillfeather").messages == 1
        assert b"quill" not in everything(store)
        assert [fact.text for fact in crew.facts(history=True)] == ["I keep bees"]
        assert [block.text for block in crew.blocks()] == ["Be on time."]

    def test_forgetting_a_member_can_be_repeated_after_a_crash(self, store: Store, memory: Memory) -> None:
        memory.user("runa").join("crew")
        memory.user("runa").add("I keep bees.", space="crew")
        for commits in count(1, 2):
            memory.user("quillfeather").join("crew")
            memory.user("quillfeather").add("I keep quillfish.", space="crew")
            doomed = crashing(store, after=commits)
            with suppress(Crash):
                open_memory(doomed).forget_user("quillfeather")
            memory.forget_user("quillfeather")
            assert b"quill" not in everything(store)
            if doomed.commits < commits:
                break
        assert texts(memory.space("crew").history()) == ["I keep bees."]

    def test_a_space_is_erased_whole(self, store: Store, memory: Memory) -> None:
        runa, teo = memory.user("runa"), memory.user("teo")
        for member in (runa, teo):
            member.join("quillcrew")
            member.add("I like quillfish.", space="quillcrew")
        runa.add("I keep bees.")
        teo.leave("quillcrew")
        assert memory.forget_space("quillcrew").messages == 2
        assert b"quill" not in everything(store)
        assert texts(runa.history()) == ["I keep bees."]
        teo.join("quillcrew")
        assert runa.spaces() == []

    def test_ten_members_who_write_at_once_lose_nothing(self, memory: Memory, connect: Connect) -> None:
        def write(name: str) -> None:
            with closing(connect()) as store:
                member = open_memory(store).user(name)
                member.join("crew")
                for number in range(2):
                    member.add(f"I have boat{number}{name}.", space="crew")

        names = [f"m{number}" for number in range(10)]
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(write, names))
        memory.process_pending()  # On a slow store, a write that is kept waiting leaves its facts to the worker.
        crew, told = memory.space("crew"), [(name, f"I have boat{n}{name}") for name in names for n in range(2)]
        assert [member.user for member in crew.members()] == names
        assert sorted((str(message.author), message.text[:-1]) for message in crew.history()) == told
        assert sorted((str(fact.author), fact.text) for fact in crew.facts()) == told


def _leave(connect: Connect) -> None:
    with closing(connect()) as store:
        open_memory(store).user("teo").leave("crew")
