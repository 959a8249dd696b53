"""The values that facts and their graph cross the public interface as."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Final, Literal, TypeAlias

from erstwhile._errors import InvalidInput
from erstwhile._types import DateSpan

FactStatus: TypeAlias = Literal["current", "planned", "expected", "ended"]
"""`expected` is a plan whose date has passed, and that nobody has confirmed or called off."""

USER: Final = "user"
"""The subject of what is said in the first person in a message that names no speaker."""

_RESERVED: Final = ("profile", "preferences", "projects", "relationships", "events", "plans")
CATEGORIES: Final = (*_RESERVED, "instructions")
"""An application may add its own description and examples to the last."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """Something that a speaker told about their life. It holds from `valid_at` until `invalid_at`.

    `text` is in the speaker's words and `quote` is the sentence around it. `relation` and `value` are None for a plain
    statement. `when` is the date that the speaker gave, with its precision. `sources` are message ids, and
    `expired_sources` those of them whose messages have been pruned. `ended_by` holds the later words that ended it. A
    fact that is `corrected` was reworded by hand, so nobody said its `text` and it has no `quote`. `role` is
    "assistant" or "tool" if the words are not a person's. In a space, `author` is the member who told it.
    """

    id: str
    text: str
    category: str
    subject: str
    relation: str | None = None
    value: str | None = None
    importance: float = 0.5
    valid_at: datetime | None = None
    invalid_at: datetime | None = None
    sources: tuple[str, ...] = ()
    status: FactStatus = "current"
    pinned: bool = False
    quote: str = ""
    speaker: str | None = None
    said_at: datetime | None = None
    when: DateSpan | None = None
    origin: Literal["rules", "llm", "manual"] = "rules"
    expired_sources: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    ended_by: str | None = None
    corrected: bool = False
    role: str = "user"
    author: str | None = None


@dataclass(frozen=True, slots=True)
class Category:
    """An application's own kind of fact. In a one-valued category, a later fact ends the earlier."""

    name: str
    description: str = ""
    examples: Sequence[str] = ()
    one_valued: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InvalidInput('A category needs a name, such as Category("current mood", ...).')
        if self.name in _RESERVED:
            raise InvalidInput(f'The category "{self.name}" is built in. Give yours another name.')
        if not isinstance(self.description, str):
            raise InvalidInput(f'The description of the category "{self.name}" must be a string.')
        if not isinstance(self.examples, list | tuple) or not all(isinstance(text, str) for text in self.examples):
            raise InvalidInput(f'The examples of the category "{self.name}" must be a list of sentences.')
        object.__setattr__(self, "examples", tuple(self.examples))


@dataclass(frozen=True, slots=True)
class Entity:
    """A person, place or thing that facts are about. `aliases` are its other names, such as "user's sister"."""

    name: str
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Edge:
    """A fact as a link between two entities, by their names."""

    source: str
    relation: str
    target: str
    fact: Fact


@dataclass(frozen=True, slots=True)
class Graph:
    """Entities and the relations between them, nearest to the starting point first."""

    entities: tuple[Entity, ...] = ()
    edges: tuple[Edge, ...] = ()
