"""Tombstones for a message that can be sent again under another id.

Each is a salted digest of what was said, kept among the ids. A message that only its id names leaves none.
"""

from datetime import datetime
from typing import Any, NamedTuple

from erstwhile._types import Message

RESENT = "resent"
"""The metadata key of a message whose client sends it again with each turn, though it came through no flow."""


class Imported(NamedTuple):
    """The import that brought a message, and its `place` there: a digest of the file, a slash, and where in the file.

    What was read from a database has no place.
    """

    id: str
    place: str

    @classmethod
    def of(cls, stored: Any) -> "Imported | None":
        return cls(*map(str, stored)) if stored else None

    @property
    def file(self) -> str:
        return self.place.partition("/")[0]


def of_place(place: str) -> str:
    """A record of an imported file. Read with other options, it can give another id, time or text."""
    return f"\0place\0{place}"


def of_words(text: str, at: datetime | None) -> list[str]:
    """An imported message, by its clock and by its moment. Only a file that replaces an import is checked for it."""
    whens = [at.replace(tzinfo=None).isoformat(), at.timestamp()] if at else [""]
    return [f"\0words\0{when}\0{' '.join(text.split())}" for when in whens] if text.strip() else []


def of_turn(role: str, text: str, conversation: str | None) -> str:
    """A turn in a flow, which a client sends again to regenerate its reply. None: in whichever conversation."""
    return f"\0turn\0{conversation or ''}\0{role}\0{text.strip()}"


def of_line(at: datetime, text: str) -> str:
    """A line of an imported chat. Its id depends on the speaker's name, which can differ in the next export."""
    return f"\0line\0{at.replace(tzinfo=None).isoformat()}\0{text}"


def left_by(message: Message, *, by_rule: bool) -> list[str]:
    """A turn that merely got old may be said again, so with `by_rule` it leaves none."""
    imported = message.id.startswith(f"{message.conversation}:")
    if imported and message.at and (message.speaker or "speaker" in message.metadata):
        return [of_line(message.at, message.text)]
    return [] if by_rule else of_resent(message)


def may_be_resent(message: Message) -> bool:
    return "flow" in message.metadata or message.metadata.get(RESENT) is True


def of_resent(message: Message) -> list[str]:
    if may_be_resent(message) and message.role != "assistant":
        return [of_turn(message.role, message.text, where) for where in (message.conversation, None)]
    return []
