"""Which messages hold each hashed term, in sorted arrays that are merged as they grow."""

from dataclasses import dataclass

import numpy as np

from erstwhile._search.arrays import Array, run_starts

_MERGE_RATIO = 4
_ALWAYS_MERGED = 1024
# No merge makes a larger segment, which bounds the pause and the memory that one add can cause.
_LARGEST_MERGE = 1_000_000


@dataclass(frozen=True, slots=True)
class _Segment:
    """The postings of `terms[i]` are `rows[bounds[i]:bounds[i + 1]]`, in rising order."""

    terms: Array
    bounds: Array
    rows: Array
    counts: Array

    @classmethod
    def of(cls, terms: Array, rows: Array, counts: Array) -> "_Segment":
        starts = run_starts(terms)
        return cls(terms[starts], np.concatenate([starts, [len(terms)]]).astype(np.int32), rows, counts)

    def find(self, terms: Array) -> tuple[Array, Array]:
        """Each term's place, and whether it is there."""
        places = np.minimum(self.terms.searchsorted(terms), len(self.terms) - 1)
        return places, self.terms[places] == terms

    def merged(self, later: "_Segment") -> "_Segment":
        terms = np.concatenate([part.terms.repeat(part.bounds[1:] - part.bounds[:-1]) for part in (self, later)])
        order = terms.argsort(kind="stable")
        rows, counts = np.concatenate([self.rows, later.rows]), np.concatenate([self.counts, later.counts])
        return _Segment.of(terms[order], rows[order], counts[order])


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
        segment = _Segment.of((pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.int32), counts)
        earlier = np.empty_like(segment.rows)
        earlier[1:] = segment.rows[:-1]
        earlier[segment.bounds[:-1]] = self._last_rows(segment.terms)
        self._append(segment)
        return segment.rows, earlier

    def find(self, terms: list[int]) -> list[tuple[Array, Array]]:
        """For each term, the rows that hold it and how often they do."""
        wanted = np.array(terms, np.uint32)
        parts: list[list[tuple[Array, Array]]] = [[] for _ in terms]
        for segment in self._segments:
            places, present = segment.find(wanted)
            spans = zip(segment.bounds[places].tolist(), segment.bounds[places + 1].tolist(), strict=True)
            for part, there, (start, end) in zip(parts, present.tolist(), spans, strict=True):
                if there:
                    part.append((segment.rows[start:end], segment.counts[start:end]))
        return [_joined(part) for part in parts]

    def _last_rows(self, terms: Array) -> Array:
        last = np.zeros(len(terms), np.int32)
        for segment in self._segments:
            places, present = segment.find(terms)
            np.copyto(last, segment.rows[segment.bounds[places + 1] - 1], where=present)
        return last

    def _append(self, segment: _Segment) -> None:
        while self._segments:
            before, size = len(self._segments[-1].rows), len(segment.rows)
            if before > max(_MERGE_RATIO * size, _ALWAYS_MERGED) or before + size > _LARGEST_MERGE:
                break
            segment = self._segments.pop().merged(segment)
        self._segments.append(segment)
        self.nbytes = sum(8 * len(kept.terms) + 5 * len(kept.rows) + 600 for kept in self._segments)


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return np.zeros(0, np.int32), np.zeros(0, np.uint8)
    return np.concatenate([rows for rows, _ in parts]), np.concatenate([counts for _, counts in parts])
