"""One user's vectors from one model, a byte a dimension."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from erstwhile._errors import Damaged
from erstwhile._search.arrays import Array, Column, ranges, stretches
from erstwhile._search.vectors import HEADER, VERSION

# Few enough that their float32 copy stays in the processor's cache.
_BLOCK = 512


class Space:
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.rows = Column(np.intp)
        self._bytes = Column(np.int8, width=dimensions)
        self._scales = Column(np.float32)
        self._sum: Array = np.zeros(dimensions)

    def __len__(self) -> int:
        return len(self.rows.values)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self._bytes.nbytes + self._scales.nbytes + self._sum.nbytes

    def add(self, rows: Array, packed: Array) -> None:
        """Take vectors as they are stored, each with the row of its message."""
        scales = scales_of(packed)
        self.rows.extend(rows)
        self._scales.extend(scales)
        self._bytes.extend(packed[:, 4:])
        for start in range(0, len(rows), _BLOCK):
            self._sum += scales[start : start + _BLOCK] @ packed[start : start + _BLOCK, 4:].astype(np.float32)

    def reserve(self, count: int) -> None:
        for column in (self.rows, self._scales, self._bytes):
            column.reserve(count)

    def packed(self, places: Array) -> Array:
        """As `add` took them."""
        return np.hstack([self._scales.values[places, None].astype("<f4").view(np.int8), self._bytes.values[places]])

    def blank(self, places: slice) -> None:
        """Overwrite these vectors, and leave the others in their places."""
        self._sum -= self._scales.values[places] @ self._bytes.values[places].astype(np.float32)
        for column in (self.rows, self._scales, self._bytes):
            column.values[places] = 0

    def remove(self, gone: Array) -> None:
        """Take out the vectors at the places that are marked."""
        starts, stops = stretches(gone)
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
            self.blank(slice(start, stop))
        for column in (self.rows, self._scales, self._bytes):
            column.remove(starts, stops)

    def mean(self, doubt: int, centre: Array | float) -> Array:
        """The mean vector, drawn towards `centre` as if there were `doubt` more: a few vectors say little about it."""
        return ((self._sum + doubt * centre) / (len(self) + doubt)).astype(np.float32)

    def products(self, *vectors: Array) -> Array:
        """A line for each of these, of its dot products with every stored vector."""
        stored = self._bytes.values
        products = np.empty((len(vectors), len(stored)), np.float32)
        floats = np.empty((min(_BLOCK, len(stored)), self.dimensions), np.float32)
        for start in range(0, len(stored), _BLOCK):
            block = stored[start : start + _BLOCK]
            copy = floats[: len(block)]
            copy[...] = block
            for vector, line in zip(vectors, products, strict=True):
                np.dot(copy, vector, out=line[start : start + _BLOCK])
        products *= self._scales.values
        return products

    def at(self, places: Array) -> Array:
        vectors: Array = self._bytes.values.take(places, axis=0) * self._scales.values[places, None]
        return vectors


def scales_of(packed: Array) -> Array:
    scales: Array = packed[:, :4].copy().view("<f4")[:, 0]
    if not np.isfinite(scales).all():
        raise _damaged()
    return scales


def unpack(joined: Array, sizes: Array, wanted: Array, dimensions: int | None) -> tuple[Array, Array]:
    """Of the stored rows that are `wanted`: how many vectors each holds, and those with their scales in front."""
    starts, sizes = (sizes.cumsum() - sizes)[wanted], sizes[wanted]
    if (sizes < HEADER.size).any():
        raise _damaged()
    versions, counts, low, high = (joined[starts + place].astype(np.intp) for place in range(HEADER.size))
    widths = low | high << 8
    if ((versions != VERSION) | (sizes != HEADER.size + counts * (4 + widths))).any():
        raise _damaged()
    width = 4 + (dimensions or int(widths[counts > 0][:1].sum()))
    counts[widths != width - 4] = 0  # An endpoint changed its model but not its name. Searching says so.
    if not counts.any():
        return counts, np.zeros((0, 4), np.int8)
    places = (starts + HEADER.size).repeat(counts) + width * ranges(np.zeros_like(counts), counts)
    return counts, sliding_window_view(joined.view(np.int8), width)[places]


def _damaged() -> Damaged:
    return Damaged("A stored vector is damaged, or comes from a newer release. Upgrade Erstwhile, or restore a backup.")
