"""Copies of a long history's entries and vectors, hundreds to a row, from which an index loads quickly.

A pack holds all rows of one prefix from its first sequence to its last, which is in its key. What no sound pack covers
is read row by row. A pack is a checksum, its first sequence and a count, then the sequences, the sizes and the values.
All numbers are little-endian.
"""

import struct
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import NamedTuple, cast

from erstwhile._journal import keys
from erstwhile._journal.access import PartitionAccess
from erstwhile._journal.head import Head
from erstwhile._journal.rows import Rows, Writes, batches, is_split
from erstwhile._ports import MAX_VALUE_BYTES

_PACKED_AFTER = 512
"""So many messages are left unpacked, which keeps packs from being small."""
_PACK_BYTES = MAX_VALUE_BYTES
_VERSION = b"1"
_HEADER = struct.Struct("<IqI")
_BYTES_PER_ROW = 12


class Pack(NamedTuple):
    """`sequences` has 8 bytes for each value, and `sizes` 4."""

    first: int
    last: int
    sequences: memoryview
    sizes: memoryview
    values: memoryview

    @classmethod
    def decode(cls, key: str, raw: bytes) -> "Pack | None":
        """None if it is damaged, or of another version."""
        view = memoryview(raw)
        if len(raw) < _HEADER.size or not key[-10:].isdigit():
            return None
        checksum, first, count = _HEADER.unpack_from(raw)
        if checksum != _checksum(key, view[4:]):
            return None
        sizes, values = _HEADER.size + 8 * count, _HEADER.size + _BYTES_PER_ROW * count
        return cls(first, keys.sequence_of(key), view[_HEADER.size : sizes], view[sizes:values], view[values:])

    def rows(self) -> list[tuple[int, bytes]]:
        count, values = len(self.sizes) // 4, bytes(self.values)
        ends = [0, *accumulate(struct.unpack(f"<{count}I", self.sizes))]
        sequences = struct.unpack(f"<{count}q", self.sequences)
        return [(sequence, values[ends[n] : ends[n + 1]]) for n, sequence in enumerate(sequences)]


def _checksum(key: str, body: bytes | memoryview) -> int:
    return zlib.crc32(body, zlib.crc32(_VERSION + key.encode()))


def _encode(key: str, first: int, rows: Sequence[tuple[int, bytes]]) -> bytes:
    count, values = len(rows), [value for _, value in rows]
    numbers = struct.pack(f"<qI{count}q{count}I", first, count, *(sequence for sequence, _ in rows), *map(len, values))
    body = b"".join([numbers, *values])
    return struct.pack("<I", _checksum(key, body)) + body


def read(rows: Rows, head: Head, prefix: str, on_damage: Callable[[str], object]) -> Iterator[Iterator[Pack] | range]:
    """The head's sequences in order: as runs of packs, each to be read before the next, and ranges that lack one."""
    pieces = _pieces(rows, head, prefix, on_damage)
    for gap, run in groupby(pieces, lambda piece: piece if isinstance(piece, range) else None):
        yield gap if isinstance(gap, range) else cast(Iterator[Pack], run)


def _pieces(rows: Rows, head: Head, prefix: str, on_damage: Callable[[str], object]) -> Iterator[Pack | range]:
    following = 1
    if prefix in head.packed:
        for key, raw in rows.scan(keys.pack(prefix, 0), keys.pack(prefix, head.last + 1), page=16):
            if (pack := Pack.decode(key, raw)) is None:
                on_damage(prefix)
            elif pack.first >= following:
                if pack.first > following:
                    yield range(following, pack.first)
                yield pack
                following = pack.last + 1
    if following <= head.last:
        yield range(following, head.last + 1)


def is_due(head: Head, prefix: str, complete: int) -> bool:
    """`complete` is the sequence up to which no more of these rows will come."""
    return complete - head.packed.get(prefix, 0) >= _PACKED_AFTER


def add_one(access: PartitionAccess, head: Head, prefix: str, complete: int) -> Head:
    """It is committed under the head that its rows were read under, so it can't bring back one that is erased."""
    if head.packed.get(prefix) == 0:
        head = clear(access, head, prefix)
    first, last, size = head.packed.get(prefix, 0) + 1, complete, _HEADER.size
    taken: list[tuple[int, bytes]] = []
    for key, value in access.rows.scan(keys.numbered(prefix, first), keys.numbered(prefix, complete + 1), page=128):
        size += _BYTES_PER_ROW + len(value)
        if size > _PACK_BYTES or len(value) > _PACK_BYTES // 4 or is_split(value):
            # A large one at the start is passed over.
            last = keys.sequence_of(key) - bool(taken)
            break
        taken.append((keys.sequence_of(key), value))
    key = keys.pack(prefix, last)
    writes = {key: _encode(key, first, taken)} if taken else {}
    return access.commit(replace(head, packed=head.packed | {prefix: last}), writes)


def erase(access: PartitionAccess, head: Head, sequences: Iterable[int]) -> Head:
    """Write the packs that hold these messages again, without them."""
    doomed = sorted(sequences) if head.packed else []
    for prefix, packed in head.packed.items():
        if packed == 0:
            head = clear(access, head, prefix)
        waiting = doomed[: bisect_right(doomed, packed)]
        while waiting:
            found = access.rows.scan(keys.pack(prefix, waiting[0]), keys.pack(prefix, packed + 1), page=1)
            key, raw = next(found, ("", b""))
            if not key:
                break
            if (pack := Pack.decode(key, raw)) is None:
                head = clear(access, head, prefix)
                break
            done = bisect_right(waiting, pack.last)
            gone, held = set(waiting[bisect_left(waiting, pack.first) : done]), pack.rows()
            if len(kept := [row for row in held if row[0] not in gone]) < len(held):
                head = access.commit(head, {key: _encode(key, pack.first, kept) if kept else None})
            waiting = waiting[done:]
    return head


def clear(access: PartitionAccess, head: Head, prefix: str) -> Head:
    """Meanwhile the head says that none is packed, so whoever comes after a crash finishes this."""
    if prefix not in head.packed:
        return head
    doomed: Iterator[Writes] = ({key: None} for key, _ in access.rows.under(keys.PACKS + prefix, page=16))
    for batch in batches(doomed):
        head = access.commit(replace(head, packed=head.packed | {prefix: 0}), batch)
    return access.commit(replace(head, packed={name: n for name, n in head.packed.items() if name != prefix}), {})
