"""Reading only some stretches of a message that is too large for a row.

Its guide says where each stretch of its texts lies in the stored JSON. To cut stretches out leaves valid JSON, so the
rest need not be fetched. Such a message is never stored anew, and its guide is erased with its pieces.
"""

import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Final

from erstwhile._journal import encoding, keys
from erstwhile._journal.rows import Rows, Writes, split
from erstwhile._types import Message

GAP: Final = "\n\ufdd0\ufdef\n"
"""Stands where stretches are left out. Unicode keeps these two codes for a program's own use."""
STRETCH_CHARS: Final = 3000

_CONTENT = b',"content":'
_STORED_GAP = encoding.to_bytes(GAP)[1:-1]


@dataclass(frozen=True, slots=True)
class Guide:
    """Stretch `n` is the bytes from `starts[n]` to `stops[n]`."""

    starts: list[int]
    stops: list[int]
    needed: list[int]
    """The stretches that are never left out."""
    chunks: list[str]
    """The texts that the message's vectors were made of."""
    term_ends: list[int]
    terms: bytes
    """Each stretch's distinct terms, hashed as in an entry."""

    def rows(self, document: bytes, parts: str) -> Writes:
        """Until now its places counted from the start of the content."""
        shift = document.index(_CONTENT) + len(_CONTENT)
        listed = {"needed": self.needed, "chunks": self.chunks, "term_ends": self.term_ends}
        places = {"starts": [at + shift for at in self.starts], "stops": [at + shift for at in self.stops]}
        value, pieces = split(encoding.encode("guide", places | listed) + b"\n" + self.terms, parts + "g")
        return pieces | {parts + "g": value}

    def cuts(self, wanted: Collection[int]) -> Iterator[tuple[int, int]]:
        """Each stretch that is kept has its neighbours with it, whose words may show that it holds a secret."""
        count = len(self.starts)
        kept = {number + step for number in (*self.needed, *wanted) for step in (-1, 0, 1)}
        for before, after in pairwise([-1, *sorted(number for number in kept if 0 <= number < count), count]):
            if after - before > 1:
                yield self.starts[before + 1], self.stops[after - 1]


@dataclass(frozen=True, slots=True, kw_only=True)
class Abridged(Message):
    """Its texts have gaps, and hold only the stretches that are needed or `wanted`."""

    wanted: tuple[int, ...]
    key: str
    pointer: bytes = field(repr=False)
    guide: Guide = field(repr=False, compare=False)


def opening(rows: Rows, key: str, pointer: bytes) -> Abridged | None:
    """With no more than is needed. None if it has no guide, or has been erased meanwhile."""
    guide_key = keys.parts(keys.scope_of(key), keys.sequence_of(key)) + "g"
    value = rows.get([guide_key]).get(guide_key)
    if not (raw := value and rows.whole(guide_key, value)):
        return None
    listed, _, terms = raw.partition(b"\n")
    try:
        guide = Guide(**encoding.decode("guide", listed), terms=terms)
    except TypeError as error:
        raise encoding.damaged("guide") from error
    return _read(rows, key, pointer, guide, ())


def with_stretches(rows: Rows, message: Abridged, wanted: Collection[int]) -> Abridged | None:
    """None if it has been erased meanwhile."""
    return _read(rows, message.key, message.pointer, message.guide, wanted) if wanted else message


def _read(rows: Rows, key: str, pointer: bytes, guide: Guide, wanted: Collection[int]) -> Abridged | None:
    edges = [0, *(edge for cut in guide.cuts(wanted) for edge in cut), sys.maxsize]
    if (kept := rows.slices(key, pointer, list(zip(edges[::2], edges[1::2], strict=True)))) is None:
        return None
    message = encoding.decode_message(_STORED_GAP.join(kept))
    own = {one.name: getattr(message, one.name) for one in fields(Message)}
    return Abridged(**own, wanted=tuple(sorted(wanted)), key=key, pointer=pointer, guide=guide)
