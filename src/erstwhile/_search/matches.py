"""How well every message matches a query by words, meaning, statements and date, with a value for each row."""

import math
from typing import Literal

import numpy as np

from erstwhile._facts.neighbours import unit_rows
from erstwhile._models.embed_calibration import Calibration
from erstwhile._search.arrays import Array, raise_at, ranges
from erstwhile._search.cues import Cue
from erstwhile._search.entry import hours, microseconds
from erstwhile._search.index import Index
from erstwhile._search.query import Query
from erstwhile._search.sketch import Sketch
from erstwhile._search.space import Space
from erstwhile._search.tellings import Tellings
from erstwhile._search.vectors import MAX_CHUNKS

_MAX_TERMS = 32
_LARGEST_TABLE = 2_000_000
_SATURATION = 1.2
# A text may be of any length, but one detail deep inside it must still count.
_LONGEST = 8.0
# A few vectors say little about a user's mean and spread, so those start from typical values.
_DOUBT = 10
_TYPICAL_SPREAD = 0.1
_DAY = 86_400 * 10**6
_VAGUENESS = {"week": 2, "month": 10, "year": 90}
_FADES = 5


def bm25(counts: Array, relative_length: Array) -> Array:
    """What each count of a term adds, before the term's weight."""
    damping = _SATURATION * (0.5 + 0.5 * np.minimum(relative_length, _LONGEST))
    scores: Array = counts * np.float32(1 + _SATURATION) / (counts + damping)
    return scores


def _rarity(holding: int, among: int) -> float:
    return math.log(1 + (among - holding + 0.5) / (holding + 0.5))


def _never_from_people(index: Index, rows: Array) -> bool:
    return len(rows) < 1000 and bool((index.cues.values[rows] & int(Cue.NOT_A_PERSON)).all())


class _SparseCounts:
    """Stands in for a table of terms by rows, which in a very long history would take a megabyte a term."""

    def __init__(self, postings: list[tuple[Array, Array]]) -> None:
        self._postings = postings

    def take(self, rows: Array, axis: Literal[1]) -> Array:
        found, wanted = np.zeros((len(self._postings), *rows.shape), np.uint8), rows.astype(np.int32)
        for line, (holding, counts) in zip(found, self._postings, strict=True):
            places = np.minimum(holding.searchsorted(wanted), len(holding) - 1)
            line[...] = counts[places] * (holding[places] == wanted)
        return found


class WordMatch:
    def __init__(self, index: Index, query: Query) -> None:
        size, sittings = len(index), len(index.sitting_length.values) - 1
        self.mean_length = max(index.total_length, 1) / size
        postings = dict(zip(query.terms, index.terms.find(list(query.terms)), strict=True))
        found = [
            (query.terms[t] * _rarity(len(rows), size), query.terms[t], rows, n) for t, (rows, n) in postings.items()
        ]
        self._with_code = [postings[code][0] for code in query.codes]
        self._keywords = "keywords" in query.intents
        present = sorted((term for term in found if len(term[2])), key=lambda term: -term[0])[:_MAX_TERMS]
        self.weights = np.array([term[0] for term in present], np.float32)
        self.emphases = np.array([term[1] for term in present], np.float32)
        # An assistant repeats the user's words, so it is their source only when no person has said them.
        self.never_from_people = np.array([_never_from_people(index, term[2]) for term in present], bool)
        self.absent_emphasis = sum(term[1] ** 2 for term in found if not len(term[2]))
        self.counts: Array | _SparseCounts = _SparseCounts([term[2:] for term in present])
        if len(present) * size <= _LARGEST_TABLE:
            self.counts = np.zeros((len(present), size + 1), np.uint8)
            for line, (*_, found_rows, counts) in zip(self.counts, present, strict=True):
                line[found_rows] = counts
        self.scores: Array = np.zeros(size + 1, np.float32)
        self.covered: Array = np.zeros(size + 1, np.float32)
        """The weight of the terms that a message has, however long it is."""
        self.sitting_scores: Array = np.zeros(sittings + 1, np.float32)
        sitting_length = index.sitting_length.values * np.float32(sittings / max(index.total_length, 1))
        for weight, emphasis, found_rows, counts in present:
            rows = found_rows.astype(np.intp)
            np.add.at(self.covered, rows, np.float32(weight))
            np.add.at(self.scores, rows, weight * bm25(counts, index.length.values[rows] / self.mean_length))
            by_sitting = np.bincount(index.sitting.values[rows], counts, sittings + 1)
            holding = (by_sitting > 0).nonzero()[0]
            rarity = _rarity(len(holding), sittings)
            self.sitting_scores[holding] += emphasis * rarity * bm25(by_sitting[holding], sitting_length[holding])

    def looked_up(self, rows: Array) -> Array | None:
        """Which rows have all of a bare list of keywords, or a code that the query names. None for other queries."""
        if self._keywords and len(self.weights) and not self.absent_emphasis:
            has_all: Array = np.logical_and.reduce(self.counts.take(rows, axis=1) > 0)
            return has_all
        return np.isin(rows, np.concatenate(self._with_code)) if self._with_code else None


