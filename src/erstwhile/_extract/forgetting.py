"""The records of a request to forget.

They lie with the fact's own messages. So it stays forgotten when the request is erased, or is read again by a model
that does not understand it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from erstwhile._facts.entries import Entry, entries_in
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.markers import digest, marker_for
from erstwhile._facts.statement import LONG_AGO, Link, overlap
from erstwhile._journal.records import Record, Span
from erstwhile._privacy.marks import ending_marks
from erstwhile._types import Message

FORGET = "forget."
"""Begins their names. A digest of the request follows."""


def records_for(
    ledger: Ledger, request: Message, link: Link, target: Entry, place: Sequence[Span], salt: str
) -> Iterator[Record]:
    """`place` is that of the target's message, if it has one. The ledger need not have the target yet."""
    prefix, own = FORGET + digest(salt, request.id), (Span.of([request]),)
    yield Record("hide", f"{prefix}/{request.id}", {"told": True}, None, own)
    episode, asked = ledger.episode_of.get(target), (request.at or LONG_AGO, (request.sequence, 0))
    told = [one for one in episode.entries if one.order < asked and one.said.author == link.author] if episode else []
    for entry in dict.fromkeys([target, *told]):
        name = f"{prefix}.{digest(salt, entry.id)}"
        depends = tuple(place) if entry is target else place_of(ledger.records(entry.source))
        links = [replace(link, target=id).to_json() for id in _readings(ledger, entry)]
        staying = [other.said for other in ledger.entries(entry.source) if other is not entry]
        marker = marker_for(entry.said, staying, salt, request.stored_at).to_json()
        hidden = {"salt": salt, "forgotten": [marker]} | ({"only": request.author} if request.author else {})
        if depends:
            yield Record("fact", f"{name}/{entry.message}", {"links": links}, None, depends)
            yield Record("hide", f"{name}/{entry.message}", hidden, None, depends)
        else:
            yield Record("fact", f"{name}/{entry.id}", {"links": links})
            yield Record("hide", f"{name}/{request.id}", {**hidden, "of": ""}, None, own)
    for mark in ending_marks(ledger, episode, request.author) if episode else ():
        yield replace(mark, name=f"{prefix}.{mark.name}")


def place_of(records: Sequence[Record]) -> tuple[Span, ...]:
    """Where the message of these records is. A fact that was added by hand has none, nor has one that outlived it."""
    own = (record for record in records if not record.name.startswith("link.") and not record.expired)
    return next((record.depends[:1] for record in own), ())


def _readings(ledger: Ledger, entry: Entry) -> list[str]:
    """An LLM's statement stands in for the extractor's of the same words, which return when its answer goes."""
    read = (record for record in ledger.records(entry.source) if record.name.startswith("rules/"))
    others = (other for record in read for other in entries_in(record, "rules")) if entry.origin == "llm" else ()
    anchor = entry.said.anchor or (0, 0)
    return sorted({entry.id, *(other.id for other in others if overlap(other.said.anchor or (0, 0), anchor))})
