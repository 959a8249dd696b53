"""Listing a ledger's facts as they stand at some moment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.markers import value_terms
from erstwhile._facts.statement import LONG_AGO
from erstwhile._facts.types import Fact
from erstwhile._text.words import terms
from erstwhile._zones import Period, UserZone

HOLDING = ("current", "expected")
_OF_A_KIND = 0.56
_SHARE_OF_NEAREST = 0.68
"""An event is of the kind that a query names from this cosine, unless it is far behind the nearest event."""


class Meaning(Protocol):
    """Gives vectors that can be compared with those of statements."""

    @property
    def fingerprint(self) -> str: ...

    def meaning(self, text: str) -> bytes: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    history: bool = False
    category: str | None = None
    subject: str | None = None
    relation: str | None = None
    period: Period = field(default_factory=Period)
    zone: UserZone = field(default_factory=UserZone)


def present(ledger: Ledger, now: datetime) -> datetime:
    """What has been said is in the past, even if the writer's clock ran ahead of this one."""
    return max(now, ledger.latest)


def standing_at(episodes: Iterable[Episode], moment: datetime, *, history: bool) -> Iterator[Fact]:
    for episode in episodes:
        status = episode.status(moment)
        if status is not None and (history or status in HOLDING):
            yield episode.fact(status)


def select(
    ledger: Ledger, moment: datetime, wanted: Selection, episodes: Iterable[Episode] | None = None
) -> list[Fact]:
    subject = wanted.subject and ledger.entity(wanted.subject)
    return [
        fact
        for fact in standing_at(
            ledger.episodes.values() if episodes is None else episodes, moment, history=wanted.history
        )
        if wanted.category in (None, fact.category)
        and wanted.relation in (None, fact.relation)
        and (subject is None or fact.subject.casefold() == subject)
        and wanted.period.holds(fact.valid_at, wanted.zone)
    ]


def events(ledger: Ledger, moment: datetime, query: str | None, meaning: Meaning, wanted: Selection) -> list[Fact]:
    """What has happened, each once however often it was told."""
    ids = ledger.by_relation["happened"] if query is None else events_like(ledger, query, meaning)
    return by_time(select(ledger, moment, wanted, (ledger.episodes[id] for id in ids)))


def events_like(ledger: Ledger, query: str, meaning: Meaning) -> set[str]:
    """The events that have all of the query's words, or are of the kind that it names."""
    happened, words = ledger.by_relation["happened"], terms(query)
    if not happened or not words:
        return happened
    worded = happened.intersection(*(ledger.by_word.get(word, ()) for word in words))
    # A word that only stands in values, such as a band's name, asks for that one and not for its kind.
    if worded and all(_has_as_value(ledger.episodes[id], words) for id in worded) and query != query.lower():
        return worded
    near = ledger.neighbours.near(meaning.fingerprint, [meaning.meaning(query)], _OF_A_KIND)
    near = {entry: cosine for entry, cosine in near.items() if ledger.episode_of[entry].id in happened}
    least = _SHARE_OF_NEAREST * max(near.values(), default=0.0)
    found = worded | {ledger.episode_of[entry].id for entry, cosine in near.items() if cosine >= least}
    if any(ledger.episodes[id].lead.said.relation == "went_to" for id in found):
        # Buying a ticket for one is not going to one.
        bought = {id for id in found if ledger.episodes[id].lead.said.relation == "bought"}
        return found - bought
    return found


def _has_as_value(episode: Episode, words: Sequence[str]) -> bool:
    return any(set(words) <= set(value_terms(entry.said)) for entry in episode.entries)


def by_importance(facts: list[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: (not fact.pinned, -fact.importance, _time(fact), fact.text, fact.id))


def by_time(facts: list[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: (_time(fact), fact.status != "ended", fact.text, fact.id))


def _time(fact: Fact) -> datetime:
    return fact.valid_at or fact.invalid_at or fact.said_at or LONG_AGO
