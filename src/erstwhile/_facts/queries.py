"""Listing a ledger's facts as they stand at some moment."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from erstwhile._facts.entries import LONG_AGO
from erstwhile._facts.episodes import Episode
from erstwhile._facts.events import CONCERT, CONCERT_WORDS, is_concert
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.types import Fact
from erstwhile._text.words import terms

HOLDING = ("current", "expected")


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    history: bool = False
    category: str | None = None
    subject: str | None = None
    relation: str | None = None
    since: datetime | None = None
    until: datetime | None = None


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
        and is_within(fact, wanted.since, wanted.until)
    ]


def events(ledger: Ledger, moment: datetime, query: str | None, wanted: Selection) -> list[Fact]:
    """What has happened and has all of the query's words, each once however often it was told."""
    ids = set(ledger.by_relation["happened"])
    for word in terms(query or ""):
        ids &= ledger.by_word.get(CONCERT if word in CONCERT_WORDS else word, set())
        if word in CONCERT_WORDS:
            ids = {id for id in ids if any(map(is_concert, ledger.episodes[id].entries))}
    return by_time(select(ledger, moment, wanted, (ledger.episodes[id] for id in ids)))


def is_within(fact: Fact, since: datetime | None, until: datetime | None) -> bool:
    if since is None and until is None:
        return True
    start = fact.valid_at
    return start is not None and (since is None or since <= start) and (until is None or start < until)


def by_importance(facts: list[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: (not fact.pinned, -fact.importance, _time(fact), fact.text, fact.id))


def by_time(facts: list[Fact]) -> list[Fact]:
    return sorted(facts, key=lambda fact: (_time(fact), fact.status != "ended", fact.text, fact.id))


def _time(fact: Fact) -> datetime:
    return fact.valid_at or fact.invalid_at or fact.said_at or LONG_AGO
