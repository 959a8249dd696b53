"""What the rules are given about a clause, and what they give back."""

from dataclasses import dataclass, field
from typing import Literal

from erstwhile._facts.rules.grammar import PREPOSITIONS
from erstwhile._facts.rules.phrases import Phrase, phrases_at
from erstwhile._facts.rules.predicate import Predicate
from erstwhile._facts.rules.tokens import Token
from erstwhile._facts.statement import Mode
from erstwhile._types import DateSpan


@dataclass(frozen=True, slots=True)
class Claim:
    mode: Mode
    relation: str | None = None
    value: str | None = None
    text: str | None = None
    """Its own wording, when the clause also tells of other things."""
    subject: str | None = None
    category: str | None = None


@dataclass(frozen=True, slots=True)
class Subject:
    name: str
    kind: Literal["self", "person", "named", "thing"]
    """A person is one of the speaker's; a thing is one of theirs too, and what is said of it is about the speaker."""
    written: str = ""
    role: str = ""
    tokens: list[Token] = field(default_factory=list)


@dataclass(slots=True)
class Reading:
    text: str
    """The whole text, which the tokens point into."""
    speaker: str
    subject: Subject
    predicate: Predicate
    lead: str
    """The clause up to the end of its verb, with its subject written out."""
    when: DateSpan | None = None
    ahead: bool = False
    """The clause names a time that is still to come."""
    greeted: bool = False
    among_people: bool = False
    """The speaker is named, so this is talk between people and not a request to an assistant."""
    said: list[str] = field(init=False)
    """The words after the verb."""

    def __post_init__(self) -> None:
        self.said = [token.word for token in self.predicate.rest]

    @property
    def rest(self) -> list[Token]:
        return self.predicate.rest

    def after(self, *prepositions: str) -> list[Phrase]:
        """The phrases after the first of these prepositions."""
        for place, word in enumerate(self.said):
            if word in prepositions:
                return phrases_at(self.rest, place + 1)
        return []

    def next_is(self, *words: str) -> bool:
        return bool(self.said) and self.said[0] in words

    @property
    def preposition(self) -> str:
        return self.said[0] if self.said and self.said[0] in PREPOSITIONS else ""

    @property
    def state(self) -> Mode:
        """The mode of a lasting state that the clause tells of."""
        found = self.predicate
        if found.intent or self.ahead:
            return "cancelled" if found.negated else "planned"
        if found.ceased:
            return "ended"
        if found.negated:
            return "dropped"
        if found.began:
            return "began"
        lasting = not {"for", "since", "always", "life"}.isdisjoint(self.said[1:]) or "always" in self.lead
        lapsed = found.perfect and not found.progressive and found.verb in ("live", "work") and not lasting
        return "held" if found.formerly or found.past or lapsed else "holds"

    @property
    def change(self) -> Mode:
        """The mode of a change that the clause tells of. One under way is still a plan."""
        found = self.predicate
        if found.negated:
            return "cancelled"
        return "began" if found.done and not found.intent else "planned"

    def each(self, mode: Mode, relation: str, items: list[Phrase], category: str | None = None) -> list[Claim]:
        """One claim for each item of a list, worded without the others, so that each can end alone."""
        if len(items) == 1:
            return [Claim(mode, relation, items[0].written(self.text), category=category)]
        return [
            Claim(mode, relation, item.written(self.text), self.worded(item, items[0].first), category=category)
            for item in items
        ]

    def apart(self, mode: Mode, relation: str, items: list[Phrase]) -> list[Claim]:
        """A claim on the first item, worded alone: "I work at Klarna", without the "as a nurse"."""
        return [
            Claim(mode, relation, item.written(self.text), f"{self.lead} {self.span(item.first - 1, item.after)}")
            for item in items[:1]
        ]

    def worded(self, item: Phrase, keep: int) -> str:
        """The lead, the first `keep` words after it, and the item."""
        parts = [self.lead, self.span(0, keep), self.span(item.first, item.after)]
        return " ".join(filter(None, parts))

    def span(self, first: int, after: int) -> str:
        return self.text[self.rest[first].start : self.rest[after - 1].end] if after > first else ""
