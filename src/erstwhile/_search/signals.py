"""The signals that rank a shortlist of messages. The score is their sum, each times its weight."""

import math
from dataclasses import dataclass

import numpy as np

from erstwhile._search.arrays import Array, ranges
from erstwhile._search.cues import Cue
from erstwhile._search.index import Index
from erstwhile._search.matches import DateMatch, MeaningMatch, ToldMatch, WordMatch, bm25
from erstwhile._search.query import Query
from erstwhile._search.tellings import Trait

REACH = 5
"""How many turns on either side of a message are looked at."""

_PHRASE_TERMS = 500
_RIVALS = 3
_SHORTEST, _LONGEST = 4, 50
_BY_CUE = {
    "not said by a person": Cue.NOT_A_PERSON,
    "first person": Cue.FIRST_PERSON,
    "is a question": Cue.ENDS_IN_QUESTION,
    "is an instruction": Cue.INSTRUCTION,
}
_MARKS_OF_A_PERSONS_NEWS = ("not said by a person", "first person", "changes the subject", "length")
_BY_INTENT = {
    "time asked for": ("when", Cue.TIME),
    "amount asked for": ("amount", Cue.NUMBER),
    "name asked for": ("name", Cue.NAME),
    "liking asked for": ("liking", Cue.PREFERENCE),
    "assistant asked for": ("assistant", Cue.NOT_A_PERSON),
    "keywords, any role": ("keywords", Cue.NOT_A_PERSON),
    "preference for a request": ("advice", Cue.PREFERENCE),
    "constraint for a request": ("advice", Cue.CONSTRAINT),
    "diet for a meal": ("food", Cue.DIET),
}
_BY_TRAIT = {"tells an event": Trait.EVENT, "tells a preference": Trait.PREFERENCE, "tells a limit": Trait.LIMIT}
_BY_NEIGHBOURS = ("words within five turns", "meaning within five turns", "meaning of the question before")
# Signals that get a second weight for one kind of query.
_WEIGHED_APART = {
    "open": (
        "when open",
        (*_BY_TRAIT, "meaning", "meaning of what it tells", "rare words", "words in the sitting", "length"),
    ),
    "of a speaker": (
        "of a speaker",
        ("meaning", "meaning of what it tells", "rare words", *_BY_NEIGHBOURS),
    ),
    "remark": ("for a remark", ("words", "words in the sitting", "importance")),
    "foreign": ("abroad", ("meaning of what it tells", "rare words", "words covered")),
    "beyond the embedder": ("not understood", ("meaning", "meaning in the sitting")),
}
_FIRST_HITS = 3
_ROUNDING = 1e-3
"""Equal vectors give products that differ a little with their place in the array."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that is known of how the messages match one query."""

    index: Index
    query: Query
    words: WordMatch
    meaning: MeaningMatch | None
    told: ToldMatch
    dates: DateMatch | None


def scaled(values: Array) -> Array:
    """As a share of the greatest."""
    shares: Array = values / max(float(values.max()), 1e-6)
    return shares


def surroundings(index: Index, rows: Array) -> Array:
    """Line `REACH + n` holds the message n turns after each of the rows, or 0."""
    around = np.empty((2 * REACH + 1, len(rows)), np.intp)
    around[REACH] = rows
    for step in range(REACH):
        around[REACH - step - 1] = index.before.values[around[REACH - step]]
        around[REACH + step + 1] = index.after.values[around[REACH + step]]
    return around


def signals_of(evidence: Evidence, rows: Array) -> dict[str, Array]:
    """Each signal's value for each row. One that is zero for all may be left out."""
    around = surroundings(evidence.index, rows)
    intents = evidence.query.intents
    sought = _BY_CUE | {name: cue for name, (intent, cue) in _BY_INTENT.items() if intent in intents}
    bits = np.array(list(map(int, sought.values())), np.int32)
    signals = dict(zip(sought, (evidence.index.cues.values[rows] & bits[:, None]) != 0, strict=True))
    signals |= _standing_out(evidence, rows) | _speakers(evidence, rows) | _told(evidence, rows)
    if len(evidence.words.weights):
        signals |= _words(evidence, around)
    if evidence.meaning:
        signals |= _meaning(evidence, evidence.meaning, around)
    if dates := evidence.dates:
        signals |= {
            "said on the date": dates.within[rows],
            "said near the date": dates.near[rows],
            "mentions the date": dates.mentions[rows],
        }
    if evidence.meaning and "words" in signals:
        # Words and meaning mostly agree, and the same evidence must not count twice.
        signals["words and meaning overlap"] = signals["words"] * signals["meaning"].clip(0, 6) / 3
    unmatched = 1 - float(np.max(signals.pop("words covered, of all", 0)))
    if evidence.told.cosines is not None:
        # What a message is about counts most when no message has the query's words.
        for name in ("meaning of what it tells", "tells anything"):
            signals[f"{name}, where words fail"] = unmatched * signals[name]
    if "keywords" not in evidence.query.intents and "words" in signals:
        # The answer to a broad question ("what are her hobbies?") seldom shares its few words.
        breadth = 2 / (1 + (float(evidence.words.weights.sum()) / math.log(len(evidence.index) + 2)) ** 2)
        signals["words within five turns, for a broad query"] = signals["words within five turns"] * breadth
    for intent, (situation, names) in _WEIGHED_APART.items():
        if intent in intents and "keywords" not in intents:
            signals |= {f"{name}, {situation}": signals[name] for name in names if name in signals}
    if "assistant" in intents:
        return {name: values for name, values in signals.items() if name not in _MARKS_OF_A_PERSONS_NEWS}
    return signals


