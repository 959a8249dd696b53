"""What ended what, and in whose words."""

from dataclasses import dataclass
from datetime import datetime

from erstwhile._facts.entries import Entry, Verdict
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.queries import Selection, select
from erstwhile._facts.statement import LONG_AGO
from erstwhile._facts.types import Fact


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """A fact that was ended, and the fact that took its place, if any. Reopening `ended` undoes it.

    `source` is the id of the message with the `words` that did it, and is None for a change by hand.
    """

    ended: Fact
    successor: Fact | None
    words: str | None
    source: str | None
    said_at: datetime | None


def changes(ledger: Ledger, moment: datetime) -> list[Change]:
    """The latest first. What was told as past from the start is no change."""
    facts = {fact.id: fact for fact in select(ledger, moment, Selection(history=True))}
    holders = {entry.id: facts[id] for id in facts for entry in ledger.episodes[id].entries}
    found: list[tuple[Entry | Verdict, Change]] = []
    for fact in facts.values():
        episode = ledger.episodes[fact.id]
        cause = episode.cause or episode.successor
        if cause and fact.status == "ended" and episode.lead.said.mode not in ("held", "ended"):
            successor = holders.get(episode.successor.id) if episode.successor else None
            change = Change(
                ended=fact,
                successor=None if successor is fact else successor,
                words=fact.ended_by,
                source=None if isinstance(cause, Verdict) and cause.origin == "manual" else cause.message,
                said_at=None if cause.time == LONG_AGO else cause.time,
            )
            found.append((cause, change))
    return [change for _, change in sorted(found, key=lambda pair: pair[0].order, reverse=True)]
