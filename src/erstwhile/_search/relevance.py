"""A hit's score: how much it has to do with the query, on a scale that is the same for every query.

The ranking only compares a user's messages with each other, so its best hit may be about something else entirely.
"""

import math

import numpy as np

from erstwhile._search.arrays import Array
from erstwhile._search.cues import Cue
from erstwhile._search.signals import Evidence

# The calibrated cosines at which texts are unrelated and plainly related.
_UNRELATED, _RELATED = 0.12, 0.67
# The same for the extractor's vectors.
_OTHER_MATTER, _SAME_MATTER = 0.4, 1.0
_ALL_WORDS = 0.8
_RIGHT_DATE = 0.4
_STANDING_RULE = 0.45
_ANSWER_SHARE = 0.6
# Log odds behind the best hit at which a message's relevance counts 1/e.
_FALL = 10.0


def scores_of(evidence: Evidence, rows: Array, log_odds: Array) -> tuple[Array, Array]:
    """From 0 to 1, for rows in ranked order: scores that fall as the ranking does, and what each has by itself."""
    index = evidence.index
    before = index.before.values[rows]
    own, asked = _matching(evidence, np.concatenate([rows, before])).reshape(2, -1)
    relevance = np.maximum(own, _ANSWER_SHARE * asked * (index.cues.values[before] & int(Cue.QUESTION) != 0))
    doubt = 1 - np.maximum(relevance, 0.01)
    if dates := evidence.dates:
        doubt *= 1 - _RIGHT_DATE * (dates.within[rows] | dates.mentions[rows])
    if "food" in evidence.query.intents:
        doubt *= 1 - _STANDING_RULE * (index.cues.values[rows] & int(Cue.DIET) != 0)
    if "advice" in evidence.query.intents:
        doubt *= 1 - _STANDING_RULE / 3 * (index.cues.values[rows] & (Cue.INSTRUCTION | Cue.CONSTRAINT) != 0)
    behind = np.exp(log_odds.astype(np.float64) / (2 * _FALL))
    # A hit is at least as relevant as any that it outranks.
    scores: Array = np.maximum.accumulate(((1 - doubt) * behind)[::-1])[::-1] * behind
    return scores, (1 - doubt) * behind**2


def log_odds_behind(score: float, best: float) -> float:
    """How far one ranking's best hit is behind another's. Within a ranking, scores fall at this same rate."""
    return _FALL * math.log(max(score, 1e-6) / max(best, 1e-6))


def _matching(evidence: Evidence, rows: Array) -> Array:
    words = evidence.words
    asked_for = max(float(words.emphases.sum()) + words.absent_emphasis, 1e-6)
    covered = words.emphases @ (words.counts.take(rows, axis=1) > 0) / asked_for
    doubt: Array = 1 - _ALL_WORDS * covered * np.sqrt(covered)
    told = evidence.told.cosines
    # To a model that knows only English, all that is written in another language looks alike.
    if evidence.meaning and (told is None or "beyond the embedder" not in evidence.query.intents):
        doubt *= ((_RELATED - evidence.meaning.cosines(rows)) / (_RELATED - _UNRELATED)).clip(0, 1)
    if told is not None:
        doubt *= ((_SAME_MATTER - told[rows]) / (_SAME_MATTER - _OTHER_MATTER)).clip(0, 1)
    return 1 - doubt
