"""What readers yield, and what they share during one import."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from erstwhile._types import Content

_MAX_NOTES = 50
UNREADABLE_FILE = "file that can't be read"


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    """One message as its source has it. `at` is naive when the source gives no zone.

    `place` is where it stands in its file. Readers set it if an option can change its id, or which records they skip.
    """

    content: Content
    role: str = "user"
    speaker: str | None = None
    at: datetime | None = None
    id: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    tool_calls: list[dict[str, Any]] | None = None
    tool_call_id: str | None = None
    place: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Chat:
    """A run of turns, oldest first. Several runs may bear one name.

    A chat that is not `identified` has no name to rely on: `name` is only a stem, and its content tells it apart.
    With `own_ids`, ids are Erstwhile's already. `session` is the Flowise session that the chat belongs to.
    """

    name: str
    turns: Iterable[Turn]
    identified: bool = True
    own_ids: bool = False
    session: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The caller's answers to what a file leaves open."""

    format: str | None = None
    me: str | None = None
    day_first: bool | None = None
    timezone: tzinfo | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None


class Tally:
    """Collects what an import left out, assumed or wants to say. None of it quotes a message."""

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.assumed: dict[str, str] = {}
        self.notes: list[str] = []

    def skip(self, reason: str, count: int = 1, *, example: str | None = None) -> None:
        if example is not None and reason not in self.skipped:
            self.note(example)
        if count > 0:
            self.skipped[reason] += count

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """Count a BadRecord, and go on after the block."""
        try:
            yield
        except BadRecord as bad:
            self.skip(bad.reason, example=bad.example)

    def unreadable(self, error: Exception) -> None:
        """One file among others."""
        self.skip(UNREADABLE_FILE)
        self.note(str(error))

    def assume(self, option: str, sentence: str) -> None:
        self.assumed.setdefault(option, sentence)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(sentence)


class BadRecord(Exception):
    """One record can't be used. The reader counts the reason and goes on."""

    def __init__(self, reason: str, example: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.example = example


def origin(source: str, title: str = "", *, remember: bool = True, facts: bool = True) -> dict[str, Any]:
    """The metadata that says where an imported message came from."""
    metadata: dict[str, Any] = {"source": source}
    if title:
        metadata["title"] = title[:200]
    if not remember:
        metadata["remember"] = False
    if not facts:
        metadata["facts"] = False
    return metadata
