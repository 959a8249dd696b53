"""Reads the statements and the later messages that they bear on. README.md in this folder describes the files."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from training import corpus

_HELD_OUT_ONE_IN = 8


@dataclass
class Lesson:
    statement: str
    later: list[str] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        """Never trained on, so that the ranking's weights can be fitted on it."""
        return zlib.crc32(self.statement.encode()) % _HELD_OUT_ONE_IN == 0


def lessons() -> list[Lesson]:
    found: list[Lesson] = []
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith(">"):
                found[-1].later.append(line[1:].strip())
            elif line.strip():
                found.append(Lesson(line.strip()))
    return [lesson for lesson in found if lesson.later]


def lessons_in_lives() -> Iterator[Lesson]:
    """From the English lives of the corpus: each request with a statement that it `needs`."""
    for life in (life for life in corpus.lives() if life.language == "en"):
        told: dict[int, str] = {}
        for turn in life.turns:
            yield from (Lesson(told[n], [turn.text]) for (n, _), link in turn.links.items() if link == "needs")
            told |= {marked.number: turn.text for marked in turn.statements}
