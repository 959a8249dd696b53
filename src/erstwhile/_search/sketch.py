"""The vectors of a very long history, at a few bits a dimension.

A query is compared with the signs of all, and with all bits of the likeliest. Each vector is kept as its difference
from a centre, since some models' vectors have most of their length in common.
"""

import numpy as np

from erstwhile._search.arrays import Array, Column, stretches
from erstwhile._search.space import Space, scales_of

CENTRED_ON = 4096
"""The centre is the mean of so many vectors, the first ones."""

_BITS = 2
# The width of a level that suits normally distributed numbers best, in standard deviations.
_STEP = 0.996
_MIDDLE = (2**_BITS - 1) / 2
_LIKELIEST = 0.01
_SAMPLE = 2048
# The signs of a query's small numbers would add more noise than signal.
_DIMENSIONS_COMPARED = 0.55
_BLOCK = 512
_SIGNS_BLOCK = 16_384


class Sketch:
    """It stands in for a `Space`."""

    def __init__(self, exact: Space) -> None:
        self.dimensions, words = exact.dimensions, -(-exact.dimensions // 64)
        self.rows = Column(np.int32)
        self._centre = exact.at(np.arange(min(len(exact), CENTRED_ON))).mean(axis=0)
        self._signs = [Column(np.uint64) for _ in range(words)]
        self._lower = [Column(np.uint8, width=-(-self.dimensions // 8)) for _ in range(_BITS - 1)]
        self._scales = Column(np.float32)
        self._columns = [self.rows, self._scales, *self._signs, *self._lower]
        self._sum: Array = np.zeros(self.dimensions)
        for start in range(0, len(exact), _BLOCK):
            places = np.arange(start, min(start + _BLOCK, len(exact)))
            self.add(exact.rows.values[places], exact.packed(places))

    def __len__(self) -> int:
        return len(self.rows.values)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns)

    def reserve(self, count: int) -> None:
        for column in self._columns:
            column.reserve(count)

    def add(self, rows: Array, packed: Array) -> None:
        self.rows.extend(rows)
        for start in range(0, len(rows), _BLOCK):
            block = packed[start : start + _BLOCK]
            own = block[:, 4:] * scales_of(block)[:, None] - self._centre
            squares = np.maximum(np.einsum("ij,ij->i", own, own), 1e-12)
            levels = own * (np.sqrt(self.dimensions / squares) / np.float32(_STEP))[:, None] + np.float32(_MIDDLE + 0.5)
            codes = levels.clip(0, 2**_BITS - 1, out=levels).astype(np.uint8)
            kept = codes - np.float32(_MIDDLE)
            # With this scale, products are right on average.
            scales = squares / np.maximum(np.einsum("ij,ij->i", own, kept), 1e-6)
            self._scales.extend(scales)
            self._sum += scales @ kept
            for column, word in zip(self._signs, self._words(codes >= _MIDDLE).T, strict=True):
                column.extend(word)
            for bit, column in enumerate(self._lower):
                column.extend(np.packbits(codes & np.uint8(1 << bit), axis=1))

    def remove(self, gone: Array) -> None:
        places = gone.nonzero()[0]
        for start in range(0, len(places), _BLOCK):
            some = places[start : start + _BLOCK]
            self._sum -= self._scales.values[some] @ self._kept(some)
        for column in self._columns:
            column.remove(*stretches(gone))

    def mean(self, doubt: int, centre: Array | float) -> Array:
        total: Array = self._sum + len(self) * self._centre + doubt * centre
        return (total / (len(self) + doubt)).astype(np.float32)

    def products(self, *vectors: Array) -> Array:
        """As a space gives them for the likeliest. The rest are rough, with the mean and spread of the true ones."""
        sample = np.arange(0, len(self), max(len(self) // _SAMPLE, 1))
        products = np.empty((len(vectors), len(self)), np.float32)
        for vector, line, known in zip(vectors, products, self.products_at(sample, *vectors), strict=True):
            self._agreement(vector, line)
            rough = line[sample]
            likeliest = (line >= np.quantile(rough, 1 - _LIKELIEST)).nonzero()[0]
            gain = known.std() / max(rough.std(), 1e-9)
            line *= gain
            line += known.mean() - gain * rough.mean()
            line[likeliest] = self.products_at(likeliest, vector)[0]
        return products

    def products_at(self, places: Array, *vectors: Array) -> Array:
        given, products = np.array(vectors, np.float32), np.empty((len(vectors), len(places)), np.float32)
        for start in range(0, len(places), _BLOCK):
            products[:, start : start + _BLOCK] = given @ self._kept(places[start : start + _BLOCK]).T
        whole: Array = products * self._scales.values[places] + (given @ self._centre)[:, None]
        return whole

    def at(self, places: Array) -> Array:
        vectors: Array = self._kept(places) * self._scales.values[places, None] + self._centre
        return vectors

    def _agreement(self, vector: Array, line: Array) -> None:
        """Fill the line with how far each one's signs agree with the vector's."""
        telling = np.abs(vector) >= np.quantile(np.abs(vector), 1 - _DIMENSIONS_COMPARED)
        signs, masks = self._words(np.array([vector > 0, telling]))
        compared = np.count_nonzero(telling)
        half = np.float32(compared / 2)
        for start in range(0, len(self), _SIGNS_BLOCK):
            block = slice(start, start + _SIGNS_BLOCK)
            differing = np.zeros(len(line[block]), np.min_scalar_type(compared))
            bits = np.empty(len(differing), np.uint64)
            for column, sign, mask in zip(self._signs, signs, masks, strict=True):
                np.bitwise_xor(column.values[block], sign, out=bits)
                bits &= mask
                differing += np.bitwise_count(bits)
            np.multiply(half - differing, self._scales.values[block], out=line[block])

    def _words(self, bits: Array) -> Array:
        words = np.zeros((len(bits), 8 * len(self._signs)), np.uint8)
        words[:, : -(-self.dimensions // 8)] = np.packbits(bits, axis=1)
        return words.view(np.uint64)

    def _kept(self, places: Array) -> Array:
        """Their levels, around zero."""
        signs = np.stack([column.values[places] for column in self._signs], axis=1).view(np.uint8)
        codes = np.unpackbits(signs, axis=1, count=self.dimensions)
        for column in reversed(self._lower):
            codes += codes
            codes += np.unpackbits(column.values.take(places, axis=0), axis=1, count=self.dimensions)
        kept: Array = codes.astype(np.float32)
        kept -= np.float32(_MIDDLE)
        return kept
