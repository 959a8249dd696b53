"""Choosing the past messages that a context quotes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TypeAlias

from erstwhile._context.fact_lines import FactLines
from erstwhile._context.material import Excerpt, key_of
from erstwhile._context.packer import Packer
from erstwhile._context.quoting import shown_text
from erstwhile._context.sieve import Sieve
from erstwhile._facts.wording import Note
from erstwhile._journal.guides import Abridged
from erstwhile._privacy.marks import QUOTED
from erstwhile._search.arrays import Array
from erstwhile._search.cues import Cue
from erstwhile._search.excerpts import best_passages, best_stretches
from erstwhile._search.ranking import Ranked, rank
from erstwhile._search.relevance import log_odds_behind
from erstwhile._search.service import Probe, Searcher
from erstwhile._search.signals import Evidence
from erstwhile._types import Message

_TOKENS_PER_CANDIDATE = 30
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 20, 1000
# Below this score a message is a long shot. What a request depends on often shares no word with it, so the best of
# those get a little room, and the rest would be padding.
_LIKELY_SCORE = 0.15
_LONG_SHOT_TOKENS, _LONG_SHOT_SHARE = 400, 0.3
# A question about the past needs something that matches at all.
_LEAST_SCORE = 0.05
# Below this, what is recalled for a request is shown as an aside.
_PLAIN_SCORE = 0.5
# With fewer tokens than this, a date takes the room of another message. It is then kept for what plainly matches.
_TIGHT_TOKENS = 500
_DAYS_NAMED = 8
_LEADING = 3
_WHOLE_CHARS = 1000
_LEADING_PASSAGE_CHARS, _PASSAGE_CHARS = 600, 300
_SHORTEST_PASSAGE_CHARS = 80
_LINE_CHARS = 80
# Added for a topic in common, for a message that can be shown only in part, for being no more than a neighbour, and
# for an aside that tells no fact.
_TOPIC_LOG_ODDS = 2.5  # Whoever asks for it wants more than the lead of about 2 that telling a fact gives.
_PART_LOG_ODDS = -1.0
_NEIGHBOUR_LOG_ODDS = -2.5
_UNTOLD_LOG_ODDS = -1.0


@dataclass(frozen=True, slots=True)
class _Candidate:
    row: int
    score: float
    log_odds: float
    likely: bool
    aside: bool = False
    leading: bool = False
    beside: int | None = None
    """The row of the hit that this message is only there to make sense of."""
    closest_chunk: int | None = None


_Found: TypeAlias = list[tuple[Message, _Candidate]]


def recall(
    probe: Probe, sources: Sequence[FactLines], packer: Packer, *, now: datetime, sieve: Sieve, topic: str | None
) -> None:
    """Fill the packer with the messages that matter to the query. Those on `topic`, if one is given, are preferred.

    The best few come first whatever their size. The rest compete by how likely they are to matter for what they cost.
    A message that is out of date is taken only with what changed it.
    """
    # A long chat's own turns are often the closest, and must not crowd out what the prompt lacks.
    wanted = min(max(packer.left // _TOKENS_PER_CANDIDATE, _FEWEST_CANDIDATES) + len(packer.shown), _MOST_CANDIDATES)
    is_tight = packer.left < _TIGHT_TOKENS
    by_space = {facts.shelf.space: facts for facts in sources}
    rankings: list[_Found] = []
    for facts in sources:
        # What can't be among the best of all is not worth fetching.
        scores = sorted((candidate.score for ranking in rankings for _, candidate in ranking), reverse=True)
        beaten = scores[wanted - 1] if len(scores) >= wanted else 0.0
        choose = partial(_choose, wanted=wanted, least=sieve.filters.min_score, beaten=beaten, is_tight=is_tight)
        filters = sieve.for_the_index(None if facts.shelf.recalls else facts.shelf.conversation)
        some, notes = Searcher(facts.shelf.partition, probe).fetch(now, filters, choose, thorough=True, abridged=True)
        rankings.append(some if sieve.is_open else [pair for pair in some if sieve.passes(pair[0])])
        packer.material.notes += notes
    found = rankings[0] if len(rankings) == 1 else _on_one_scale(rankings, wanted)

    def screened(message: Message) -> Message | None:
        shelf = by_space[message.space].shelf
        return shelf.screen.message(message, home=shelf.conversation)

    def priority(item: tuple[Message, _Candidate]) -> tuple[bool, float]:
        message, candidate = item
        log_odds = candidate.log_odds + (_TOPIC_LOG_ODDS if topic and message.tags.get("topic") == topic else 0)
        if candidate.leading:
            return True, log_odds
        chars = len(message.text)
        if chars > _WHOLE_CHARS:
            chars, log_odds = _PASSAGE_CHARS, log_odds + _PART_LOG_ODDS
        return False, log_odds - math.log(chars + _LINE_CHARS)

    taken: set[tuple[str | None, int]] = set()
    outdated = {space: f.outdated([m.id for m, _ in found if m.space == space]) for space, f in by_space.items()}
    long_shots_until = packer.left - max(_LONG_SHOT_TOKENS, int(_LONG_SHOT_SHARE * packer.left))
    for message, candidate, repeats in _once_each(sorted(found, key=priority, reverse=True)):
        space, key = message.space, key_of(message)
        is_wanted = candidate.beside is None or (space, candidate.beside) in taken
        is_wanted = is_wanted and not message.metadata.get(QUOTED)
        if not is_wanted or packer.left <= 0 or not (candidate.likely or packer.left > long_shots_until):
            continue
        read = _with_what_matters(by_space[space], message, candidate, probe.query)
        if not (shown := read and screened(read)):
            continue
        # "Tomorrow" needs its day, and a reply its question.
        aside = candidate.aside and message.role == "user" and not message.dates
        again = () if aside else _said_again([other for other in repeats if screened(other)])
        for form in () if key in packer.shown else _forms(by_space[space], shown, candidate, probe.query, packer.left):
            excerpt = by_space[space].noted(form._replace(aside=aside), outdated[space].get(message.id, ()))
            if packer.take(excerpt._replace(notes=excerpt.notes + again)):
                break
        if key in packer.shown:
            taken.add((space, candidate.row))


def _with_what_matters(facts: FactLines, message: Message, candidate: _Candidate, query: str) -> Message | None:
    """Of a very large message, only the opening has been read so far."""
    if not isinstance(message, Abridged):
        return message
    return facts.shelf.partition.with_stretches(message, best_stretches(message.guide, query, candidate.closest_chunk))


def _on_one_scale(rankings: Sequence[_Found], wanted: int) -> _Found:
    """Each ranking's log odds are against its own best hit, however poor. Scores say how those compare."""
    tops = [max((candidate.score for _, candidate in ranking), default=0.0) for ranking in rankings]
    moved = [
        (message, replace(candidate, log_odds=candidate.log_odds + log_odds_behind(top, max(tops))))
        for ranking, top in zip(rankings, tops, strict=True)
        for message, candidate in ranking
    ]
    moved.sort(key=lambda pair: -pair[1].score)
    hits = [pair for pair in moved if pair[1].beside is None][:wanted]
    led = [(m, replace(c, leading=False) if c.leading and n >= _LEADING else c) for n, (m, c) in enumerate(hits)]
    return led + [pair for pair in moved if pair[1].beside is not None]


