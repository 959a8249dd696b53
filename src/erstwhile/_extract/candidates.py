"""Chooses the few earlier statements that a message is judged against.

The choice goes by what was said and when, and not by what still stands. So it is the same in whatever order messages
arrive, and erasing one change leaves the next change linked to what came before both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Final

from erstwhile._facts.entries import Entry, Order
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.neighbours import AS_NEAR
from erstwhile._facts.receipts import Passage
from erstwhile._facts.relations import role_in
from erstwhile._facts.statement import SILENT, overlap
from erstwhile._facts.types import USER
from erstwhile._text.words import terms

LEAST_COSINE: Final = 0.3
NEWS: Final = 0.06
"""A passage that is less likely to change anything is only compared with what it may tell again."""
_SURELY_NEWS: Final = 0.9
_AT_ONCE: Final = timedelta(minutes=10)
_TURNS_APART: Final = 2
_RETOLD_COSINE: Final = 0.8
_PER_PASSAGE: Final = 3
_MOST: Final = 12
_CONTESTED: Final = 3
_BEHIND_BEST: Final = 0.3
"""A statement whose score is further behind the best is about something else."""
_NAMED_BONUS: Final = 0.25
_EVENT_MALUS: Final = 0.15


@dataclass(frozen=True, slots=True)
class Candidate:
    entry: Entry
    passage: int
    contested_by: Entry | None = None
    nearness: float = 1.0
    just_said: bool = False


@dataclass(frozen=True, slots=True)
class Later:
    """The message that is to be judged."""

    text: str
    speaker: str | None
    order: Order
    passages: Sequence[Passage]
    own: Sequence[Entry]
    conversation: str | None = None

    def passage_of(self, entry: Entry) -> int:
        span = entry.said.span or (0, 0)
        return max(range(len(self.passages)), key=lambda place: overlap(self.passages[place].span, span))


def candidates(ledger: Ledger, reader: str, later: Later) -> list[Candidate]:
    chosen = {candidate.entry: candidate for candidate in _contested(ledger, later)}
    ranked = []
    for place, passage in enumerate(later.passages):
        scores = _scores(ledger, reader, later, place, terms(later.text[slice(*passage.span)]))
        ranked += [(scores[entry], entry, place) for entry in _best(ledger, scores)]
    for score, entry, place in sorted(ranked, key=lambda found: (found[0], found[1].order), reverse=True)[:_MOST]:
        chosen.setdefault(entry, Candidate(entry, place, nearness=score))
    # "No, that's my wife" has nothing in common with what it corrects, but that it comes right after it.
    if not later.own and len(later.passages) == 1 and later.passages[0].news >= _SURELY_NEWS:
        for entry in ledger.neighbours.just_before(reader, later.order, _AT_ONCE, _TURNS_APART)[-_PER_PASSAGE:]:
            is_here = any(record.conversation == later.conversation for record in ledger.records(entry.source))
            if is_here and _may_be_changed(entry, later, []):
                chosen[entry] = replace(chosen.get(entry) or Candidate(entry, 0, nearness=LEAST_COSINE), just_said=True)
    return sorted(chosen.values(), key=lambda candidate: (candidate.entry.order, candidate.entry.id))


def _contested(ledger: Ledger, later: Later) -> list[Candidate]:
    found = []
    for entry in later.own:
        slot = ledger.slot_for(entry)
        if slot.kind == "one" and entry.said.mode in ("holds", "began"):
            rivals = [
                other
                for other in ledger.in_slot.get(slot, ())
                if other.key != entry.key and other.order < later.order and other.said.mode in ("holds", "began")
            ]
            latest = {other.key: other for other in sorted(rivals, key=lambda other: other.order)}
            for other in sorted(latest.values(), key=lambda other: other.order)[-_CONTESTED:]:
                found.append(Candidate(other, later.passage_of(entry), entry))
    return found[:_MOST]


def _scores(ledger: Ledger, reader: str, later: Later, place: int, words: list[str]) -> dict[Entry, float]:
    own = [entry for entry in later.own if later.passage_of(entry) == place]
    vectors = [later.passages[place].vector, *(entry.said.vector for entry in own if entry.reader == reader)]
    is_news = later.passages[place].news >= NEWS
    vectors, least = (vectors, LEAST_COSINE) if is_news else (vectors[1:], _RETOLD_COSINE)
    scores = ledger.neighbours.nearest_before(reader, vectors, least, later.order)
    if is_news:
        scores |= {entry: scores.get(entry, LEAST_COSINE) + _NAMED_BONUS for entry in ledger.neighbours.naming(words)}
    malus = 0 if any(entry.said.mode == "happened" for entry in own) else _EVENT_MALUS
    return {
        entry: score - malus * (entry.said.mode == "happened")
        for entry, score in scores.items()
        if entry.order < later.order and _may_be_changed(entry, later, words)
    }


def _may_be_changed(entry: Entry, later: Later, words: list[str]) -> bool:
    said = entry.said
    if said.mode in (*SILENT, "held", "ended"):
        return False
    # "I" is someone else in each speaker's mouth.
    if said.speaker and later.speaker and said.speaker.casefold() != later.speaker.casefold():
        is_theirs = said.subject == said.speaker or said.subject.startswith(f"{said.speaker}'s ")
        return (
            not is_theirs
            or bool(said.author and said.category == "instructions")
            or set(terms(said.speaker)) <= set(words)
        )
    # Nor is news of one Anna news of another.
    name = (said.value or "") if role_in(said.relation) else said.subject
    tie = said.tie or (f"{said.speaker or USER}'s {role_in(said.relation)}" if role_in(said.relation) else None)
    ties = {own.said.tie for own in later.own if own.said.tie and own.said.subject.casefold() == name.casefold()}
    return tie is None or not ties or tie in ties


def _best(ledger: Ledger, scores: dict[Entry, float]) -> list[Entry]:
    """Of the tellings of one fact only the latest. Of much the same matter, the latest is never crowded out."""
    top = max(scores.values(), default=0.0)
    near = sorted((entry for entry in scores if scores[entry] >= top - _BEHIND_BEST), key=lambda e: (e.order, e.id))
    latest = {(ledger.slots[entry], entry.key): entry for entry in near}
    best = sorted(latest.values(), key=lambda entry: (scores[entry], entry.order), reverse=True)[:_PER_PASSAGE]
    newest = [entry for entry in near if scores[entry] >= top - AS_NEAR][-1:]
    return list(dict.fromkeys([*best, *newest]))
