"""Keeps the messages that are too large for a row once a search has fetched them, with what was worked out from them.

Such a message never changes. Any erasure drops all of them.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, TypeVar

from erstwhile._journal import encoding, guides, keys, views
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.cache import Cached
from erstwhile._journal.head import Head
from erstwhile._journal.rows import Rows
from erstwhile._ports import MAX_VALUE_BYTES
from erstwhile._types import Message

T = TypeVar("T")

_NAME = "large"
# The text, its masked copy, and its passages with their words.
_BYTES_PER_BYTE = 6
_BYTES_PER_GUIDE_BYTE = 2


@dataclass
class _Kept:
    message: Message
    nbytes: int
    results: dict[str, tuple[object, Any]] = field(default_factory=dict)


class _Large(OrderedDict[tuple[int, bool], _Kept]):
    """By sequence and whether it is abridged. The last used is at the end."""

    nbytes = 0

    def add(self, place: tuple[int, bool], kept: _Kept) -> None:
        self[place] = kept
        self.nbytes += kept.nbytes


def fetch(access: PartitionAccess, head: Head, key: str, pointer: bytes, *, abridged: bool = False) -> Message | None:
    """None if it has been erased meanwhile. With `abridged`, one that has a guide comes as an `Abridged`."""
    sequence = keys.sequence_of(key)
    with access.cache.lock(access.name), views.opened(access, head, _NAME, _Large, _until_an_erasure) as large:
        if abridged and (sequence, True) not in large and (short := guides.opening(access.rows, key, pointer)):
            large.add((sequence, True), _Kept(short, _BYTES_PER_GUIDE_BYTE * len(short.guide.terms) + MAX_VALUE_BYTES))
        place = sequence, abridged and (sequence, True) in large
        if place not in large:
            if not (raw := access.rows.whole(key, pointer)):
                return None
            large.add(place, _Kept(encoding.decode_message(raw), _BYTES_PER_BYTE * len(raw)))
        large.move_to_end(place)
        message = large[place].message
        while large.nbytes > access.cache.max_bytes // 2:
            large.nbytes -= large.popitem(last=False)[1].nbytes
    # Callers may change a whole one's metadata. Strings are not copied.
    return message if isinstance(message, guides.Abridged) else deepcopy(message)


def remembered(
    access: PartitionAccess, sequence: int, name: str, given: object, work: Callable[[], T], *, of_opening: bool = False
) -> T | None:
    """The result of `work`, which must depend on `given` alone. None, and no work, unless the message is kept.

    `of_opening` is for a small result that is the same for the message whole and abridged.
    """
    cached = access.cache.view(access.name, _NAME)
    kept = cached and ((of_opening and cached.view.get((sequence, True))) or cached.view.get((sequence, False)))
    if not kept:
        return None
    known = kept.results.get(name)
    if known is None or known[0] != given:
        known = kept.results[name] = given, work()
    result: T = known[1]
    return result


def _until_an_erasure(rows: Rows, cached: Cached, head: Head, changed: Sequence[str] | None) -> bool:
    return cached.epoch == head.epoch
