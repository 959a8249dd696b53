"""The instructions that open an agent's prompt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from erstwhile._context.layout import PLACEHOLDER
from erstwhile._context.quoting import label, quote
from erstwhile._facts.types import Fact
from erstwhile._text.passages import opening
from erstwhile._types import Hit

_QUOTE_CHARS = 300
_UNITS = (
    ("year", 365 * 86400),
    ("month", 30 * 86400),
    ("week", 7 * 86400),
    ("day", 86400),
    ("hour", 3600),
    ("minute", 60),
)


@dataclass(frozen=True, slots=True)
class Recollection:
    """A message from an agent's talks with `person`."""

    person: str
    hit: Hit


@dataclass(frozen=True, kw_only=True)
class Briefing:
    name: str
    persona: str
    self_description: str
    person: str
    now: datetime
    last_spoke: datetime | None
    over: Sequence[Fact]
    known: Mapping[str, str]
    missing: Mapping[str, str]
    elsewhere: Sequence[Recollection]

    def text(self) -> str:
        # This becomes a template, in which stored text must not be able to place the memory.
        return "\n".join(self._lines()).replace(PLACEHOLDER, "{chat history}")

    def _lines(self) -> Iterator[str]:
        name, person = label(self.name), label(self.person)
        yield f"You are {name}, talking with {person}. Reply as {name}, briefly and naturally."
        if self.persona:
            yield f"Your persona, which wins over all else: {self.persona}"
        if self.self_description:
            yield f"You have said this of yourself, and must not contradict it: {quote(self.self_description)}"
        if self.last_spoke is not None:
            ago, day = _ago(self.now - self.last_spoke), self.last_spoke.date().isoformat()
            yield f"You last spoke with {person} {ago}, on {day}. What you discussed then is no longer news."
        if self.over:
            yield f"In the past and already discussed with {person}, so don't speak of these as new or still to come:"
            yield from (f"- {quote(fact.text)} ({_over_since(fact)})" for fact in self.over)
        if self.elsewhere:
            yield f"From your talks with other people; {person} did not say these:"
            yield from map(self._recollection, self.elsewhere)
        if self.known:
            yield "You already know these, so never ask for them:"
            yield from (f"- {goal}: {quote(value)}" for goal, value in self.known.items())
        if self.missing:
            yield "You still need to find these out. End your reply by asking for the first, and only that:"
            yield from (f"- {goal}: {question}" for goal, question in self.missing.items())

    def _recollection(self, found: Recollection) -> str:
        message, person = found.hit.message, label(found.person)
        who = f"You told {person}" if message.role == "assistant" else f"{person} said"
        day = message.at.date().isoformat() if message.at else "an unknown date"
        return f"- {who} on {day}: {quote(opening(message.text, _QUOTE_CHARS))}"


def _over_since(fact: Fact) -> str:
    told = f"told on {fact.said_at.date().isoformat()}" if fact.said_at else "told earlier"
    if fact.when is None:
        return f"past; {told}"
    day = fact.when.start.date().isoformat()
    return f"was planned for {day}, which has passed; {told}" if fact.status == "expected" else f"past, {day}; {told}"


def _ago(gap: timedelta) -> str:
    seconds = gap.total_seconds()
    for unit, length in _UNITS:
        # "8 days" tells more than "1 week".
        if seconds >= (2 * length if length > 86400 else length):
            count = int(seconds // length)
            return f"{count} {unit}{'s' if count > 1 else ''} ago"
    return "moments ago"