def _once_each(found: _Found) -> Iterator[tuple[Message, _Candidate, list[Message]]]:
    """Of the hits in which someone says the same, the last stands for the others, in the place of the best."""
    alike: defaultdict[object, list[tuple[Message, _Candidate]]] = defaultdict(list)
    for message, candidate in found:
        text = message.text
        # "Yes" and "yesterday" mean something else each time.
        stands_alone = candidate.beside is None and len(text) <= _WHOLE_CHARS and text.count(" ") > 1
        is_fixed = stands_alone and not message.dates and not message.tool_calls
        key = (message.role, message.speaker, " ".join(text.casefold().split())) if is_fixed else message.id
        alike[message.space, message.author, key].append((message, candidate))
    for group in alike.values():
        *earlier, last = sorted((m for m, _ in group), key=lambda m: (m.at or m.stored_at, m.sequence))
        yield last, group[0][1], earlier


def _said_again(earlier: list[Message]) -> tuple[Note, ...]:
    if not earlier:
        return ()
    days = list(dict.fromkeys(message.at.date().isoformat() for message in earlier if message.at))
    named = f": {', '.join(days)}" if 0 < len(days) <= _DAYS_NAMED else ""
    return (Note(f"said {'once' if len(earlier) == 1 else f'{len(earlier)} times'} before{named}"),)


