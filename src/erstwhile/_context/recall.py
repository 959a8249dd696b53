"""Choosing the past messages that a context quotes."""

from datetime import datetime

from erstwhile._context.material import Excerpt
from erstwhile._context.quoting import shown_text
from erstwhile._context.room import Room
from erstwhile._journal.partition import Partition
from erstwhile._ports import Embedder
from erstwhile._search.filters import Filters
from erstwhile._search.passages import pieces
from erstwhile._search.service import search
from erstwhile._text.words import terms
from erstwhile._types import Message

_CANDIDATES = 60
_WHOLE_CHARS = 1000
_HITS_WITH_NEIGHBOURS = 3


def recall(
    partition: Partition,
    embedder: Embedder | None,
    query: str,
    room: Room,
    *,
    now: datetime,
    filters: Filters,
    topic: str | None,
) -> None:
    """Fill the room with the messages that matter to `query`. Those on `topic`, if one is given, are preferred."""
    hits = search(partition, embedder, query, k=_CANDIDATES, now=now, filters=filters)
    room.material.notes += hits.notes
    ranked = sorted(hits, key=lambda hit: -hit.score * (1.25 if hit.message.tags.get("topic") == topic else 1))
    for rank, hit in enumerate(ranked):
        if room.take(_excerpt(hit.message, query)) and rank < _HITS_WITH_NEIGHBOURS:
            for neighbour in _neighbours(partition, hit.message):
                room.take(_excerpt(neighbour, query))


def _neighbours(partition: Partition, message: Message) -> list[Message]:
    before = partition.messages(message.conversation, before=message.sequence, reverse=True, page=1)
    after = partition.messages(message.conversation, after=message.sequence, page=1)
    return [found for found in (next(before, None), next(after, None)) if found]


def _excerpt(message: Message, query: str) -> Excerpt:
    text = shown_text(message)
    if len(text) <= _WHOLE_CHARS:
        return Excerpt(message, text)
    wanted = set(terms(query))
    best = max(pieces(text), key=lambda passage: len(wanted.intersection(terms(passage))), default="")
    return Excerpt(message, f"… {best} …")
