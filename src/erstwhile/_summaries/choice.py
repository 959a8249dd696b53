"""Choosing the points that a summary has room for: those that tell most, from all over what it covers."""

from collections.abc import Sequence
from datetime import datetime
from heapq import nlargest
from itertools import groupby

from erstwhile._summaries.points import Point, joined
from erstwhile._text.words import terms

_SHORTEST_CLIP = 20
_USUAL_LINE = 100
# What a point loses beside a chosen one, and for having the same words as one. Weights run from 0 to 1.
_CROWDED = 0.4
_REPEATED = 0.8
STRETCHES = 100
_FILLER = 0.2


def most_important(points: Sequence[Point], max_chars: int, now: datetime) -> list[Point]:
    """Those that fit, in order of time. An LLM's points go by their weight alone."""
    ordered = sorted(points, key=lambda point: (point.day, point.place))
    places = [point.place for point in ordered if point.place] or [0]
    first, extent = min(places), max(places) - min(places) + 1
    lines = max(max_chars // _USUAL_LINE, 1)
    worth = {n: ordered[n].weight for n in _shortlist(ordered, first, extent, per_stretch(max_chars))}
    words = {n: set(terms(ordered[n].text)) for n in worth if ordered[n].place}
    chosen: list[int] = []
    said: set[tuple[str, str]] = set()
    used = 0
    # Where much is left out, the last of the room is better empty than spent on "Thanks!".
    least = min(_FILLER, max(worth.values()) / 2) if len(joined(ordered, now)) > max_chars else 0.0
    while worth:
        best = max(worth, key=lambda n: (worth[n], n))
        point = ordered[best]
        del worth[best]
        is_filler = point.place and point.weight < least and chosen
        if (point.who, point.text.lower()) in said or is_filler:
            continue
        trial = sorted([*chosen, best])
        if (length := len(joined([ordered[n] for n in trial], now))) > max_chars:
            continue
        chosen, used = trial, length
        said.add((point.who, point.text.lower()))
        worth = {n: value for n, value in worth.items() if used + len(ordered[n].text) < max_chars}
        for n in worth.keys() & words.keys() if point.place else ():
            nearness = max(0.0, 1 - abs(ordered[n].place - point.place) * lines / extent)
            shared = len(words[n] & words[best]) / (min(len(words[n]), len(words[best])) or 1)
            worth[n] -= _CROWDED * nearness + _REPEATED * shared**2
    return [ordered[n] for n in chosen]


def per_stretch(max_chars: int) -> int:
    """How many points of each stretch of a long history are worth a look."""
    return 2 + max_chars // _USUAL_LINE // 20


def _shortlist(ordered: Sequence[Point], first: int, extent: int, each: int) -> list[int]:
    """The best few of each stretch, which bounds the work for a person with very many conversations."""
    if len(ordered) <= each * STRETCHES:
        return list(range(len(ordered)))

    def stretch(n: int) -> int:
        return (ordered[n].place - first) * STRETCHES // extent if ordered[n].place else -1

    groups = groupby(sorted(range(len(ordered)), key=stretch), key=stretch)
    return [
        n
        for number, group in groups
        for n in nlargest(each * (STRETCHES if number < 0 else 1), group, key=lambda n: (ordered[n].weight, n))
    ]


def render(points: Sequence[Point], max_chars: int, now: datetime) -> str:
    """Never longer than `max_chars`."""
    if fitting := most_important(points, max_chars, now):
        return joined(fitting, now)
    if not points or max_chars < _SHORTEST_CLIP:
        return ""
    return joined([max(points, key=lambda point: point.weight)], now)[: max_chars - 1] + "…"
