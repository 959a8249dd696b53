"""Merges facts that say the same in slightly other words. Exact repeats are one fact from the start."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from erstwhile._facts.entries import signature
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.stored import statements_in
from erstwhile._journal.records import Record
from erstwhile._text.words import terms

_NOISE: Final = frozenset(
    terms("really actually definitely currently usually always quite pretty lot still totally absolutely honestly")
)


def duplicates(ledger: Ledger) -> Iterator[tuple[Episode, Episode]]:
    """Pairs of a fact and one with the same words, but for emphasis and order. The shorter is kept."""
    kept: dict[object, Episode] = {}
    for episode in sorted(ledger.episodes.values(), key=lambda episode: (len(episode.lead.said.text), episode.id)):
        said = episode.lead.said
        if said.mode != "holds" or episode.end or any(e.origin == "manual" or e.pinned for e in episode.entries):
            continue
        words = frozenset(episode.lead.key) - _NOISE
        first = kept.setdefault((episode.subject, said.relation, episode.lead.amount, words), episode)
        if words and first is not episode:
            yield first, episode


def merged(ledger: Ledger, pairs: list[tuple[Episode, Episode]]) -> list[Record]:
    """The duplicates' records, reworded so that they fold into the facts that are kept. Their quotes stay."""
    changed: dict[str, Record] = {}
    for kept, duplicate in pairs:
        wording = kept.lead.said
        for entry in duplicate.entries:
            for stored in ledger.records(entry.source):
                record = changed.get(stored.name, stored)
                if any(signature(said) == signature(entry.said) for said in statements_in(record)):
                    new = replace(entry.said, text=wording.text, value=wording.value).to_json()
                    old = entry.said.to_json()
                    statements = [new if data == old else data for data in record.data["statements"]]
                    changed[record.name] = replace(record, data={**record.data, "statements": statements})
    return list(changed.values())
