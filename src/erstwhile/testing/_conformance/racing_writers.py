"""Several processes write to one conversation at once."""

from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path

from erstwhile._facade.memory import Memory
from erstwhile.testing._conformance.base import WRITERS, Connect, Suite, meet, open_memory, texts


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