def _standing_out(evidence: Evidence, rows: Array) -> dict[str, Array]:
    index = evidence.index
    length, turn = index.length.values[rows], index.turn.values[rows]
    signals = {
        "opens a sitting": turn == 0,
        "early in a sitting": 2 / (2 + turn),
        "length": _size(length),
        "new words": np.log1p(np.minimum(index.new_terms.values[rows], 30)),
        "changes the subject": index.fresh_terms.values[rows] / (length + 3),
    }
    if evidence.query.intents.isdisjoint({"present", "keywords"}):
        signals["said early"] = (len(index) - rows) / (len(index) + 50)
    return signals


def _size(length: Array) -> Array:
    size: Array = np.log1p(np.minimum(np.maximum(length, _SHORTEST), _LONGEST))
    return size


def _told(evidence: Evidence, rows: Array) -> dict[str, Array]:
    told = evidence.told
    signals = {name: told.traits[rows] & int(trait) != 0 for name, trait in _BY_TRAIT.items()}
    if told.cosines is not None or not evidence.query.intents.isdisjoint({"open", "foreign"}):
        signals["importance"] = told.importance[rows]
        signals["tells anything"] = told.importance[rows] > 0
    if told.cosines is not None:
        cosines = told.cosines[rows]
        # Against the usual, so that a message with no statement is not put behind all that have one.
        usual = float(cosines.sum()) / max(int(np.count_nonzero(cosines)), 1)
        signals["meaning of what it tells"] = 5 * (cosines - usual) * (cosines > 0)
        signals["meaning of what it tells, best match"] = scaled(cosines) ** 4
    return signals


def _speakers(evidence: Evidence, rows: Array) -> dict[str, Array]:
    named = evidence.query.speakers
    if not named:
        return {}
    speaker = evidence.index.speaker.values[rows]
    return {
        "speaker named": among(speaker, named, evidence.index),
        "speaker named first": among(speaker, named[:1], evidence.index),
    }


def among(speaker: Array, named: tuple[tuple[int, ...], ...], index: Index) -> Array:
    is_named = np.zeros(len(index.speakers) + 1, bool)
    is_named[[bearer for bearers in named for bearer in bearers]] = True
    chosen: Array = is_named[speaker]
    return chosen


def _words(evidence: Evidence, around: Array) -> dict[str, Array]:
    index, words, rows = evidence.index, evidence.words, around[REACH]
    shares = words.weights / words.weights.sum()
    counts = words.counts.take(around, axis=1).astype(np.float32)
    lengths = index.length.values[around] / words.mean_length
    scores = words.scores[around]
    scores /= max(float(scores.max()), 1e-6)
    held = counts[:, REACH] > 0
    covered = shares @ held
    # Of the whole query, with its words that no message has.
    whole = words.weights / (words.weights.sum() + words.absent_emphasis * math.log(2 * len(index) + 2))
    lead = of_all = whole @ held
    if len(rows) > _RIVALS:
        lead = np.maximum(lead - np.partition(lead, -1 - _RIVALS)[-1 - _RIVALS], 0)

    def window(first: int, last: int) -> Array:
        turns = slice(REACH + first, REACH + last + 1)
        return scaled(shares @ bm25(counts[:, turns].sum(axis=1), lengths[turns].mean(axis=0)))

    cues = index.cues.values[around]
    voices = 2 * index.speaker.values[around] + (cues & Cue.NOT_A_PERSON)
    own = voices[REACH - 1 :: -1] == voices[REACH]
    other_turn = REACH - 1 - own.argmin(axis=0), np.arange(len(rows))
    replied_to = scores[other_turn] * ~own.all(axis=0)
    signals = {
        "any word": covered > 0,
        "phrases": _phrases(index, evidence.query, rows),
        "words": scores[REACH],
        "rare words": np.log1p(words.scores[rows]),
        "words covered": covered,
        "words covered, of all": of_all,
        "words that few others cover": 2 * lead**2,
        "words that no person said": 2 * (whole * words.never_from_people) @ held,
        "words covered by a long message": covered * _size(index.length.values[rows]),
        "words within two turns": window(-2, 2),
        "words within five turns": window(-REACH, REACH),
        "words covered with the turns before": shares @ counts[:, REACH - 2 : REACH + 1].any(axis=1),
        "words in the turn before": scores[REACH - 1],
        "words in the turn after": scores[REACH + 1],
        "words in the question before": replied_to * (cues[other_turn] & Cue.QUESTION != 0),
        "words in the sitting": scaled(words.sitting_scores[index.sitting.values[rows]]),
    }
    if "keywords" in evidence.query.intents:
        signals["keywords covered"] = covered
        signals["keywords, all of them"] = covered > 0.999
    if "present" in evidence.query.intents:
        signals["latest on the subject"] = _latest(rows, covered, cues[REACH])
    return signals


