"""Several processes write to one conversation at once."""

import random
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path

from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile.testing._conformance.base import WRITERS, Connect, Suite, everything, meet, open_memory, texts
from erstwhile.testing._models import HashingEmbedder


class RacingWriters(Suite):
    def test_racing_processes_lose_and_double_nothing(
        self, memory: Memory, connect: Connect, elsewhere: Executor, tmp_path: Path
    ) -> None:
        for writer in [elsewhere.submit(_append, connect, tmp_path / "start", name) for name in range(WRITERS)]:
            writer.result()
        user = memory.user("runa")
        said = texts(user.history("c"))
        for name in range(WRITERS):
            assert [text for text in said if text.startswith(f"w{name} ")] == [f"w{name} {n}" for n in range(25)]
        assert (len(said), user.conversations()[0].messages, list(memory.users())) == (102, 102, ["runa"])
        assert [len(fact.sources) for fact in user.facts() if "tandem" in fact.text] == [2]

    def test_racing_batches_are_not_interleaved(
        self, memory: Memory, connect: Connect, elsewhere: Executor, tmp_path: Path
    ) -> None:
        for writer in [elsewhere.submit(_append_batch, connect, tmp_path / "start", name) for name in range(WRITERS)]:
            writer.result()
        said = texts(memory.user("runa").history())
        batches = sorted(said[first : first + 40] for first in range(0, len(said), 40))
        assert batches == [[f"w{name} {n}" for n in range(40)] for name in range(WRITERS)]

    def test_erasures_that_race_with_writes_and_reads_leave_nothing_half_done(
        self, store: Store, connect: Connect, elsewhere: Executor, tmp_path: Path
    ) -> None:
        for process in [elsewhere.submit(_meddle, connect, tmp_path / "start", name) for name in range(WRITERS)]:
            process.result()
        memory = open_memory(store, embedder=HashingEmbedder(8))
        user = memory.user("runa")
        ids = sorted(message.id for message in user.history())
        assert sum(conversation.messages for conversation in user.conversations()) == len(ids)
        assert sorted(hit.message.id for hit in user.search("own", k=1000)) == ids
        assert sorted(source for fact in user.facts() for source in fact.sources) == ids
        assert "runa" in memory.users() or not ids
        memory.forget_user("runa")
        assert [word for word in (b"quillboat", b"runa") if word in everything(store)] == []


def _meddle(connect: Connect, start: Path, name: int) -> None:
    with closing(connect()) as store:
        memory, chance = open_memory(store, embedder=HashingEmbedder(8)), random.Random(name)
        user = memory.user("runa")
        meet(start)
        for turn in range(6):
            conversation, mark = chance.choice("ab"), f"quillboat{name}x{turn}x"
            said = [f"I own a {mark}{number}." for number in range(chance.choice([1, 2, 25]))]
            user.add_many([{"content": text, "conversation": conversation} for text in said])
            if turn % 2:
                user.forget_conversation(conversation) if name else memory.forget_user("runa")
            answers = (texts(user.search("own", k=1000)), texts(user.history()), user.facts(history=True))
            assert not (turn % 2 and mark in str(answers)), "an erased message came back"


def _append(connect: Connect, start: Path, name: int) -> None:
    with closing(connect()) as store:
        user = open_memory(store).user("runa")
        meet(start)
        if name < 2:
            user.add("I ride a tandem.", conversation="c")
        for number in range(25):
            user.add(f"w{name} {number}", conversation="c")


def _append_batch(connect: Connect, start: Path, name: int) -> None:
    with closing(connect()) as store:
        user = open_memory(store).user("runa")
        meet(start)
        user.add_many([{"content": f"w{name} {number}"} for number in range(40)])
