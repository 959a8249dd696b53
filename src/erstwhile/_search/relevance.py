"""Whether memory holds anything on a query at all, on a scale that is the same for every query."""

import numpy as np

from erstwhile._search.arrays import Array
from erstwhile._search.signals import Evidence


def relevance(evidence: Evidence, rows: Array) -> float:
    """From 0 to 1, for the best of these rows. Unlike the ranking, it does not compare them with other messages."""
    words, meaning = evidence.words, evidence.meaning
    covered = words.emphases @ (words.counts[:, rows] > 0) / max(words.emphases.sum() + words.absent_emphasis, 1e-6)
    doubt = 1 - 0.8 * covered
    if meaning:
        cosine = meaning.cosines(rows)
        doubt = doubt * (1 - ((cosine - 0.15) / 0.6).clip(0, 1))
    if evidence.dates:
        doubt = doubt * (1 - 0.4 * (evidence.dates.within[rows] | evidence.dates.mentions[rows]))
    return float(np.clip(1 - doubt.min(), 0.01, 1))
