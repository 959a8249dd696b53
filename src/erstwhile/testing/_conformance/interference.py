"""A store's wrapper that lets a test lose an acknowledgement, or end the caller, at any commit."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from erstwhile._ports import Store
from erstwhile._types import Finding

Commit = Callable[[], None]


class Crash(BaseException):
    """The process is gone. Nothing catches this, and nothing that runs after it reaches the store."""


class Interfering:
    """Hands each commit, with its number from 1, to `around`, which decides whether and when it is made."""

    def __init__(self, store: Store, around: Callable[[int, Commit], None]) -> None:
        self._store, self._around = store, around
        self.commits = 0

    def get(self, partition: str, keys: Sequence[str]) -> dict[str, bytes]:
        return self._store.get(partition, keys)

    def scan(
        self, partition: str, start: str, stop: str, *, limit: int, reverse: bool = False
    ) -> list[tuple[str, bytes]]:
        return self._store.scan(partition, start, stop, limit=limit, reverse=reverse)

    def commit(self, partition: str, writes: Mapping[str, bytes | None], *, expect: bytes | None) -> None:
        self.commits += 1
        self._around(self.commits, lambda: self._store.commit(partition, writes, expect=expect))

    def partitions(self) -> Iterator[str]:
        return self._store.partitions()

    def scrub(self) -> None:
        self._store.scrub()

    def check(self) -> list[Finding]:
        return self._store.check()

    def close(self) -> None:
        """The test closes the store."""


def crashing(store: Store, *, after: int) -> Interfering:
    def around(number: int, commit: Commit) -> None:
        if number <= after:
            commit()
        if number >= after:
            raise Crash

    return Interfering(store, around)
