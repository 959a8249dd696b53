"""The two questions that an extractor answers: what a message tells, and what that does to what was known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from erstwhile._facts.receipts import Passage
from erstwhile._facts.statement import Effect, Mode, TextSpan


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """One thing that a text tells. Spans are (start, end) in that text, so a claim can only point, and never invent.

    `subject` is a name, and `role` what the subject is to the speaker, such as "sister". With neither, it is about
    the speaker. `relation` and `value` come together. `category` and `importance` follow from the relation by default.
    """

    span: TextSpan
    relation: str | None = None
    value: TextSpan | None = None
    subject: str | None = None
    role: str | None = None
    mode: Mode = "holds"
    plural: bool = False
    """It is about "we". In a space, that is the space, and "I" is the author."""
    category: str | None = None
    importance: float | None = None
    text: str | None = None
    """Its words, where they are not all of the span: one item of a list leaves the others out."""
    unsure: bool = False
    """A plan that is only being thought about never comes due."""
    passing: bool = False
    """A mood or the like, which is only kept if one of the application's categories takes it."""
    faint: bool = False
    """It is only kept in talk between named speakers, where people tell of themselves and seldom paste or request."""
    weak: bool = False
    """It is dropped if it takes up the words of a long reply before it, since it is then about the task in hand."""
    vector: bytes = b""
    """What it is about, as signed bytes. Without vectors, related statements are found by their words."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """With no `passages`, the text is judged as a whole. `role_play` is True where one starts, False where it ends."""

    claims: Sequence[Claim] = ()
    passages: Sequence[Passage] = ()
    role_play: bool | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Known:
    """An earlier statement. `subject` is empty for the speaker."""

    text: str
    subject: str = ""
    relation: str | None = None
    value: str | None = None
    planned: bool = False
    nearness: float = 1.0
    """How much it seems to be about the same matter as the later message, by vectors and names. About 1 at most."""
    contested: bool = False
    """The later message gives another value for its one-valued relation, which replaces it unless a verdict differs."""
    just_said: bool = False
    """The later message follows it at once, and tells of a change without stating anything."""


@runtime_checkable
class Extractor(Protocol):
    """Reads facts from a person's own words. It must be safe to share between threads. Failures raise ModelError.

    `question` is the end of the turn before, if that asked something, and otherwise empty.
    """

    @property
    def fingerprint(self) -> str:
        """When it changes, `process_pending` reads all messages again."""

    def read(self, text: str, question: str) -> Reading:
        """Code, quoted blocks and secrets have been overwritten with spaces."""

    def judge(self, text: str, question: str, earlier: Sequence[Known]) -> Sequence[Effect | None]:
        """What the text does to each of the earlier statements. None is no verdict."""
