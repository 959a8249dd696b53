"""Which of the passages that a reply drew on gave it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from erstwhile._context.quoting import one_line
from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms
from erstwhile._types import Message

_READ_CHARS = 20_000
_OPENING_CHARS = 200
_ASKED_WEIGHT = 0.3


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A sentence of `message`. Unless the reply has `quoted` it, it is only the one that shares the most words."""

    text: str
    message: Message
    quoted: bool


def passage_behind(reply: str, question: str, sources: Sequence[Message], *, quotes: bool) -> Passage | None:
    sentences = [(text, source) for source in sources for text in split_sentences(source.text[:_READ_CHARS])]
    if quotes:
        places = [_place(text, reply) for text, _ in sentences]
        if found := [(place, number) for number, place in enumerate(places) if place >= 0]:
            text, source = sentences[min(found)[1]]
            return Passage(text=text, message=source, quoted=True)
    said, asked = set(terms(reply[:_READ_CHARS])), set(terms(question[:_READ_CHARS]))
    shared = [said.intersection(terms(text)) for text, _ in sentences]
    spread = Counter(term for words in shared for term in words)

    def weight(term: str) -> float:
        return math.log(1 + len(sentences) / spread[term]) * (_ASKED_WEIGHT if term in asked else 1)

    # A reply repeats its question, so a passage must share something that the question lacks.
    scored = [(math.fsum(map(weight, words)), -number) for number, words in enumerate(shared) if words - asked]
    if not scored:
        return None
    text, source = sentences[-max(scored)[1]]
    return Passage(text=text, message=source, quoted=False)


def _place(sentence: str, reply: str) -> int:
    """Where a quotation begins with it."""
    return reply.find(f'"{one_line(sentence)[:_OPENING_CHARS]}')
