"""Commits from several processes and threads at once."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from erstwhile._errors import Conflict
from erstwhile._ports import HEAD, Store
from erstwhile.testing._conformance.base import WRITERS, Connect, Suite, meet, rows_of

_TURNS = 10


class RacingCommits(Suite):
    def test_of_processes_that_expect_one_head_exactly_one_wins(
        self, store: Store, connect: Connect, elsewhere: Executor, tmp_path: Path
    ) -> None:
        writers = [elsewhere.submit(_count_elsewhere, connect, tmp_path / "start", name) for name in range(WRITERS)]
        won = {turn: b"%d" % name for name, writer in enumerate(writers) for turn in writer.result()}
        assert len(won) == WRITERS * _TURNS
        assert rows_of(store, "p") == won | {HEAD: b"%d" % len(won)}

    def test_threads_can_share_one_store(self, store: Store) -> None:
        with ThreadPoolExecutor(WRITERS) as threads:
            turns = [turn for won in threads.map(lambda name: _count(store, name), range(WRITERS)) for turn in won]
        assert sorted(turns) == [f"turn/{number:03}" for number in range(WRITERS * _TURNS)]

    def test_writers_to_a_partition_without_a_head_never_conflict(
        self, store: Store, connect: Connect, elsewhere: Executor, tmp_path: Path
    ) -> None:
        for writer in [elsewhere.submit(_write_headless, connect, tmp_path / "start", name) for name in range(WRITERS)]:
            writer.result()
        rows = rows_of(store, "p")
        assert rows.pop("shared/a") == rows.pop("shared/b"), "two commits were interleaved"
        assert sorted(rows) == [f"own/{name}/{turn}" for name in range(WRITERS) for turn in range(_TURNS)]


def _count_elsewhere(connect: Connect, start: Path, name: int) -> list[str]:
    with closing(connect()) as store:
        meet(start)
        return _count(store, name)


def _count(store: Store, name: int) -> list[str]:
    won: list[str] = []
    while len(won) < _TURNS:
        head = store.get("p", [HEAD]).get(HEAD)
        number = int(head or 0)
        with suppress(Conflict):
            store.commit("p", {HEAD: b"%d" % (number + 1), f"turn/{number:03}": b"%d" % name}, expect=head)
            won.append(f"turn/{number:03}")
    return won


def _write_headless(connect: Connect, start: Path, name: int) -> None:
    with closing(connect()) as store:
        meet(start)
        for turn in range(_TURNS):
            keys = ["shared/a", f"own/{name}/{turn}", "shared/b"]
            # Opposite orders, which deadlock a store that locks row by row.
            store.commit("p", dict.fromkeys(keys[:: 1 if name % 2 else -1], b"%d %d" % (name, turn)), expect=None)
