"""Finding the passages of a long message that matter to a query."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from erstwhile._journal.guides import Abridged, Guide
from erstwhile._journal.reading import PartitionReader
from erstwhile._search.arrays import Array
from erstwhile._search.entry import hashes
from erstwhile._search.query import weighted_terms
from erstwhile._search.vectors import passages_of
from erstwhile._text.passages import opening, pieces
from erstwhile._text.words import STOP_WORDS, stems, terms, words
from erstwhile._types import Message

_GAP = "…"
# What lying in the chunk that is closest in meaning is worth: less than a word that few passages have.
_MEANING_WORTH = 0.8
_NEIGHBOUR_SHARE = 0.35
_ENDING_CHARS = 40
_SKIM_FROM_CHARS = 20_000
_MOST_PASSAGES = 21
_MOST_STRETCHES = 3


class _Passages:
    """A text in passages, which are searched anew for each query."""

    def __init__(self, message: Message, text: str) -> None:
        self.texts = pieces(text)
        self._message, self._skim = message, len(text) > _SKIM_FROM_CHARS
        self._chunks = message.guide.chunks if isinstance(message, Abridged) else None
        self._in_chunk: dict[int, Array] = {}

    def holding(self, wanted: Collection[str]) -> dict[str, Array]:
        """For each term that is there, the places of the passages that have it."""
        beginnings, found = {term[:3] for term in wanted}, defaultdict(list)
        for place, passage in enumerate(self.texts):
            if not (self._skim and passage.isascii()) or any(map(passage.lower().__contains__, beginnings)):
                for term in set(terms(passage)).intersection(wanted):
                    found[term].append(place)
        return {term: np.array(places) for term, places in found.items()}

    def in_chunk(self, number: int) -> Array:
        """The places of those in the chunk that has this vector. No place if there is only one chunk."""
        if self._chunks is None:
            self._chunks = passages_of(self._message)
        if number not in self._in_chunk:
            chunk = self._chunks[number] if len(self._chunks) > max(number, 1) else ""
            self._in_chunk[number] = np.flatnonzero([passage[-_ENDING_CHARS:] in chunk for passage in self.texts])
        return self._in_chunk[number]


class _IndexedPassages(_Passages):
    """Its words are looked up, which pays from the second query on."""

    def __init__(self, message: Message, text: str) -> None:
        super().__init__(message, text)
        by_word: defaultdict[str, list[int]] = defaultdict(list)
        by_term: defaultdict[str, list[int]] = defaultdict(list)
        for place, passage in enumerate(self.texts):
            for word in words(passage):
                by_word[word].append(place)
        telling = list(by_word.keys() - STOP_WORDS)
        for word, term in zip(telling, stems(telling), strict=True):
            by_term[term] += by_word[word]
        self._by_term = {term: np.array(places, np.int32) for term, places in by_term.items()}

    def holding(self, wanted: Collection[str]) -> dict[str, Array]:
        return {term: np.unique(self._by_term[term]) for term in wanted if term in self._by_term}


def best_stretches(guide: Guide, query: str, closest_chunk: int | None) -> list[int]:
    """Where the best passages of a very large message are likely to be."""
    worth = _worth_by_stretch(guide, weighted_terms(query))
    if closest_chunk is not None and closest_chunk < len(guide.chunks):
        its_terms = dict.fromkeys(terms(guide.chunks[closest_chunk]), 1.0)
        worth[_worth_by_stretch(guide, its_terms).argmax()] += _MEANING_WORTH
    return [number for number in (-worth).argsort(kind="stable")[:_MOST_STRETCHES].tolist() if worth[number] > 0]


def _worth_by_stretch(guide: Guide, wanted: Mapping[str, float]) -> Array:
    held, worth = np.frombuffer(guide.terms, "<u4"), np.zeros(len(guide.starts))
    hashed = np.array(hashes(wanted), np.uint32)
    # One pass, however long the query is: a table of the hashes' low halves leaves few to compare.
    may_be_wanted = np.zeros(2**16, bool)
    may_be_wanted[hashed.astype(np.uint16)] = True
    places = may_be_wanted.take(held.view("<u2")[::2]).nonzero()[0]
    found, stretches = held[places], np.searchsorted(guide.term_ends, places, side="right")
    for term, weight in zip(hashed, wanted.values(), strict=True):
        holding = stretches[found == term]
        worth[holding] += weight / math.sqrt(len(holding) or 1)
    return worth


def best_passages(
    message: Message, text: str, query: str, chars: int, closest_chunk: int | None, home: PartitionReader | None = None
) -> str:
    """About `chars` of `text`, in order, with a mark wherever something is left out.

    `home` is the message's partition, which may have its passages from an earlier call.
    """
    kept = home and home.remembered(message, "passages", (message, text), lambda: _IndexedPassages(message, text))
    parted, wanted = kept or _Passages(message, text), weighted_terms(query)
    if not (passages := parted.texts):
        return ""
    padded = np.zeros(len(passages) + 2)
    own = padded[1:-1]
    for term, places in sorted(parted.holding(wanted).items()):
        # A term that is all over the message says little about where to look.
        own[places] += wanted[term] / math.sqrt(len(places))
    if closest_chunk is not None:
        own[parted.in_chunk(closest_chunk)] += _MEANING_WORTH
    # A heading's detail follows it, so a passage gains more from the one before than from the one after.
    worth = own + _NEIGHBOUR_SHARE * (padded[:-2] + padded[2:] / 2)
    best, *others = (-worth).argsort(kind="stable")[:_MOST_PASSAGES].tolist()
    if len(passages[best]) > chars:
        return _around_a_term(passages[best], wanted, chars)
    chosen, left = [best], chars - len(passages[best])
    for n in others:
        if len(passages[n]) < left and (worth[n] > 0 or (not worth[best] and n - 1 in chosen)):
            chosen.append(n)
            left -= len(passages[n]) + 1
    parts = [passages[n] if n - 1 in chosen or not n else f"{_GAP} {passages[n]}" for n in sorted(chosen)]
    return " ".join(parts if max(chosen) == len(passages) - 1 else [*parts, _GAP])


def _around_a_term(passage: str, wanted: dict[str, float], chars: int) -> str:
    lower = passage.lower()
    place = next((lower.find(term) for term in sorted(wanted, key=len, reverse=True) if term in lower), 0)
    start = max(0, min(place - chars // 3, len(passage) - chars))
    if start and (space := passage.find(" ", start, place)) >= 0:
        start = space + 1
    return f"{_GAP} {opening(passage[start:], chars)} {_GAP}"
