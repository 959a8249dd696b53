"""Ranking in two steps: a quick score over every message draws up a shortlist, and all the signals order it."""

from dataclasses import dataclass, replace

import numpy as np

from erstwhile._models.embed_calibration import UNCHANGED, Calibration
from erstwhile._models.embed_onnx import DEFAULT_FINGERPRINT
from erstwhile._search.arrays import Array, blocks, highest
from erstwhile._search.bearing import turned
from erstwhile._search.cues import Cue
from erstwhile._search.families import FAMILIES, family_place
from erstwhile._search.index import Index
from erstwhile._search.matches import DateMatch, MeaningMatch, ToldMatch, WordMatch
from erstwhile._search.query import Query
from erstwhile._search.relevance import scores_of
from erstwhile._search.signals import Evidence, among, scaled, signals_of
from erstwhile._search.weights import WEIGHTS

SHORTLIST = 128
_BEST_BY_WORDS = 12
_LINKING_COSINE = 0.3
# Rules, not fitted weights. Someone who types an order number wants the message that holds it, whatever its kind, and
# someone who asks "what did you recommend?" wants the reply before their own request.
_WEIGHTS = WEIGHTS | {"keywords looked up": (4.0, 4.0), "the assistant's words asked for": (1.4, 1.6)}


@dataclass(frozen=True, slots=True)
class Ranked:
    row: int
    score: float
    own_score: float
    """Without what it gains by outranking a closer match."""
    log_odds: float
    """Against the best hit, of being what the query is after."""
    signals: dict[str, float]


def gather(
    index: Index,
    told: ToldMatch,
    query: Query,
    vector: Array | None,
    model: str | None,
    calibration: Calibration = UNCHANGED,
) -> Evidence:
    """`vector` is the query's, and `model` the fingerprint of the embedder that made it."""
    if "foreign" in query.intents and model == DEFAULT_FINGERPRINT:
        query = replace(query, intents=query.intents | {"beyond the embedder"})
    meaning = None
    if index.space and vector is not None:
        bearing = turned(vector, model) if "open" in query.intents else None
        meaning = MeaningMatch(index, index.space, vector, bearing, calibration)
    dates = DateMatch(index, query) if query.spans else None
    return Evidence(index, query, WordMatch(index, query), meaning, told, dates)


def rank(evidence: Evidence, allowed: Array | None, k: int, *, explain: bool = False) -> list[Ranked]:
    rows = shortlist(evidence, allowed, max(k, SHORTLIST))
    if not len(rows):
        return []
    signals = signals_of(evidence, rows)
    mode = 0 if evidence.meaning else 1
    if (looked_up := evidence.words.looked_up(rows)) is not None:
        signals["keywords looked up"] = looked_up
    if "you said" in evidence.query.intents:
        signals["the assistant's words asked for"] = signals.pop("assistant asked for")
    weights = np.array([_WEIGHTS[name][mode] for name in signals], np.float32)
    values = np.array(list(signals.values()), np.float32)
    totals = (weights[:, None] * values).sum(axis=0)
    order = np.lexsort((-rows, -totals))
    log_odds = totals[order] - totals[order[0]]
    scores, own_scores = scores_of(evidence, rows[order], log_odds)
    best = order[:k]
    explained = _explained(list(signals), weights[:, None] * values[:, best]) if explain else [{}] * len(best)
    columns = (column[:k].tolist() for column in (scores, own_scores, log_odds))
    return list(map(Ranked, rows[best].tolist(), *columns, explained))


def _explained(names: list[str], shares: Array) -> list[dict[str, float]]:
    """Each hit's shares by family. Signals of one family overlap, so their single weights would mislead."""
    members = np.zeros((len(FAMILIES), len(names)), np.float32)
    members[[family_place(name) for name in names], np.arange(len(names))] = 1
    return [
        {family: share for family, share in zip(FAMILIES, hit, strict=True) if share}
        for hit in (members @ shares).T.tolist()
    ]


