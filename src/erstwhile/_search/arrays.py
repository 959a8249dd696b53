"""Array helpers for the index."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
T = TypeVar("T")

_GROUPS_PER_WANTED = 16
_FEWEST_LINES = 16
_BLOCK = 32_768


class Column:
    """An array that grows at its end in amortised constant time. `values` is replaced whenever it grows."""

    __slots__ = ("_buffer", "values")

    def __init__(self, dtype: DTypeLike, *, start: int = 0, width: int | None = None) -> None:
        self._buffer: Array = np.zeros(start if width is None else (start, width), dtype)
        self.values: Array = self._buffer

    @property
    def nbytes(self) -> int:
        return self._buffer.nbytes

    def extend(self, more: Any) -> None:
        used = len(self.values)
        needed = used + len(more)
        if needed > len(self._buffer):
            self.reserve(needed + used // 4)
        self._buffer[used:needed] = more
        self.values = self._buffer[:needed]

    def reserve(self, size: int) -> None:
        if size > len(self._buffer):
            self._buffer = np.zeros((size, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[: len(self.values)] = self.values
            self.values = self._buffer[: len(self.values)]

    def remove(self, starts: Array, stops: Array) -> None:
        """Close up over these stretches, which are in order and apart. No copy of them stays in the buffer."""
        if not len(starts):
            return
        # In one dimension, numpy moves overlapping memory without a copy.
        flat, width, used = self._buffer.reshape(-1), math.prod(self._buffer.shape[1:]), int(starts[0])
        for start, stop in zip(stops.tolist(), [*starts[1:].tolist(), len(self.values)], strict=True):
            flat[used * width : (used + stop - start) * width] = flat[start * width : stop * width]
            used += stop - start
        self.values[used:] = np.zeros(1, flat.dtype)
        self.values = self._buffer[:used]


def blocks(length: int) -> Iterator[slice]:
    """For work on all rows whose steps would each take megabytes in a very long history."""
    return (slice(start, start + _BLOCK) for start in range(0, length, _BLOCK))


def raise_at(greatest: Array, places: Array, values: Array) -> None:
    """Raise what is at each place to the value for it."""
    for part in blocks(len(places)):
        np.maximum.at(greatest, places[part].astype(np.intp), values[part])


def stretches(marked: Array) -> tuple[Array, Array]:
    """Where each run of true values starts, and where it stops."""
    edges = np.diff(marked, prepend=False, append=False).nonzero()[0]
    return edges[::2], edges[1::2]


def ranges(starts: Array, counts: Array) -> Array:
    """The numbers of all the ranges from `start` to `start + count`, in one array."""
    ends = counts.cumsum()
    numbers: Array = (starts - ends + counts).repeat(counts)
    numbers += np.arange(len(numbers))
    return numbers


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    differs = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=differs[1:])
    return differs.nonzero()[0]


def highest(values: Array, count: int) -> Array:
    """The places of so many of the greatest, in no order."""
    lines = len(values) // (_GROUPS_PER_WANTED * count)
    if lines < _FEWEST_LINES:
        return values.argpartition(-count)[-count:]
    # Each group's greatest is a value of its own, so enough of them reach this. Partitioning all is slow with ties.
    greatest = values[: lines * _GROUPS_PER_WANTED * count].reshape(lines, -1).max(axis=0)
    least = np.partition(greatest, -count)[-count]
    above = (values > least).nonzero()[0]
    if len(above) >= count:
        places: Array = above[values[above].argpartition(-count)[-count:]]
        return places
    return np.concatenate([above, (values == least).nonzero()[0][len(above) - count :]])


def batched(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Lists of items whose sizes add up to about `limit`."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
