"""Searching one user's messages."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

import numpy as np

from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.keys import Address
from erstwhile._journal.reading import PartitionReader
from erstwhile._ports import Embedder
from erstwhile._search.arrays import Array
from erstwhile._search.entry import UNKNOWN_TIME, facets, hashes, microseconds
from erstwhile._search.filters import Filters
from erstwhile._search.index import Index
from erstwhile._search.query import read_query
from erstwhile._search.query_vector import QueryVector, warn
from erstwhile._search.ranking import Ranked, gather, rank
from erstwhile._search.signals import Evidence
from erstwhile._types import Hit, Hits, Message

T = TypeVar("T")


def search(
    partition: PartitionReader, embedder: Embedder | None, query: str, *, k: int, now: datetime, filters: Filters
) -> Hits:
    def choose(evidence: Evidence, allowed: Array | None) -> list[tuple[int, Ranked]]:
        ranked = rank(evidence, allowed, k, explain=True)
        return [(hit.row, hit) for hit in ranked if filters.min_score is None or hit.score >= filters.min_score]

    found, notes = fetch(partition, embedder, query, now, filters, choose) if k > 0 else ([], [])
    return Hits([Hit(message, hit.score, hit.signals) for message, hit in found], notes)


def fetch(
    partition: PartitionReader,
    embedder: Embedder | None,
    query: str,
    now: datetime,
    filters: Filters,
    choose: Callable[[Evidence, Array | None], Sequence[tuple[int, T]]],
) -> tuple[list[tuple[Message, T]], list[str]]:
    """The messages whose rows `choose` gives, each with what it said of them, and notes on what held it back."""
    if not query.strip():
        return [], []
    embedding = QueryVector(embedder, query)

    def pick(index: Index, head: Head) -> tuple[list[Address], tuple[list[T], list[str]]]:
        if not len(index):
            return [], ([], [])
        read = read_query(query, now, index.speakers_by_name)
        vector, notes = embedding.for_index(read.text, index, head)
        chosen = choose(gather(index, read, vector, embedding.calibration), _allowed(index, head, filters))
        return _addresses(index, [row for row, _ in chosen]), ([detail for _, detail in chosen], notes)

    messages, (details, notes) = partition.search_index(embedding.model, Index, pick) or ([], ([], []))
    for note in notes:
        warn(partition.name, note)
    found = zip(messages, details, strict=True)
    return [(message, detail) for message, detail in found if message and _passes(message, filters)], notes


def _addresses(index: Index, rows: list[int]) -> list[Address]:
    places = zip(index.conversation.values[rows].tolist(), index.sequence.values[rows].tolist(), strict=True)
    return [Address(index.conversation_keys[conversation], sequence) for conversation, sequence in places]


def _allowed(index: Index, head: Head, filters: Filters) -> Array | None:
    """Which rows pass the filters, or None when all do."""
    masks = []
    if filters.conversation is not None:
        key = keys.conversation_key(head.salt, filters.conversation)
        masks.append(index.conversation.values == index.conversations.get(key, -1))
    times = index.time.values
    if filters.since is not None:
        masks.append(times >= microseconds(filters.since))
    if filters.until is not None:
        masks.append((times < microseconds(filters.until)) & (times != UNKNOWN_TIME))
    if wanted := facets(filters.role, filters.speaker, filters.tags, filters.metadata):
        for rows, _ in index.facets.find(hashes(wanted)):
            masks.append(np.zeros(len(times), bool))
            masks[-1][rows] = True
    return np.logical_and.reduce(masks) if masks else None


def _passes(message: Message, filters: Filters) -> bool:
    """The index compares hashes, which two values may share."""
    wanted = facets(filters.role, filters.speaker, filters.tags, filters.metadata)
    return not wanted or set(wanted) <= set(facets(message.role, message.speaker, message.tags, message.metadata))
