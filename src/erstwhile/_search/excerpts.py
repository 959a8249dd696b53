"""Finding the passages of a long message that matter to a query."""

import math
from collections import Counter

from erstwhile._search.query import weighted_terms
from erstwhile._search.vectors import passages_of
from erstwhile._text.passages import opening, pieces
from erstwhile._text.words import terms
from erstwhile._types import Message

_GAP = "…"
# What lying in the chunk that is closest in meaning is worth: less than a word that few passages have.
_MEANING_WORTH = 0.8
_NEIGHBOUR_SHARE = 0.35
_ENDING_CHARS = 40
_SKIM_FROM_CHARS = 20_000


def best_passages(message: Message, text: str, query: str, chars: int, closest_chunk: int | None) -> str:
    """About `chars` of `text`, in order, with a mark wherever something is left out."""
    passages, wanted = pieces(text), weighted_terms(query)
    if not passages:
        return ""
    own = _by_words(passages, wanted, skim=len(text) > _SKIM_FROM_CHARS)
    if closest_chunk is not None and len(chunks := passages_of(message)) > max(closest_chunk, 1):
        own = [
            worth + _MEANING_WORTH * (passage[-_ENDING_CHARS:] in chunks[closest_chunk])
            for worth, passage in zip(own, passages, strict=True)
        ]
    # A heading's detail follows it, so a passage gains more from the one before than from the one after.
    padded = [0.0, *own, 0.0]
    worth = [own[n] + _NEIGHBOUR_SHARE * (padded[n] + padded[n + 2] / 2) for n in range(len(own))]
    best, *others = sorted(range(len(passages)), key=lambda n: -worth[n])
    if len(passages[best]) > chars:
        return _around_a_term(passages[best], wanted, chars)
    chosen, left = [best], chars - len(passages[best])
    for n in others[:20]:
        if len(passages[n]) < left and (worth[n] > 0 or (not worth[best] and n - 1 in chosen)):
            chosen.append(n)
            left -= len(passages[n]) + 1
    parts = [passages[n] if n - 1 in chosen or not n else f"{_GAP} {passages[n]}" for n in sorted(chosen)]
    return " ".join(parts if max(chosen) == len(passages) - 1 else [*parts, _GAP])


def _by_words(passages: list[str], wanted: dict[str, float], *, skim: bool) -> list[float]:
    """A term that is all over the message says little about where to look."""
    beginnings = {term[:3] for term in wanted}

    def held(passage: str) -> set[str]:
        if skim and passage.isascii() and not any(map(passage.lower().__contains__, beginnings)):
            return set()
        return wanted.keys() & terms(passage)

    found = [held(passage) for passage in passages]
    spread = Counter(term for some in found for term in some)
    return [sum(wanted[term] / math.sqrt(spread[term]) for term in some) for some in found]


def _around_a_term(passage: str, wanted: dict[str, float], chars: int) -> str:
    lower = passage.lower()
    place = next((lower.find(term) for term in sorted(wanted, key=len, reverse=True) if term in lower), 0)
    start = max(0, min(place - chars // 3, len(passage) - chars))
    if start and (space := passage.find(" ", start, place)) >= 0:
        start = space + 1
    return f"{_GAP} {opening(passage[start:], chars)} {_GAP}"
