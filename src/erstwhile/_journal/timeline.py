"""Finds the few messages of a long history that were said since some time, in whatever order they were stored."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from erstwhile._journal import views
from erstwhile._journal.keys import CONVERSATION_KEY_CHARS, Address
from erstwhile._journal.packs import Pack
from erstwhile._journal.partition import Partition
from erstwhile._types import Message

_STRETCH = 128
_MOST_STRETCHES = 32
_BYTES_PER_STRETCH = 100
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME = slice(12, 20)
"""Where a search entry has the time at which its message was said, in microseconds."""


def said_since(partition: Partition, time: datetime) -> list[Message] | None:
    """None if they are not few. One with no time is never among them."""
    access, since = partition.access, (time - _EPOCH) // timedelta(microseconds=1)
    with access.cache.lock(partition.name):
        if (head := partition.head()) is None:
            return []
        with views.index_view(access, head, None, _Timeline, name="timeline") as timeline:
            firsts = [stretch * _STRETCH for stretch, latest in timeline.latest.items() if latest >= since]
    if len(firsts) > _MOST_STRETCHES:
        return None
    entries = (e for first in firsts for e in views.entries(access.rows, first, min(first + _STRETCH - 1, head.last)))
    addresses = [Address(key, sequence) for sequence, key, entry in entries if _time_in(entry) >= since]
    return list(filter(None, partition.messages_at(addresses)))


def _time_in(entry: bytes) -> int:
    return int.from_bytes(entry[_TIME], "little", signed=True)


class _Timeline:
    def __init__(self) -> None:
        self.latest: dict[int, int] = {}
        """For each stretch of sequences, when the last of its messages was said."""

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_STRETCH * len(self.latest)

    def add_entries(self, entries: Iterable[tuple[int, str, bytes]]) -> None:
        self._add((sequence, _time_in(entry)) for sequence, _, entry in entries)

    def add_packed_entries(self, packs: Iterable[Pack], last: int) -> None:
        self._add((sequence, _time_in(row[CONVERSATION_KEY_CHARS:])) for pack in packs for sequence, row in pack.rows())

    def _add(self, times: Iterable[tuple[int, int]]) -> None:
        for sequence, time in times:
            if time >= self.latest.get(stretch := sequence // _STRETCH, time):
                self.latest[stretch] = time

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        """It is opened with no model, so none come."""

    def add_packed_vectors(self, packs: Iterable[Pack]) -> None:
        """As for `add_vectors`."""

    def remove(self, sequences: Sequence[int]) -> bool:
        """One of its times may be theirs."""
        return False
