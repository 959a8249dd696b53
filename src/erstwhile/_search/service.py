"""Searching one user's messages."""

import logging
import threading
import time
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from erstwhile._errors import ModelError
from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.keys import Address
from erstwhile._journal.reading import PartitionReader
from erstwhile._ports import Embedder
from erstwhile._search.arrays import Array
from erstwhile._search.entry import UNKNOWN_TIME, facets, hashes, microseconds
from erstwhile._search.filters import Filters
from erstwhile._search.index import Index
from erstwhile._search.query import read_query, text_to_embed
from erstwhile._search.ranking import Ranked, gather, rank
from erstwhile._types import Hit, Hits, Message

_log = logging.getLogger("erstwhile")
_QUIET_SECONDS = 60.0
_warned: dict[tuple[str, str], float] = {}
_warned_lock = threading.Lock()
_REMEDY = "Call process_pending() to embed them."


@dataclass(frozen=True, slots=True)
class QueryVector:
    """A query's vector, or the reason why it has none. `model` is None when there is no embedder to name."""

    model: str | None = None
    vector: Array | None = None
    failure: str | None = None


def search(
    partition: PartitionReader, embedder: Embedder | None, query: str, *, k: int, now: datetime, filters: Filters
) -> Hits:
    if k <= 0 or not query.strip():
        return Hits()
    embedded = embed_query(embedder, query)  # Before the partition is locked: a remote model may be slow.

    def pick(index: Index, head: Head) -> tuple[list[Address], tuple[list[Ranked], list[str]]]:
        if not len(index):
            return [], ([], [])
        vector, notes = usable_vector(embedded, index, head)
        evidence = gather(index, read_query(query, now, index.speakers_by_name), vector)
        ranked = rank(evidence, _allowed(index, head, filters), k)
        ranked = [hit for hit in ranked if filters.min_score is None or hit.score >= filters.min_score]
        return addresses_of(index, [hit.row for hit in ranked]), (ranked, notes)

    messages, (ranked, notes) = partition.search_index(embedded.model, Index, pick) or ([], ([], []))
    warn(partition, notes)
    found = zip(messages, ranked, strict=True)
    return Hits(
        [Hit(message, hit.score, hit.signals) for message, hit in found if message and _passes(message, filters)], notes
    )


def embed_query(embedder: Embedder | None, query: str) -> QueryVector:
    if embedder is None:
        return QueryVector()
    model = None
    try:
        model = embedder.fingerprint
        vectors = np.asarray(embedder.embed([text_to_embed(query)]), np.float32)
    except ModelError as error:
        return QueryVector(model, failure=str(error))
    if vectors.ndim != 2 or len(vectors) != 1 or not np.isfinite(vectors).all():
        return QueryVector(model, failure="The embedder must give one vector of finite numbers for each text.")
    return QueryVector(model, vectors[0] if vectors.any() else None)


def usable_vector(embedded: QueryVector, index: Index, head: Head) -> tuple[Array | None, list[str]]:
    """The query's vector if it can be compared with the stored ones, and notes on what holds the search back."""
    if embedded.failure:
        return None, [f"Searched by words only. {embedded.failure}"]
    if embedded.vector is None:
        return None, []
    if index.space and index.space.dimensions != len(embedded.vector):
        return None, [
            f"Searched by words only. The embedding model {embedded.model} now gives {len(embedded.vector)} dimensions, "
            f"but gave {index.space.dimensions} before. Give the new model a name of its own."
        ]
    if not index.without_vectors:
        return embedded.vector, []
    missing = f"{index.without_vectors} of {len(index)} messages"
    others = sorted(model for model, last in head.embedded.items() if last > head.embedded.get(embedded.model or "", 0))
    if others:
        changed = f"The embedding model changed from {', '.join(others)} to {embedded.model}"
        return embedded.vector, [f"{changed}, so {missing} were searched by words only. {_REMEDY}"]
    return embedded.vector, [f"{missing} have no vector yet, so they were searched by words only. {_REMEDY}"]


def warn(partition: PartitionReader, notes: list[str]) -> None:
    """Logs a kind of note at most once a minute for a user. The results carry it every time."""
    for note in notes:
        kind, moment = (partition.name, "".join(filter(str.isalpha, note))), time.monotonic()
        with _warned_lock:
            if len(_warned) > 1000:
                _warned.clear()
            if kind in _warned and moment - _warned[kind] < _QUIET_SECONDS:
                continue
            _warned[kind] = moment
        _log.warning("%s", note)


def addresses_of(index: Index, rows: list[int]) -> list[Address]:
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
