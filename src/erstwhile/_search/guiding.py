"""Making the guide to a very large message, so that a context need only read what bears on its query."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from struct import iter_unpack

from erstwhile._journal.encoding import to_bytes
from erstwhile._journal.guides import GAP, STRETCH_CHARS, Guide
from erstwhile._ports import MAX_VALUE_BYTES
from erstwhile._privacy.abridged import needed_whole
from erstwhile._privacy.secrets import texts_of
from erstwhile._search.entry import Lexicon
from erstwhile._search.vectors import passages_of
from erstwhile._text.words import words
from erstwhile._types import Message

# No character takes more as JSON.
_MOST_BYTES_PER_CHAR = 6
_LONGEST_WORD = 100


def guide_to(message: Message, *, may_hold_secret: bool = True) -> Guide | None:
    """None if it fits in a row, or would not without its long texts."""
    content = message.content
    texts = [content] if isinstance(content, str) else texts_of(replace(message, tool_calls=None))
    if sum(map(len, texts)) * _MOST_BYTES_PER_CHAR <= MAX_VALUE_BYTES:
        return None
    if len(stored := to_bytes(content)) <= MAX_VALUE_BYTES or any(GAP in text for text in texts):
        return None
    starts: list[int] = []
    stops: list[int] = []
    needed: list[int] = []
    terms, lexicon, at = [], Lexicon(), 0
    for text in texts:
        if len(text) <= STRETCH_CHARS or (found := stored.find(to_bytes(text), at)) < 0:
            continue
        at, whole = found + 1, needed_whole(text, may_hold_secret=may_hold_secret)
        for start, stop in _stretches(text):
            needed += [len(starts)] if any(first < stop and start < last for first, last in whole) else []
            starts.append(at)
            stops.append(at := at + len(to_bytes(text[start:stop])) - 2)
            distinct = set(iter_unpack("4s", lexicon.terms(words(text[start:stop]))))
            terms.append(b"".join(sorted(term for (term,) in distinct)))
    ends = list(accumulate(len(some) // 4 for some in terms))
    guide = Guide(starts, stops, needed, passages_of(message), ends, b"".join(terms))
    left = len(stored) + len(to_bytes(message.tool_calls)) - sum(stop - start for start, stop in guide.cuts(()))
    return guide if left <= MAX_VALUE_BYTES else None


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        stop = start + STRETCH_CHARS
        space = max(text.find(sign, stop, stop + _LONGEST_WORD) for sign in " \n")
        yield start, (start := max(space, stop))
