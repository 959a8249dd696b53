"""How a snapshot lies in its rows: as segments, with an index of the records that went into each.

The index comes after them, in buckets by a hash of the record's key, and last a table of where each of both lies.
Neither holds more than keys and numbers, so they stay as they are when a segment is deleted.
"""

import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import NamedTuple, TypeVar

from erstwhile._errors import Damaged
from erstwhile._journal import keys
from erstwhile._journal.rows import Rows
from erstwhile._ports import MAX_VALUE_BYTES

T = TypeVar("T")

_SEGMENT_SIZE = 256
"""In statements and links. A reader makes up for a lost one in a few hundredths of a second."""
_KEYS_PER_BUCKET = 512
_PIECE_BYTES = MAX_VALUE_BYTES
_PLACE = struct.Struct("<III")
_LAYOUT = 1
"""Goes into each checksum, so that no erasure trusts an index that other code wrote."""


class Segment(NamedTuple):
    """`keys` are those of all the records that went into it. Reading them again must make up for its loss."""

    keys: Collection[str]
    raw: bytes


class Place(NamedTuple):
    first: int
    stop: int
    checksum: int

    @property
    def rows(self) -> range:
        return range(self.first, self.stop)


def gathered(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """In order, as many at a time as make a segment."""
    some: list[T] = []
    size = 0
    for item in items:
        some.append(item)
        if (size := size + size_of(item)) >= _SEGMENT_SIZE:
            yield some
            some, size = [], 0
    if some:
        yield some


def laid_out(segments: Sequence[Segment]) -> tuple[list[bytes], list[int]]:
    """The rows' values, and what `Contents` needs to find its way in them."""
    pieces: list[bytes] = []

    def put(raw: bytes) -> Place:
        first = len(pieces)
        pieces.extend(raw[start : start + _PIECE_BYTES] for start in range(0, len(raw), _PIECE_BYTES))
        return Place(first, len(pieces), zlib.crc32(raw, _LAYOUT))

    buckets: list[list[str]] = [[] for _ in range(1 + sum(len(one.keys) for one in segments) // _KEYS_PER_BUCKET)]
    for number, segment in enumerate(segments):
        for key in segment.keys:
            buckets[_bucket_of(key, len(buckets))].append(f"\n{number} {key}")
    places = [*(put(segment.raw) for segment in segments), *(put("".join(lines).encode()) for lines in buckets)]
    return pieces, [len(segments), *put(b"".join(starmap(_PLACE.pack, places)))]


def _bucket_of(key: str, buckets: int) -> int:
    return zlib.crc32(key.encode()) % buckets


class Contents:
    """Raises Damaged for a row that is not as it was written, as after the snapshot was replaced."""

    def __init__(self, rows: Rows, where: Sequence[int]) -> None:
        self._rows = rows
        (table,) = self.read([Place(*where[1:])])
        places = list(starmap(Place, _PLACE.iter_unpack(table)))
        self.segments, self._buckets = places[: where[0]], places[where[0] :]

    def read(self, places: Sequence[Place]) -> list[bytes]:
        """They are in order, with little between them."""
        if not places:
            return []
        found = dict(self._rows.scan(keys.snapshot(places[0].first), keys.snapshot(places[-1].stop), page=128))
        return [_joined(place, found) for place in places]

    def lost(self, rows: int) -> set[int]:
        """The numbers of the segments that lack a row. `rows` has a bit for each that is gone."""
        return {n for n, place in enumerate(self.segments) if rows & (1 << place.stop) - (1 << place.first)}

    def made_from(self, records: Collection[str]) -> list[Place]:
        """The segments that any of these records went into."""
        wanted: defaultdict[Place, set[str]] = defaultdict(set)
        for key in records:
            wanted[self._buckets[_bucket_of(key, len(self._buckets))]].add(key)
        found = self._rows.get([keys.snapshot(row) for bucket in wanted for row in bucket.rows])
        numbers = set[int]()
        for bucket, its in wanted.items():
            words = _joined(bucket, found).decode().split()
            numbers.update(int(number) for number, key in zip(words[::2], words[1::2], strict=True) if key in its)
        return [self.segments[number] for number in sorted(numbers)]

    def records_in(self, numbers: Collection[int]) -> list[str]:
        """The keys of those that went into these segments."""
        if not numbers:
            return []
        line = re.compile(rf"\n(?:{'|'.join(map(str, numbers))}) (\S+)")
        return list(dict.fromkeys(key for raw in self.read(self._buckets) for key in line.findall(raw.decode())))


def _joined(place: Place, found: Mapping[str, bytes]) -> bytes:
    raw = b"".join(found.get(keys.snapshot(row), b"") for row in place.rows)
    if zlib.crc32(raw, _LAYOUT) != place.checksum:
        raise Damaged("A snapshot is damaged.")
    return raw
