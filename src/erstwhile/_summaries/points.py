"""A summary is a list of dated points, so that it can be cut to any length with the important kept."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Point:
    """One sentence. `day` is when it was said, and `when` and `ends` the date that it speaks of."""

    text: str
    day: str
    weight: float
    who: str = ""
    place: int = 0
    """The sequence of the message that it quotes. An LLM's points have none."""
    tense: Literal["past", "present", "planned"] = "present"
    when: str = ""
    ends: str = ""
    private: bool = False
    """It tells of a message that is for its own conversation alone."""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or name in ("day", "weight")}

    def worded(self, now: datetime) -> str:
        if self.tense == "planned" and self.ends and datetime.fromisoformat(self.ends) <= now:
            return f"{self.text} (was planned for {self.when})"
        if self.tense == "planned":
            return f"{self.text} (planned for {self.when})" if self.when else f"{self.text} (planned)"
        if self.tense == "past":
            return f"{self.text} (past, {self.when})" if self.when else f"{self.text} (past)"
        return self.text


def from_json(points: Iterable[Mapping[str, Any]]) -> tuple[Point, ...]:
    return tuple(Point(**point) for point in points)


def joined(points: Sequence[Point], now: datetime) -> str:
    """Each quoted sentence has a line with its speaker, and an LLM's run on. A line names its day when that changes."""
    lines: list[str] = []
    day = None
    for point in points:
        text = f"{point.who}: {point.worded(now)}" if point.who else point.worded(now)
        if point.day != day:
            lines.append(f"[{point.day or 'date unknown'}] {text}")
        elif point.who:
            lines.append(text)
        else:
            lines[-1] += f" {text}"
        day = point.day
    return "\n".join(lines)
