"""The points that may go into the summary of a person, kept in order so that choosing need not look at all."""

from bisect import bisect_left, insort
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from erstwhile._journal.partition import Partition
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.withheld import Withheld
from erstwhile._summaries.choice import STRETCHES, per_stretch
from erstwhile._summaries.points import Point
from erstwhile._summaries.stored import Stored, is_sound

_BYTES_PER_POINT = 1000
_STRETCH_BITS = 7
"""A history is cut into 64 to 128 stretches. Their length is a power of two, so it seldom changes."""


def shortlist(partition: Partition, withheld: Withheld, max_chars: int) -> dict[Point, tuple[Span, ...]]:
    """The weightiest points from all over the history, the oldest summary's first, each with what it depends on."""
    with partition.record_view("points", ["sum"], _Points) as view:
        found = view.best(withheld, per_stretch(max_chars))
    return {held.point: held.record.depends for held in sorted(found, key=lambda held: (held.through, held.number))}


class _Held(NamedTuple):
    """The better sorts last."""

    weight: float
    day: str
    place: int
    through: int
    number: int
    key: str
    point: Point
    record: Record


class _Points:
    def __init__(self) -> None:
        self._by_key: dict[str, list[_Held]] = {}
        self._count = 0
        self._shift = 0
        self._stretches: dict[int, list[_Held]] = {}
        """By place, without its low bits. An LLM's points have none, and are all under -1."""
        self._sound: dict[str, bool] = {}
        self._withheld_version: object = None

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_POINT * self._count

    def apply(self, changed: Mapping[str, Record | None]) -> None:
        added: list[_Held] = []
        for key, record in changed.items():
            self._sound.pop(key, None)
            for held in self._by_key.pop(key, ()):
                self._take_out(held)
            if record and record.conversation is not None and (some := _held(key, record)):
                self._by_key[key] = some
                added += some
        self._count += len(added)
        if (shift := self._shift_with(added)) != self._shift:
            self._shift, self._stretches = shift, {}
            added = [held for some in self._by_key.values() for held in some]
        for held in sorted(added):
            insort(self._stretches.setdefault(self._stretch(held), []), held)

    def best(self, withheld: Withheld, each: int) -> list[_Held]:
        if withheld.version is not self._withheld_version:
            self._sound, self._withheld_version = {}, withheld.version

        def may_be_used(held: _Held) -> bool:
            if held.key not in self._sound:
                self._sound[held.key] = is_sound(withheld, held.record)
            return self._sound[held.key]

        found: list[_Held] = []
        for number, stretch in self._stretches.items():
            most = each * STRETCHES if number < 0 or self._count <= each * STRETCHES else each
            found += islice(filter(may_be_used, reversed(stretch)), most)
        return found

    def _stretch(self, held: _Held) -> int:
        return held.place >> self._shift if held.place > 0 else -1

    def _take_out(self, held: _Held) -> None:
        stretch = self._stretches[self._stretch(held)]
        del stretch[bisect_left(stretch, held)]
        if not stretch:
            del self._stretches[self._stretch(held)]
        self._count -= 1

    def _shift_with(self, added: list[_Held]) -> int:
        numbers = sorted(self._stretches.keys() - {-1})
        ends = [held for number in numbers[:1] + numbers[-1:] for held in self._stretches[number]]
        places = [held.place for held in (*ends, *added) if held.place > 0] or [0]
        return max((max(places) - min(places)).bit_length() - _STRETCH_BITS, 0)


def _held(key: str, record: Record) -> list[_Held]:
    stored = Stored.of(record)
    through, points = stored.through, enumerate(stored.points if stored.is_screened else ())
    return [_Held(p.weight, p.day, p.place, through, number, key, p, record) for number, p in points if not p.private]
