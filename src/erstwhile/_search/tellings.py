"""What the extractor has read in each message, as arrays for ranking. Unlike the facts, it needs no folding."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from enum import IntEnum
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from erstwhile._errors import Damaged
from erstwhile._facts.columns import Codec, Reader, Writer
from erstwhile._facts.statement import Statement
from erstwhile._facts.stored import check_shape, news_in, statements_in
from erstwhile._journal.records import Record
from erstwhile._journal.segments import Segment, gathered
from erstwhile._journal.snapshots import Stored, version_of
from erstwhile._search.arrays import Array, Column, ranges
from erstwhile._search.space import Space

_IMPORTANCE_OF_NEWS = 0.5
_LIMITS = frozenset({"allergic_to", "has_condition", "takes", "fears", "diet", "does_not_eat"})
_BYTES_PER_RECORD = 300
_PAIR = Codec(tuple, tuple)


class Trait(IntEnum):
    EVENT = 1 << 0
    PREFERENCE = 1 << 1
    LIMIT = 1 << 2


class _Telling(NamedTuple):
    traits: int
    importance: float
    vectors: list[bytes]


class Tellings:
    """`traits` and `importance` go by a message's sequence, and so do the rows of `space`, where 0 is none."""

    def __init__(self, reader: str) -> None:
        self.traits = Column(np.uint8, start=1)
        self.importance = Column(np.float32, start=1)
        self.space: Space | None = None
        """The vectors of the statements that `reader` made."""
        self._reader = reader
        self._told: dict[int, dict[str, tuple[int, float]]] = {}
        self._places: dict[str, tuple[int, slice]] = {}
        self._vectors = 0
        self._faults: dict[str, str] = {}

    @property
    def notes(self) -> list[str]:
        return [self._faults[max(self._faults)]] if self._faults else []

    @property
    def nbytes(self) -> int:
        arrays = self.traits.nbytes + self.importance.nbytes + (self.space.nbytes if self.space else 0)
        return arrays + 2 * _BYTES_PER_RECORD * len(self._places)

    def freeze(self, now: datetime, last: int) -> Iterator[Segment]:
        in_order = sorted(self._places, key=lambda key: self._places[key][0])
        for keys in gathered([*in_order, *self._faults], lambda _: 1):
            yield Segment(keys, self._frozen(keys))

    def _frozen(self, keys: Sequence[str]) -> bytes:
        writer, places = Writer(), {key: self._places[key] for key in keys if key in self._places}
        told = [self._told[sequence][key] for key, (sequence, _) in places.items()]
        starts = np.array([vectors.start for _, vectors in places.values()], np.intp)
        counts = np.array([vectors.stop for _, vectors in places.values()], np.intp) - starts
        packed = self.space.packed(ranges(starts, counts)) if self.space is not None else np.zeros((0, 4), np.int8)
        return writer.finish(
            {
                "keys": list(places),
                "sequences": [sequence for sequence, _ in places.values()],
                "counts": writer.numbers(counts.tolist()),
                "told": writer.column(told, _PAIR),
                "vectors": writer.binary(packed.tobytes()),
                "faults": {key: self._faults[key] for key in keys if key in self._faults},
            }
        )

    def thaw(self, segments: Sequence[bytes]) -> "Tellings":
        """Of a new one."""
        keys, sequences, counts, told, vectors = [], [], list[int](), list[tuple[int, float]](), []
        for reader in map(Reader, segments):
            frozen = reader.document
            keys += frozen["keys"]
            sequences += frozen["sequences"]
            counts += reader.numbers(frozen["counts"])
            told += reader.column(frozen["told"], _PAIR)
            vectors.append(reader.binary(frozen["vectors"]))
            self._faults |= frozen["faults"]
        ends = [0, *accumulate(counts)]
        self._places = dict(zip(keys, zip(sequences, map(slice, ends, ends[1:]), strict=True), strict=True))
        for key, sequence, its in zip(keys, sequences, told, strict=True):
            self._told.setdefault(sequence, {})[key] = its
        self._vectors, rows = ends[-1], np.array(sequences, np.intp)
        self.reach(max(sequences, default=0))
        np.bitwise_or.at(self.traits.values, rows, np.array([traits for traits, _ in told], np.uint8))
        np.maximum.at(self.importance.values, rows, np.array([importance for _, importance in told], np.float32))
        if self._vectors:
            packed = np.frombuffer(b"".join(vectors), np.int8).reshape(self._vectors, -1)
            self.space = Space(packed.shape[1] - 4)
            self.space.add(rows.repeat(counts), packed)
        return self

    def reach(self, sequence: int) -> None:
        """Make the arrays long enough to be asked about this message."""
        for column in (self.traits, self.importance):
            column.extend(np.zeros(max(sequence + 1 - len(column.values), 0), bool))

    def apply(self, changed: Mapping[str, Record | None]) -> None:
        touched = {self._remove(key) for key in changed if key in self._places}
        if not self._vectors:
            self.space = None
        vectors: list[tuple[int, bytes]] = []
        for key, record in changed.items():
            self._faults.pop(key, None)
            if record is not None and (telling := self._telling(key, record)):
                sequence, start = record.depends[0].last, len(self.space or ()) + len(vectors)
                if (record.data.get("space") or record.data.get("reader")) == self._reader:
                    vectors += [(sequence, vector) for vector in self._comparable(telling.vectors)]
                self._places[key] = sequence, slice(start, len(self.space or ()) + len(vectors))
                self._told.setdefault(sequence, {})[key] = telling.traits, telling.importance
                touched.add(sequence)
        self.reach(max(touched, default=0))
        for sequence in touched:
            traits, importance = 0, 0.0
            for its_traits, its_importance in self._told.get(sequence, {}).values():
                traits, importance = traits | its_traits, max(importance, its_importance)
            self.traits.values[sequence], self.importance.values[sequence] = traits, importance
        if vectors and self.space is not None:
            self._vectors += len(vectors)
            self.space.add(np.array([sequence for sequence, _ in vectors]), _packed([raw for _, raw in vectors]))

    def _telling(self, key: str, record: Record) -> _Telling | None:
        """A malformed fact must not keep messages from being found."""
        try:
            check_shape(record)
            if not record.name.startswith(("rules/", "llm/")) or not record.depends or record.expired:
                return None
            if told := statements_in(record):
                return _Telling(_traits(told), max(said.importance for said in told), [said.vector for said in told])
            return _Telling(0, _IMPORTANCE_OF_NEWS, [news]) if (news := news_in(record)) else None
        except Damaged as error:
            self._faults[key] = str(error)
            return None

    def _remove(self, key: str) -> int:
        sequence, vectors = self._places.pop(key)
        del self._told[sequence][key]
        if not self._told[sequence]:
            del self._told[sequence]
        if self.space is not None:
            self.space.blank(vectors)
        self._vectors -= vectors.stop - vectors.start
        return sequence

    def _comparable(self, given: Sequence[bytes]) -> list[bytes]:
        vectors = list(dict.fromkeys(filter(None, given)))
        if vectors and self.space is None:
            self.space = Space(len(vectors[0]))
        return [vector for vector in vectors if self.space is not None and len(vector) == self.space.dimensions]


def stored_tellings(reader: str) -> Stored[Tellings]:
    version = partial(version_of, "_search/tellings.py", "_search/space.py", "_facts/*.py")
    make = partial(Tellings, reader)
    return Stored(f"told/{reader}", ("fact",), make, lambda segments, _: make().thaw(segments), version)


def _traits(statements: Sequence[Statement]) -> int:
    traits = 0
    for said in statements:
        traits |= Trait.EVENT if said.mode == "happened" else 0
        traits |= Trait.PREFERENCE if said.category == "preferences" else 0
        traits |= Trait.LIMIT if said.relation in _LIMITS else 0
    return traits


def _packed(vectors: Sequence[bytes]) -> Array:
    """As a space takes them, with the scale that makes each a unit vector."""
    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
    scales = 1 / np.maximum(np.linalg.norm(rows.astype(np.float32), axis=1, keepdims=True), 1)
    return np.hstack([scales.astype("<f4").view(np.int8), rows])
