"""Searching the messages of one user or space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

import numpy as np

from erstwhile._errors import ModelError
from erstwhile._extract.reader import Reader
from erstwhile._facts.statement import MAX_QUOTE_CHARS
from erstwhile._journal import keys
from erstwhile._journal.head import Head
from erstwhile._journal.keys import Address
from erstwhile._journal.reading import PartitionReader
from erstwhile._ports import Embedder
from erstwhile._search.arrays import Array
from erstwhile._search.entry import UNKNOWN_TIME, facets, hashes, microseconds
from erstwhile._search.filters import Filters
from erstwhile._search.index import Index
from erstwhile._search.matches import ToldMatch
from erstwhile._search.query import read_query, text_to_embed
from erstwhile._search.query_vector import QueryVector, warn
from erstwhile._search.ranking import Ranked, gather, rank
from erstwhile._search.signals import Evidence
from erstwhile._search.tellings import stored_tellings
from erstwhile._types import Hit, Hits, Message

T = TypeVar("T")


class Probe:
    """A query, with what the models make of it. They are asked once, in however many partitions it is looked for."""

    def __init__(self, query: str, embedder: Embedder | None, reader: Reader) -> None:
        self.query, self.embedder, self.reader = query, embedder, reader
        self._embedding: QueryVector | None = None
        self._about: tuple[bytes, list[str]] | None = None

    # Not cached_property, which in Python 3.11 would make all threads wait for each other's models.
    @property
    def embedding(self) -> QueryVector:
        self._embedding = self._embedding or QueryVector(self.embedder, self.query)
        return self._embedding

    @property
    def about(self) -> tuple[bytes, list[str]]:
        if self._about is None:
            try:
                self._about = self.reader.meaning(text_to_embed(self.query, MAX_QUOTE_CHARS - 1)), []
            except ModelError as error:
                self._about = b"", [f"The query was not compared with what messages tell. {error}"]
        return self._about


@dataclass(frozen=True, slots=True)
class Searcher:
    partition: PartitionReader
    probe: Probe

    def search(self, *, k: int, now: datetime, filters: Filters) -> Hits:
        def choose(evidence: Evidence, allowed: Array | None) -> list[tuple[int, Ranked]]:
            ranked = rank(evidence, allowed, k, explain=True)
            return [(hit.row, hit) for hit in ranked if filters.min_score is None or hit.score >= filters.min_score]

        found, notes = self.fetch(now, filters, choose) if k > 0 else ([], [])
        return Hits([Hit(message, hit.score, hit.signals) for message, hit in found], notes)

    def fetch(
        self,
        now: datetime,
        filters: Filters,
        choose: Callable[[Evidence, Array | None], Sequence[tuple[int, T]]],
        *,
        thorough: bool = False,
        abridged: bool = False,
    ) -> tuple[list[tuple[Message, T]], list[str]]:
        """The messages whose rows `choose` gives, each with what it said of them, and notes on what held it back.

        The extractor takes longer over a query than all the rest. So it reads an English one only if `thorough`.
        With `abridged`, a very large message may come as an `Abridged`.
        """
        probe, query = self.probe, self.probe.query
        if not query.strip():
            return [], []
        embedding = probe.embedding

        def pick(index: Index, head: Head) -> tuple[list[Address], tuple[list[T], list[str]]]:
            if not len(index):
                return [], ([], [])
            read = read_query(query, now, index.speakers_by_name)
            vector, notes = embedding.for_index(read.text, index, head)
            with self.partition.stored_view(stored_tellings(probe.reader.fingerprint), head) as tellings:
                is_read = tellings.space and (thorough or "foreign" in read.intents)
                matter, failures = probe.about if is_read else (b"", [])
                told, notes = ToldMatch(index, tellings, matter), [*notes, *failures, *tellings.notes]
            evidence = gather(index, told, read, vector, embedding.model, embedding.calibration)
            chosen = choose(evidence, _allowed(index, head, filters))
            return _addresses(index, [row for row, _ in chosen]), ([detail for _, detail in chosen], notes)

        picked = self.partition.search_index(embedding.model, Index, pick, abridged=abridged)
        messages, (details, notes) = picked or ([], ([], []))
        for note in notes:
            warn(self.partition.name, note)
        found = zip(messages, details, strict=True)
        return [(message, detail) for message, detail in found if message and _passes(message, filters)], notes


def _addresses(index: Index, rows: list[int]) -> list[Address]:
    conversations = index.conversations.keys_of(index.conversation.values[rows])
    return list(map(Address, conversations, index.sequence.values[rows].tolist()))


def _allowed(index: Index, head: Head, filters: Filters) -> Array | None:
    """Which rows pass the filters, or None when all do."""
    masks = []
    if filters.conversation is not None:
        key = keys.conversation_key(head.salt, filters.conversation)
        masks.append(index.conversation.values == (index.conversations.number_of(key) or -1))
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
