"""An LLM's track record with one user: how often its replies showed each sign of a model that is too weak.

A good model shows any of them now and then, so only a count and a share together speak against it. The record is the
user's own, so that nobody's messages can cost another user the model.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, TypeAlias

from erstwhile._journal.records import Record

Sign: TypeAlias = Literal["invents", "ends", "sweeps", "rejects", "spares"]
Marks: TypeAlias = list[tuple[Sign, bool]]
"""One for each chance to show a sign, and whether the model did."""

TRACK: Final = "track"
_REMEMBERED: Final = 60
"""At this many chances the counts are halved, so that a model which was swapped behind its name is noticed."""


class _Limit(NamedTuple):
    times: int
    share: float
    wording: str


_LIMITS: Final[dict[Sign, _Limit]] = {
    "invents": _Limit(3, 1 / 2, "replies pointed to words or facts that were not there"),
    "ends": _Limit(6, 1 / 4, "readings of a message that tells of no change ended a fact"),
    "sweeps": _Limit(2, 1 / 3, "endings swept away many unrelated facts at once"),
    "rejects": _Limit(10, 3 / 5, "replies threw out what was plainly said"),
    "spares": _Limit(5, 4 / 5, "replies overruled the changes that the local model had found"),
}


@dataclass(frozen=True)
class Track:
    """`model` is a digest of its name. It holds no words, so it outlasts the erasure of messages."""

    model: str
    shown: Counter[str] = field(default_factory=Counter)
    chances: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, record: Record | None, model: str) -> "Track":
        """Another model starts afresh. A record from an imported file can hold anything."""
        if record is None or record.data.get("model") != model:
            return cls(model)
        found = (record.data.get(name) for name in ("shown", "chances"))
        counts = (some.items() if isinstance(some, dict) else () for some in found)
        return cls(model, *(Counter({sign: n for sign, n in some if type(n) is int}) for some in counts))

    def record(self) -> Record:
        return Record("note", TRACK, {"model": self.model, "shown": dict(self.shown), "chances": dict(self.chances)})

    def after(self, marks: Marks) -> "Track":
        shown, chances = self.shown.copy(), self.chances.copy()
        for sign, is_shown in marks:
            if chances[sign] >= _REMEMBERED:
                shown[sign], chances[sign] = shown[sign] // 2, chances[sign] // 2
            shown[sign] += is_shown
            chances[sign] += 1
        return Track(self.model, shown, chances)

    @property
    def fault(self) -> str | None:
        """Why the model can't be trusted, if it can't."""
        for sign, limit in _LIMITS.items():
            if self.shown[sign] >= max(limit.times, limit.share * self.chances[sign]):
                return f"{self.shown[sign]} of its {self.chances[sign]} {limit.wording}"
        return None
