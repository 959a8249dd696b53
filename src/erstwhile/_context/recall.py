"""Choosing the past messages that a context quotes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from erstwhile._context.material import Excerpt, Line
from erstwhile._context.packer import Packer
from erstwhile._context.quoting import shown_text
from erstwhile._journal.partition import Partition
from erstwhile._ports import Embedder
from erstwhile._privacy.marks import QUOTED
from erstwhile._search.arrays import Array
from erstwhile._search.cues import Cue
from erstwhile._search.excerpts import best_passages
from erstwhile._search.filters import Filters
from erstwhile._search.ranking import rank
from erstwhile._search.service import fetch
from erstwhile._search.signals import Evidence
from erstwhile._types import Message

_TOKENS_PER_CANDIDATE = 30
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 20, 1000
# Below this, a message is plainly about something else, and would only be padding.
_LEAST_SCORE = 0.05
_LEADING = 3
_WHOLE_CHARS = 1000
_LEADING_PASSAGE_CHARS, _PASSAGE_CHARS = 600, 300
_SHORTEST_PASSAGE_CHARS = 80
_LINE_CHARS = 60
# Added for a topic in common, for a message that can be shown only in part, and for being no more than a neighbour.
_TOPIC_LOG_ODDS = 1.0
_PART_LOG_ODDS = -1.0
_NEIGHBOUR_LOG_ODDS = -2.5


@dataclass(frozen=True, slots=True)
class _Candidate:
    row: int
    log_odds: float
    leading: bool = False
    beside: int | None = None
    """The row of the hit that this message is only there to make sense of."""
    closest_chunk: int | None = None


def recall(
    partition: Partition,
    embedder: Embedder | None,
    query: str,
    packer: Packer,
    *,
    now: datetime,
    filters: Filters,
    topic: str | None,
    corrections: Callable[[list[str]], Mapping[str, list[Line]]],
    screened: Callable[[Message], Message | None],
) -> None:
    """Fill the packer with the messages that matter to `query`. Those on `topic`, if one is given, are preferred.

    The best few come first whatever their size. The rest compete by how likely they are to matter for what they cost.
    A message that is out of date brings its `corrections` with it. Each is shown as `screened` gives it.
    """
    wanted = min(max(packer.left // _TOKENS_PER_CANDIDATE, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
    least = _LEAST_SCORE if filters.min_score is None else filters.min_score
    found, notes = fetch(
        partition, embedder, query, now, filters, lambda evidence, allowed: _choose(evidence, allowed, wanted, least)
    )
    packer.material.notes += notes

    def priority(item: tuple[Message, _Candidate]) -> tuple[bool, float]:
        message, candidate = item
        log_odds = candidate.log_odds + (_TOPIC_LOG_ODDS if topic and message.tags.get("topic") == topic else 0)
        if candidate.leading:
            return True, log_odds
        chars = len(message.text)
        if chars > _WHOLE_CHARS:
            chars, log_odds = _PASSAGE_CHARS, log_odds + _PART_LOG_ODDS
        return False, log_odds - math.log(chars + _LINE_CHARS)

    taken, correcting = set(), corrections([message.id for message, _ in found])
    for message, candidate in sorted(found, key=priority, reverse=True):
        wanted_here = candidate.beside is None or candidate.beside in taken
        is_worth_screening = wanted_here and packer.left > 0 and not message.metadata.get(QUOTED)
        if is_worth_screening and (shown := screened(message)) and _take(packer, shown, candidate, query):
            taken.add(candidate.row)
            for line in correcting.get(message.id, ()):
                packer.take_line("facts", line)


def _choose(evidence: Evidence, allowed: Array | None, wanted: int, least: float) -> list[tuple[int, _Candidate]]:
    """The best hits, and for the leading ones the question that they answer, or the answer that they got."""
    index, meaning = evidence.index, evidence.meaning
    hits = [hit for hit in rank(evidence, allowed, wanted) if hit.score >= least]
    chosen = {
        hit.row: _Candidate(
            hit.row,
            hit.log_odds,
            leading=place < _LEADING,
            closest_chunk=meaning.closest_chunk(hit.row) if meaning else None,
        )
        for place, hit in enumerate(hits)
    }
    cues = index.cues.values
    for hit in (hit for hit in hits[:_LEADING] if hit.score >= hits[0].score / 2):
        before, after = int(index.before.values[hit.row]), int(index.after.values[hit.row])
        answers = cues[before] & Cue.QUESTION or cues[hit.row] & Cue.NOT_A_PERSON
        answered = cues[hit.row] & Cue.QUESTION or cues[after] & Cue.NOT_A_PERSON
        for row, closely in ((before, answers), (after, answered)):
            log_odds = hit.log_odds + _NEIGHBOUR_LOG_ODDS * (1 if closely else 2)
            if row and (row not in chosen or (not chosen[row].leading and chosen[row].log_odds < log_odds)):
                chosen[row] = _Candidate(row, log_odds, beside=None if row in chosen else hit.row)
    return list(chosen.items())


def _take(packer: Packer, message: Message, candidate: _Candidate, query: str) -> bool:
    """Show the message whole if it is short, or else the passages of it that matter."""
    if message.id in packer.shown:
        return True
    text = shown_text(message)
    if len(text) <= _WHOLE_CHARS and packer.take(Excerpt(message, text)):
        return True
    chars = _LEADING_PASSAGE_CHARS if candidate.leading else _PASSAGE_CHARS
    if not candidate.leading and (len(text) <= _WHOLE_CHARS or packer.left < chars // 3):
        return False
    chars = min(chars, 3 * packer.left)
    while chars >= _SHORTEST_PASSAGE_CHARS:
        if packer.take(Excerpt(message, best_passages(message, text, query, chars, candidate.closest_chunk))):
            return True
        chars = chars // 2 if candidate.leading else 0
    return False
