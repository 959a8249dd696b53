"""The pieces chosen for a context, before they are laid out."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from erstwhile._facts.wording import Note
from erstwhile._types import Message, Source

Section: TypeAlias = Literal["instructions", "blocks", "facts", "summaries"]
Key: TypeAlias = tuple[str | None, str | None]
"""A message's space and id. An id is only unique within its partition."""


def key_of(message: Message) -> Key:
    return message.space, message.id


class Excerpt(NamedTuple):
    """A message, or with another `text` than its own, the part of it that is shown."""

    message: Message
    text: str
    notes: tuple[Note, ...] = ()
    aside: bool = False
    """It only may bear on the request, so it is not worth the tokens of its date."""

    @property
    def space(self) -> str | None:
        return self.message.space


class Line(NamedTuple):
    """One line of a section, already made safe. A fact's line quotes `words` from its `messages`."""

    text: str
    source: Source
    notes: tuple[Note, ...] = ()
    words: str = ""
    messages: tuple[str, ...] = ()
    explains: bool = False
    """It says what the words are about, which their message does not."""

    @property
    def space(self) -> str | None:
        return self.source.space

    @property
    def keys(self) -> list[Key]:
        return [(self.space, id) for id in self.messages]


@dataclass
class Material:
    """`recent` is oldest first. In the other lists the most wanted come first."""

    instructions: list[Line] = field(default_factory=list)
    blocks: list[Line] = field(default_factory=list)
    facts: list[Line] = field(default_factory=list)
    summaries: list[Line] = field(default_factory=list)
    recalled: list[Excerpt] = field(default_factory=list)
    recent: list[Excerpt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def recalled_in_order(self) -> list[Excerpt]:
        """By space and day, and within that by conversation and as they were said."""
        first: dict[tuple[str, str, str], int] = {}
        by_sequence = sorted(self.recalled, key=lambda excerpt: excerpt.message.sequence)
        for excerpt in by_sequence:
            first.setdefault(sitting(excerpt.message), excerpt.message.sequence)
        return sorted(by_sequence, key=lambda e: (sitting(e.message)[:2], first[sitting(e.message)]))

    def sources(self) -> tuple[Source, ...]:
        return (
            *(line.source for line in (*self.instructions, *self.blocks, *self.facts, *self.summaries)),
            *(Source("recalled", e.message.id, e.message.conversation, e.space) for e in self.recalled_in_order()),
            *(Source("recent", e.message.id, e.message.conversation, e.space) for e in self.recent),
        )


def sitting(message: Message) -> tuple[str, str, str]:
    """The space, the day and the conversation, under one heading for which messages are shown."""
    return message.space or "", message.at.date().isoformat() if message.at else "", message.conversation
