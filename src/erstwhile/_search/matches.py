"""How well every message matches a query by words, by meaning and by date. Each array has a value for each row."""

import math

import numpy as np

from erstwhile._models.embed_calibration import Calibration
from erstwhile._search.arrays import Array
from erstwhile._search.cues import Cue
from erstwhile._search.entry import hours, microseconds
from erstwhile._search.index import Index
from erstwhile._search.query import Query
from erstwhile._search.space import Space
from erstwhile._search.vectors import MAX_CHUNKS

_MAX_TERMS = 32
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
        self.counts: Array = np.zeros((len(present), size + 1), np.uint8)
        self.scores: Array = np.zeros(size + 1, np.float32)
        self.sitting_scores: Array = np.zeros(sittings + 1, np.float32)
        sitting_length = index.sitting_length.values * np.float32(sittings / max(index.total_length, 1))
        for place, (weight, emphasis, found_rows, counts) in enumerate(present):
            rows = found_rows.astype(np.intp)
            self.counts[place][rows] = counts
            self.scores[rows] += weight * bm25(counts, index.length.values[rows] / self.mean_length)
            by_sitting = np.bincount(index.sitting.values[rows], counts, sittings + 1)
            rarity = _rarity(int(np.count_nonzero(by_sitting)), sittings)
            self.sitting_scores += emphasis * rarity * bm25(by_sitting, sitting_length)

    def looked_up(self, rows: Array) -> Array | None:
        """Which rows have all of a bare list of keywords, or a code that the query names. None for other queries."""
        if self._keywords and len(self.weights) and not self.absent_emphasis:
            has_all: Array = np.logical_and.reduce(self.counts.take(rows, axis=1) > 0)
            return has_all
        return np.isin(rows, np.concatenate(self._with_code)) if self._with_code else None


class MeaningMatch:
    """Similarity to the query beyond what all of the user's messages share, in standard deviations."""

    def __init__(self, index: Index, space: Space, vector: Array, calibration: Calibration) -> None:
        self._index, self._space, self._scaled = index, space, calibration.scaled
        self.mean = space.mean(_DOUBT, calibration.centre)
        direction = vector - self.mean
        self._deviations = deviations = space.products(direction)
        centre = float(self.mean @ direction)
        deviations -= np.float32(centre)
        typical = _TYPICAL_SPREAD / calibration.gain
        spread = math.sqrt((float(np.square(deviations).sum()) + _DOUBT * typical**2) / (len(space) + _DOUBT))
        deviations /= np.float32(spread)
        self.scores: Array = np.full(len(index) + 1, -np.inf, np.float32)
        np.maximum.at(self.scores, space.rows.values, deviations)
        self.present = self.scores > -np.inf
        self.scores[~self.present] = 0
        self._centre, self._spread = centre, spread
        self.sitting_scores: Array = np.zeros(len(index.sitting_length.values), np.float32)
        np.maximum.at(self.sitting_scores, index.sitting.values, self.scores)

    def closest_chunk(self, row: int) -> int | None:
        """Which of the message's vectors is closest to the query, if it has several."""
        first, rows = int(self._index.first_vector.values[row]), self._space.rows.values
        if first + 1 >= len(rows) or rows[first + 1] != row or rows[first] != row:
            return None
        its = slice(first, first + MAX_CHUNKS)
        return int(np.where(rows[its] == row, self._deviations[its], -np.inf).argmax())

    def cosines(self, rows: Array) -> Array:
        """About the calibrated cosine with the query, which does not depend on the user's other messages."""
        shared = self._space.products_at(self._index.first_vector.values[rows], self.mean)
        cosines: Array = self._scaled(self.scores[rows] * self._spread + self._centre + shared) * self.present[rows]
        return cosines

    def typicality(self, rows: Array) -> Array:
        """How much each message's opening is like the user's messages in general."""
        shared = self._space.products_at(self._index.first_vector.values[rows], self.mean)
        length = math.sqrt(max(self._scaled(float(self.mean @ self.mean)), 0))
        return np.where(self.present[rows], self._scaled(shared) / max(length, 0.1), 0)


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
            rows = ((times > start - _FADES * before) & (times < end + _FADES * after)).nonzero()[0]
            distance = np.maximum((start - times[rows]) / before, (times[rows] - end + 1) / after)
            self.within[rows[distance <= 0]] = True
            self.near[rows] = np.maximum(self.near[rows], np.exp(-np.maximum(distance, 0)))
        rows, starts, ends = index.mentions.values.T
        for span in query.spans:
            start, end = hours(span.start), hours(span.end)
            precise = ends - starts <= max(8 * 24, end - start + 24)
            self.mentions[rows[(starts < max(end, start + 1)) & (np.maximum(ends, starts + 1) > start) & precise]] = (
                True
            )