class MeaningMatch:
    """Similarity to the query beyond what all of the user's messages share, in standard deviations."""

    def __init__(
        self, index: Index, space: Space | Sketch, vector: Array, turned: Array | None, calibration: Calibration
    ) -> None:
        """`turned` is the query's vector, turned towards what bears on it."""
        self._index, self._space, self._scaled = index, space, calibration.scaled
        self.mean = space.mean(_DOUBT, calibration.centre)
        directions = [one - self.mean for one in (vector, turned) if one is not None]
        centres = np.array([[self.mean @ direction] for direction in directions], np.float32)
        deviations = space.products(*directions)
        deviations -= centres
        typical = _TYPICAL_SPREAD / calibration.gain
        spreads = np.sqrt(
            (np.array([line @ line for line in deviations]) + _DOUBT * typical**2) / (len(space) + _DOUBT)
        )
        deviations /= spreads[:, None]
        best = [_best_by_row(space.rows.values, line, len(index)) for line in deviations]
        self.present = best[0] > -np.inf
        for line in best:
            line[~self.present] = 0
        self.scores, self.bearing = best[0], best[-1]
        self._best, self._directions, self._centres, self._spreads = best, directions, centres, spreads
        self._centre, self._spread = float(centres[0, 0]), float(spreads[0])
        self.sitting_scores: Array = np.zeros(len(index.sitting_length.values), np.float32)
        raise_at(self.sitting_scores, index.sitting.values, self.scores)

    def sharpen(self, rows: Array) -> None:
        """Call before a close look at these rows, for which a sketch may have given only rough scores."""
        if not isinstance(space := self._space, Sketch):
            return
        rows, owners = np.unique(rows[self.present[rows]]), space.rows.values
        places = ranges(self._index.first_vector.values[rows].astype(np.intp), np.full(len(rows), MAX_CHUNKS))
        places = places[(places < len(owners)) & (owners.take(places, mode="clip") == rows.repeat(MAX_CHUNKS))]
        deviations = (space.products_at(places, *self._directions) - self._centres) / self._spreads[:, None]
        for best, line in zip(self._best, deviations, strict=True):
            best[rows] = -np.inf
            np.maximum.at(best, owners[places], line)
        sitting, touched = self._index.sitting.values, np.zeros(len(self.sitting_scores), bool)
        touched[sitting[rows]] = True
        beside, self.sitting_scores[touched] = touched[sitting].nonzero()[0], 0
        np.maximum.at(self.sitting_scores, sitting[beside], self.scores[beside])

    def closest_chunk(self, row: int) -> int | None:
        """Which of the message's vectors is closest to the query, if it has several."""
        first, rows = int(self._index.first_vector.values[row]), self._space.rows.values
        if first + 1 >= len(rows) or rows[first + 1] != row or rows[first] != row:
            return None
        places = first + (rows[first : first + MAX_CHUNKS] == row).nonzero()[0]
        return int((self._space.at(places) * self._directions[0]).sum(axis=1).argmax())

    def cosines(self, rows: Array) -> Array:
        """About the calibrated cosine with the query, which does not depend on the user's other messages."""
        shared = self._openings(rows) @ self.mean
        cosines: Array = self._scaled(self.scores[rows] * self._spread + self._centre + shared) * self.present[rows]
        return cosines

    def typicality(self, rows: Array) -> Array:
        """How much each message's opening is like the user's messages in general."""
        shared = self._openings(rows) @ self.mean
        length = math.sqrt(max(self._scaled(float(self.mean @ self.mean)), 0))
        return np.where(self.present[rows], self._scaled(shared) / max(length, 0.1), 0)

    def likeness(self, rows: Array, others: Array) -> Array:
        """Each row's cosine with each of the others, without what all of the user's messages share."""
        vectors = (self._openings(rows) - self.mean) * self.present[rows, None]
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        cosines: Array = vectors @ vectors[others].T
        return cosines

    def _openings(self, rows: Array) -> Array:
        return self._space.at(self._index.first_vector.values[rows])


class ToldMatch:
    """What each message tells, and how near that is to what the query is about, if the extractor has read it."""

    def __init__(self, index: Index, tellings: Tellings, about: bytes) -> None:
        sequences, space = index.sequence.values, tellings.space
        tellings.reach(int(sequences[-1]))
        # Until something is erased, rows are sequences.
        own = slice(len(sequences)) if sequences[-1] == len(index) else sequences
        self.traits, self.importance = tellings.traits.values[own], tellings.importance.values[own]
        self.cosines: Array | None = None
        if space is not None and len(about) == space.dimensions:
            (products,) = space.products(unit_rows([about])[0])
            best = _best_by_row(space.rows.values, products, len(tellings.traits.values))
            best[0] = 0
            self.cosines = np.maximum(best[sequences], 0)


def _best_by_row(rows: Array, values: Array, last: int) -> Array:
    best = np.full(last + 1, -np.inf, np.float32)
    raise_at(best, rows, values)
    return best


class DateMatch:
    def __init__(self, index: Index, query: Query) -> None:
        times = index.time.values
        self.within: Array = np.zeros(len(times), bool)
        self.near: Array = np.zeros(len(times), np.float32)
        self.mentions: Array = np.zeros(len(times), bool)
        for span in query.said_in:
            start, end = microseconds(span.start), microseconds(span.end)
            # People tell of an event in the days after it, more than before. "Two months ago" is only a rough time.
            vagueness = _VAGUENESS.get(span.precision, 0) if "ago" in span.text else 0
            before, after = (2 + vagueness) * _DAY, (7 + vagueness) * _DAY
            within = (times >= start) & (times < end)
            self.within |= within
            self.near[within] = 1
            rows = ((times > start - _FADES * before) & (times < end + _FADES * after) & ~within).nonzero()[0]
            distance = np.maximum((start - times[rows]) / before, (times[rows] - end + 1) / after)
            self.near[rows] = np.maximum(self.near[rows], np.exp(-distance))
        rows, starts, ends = index.mentions.values.T
        for span in query.spans:
            start, end = hours(span.start), hours(span.end)
            precise = ends - starts <= max(8 * 24, end - start + 24)
            self.mentions[rows[(starts < max(end, start + 1)) & (np.maximum(ends, starts + 1) > start) & precise]] = (
                True
            )