def _phrases(index: Index, query: Query, rows: Array) -> Array:
    """How many of the query's pairs of terms each message has, on a log scale."""
    if not query.pairs:
        return np.zeros(len(rows))
    starts = index.terms_end.values[rows - 1]
    counts = np.minimum(index.terms_end.values[rows] - starts, _PHRASE_TERMS)
    terms = index.term_order.values[ranges(starts, counts)].astype(np.uint32)
    owners = np.arange(len(rows)).repeat(counts)
    pairs = terms[:-1] << 16 | terms[1:]
    wanted = np.array(sorted((first & 0xFFFF) << 16 | second & 0xFFFF for first, second in query.pairs), np.uint32)
    places = np.minimum(wanted.searchsorted(pairs), len(wanted) - 1)
    found = ((wanted[places] == pairs) & (owners[:-1] == owners[1:])).nonzero()[0]
    has = np.zeros((len(rows), len(wanted)), bool)
    has[owners[found], places[found]] = True
    phrases: Array = np.log1p(has.sum(axis=1))
    return phrases


def _latest(rows: Array, covered: Array, cues: Array) -> Array:
    """Of the statements that match equally well, the last: it may replace the others."""
    told = covered * (cues & (Cue.NOT_A_PERSON | Cue.ENDS_IN_QUESTION) == 0)
    rivals = rows[(told > 0) & (told >= 0.9 * told.max())]
    return rows == rivals.max() if len(rivals) > 1 else np.zeros(len(rows))


def _meaning(evidence: Evidence, meaning: MeaningMatch, around: Array) -> dict[str, Array]:
    index, rows = evidence.index, around[REACH]
    meaning.sharpen(around)
    scores = meaning.scores[around]
    best = max(float(scores.max()), 1.0)
    asked = index.cues.values[around[REACH - 1]] & Cue.QUESTION != 0
    own, sitting = scores[REACH], meaning.sitting_scores[index.sitting.values[rows]]
    signals = _rivalry(evidence, meaning, rows, (own / best).clip(0)) if "present" in evidence.query.intents else {}
    if "open" in evidence.query.intents:
        signals["bearing"] = meaning.bearing[rows]
    return signals | {
        "meaning": own,
        "meaning, best match": own / best,
        "meaning of the turn after": scores[REACH + 1],
        "meaning of the question before": scores[REACH - 1] * asked,
        "meaning within five turns": scores.sum(axis=0) / (around > 0).sum(axis=0),
        "meaning in the sitting": sitting / best,
        "closest in its sitting": own >= sitting - _ROUNDING,
        "typical of the user": meaning.typicality(rows),
    }


def _rivalry(evidence: Evidence, meaning: MeaningMatch, rows: Array, match: Array) -> dict[str, Array]:
    """Of two statements that both answer a question about the present, the later may have replaced the earlier."""
    first = np.arange(min(_FIRST_HITS, len(rows)))
    answers = match * (evidence.index.cues.values[rows] & (Cue.NOT_A_PERSON | Cue.ENDS_IN_QUESTION) == 0)
    rivalry = 3 * meaning.likeness(rows, first).clip(0) * answers[:, None] ** 2 * answers[first]
    return {
        "later than a first hit like it": (rivalry * (rows[:, None] > rows[first])).max(axis=1),
        "earlier than a first hit like it": (rivalry * (rows[:, None] < rows[first])).max(axis=1),
    }