def _choose(
    evidence: Evidence, allowed: Array | None, *, wanted: int, least: float | None, beaten: float, is_tight: bool
) -> list[tuple[int, _Candidate]]:
    """The best hits, and for the leading ones the question that they answer, or the answer that they got."""
    index, meaning = evidence.index, evidence.meaning
    is_request = not evidence.query.intents.isdisjoint({"open", "foreign"})
    floor = 0 if is_request else _LIKELY_SCORE if "keywords" in evidence.query.intents else _LEAST_SCORE

    def score(hit: Ranked) -> float:
        # For a request, much is ranked high for its importance alone.
        return hit.own_score if is_request else hit.score

    floor = floor if least is None else least
    hits = [hit for hit in rank(evidence, allowed, wanted) if score(hit) >= floor and hit.score >= beaten]
    is_undated = is_request or (is_tight and "when" not in evidence.query.intents and not evidence.query.spans)
    chosen = {}
    for place, hit in enumerate(hits):
        aside = is_undated and score(hit) < _PLAIN_SCORE
        chosen[hit.row] = _Candidate(
            hit.row,
            hit.score,
            hit.log_odds + (_UNTOLD_LOG_ODDS if aside and not evidence.told.importance[hit.row] else 0),
            likely=least is not None or score(hit) >= _LIKELY_SCORE,
            aside=aside,
            leading=place < _LEADING,
            closest_chunk=meaning.closest_chunk(hit.row) if meaning else None,
        )
    cues = index.cues.values
    for hit in (hit for hit in hits[:_LEADING] if hit.score >= hits[0].score / 2):
        before, after = int(index.before.values[hit.row]), int(index.after.values[hit.row])
        answers = cues[before] & Cue.QUESTION or cues[hit.row] & Cue.NOT_A_PERSON
        answered = cues[hit.row] & Cue.QUESTION or cues[after] & Cue.NOT_A_PERSON
        for row, closely in () if chosen[hit.row].aside else ((before, answers), (after, answered)):
            log_odds = hit.log_odds + _NEIGHBOUR_LOG_ODDS * (1 if closely else 2)
            if row and (row not in chosen or (not chosen[row].leading and chosen[row].log_odds < log_odds)):
                its_score, beside = (chosen[row].score, None) if row in chosen else (0.0, hit.row)
                chosen[row] = _Candidate(row, its_score, log_odds, chosen[hit.row].likely, beside=beside)
    return list(chosen.items())


def _forms(facts: FactLines, message: Message, candidate: _Candidate, query: str, room: int) -> Iterator[Excerpt]:
    """The message whole if it is short, and then ever less of the passages that matter."""
    text = shown_text(message)
    if len(text) <= _WHOLE_CHARS:
        yield Excerpt(message, text)
    chars = _LEADING_PASSAGE_CHARS if candidate.leading else _PASSAGE_CHARS
    if not candidate.leading and (len(text) <= _WHOLE_CHARS or room < chars // 3):
        return
    chars = min(chars, 3 * room)
    while chars >= _SHORTEST_PASSAGE_CHARS:
        yield Excerpt(
            message, best_passages(message, text, query, chars, candidate.closest_chunk, facts.shelf.partition)
        )
        chars = chars // 2 if candidate.leading else 0