def shortlist(evidence: Evidence, allowed: Array | None, size: int) -> Array:
    """The rows most worth ranking, best first. One that nothing links to the query is never among them."""
    index, query = evidence.index, evidence.query
    words = scaled(evidence.words.scores if allowed is None else evidence.words.scores * allowed)
    own = (6.0 if query.codes or "keywords" in query.intents else 2.5) * words
    if evidence.meaning:
        for part in blocks(len(own)):
            own[part] += 0.35 * (evidence.meaning.scores[part] + evidence.meaning.bearing[part])
    quick = _with_neighbours(own, index)
    del own  # In a very long history, each of these arrays takes megabytes.
    linked = (words if "keywords" in query.intents else quick) > 0
    if evidence.meaning:
        linked |= evidence.meaning.present | (words > 0)
    by_sitting = 1.5 * scaled(evidence.words.sitting_scores)
    for part in blocks(len(quick)):
        _add_standing(evidence, by_sitting, part, quick[part], linked[part])
    linked[0] = False
    if allowed is not None:
        linked &= allowed
    if np.count_nonzero(linked) <= size:
        rows = linked.nonzero()[0]
    else:
        # A name that only one long log holds counts for little here, and for much among all the signals.
        matching = np.multiply(words, np.float32(1e-3), out=words)
        matching += evidence.words.covered
        unlinked = ~linked
        matching[unlinked], quick[unlinked] = 0, -np.inf
        sure = highest(matching, _BEST_BY_WORDS)
        sure = sure[matching[sure] > 0]
        own_worth, quick[sure] = quick[sure], np.inf
        rows = highest(quick, size)
        quick[sure] = own_worth
    best_first: Array = rows[np.lexsort((-rows, -quick[rows]))]
    return best_first


def _add_standing(evidence: Evidence, by_sitting: Array, part: slice, quick: Array, linked: Array) -> None:
    """Add all that counts beside the messages' own match, for one block of rows."""
    index, query = evidence.index, evidence.query
    quick += by_sitting.take(index.sitting.values[part])
    quick += _expected(index.cues.values[part], query)
    quick += (3 if "open" in query.intents else 1) * evidence.told.importance[part]
    if (cosines := evidence.told.cosines) is not None:
        quick += (8 if "foreign" in query.intents else 3) * cosines[part]
        linked |= cosines[part] > _LINKING_COSINE
    if query.speakers:
        named = among(index.speaker.values[part], query.speakers, index)
        quick += np.float32(2) * named
        linked |= named
    if dates := evidence.dates:
        quick += 3 * dates.near[part] + np.float32(2) * dates.mentions[part]
        linked |= dates.within[part] | dates.mentions[part]
    if "food" in query.intents:
        linked |= (index.cues.values[part] & Cue.DIET) != 0


def _with_neighbours(own: Array, index: Index) -> Array:
    quick = np.empty_like(own)
    for part in blocks(len(own)):
        before = index.before.values[part].astype(np.intp)
        earlier = own.take(before) + own.take(index.before.values.take(before))
        quick[part] = 0.4 * earlier + own[part] + 0.2 * own.take(index.after.values[part])
    return quick


def _expected(cues: Array, query: Query) -> Array:
    """A rough worth of each message before its match is known."""
    worth: dict[int, float] = {Cue.FIRST_PERSON: 0.7, Cue.INSTRUCTION: 1.0}
    if query.intents.isdisjoint({"assistant", "keywords"}):
        worth[Cue.NOT_A_PERSON] = -1.5
    if "advice" in query.intents:
        worth[Cue.PREFERENCE | Cue.CONSTRAINT] = 1.5
    if "food" in query.intents:
        worth[Cue.DIET] = 4.0
    total = np.zeros(len(cues), np.float32)
    for bits, value in worth.items():
        total += np.float32(value) * ((cues & int(bits)) != 0)
    return total
