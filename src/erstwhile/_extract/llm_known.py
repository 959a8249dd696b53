"""The few facts that the LLM is shown beside the messages, under small numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from typing import Final

from erstwhile._extract.candidates import NEWS
from erstwhile._extract.llm_lines import Line
from erstwhile._facts.entries import Entry, Order, source_for
from erstwhile._facts.episodes import Episode
from erstwhile._facts.ledger import Ledger
from erstwhile._facts.statement import LONG_AGO, SILENT
from erstwhile._journal.records import Span
from erstwhile._text.words import STOP_WORDS, terms, words

_PER_LINE: Final = 5
_MOST: Final = 24
_LATEST: Final = 6
"""These come in any case, since "she" and "it" often mean what was told last."""
_LEAST_COSINE: Final = 0.15
_MOST_PLACES: Final = 200
_ENGLISH_SHARE: Final = 0.1


@dataclass(frozen=True, slots=True)
class Noted:
    """`line` is set for what the extractor read in one of the lines, and `ended_in` if it holds a line to end it."""

    entry: Entry
    places: tuple[Span, ...]
    """The messages that its words and its subject come from."""
    expired: bool
    """Retention may have removed some of them."""
    line: int | None = None
    ended_in: int | None = None
    judged_in: frozenset[int] = frozenset()
    """The lines that the extractor has linked to it in any way."""
    nearness: Mapping[int, float] = field(default_factory=dict)
    """To each line, by vectors and names."""
    calm_lines: frozenset[int] = frozenset()
    """Those in which the extractor finds no news of any change."""


def order_of(line: Line) -> Order:
    return line.message.at or LONG_AGO, (line.message.sequence, 0)


def noted_for(ledger: Ledger, reader: str, lines: Sequence[Line]) -> list[Noted]:
    """Earlier facts that the lines may bear on, and then the extractor's reading of the lines."""
    numbers = {source_for(line.message.id): number for number, line in enumerate(lines, 1)}
    first, last = min(map(order_of, lines)), max(map(order_of, lines))

    def stood(episode: Episode) -> bool:
        is_over = episode.closed and (episode.cause is None or episode.cause.order < first)
        told = (entry for entry in episode.entries if entry.source not in numbers and entry.order < last)
        return not (is_over or episode.hidden) and any(told)

    scores: dict[Episode, float] = {}
    nearness = {number: _near(ledger, reader, line) for number, line in enumerate(lines, 1)}
    for near in nearness.values():
        for episode in nlargest(_PER_LINE, filter(stood, near), key=lambda episode: (near[episode], episode.id)):
            scores[episode] = max(scores.get(episode, 0), near[episode])
    standing = [episode for episode in ledger.episodes.values() if stood(episode)]
    scores |= {episode: 3 for episode in standing if episode.cause and episode.cause.source in numbers}
    chosen = nlargest(_MOST - _LATEST, scores, key=lambda episode: (scores[episode], episode.id))
    chosen += nlargest(_LATEST, standing, key=lambda episode: episode.entries[-1].order)
    if not all(map(_is_plainly_english, lines)):
        # In a language that the extractor hardly knows, nearness misses the fact that is meant.
        others = set(standing) - set(chosen)
        chosen += nlargest(_MOST - len(set(chosen)), others, key=lambda e: (e.lead.said.importance, e.lead.order, e.id))
    earlier = {
        min((e for e in episode.entries if e.source not in numbers), key=lambda e: e.order) for episode in chosen
    }
    own = [entry for source in numbers for entry in ledger.entries(source) if entry.said.mode not in SILENT]
    calm = frozenset(number for number, line in enumerate(lines, 1) if _is_calm(ledger, line))
    found = []
    for entry in [*sorted(earlier, key=lambda entry: (entry.order, entry.id)), *own]:
        episode, (places, expired) = ledger.episode_of[entry], _places(ledger, entry)
        if not episode.hidden and len(places) <= _MOST_PLACES:
            ended_in = numbers.get(episode.cause.source) if episode.cause else None
            verdicts = (verdict for told in episode.entries for verdict in ledger.verdicts_on.get(told.id, ()))
            sources = {verdict.source for verdict in verdicts} | {told.source for told in episode.entries}
            judged_in = frozenset(numbers[source] for source in sources & numbers.keys())
            to_lines = {number: near.get(episode, 0) for number, near in nearness.items()}
            found.append(Noted(entry, places, expired, numbers.get(entry.source), ended_in, judged_in, to_lines, calm))
    return found


def _is_plainly_english(line: Line) -> bool:
    found = words(line.shown)
    return sum(word in STOP_WORDS for word in found) >= _ENGLISH_SHARE * len(found)


def _is_calm(ledger: Ledger, line: Line) -> bool:
    receipt = ledger.receipt_of(line.message)
    return receipt is not None and bool(receipt.passages) and all(some.news < NEWS for some in receipt.passages)


def _near(ledger: Ledger, reader: str, line: Line) -> dict[Episode, float]:
    receipt, own = ledger.receipt_of(line.message), ledger.entries(source_for(line.message.id))
    vectors = [passage.vector for passage in receipt.passages] if receipt and receipt.reader == reader else []
    vectors += [entry.said.vector for entry in own if entry.reader == reader]
    near = ledger.neighbours.nearest_before(reader, vectors, _LEAST_COSINE, order_of(line))
    near |= {entry: near.get(entry, 0) + 0.5 for entry in ledger.neighbours.naming(terms(line.shown))}
    # A statement that only calls something off may belong to no fact.
    return {ledger.episode_of[e]: near[e] for e in sorted(near, key=near.__getitem__) if e in ledger.episode_of}


def _places(ledger: Ledger, entry: Entry) -> tuple[tuple[Span, ...], bool]:
    said, records = entry.said, [record for record in ledger.records(entry.source) if record.depends]
    if entry.message is None or not records:
        return (), False
    name = said.subject.rpartition("'s ")[2]
    is_borrowed = said.subject not in (said.speaker, said.role) and name.casefold() not in said.quote.casefold()
    lenders = [r for r in records if is_borrowed and (entry.origin != "rules" or not r.name.startswith("llm/"))]
    own = min(records, key=lambda record: len(record.depends)).depends[0]
    places = dict.fromkeys([own, *(span for record in lenders for span in record.depends)])
    return tuple(places), entry.expired or any(record.expired for record in lenders)
