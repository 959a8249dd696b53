"""Which messages hold each hashed term, in sorted arrays that are merged as they grow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from erstwhile._search.arrays import Array, run_starts

_MERGE_RATIO = 4
_ALWAYS_MERGED = 1024
# No merge makes a larger segment, which bounds the pause and the memory that one add can cause.
_LARGEST_MERGE = 1_000_000
# Within so many messages, a row takes two bytes.
_WIDEST_MERGE = 65_535


@dataclass(frozen=True, slots=True)
class _Segment:
    """The postings of `terms[i]` are at `bounds[i]:bounds[i + 1]`, in rising order. Their rows count from `first`."""

    terms: Array
    bounds: Array
    offsets: Array
    counts: Array
    first: int
    last: int
    """No row lies outside these."""

    @classmethod
    def of(cls, terms: Array, rows: Array, counts: Array) -> "_Segment":
        starts = run_starts(terms)
        bounds = np.concatenate([starts, [len(terms)]]).astype(np.int32)
        first, last = int(rows.min()), int(rows.max())
        if counts.max() == 1:  # As for all facets. These ones take no room.
            counts = np.broadcast_to(np.uint8(1), counts.shape)
        return cls(terms[starts], bounds, (rows - first).astype(np.min_scalar_type(last - first)), counts, first, last)

    @property
    def nbytes(self) -> int:
        return 8 * len(self.terms) + self.offsets.nbytes + len(self.counts) * self.counts.strides[0] + 600

    def rows(self, places: Array | slice = slice(None)) -> Array:
        rows: Array = np.add(self.offsets[places], self.first, dtype=np.int32)
        return rows

    def find(self, terms: Array) -> tuple[Array, Array]:
        """Each term's place, and whether it is there."""
        places = np.minimum(self.terms.searchsorted(terms), len(self.terms) - 1)
        return places, self.terms[places] == terms

    def merged(self, later: "_Segment") -> "_Segment":
        terms = np.concatenate([part.terms.repeat(part.bounds[1:] - part.bounds[:-1]) for part in (self, later)])
        order = terms.argsort(kind="stable")
        rows, counts = np.concatenate([self.rows(), later.rows()]), np.concatenate([self.counts, later.counts])
        return _Segment.of(terms[order], rows[order], counts[order])

    def without(self, gone: Array) -> "_Segment":
        """Without the postings at these places, which are in order."""
        bounds = self.bounds - gone.searchsorted(self.bounds).astype(np.int32)
        used = bounds[1:] > bounds[:-1]
        offsets, counts = np.delete(self.offsets, gone), np.delete(self.counts, gone)
        return _Segment(self.terms[used], bounds[np.append(used, True)], offsets, counts, self.first, self.last)


class Postings:
    def __init__(self) -> None:
        self._segments: list[_Segment] = []
        self.nbytes = 0

    def add(self, terms: Array, rows: Array) -> tuple[Array, Array]:
        """Take occurrences of terms in rows later than any so far.

        Gives, for each distinct pair of term and row, the row and the last earlier one with that term (0 for none).
        """
        if not len(terms):
            return rows, rows
        pairs = terms.astype(np.uint64) << np.uint64(32) | rows.astype(np.uint64)
        pairs.sort()
        starts = run_starts(pairs)
        counts = np.minimum(np.concatenate([starts[1:], [len(pairs)]]) - starts, 255).astype(np.uint8)
        pairs = pairs[starts]
        used = pairs.astype(np.int32)
        segment = _Segment.of((pairs >> np.uint64(32)).astype(np.uint32), used, counts)
        earlier = np.empty_like(used)
        earlier[1:] = used[:-1]
        earlier[segment.bounds[:-1]] = _last_rows(self._segments, segment.terms)
        self._append(segment)
        return used, earlier

    def find(self, terms: list[int]) -> list[tuple[Array, Array]]:
        """For each term, the rows that hold it and how often they do."""
        wanted = np.array(terms, np.uint32)
        parts: list[list[tuple[Array, Array]]] = [[] for _ in terms]
        for segment in self._segments:
            places, present = segment.find(wanted)
            spans = zip(segment.bounds[places].tolist(), segment.bounds[places + 1].tolist(), strict=True)
            for part, there, (start, end) in zip(parts, present.tolist(), spans, strict=True):
                if there:
                    part.append((segment.rows(slice(start, end)), segment.counts[start:end]))
        return [_joined(part) for part in parts]

    def remove(self, gone: Array) -> None:
        """Take out the rows that are marked, and number the others anew."""
        passed = gone.cumsum(dtype=np.int32)
        kept = []
        for segment in self._segments:
            before, through = int(passed[segment.first - 1]), int(passed[segment.last])
            if through > before:
                own = slice(segment.first, segment.last + 1)
                segment = segment.without(gone[own].take(segment.offsets).nonzero()[0])
                closed = (passed[own] - before).astype(segment.offsets.dtype)
                np.subtract(segment.offsets, closed.take(segment.offsets), out=segment.offsets)
            if len(segment.offsets):
                kept.append(replace(segment, first=segment.first - before, last=segment.last - through))
        self._segments = kept
        self._weigh()

    def uses(self, wanted: Array) -> Iterator[tuple[Array, Array]]:
        """As `add` gave them, for the rows that are marked."""
        for number, segment in enumerate(self._segments):
            if (own := wanted[segment.first : segment.last + 1]).any():
                places = own.take(segment.offsets).nonzero()[0]
                earlier = segment.rows(places - 1)
                opening = own.take(segment.offsets[segment.bounds[:-1]])
                found = _last_rows(self._segments[:number], segment.terms[opening])
                earlier[places.searchsorted(segment.bounds[:-1][opening])] = found
                yield segment.rows(places), earlier

    def _append(self, segment: _Segment) -> None:
        while self._segments:
            before, size = len(self._segments[-1].offsets), len(segment.offsets)
            if before > max(_MERGE_RATIO * size, _ALWAYS_MERGED) or before + size > _LARGEST_MERGE:
                break
            if before > _ALWAYS_MERGED and segment.last - self._segments[-1].first > _WIDEST_MERGE:
                break
            segment = self._segments.pop().merged(segment)
        self._segments.append(segment)
        self._weigh()

    def _weigh(self) -> None:
        self.nbytes = sum(kept.nbytes for kept in self._segments)


def _last_rows(segments: Sequence[_Segment], terms: Array) -> Array:
    last = np.zeros(len(terms), np.int32)
    for segment in segments:
        places, present = segment.find(terms)
        np.copyto(last, segment.rows(segment.bounds[places + 1] - 1), where=present)
    return last


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return np.zeros(0, np.int32), np.zeros(0, np.uint8)
    return np.concatenate([rows for rows, _ in parts]), np.concatenate([counts for _, counts in parts])
