"""Which of the passages that a reply drew on gave it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from erstwhile._context.quoting import one_line
from erstwhile._ops import read
from erstwhile._privacy.marks import QUOTED
from erstwhile._runtime import UserRuntime
from erstwhile._search.filters import Filters
from erstwhile._text.sentences import split_sentences
from erstwhile._text.words import terms
from erstwhile._types import Message

_READ_CHARS = 20_000
_OPENING_CHARS = 200
_ASKED_WEIGHT = 0.3
_MOST_RECENT = 200
_MOST_SHARED = 20


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A sentence of `message`. Unless the reply has `quoted` it, it is only the one that shares the most words."""

    text: str
    message: Message
    quoted: bool


def passage_of(user: UserRuntime, reply: Message, ids: Sequence[str], *, recent: int, shared: bool) -> Passage | None:
    """Its context held the messages with these `ids`, so many `recent` ones, and perhaps something `shared`."""
    quotes, found = bool(reply.metadata.get(QUOTED)), read.by_id(user, list(dict.fromkeys(ids)))
    earlier = read.messages(user, reply.conversation, newest_first=True, past=reply.sequence)
    before = list(islice(earlier, 1 + min(max(recent, 0), _MOST_RECENT)))
    sources = [message for id in dict.fromkeys(ids) if (message := found.get(id))]
    # An earlier reply only repeats what memory holds.
    sources += [] if quotes else [message for message in before[1:] if message.role != "assistant"]
    if shared and not quotes:
        # A reply keeps no pointers into spaces, so it is looked for in those that the user is in now.
        hits = read.search(user, reply.text[:_READ_CHARS], _MOST_SHARED, None, Filters(), None)
        sources += [hit.message for hit in hits if hit.message.space and hit.message.stored_at <= reply.stored_at]
    passage = passage_behind(reply.text, before[0].text if before else "", sources, quotes=quotes)
    # With no LLM, a reply rests only on what it quotes.
    return None if quotes and passage and not passage.quoted else passage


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
