"""Finds the statements that are about the same matter as a message, by vector or by name."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Final

from erstwhile._facts.entries import Entry, Order
from erstwhile._facts.groups import Groups
from erstwhile._facts.statement import MAX_STATEMENTS
from erstwhile._facts.types import USER
from erstwhile._text.words import terms

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_NEAREST: Final = 32
_LATEST: Final = 8
_FEW_VECTORS: Final = 16
AS_NEAR: Final = 0.1
_TELLING: Final = 30
"""A word that names more statements than this tells nothing about which is meant."""


class Neighbours:
    """Its table and its names are only worked out when it is first asked, since listing facts needs neither."""

    def __init__(self) -> None:
        self._alive: dict[Entry, frozenset[str]] = {}
        self._unnamed: set[Entry] = set()
        self._named = Groups[str, Entry]()
        self._space: tuple[str, int] | None = None
        self._rows: dict[int, Entry] = {}
        self._waiting: dict[Entry, None] = {}
        self._row_of: dict[Entry, int] = {}
        self._gone: list[int] = []
        self._table: NDArray[np.float32]
        self._orders: NDArray[np.float64]

    def update(self, removed: Iterable[Entry], added: Sequence[Entry]) -> None:
        for entry in removed:
            for word in self._alive.pop(entry):
                self._named.discard(word, entry)
            self._unnamed.discard(entry)
            self._waiting.pop(entry, None)
            if (row := self._row_of.pop(entry, None)) is not None:
                del self._rows[row]
                self._table[row] = self._orders[row] = 0
                self._gone.append(row)
        self._alive |= dict.fromkeys(added, frozenset())
        self._unnamed.update(added)
        if self._space is not None:
            self._waiting |= dict.fromkeys(added)

    def near(self, reader: str, vectors: Sequence[bytes], least: float) -> dict[Entry, float]:
        """Each statement whose cosine with one of the vectors is `least` or more, and the highest of them."""
        if not any(vectors):
            return {}
        best = self._cosines(reader, vectors)
        found = ((self._rows[row], row) for row in (best >= least).nonzero()[0].tolist())
        return {entry: float(best[row]) for entry, row in found}

    def nearest_before(self, reader: str, vectors: Sequence[bytes], least: float, order: Order) -> dict[Entry, float]:
        """As `near`, of those that were said earlier. Of many, only the nearest, and the latest that come close."""
        if not any(vectors):
            return {}
        import numpy as np

        best = self._cosines(reader, vectors)
        (times, places), (time, place) = self._orders[: len(best)].T, _as_numbers(order)
        rows = ((best >= least) & ((times < time) | ((times == time) & (places < place)))).nonzero()[0]
        if len(rows) > _NEAREST:
            rows = rows[np.lexsort((places[rows], times[rows]))]
            latest = rows[best[rows] >= best[rows].max() - AS_NEAR][-_LATEST:]
            rows = np.concatenate([rows[best[rows].argsort(kind="stable")[-_NEAREST:]], latest])
        return {self._rows[row]: float(best[row]) for row in rows.tolist()}

    def just_before(self, reader: str, order: Order, within: timedelta, messages: int) -> list[Entry]:
        """The statements of the last few messages. Call it after a search by vectors, which fills the table."""
        if self._space is None or self._space[0] != reader:
            return []
        (times, places), (time, place) = self._orders[: self._used].T, _as_numbers(order)
        is_recent = (times <= time) & (times >= time - within.total_seconds())
        rows = (is_recent & (places < place) & (places >= place - messages)).nonzero()[0].tolist()
        return sorted((self._rows[row] for row in rows if row in self._rows), key=lambda entry: entry.order)

    def naming(self, words: Iterable[str]) -> set[Entry]:
        """The statements with half of the words of their subject and value among these."""
        for entry in self._unnamed:
            self._alive[entry] = _names(entry)
            for word in self._alive[entry]:
                self._named.add(word, entry)
        self._unnamed.clear()
        given = set(words)
        found = {entry for word in given if len(some := self._named.get(word, ())) <= _TELLING for entry in some}
        return {entry for entry in found if 2 * len(self._alive[entry] & given) >= min(len(self._alive[entry]), 4)}

    def _cosines(self, reader: str, vectors: Sequence[bytes]) -> "NDArray[np.float32]":
        """One for each row of the table. That of a statement which is gone is below any other."""
        size = len(max(vectors, key=len))
        self._fill((reader, size))
        vectors = [vector for vector in vectors if len(vector) == size]
        best = highest_cosines(self._table[: self._used], unit_rows(vectors)).round(4)
        best[self._gone] = -2
        return best

    def _fill(self, space: tuple[str, int]) -> None:
        import numpy as np

        if self._space != space or self._used > 2 * len(self._alive):
            self._space, self._waiting = space, dict.fromkeys(self._alive)
            self._rows, self._row_of, self._gone = {}, {}, []
            self._table, self._orders = np.empty((0, space[1]), np.float32), np.empty((0, 2))
        if new := [entry for entry in self._waiting if (entry.reader, len(entry.said.vector)) == space]:
            used, size = self._used, self._used + len(new)
            if size > len(self._table):
                room = (0, size + used // 4 - len(self._table)), (0, 0)
                self._table, self._orders = np.pad(self._table, room), np.pad(self._orders, room)
            self._table[used:size] = unit_rows([entry.said.vector for entry in new])
            self._orders[used:size] = [_as_numbers(entry.order) for entry in new]
            self._row_of |= {entry: row for row, entry in enumerate(new, used)}
            self._rows |= enumerate(new, used)
        self._waiting = {}

    @property
    def _used(self) -> int:
        return len(self._rows) + len(self._gone)


def _as_numbers(order: Order) -> tuple[float, float]:
    time, (sequence, place) = order
    return time.timestamp(), sequence + place / (2 * MAX_STATEMENTS)


def _names(entry: Entry) -> frozenset[str]:
    said = entry.said
    subject = "" if said.subject == (said.speaker or USER) else said.subject.rpartition("'s ")[2]
    return frozenset(terms(f"{subject} {said.value or said.text}"))


def unit_rows(vectors: Sequence[bytes]) -> "NDArray[np.float32]":
    import numpy as np

    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1).astype(np.float32)
    lengths: NDArray[np.float32] = np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return rows / lengths


def highest_cosines(rows: "NDArray[np.float32]", others: "NDArray[np.float32]") -> "NDArray[np.float32]":
    """Of each unit row with any of the others."""
    import numpy as np

    # For a few, `@` would wake the threads of BLAS, whose waiting costs ten times the product.
    products = np.einsum("kd,nd->kn", others, rows) if len(others) <= _FEW_VECTORS else others @ rows.T
    highest: NDArray[np.float32] = products.max(axis=0)
    return highest


def cosine(one: bytes, other: bytes) -> float:
    """0 for vectors that can't be compared."""
    if not one or len(one) != len(other):
        return 0.0
    rows = unit_rows([one, other])
    return float(rows[0] @ rows[1])
