"""Embedding a query, and saying why when it can be matched by words only."""

import logging
import time

import numpy as np

from erstwhile._errors import ModelError
from erstwhile._journal.head import Head
from erstwhile._models.embed_calibration import UNCHANGED, calibration_of
from erstwhile._models.embedders import embed_queries
from erstwhile._ports import Embedder
from erstwhile._search.arrays import Array
from erstwhile._search.index import Index
from erstwhile._search.query import text_to_embed

_REMEDY = "process_pending() or `erstwhile worker` embeds them."
_QUIET_SECONDS = 60.0
_WARNINGS_KEPT = 1000
_warned: dict[tuple[str, str], float] = {}


class QueryVector:
    """Embeds once, however many indexes are searched.

    A remote model is asked at once, so that no partition is locked while it answers.
    """

    def __init__(self, embedder: Embedder | None, query: str) -> None:
        self.model: str | None = None
        self.calibration = UNCHANGED
        self._waiting = embedder
        self._vector: Array | None = None
        self._failure: str | None = None
        if embedder is not None:
            try:
                self.model = embedder.fingerprint
            except ModelError as error:
                self._waiting, self._failure = None, str(error)
            if not embedder.local:
                self._embed(text_to_embed(query))

    def for_index(self, text: str, index: Index, head: Head) -> tuple[Array | None, list[str]]:
        """The vector if it can be compared with the stored ones, and notes on what holds the search back."""
        self._embed(text)
        if self._failure:
            return None, [f"Searched by words only. {self._failure}"]
        if self._vector is None:
            return None, []
        if index.space and index.space.dimensions != len(self._vector):
            change = f"now gives {len(self._vector)} dimensions, but gave {index.space.dimensions} before"
            return None, [f"Searched by words only. The embedding model {self.model} {change}. Give it a new name."]
        return self._vector, [self._missing(index, head)] if index.without_vectors else []

    def _embed(self, text: str) -> None:
        embedder, self._waiting = self._waiting, None
        if embedder is None:
            return
        try:
            vectors = np.asarray(embed_queries(embedder, [text]), np.float32)
            if vectors.ndim != 2 or len(vectors) != 1 or not np.isfinite(vectors).all():
                self._failure = "The embedder must give one vector of finite numbers for each text."
            elif vectors.any():
                self._vector, self.calibration = vectors[0], calibration_of(embedder, vectors.shape[1])
        except ModelError as error:
            self._failure = str(error)

    def _missing(self, index: Index, head: Head) -> str:
        missing = f"{index.without_vectors:,} of {len(index):,} messages"
        done = head.embedded.get(self.model or "", 0)
        if others := ", ".join(sorted(model for model, last in head.embedded.items() if last > done)):
            changed = f"The embedding model changed from {others} to {self.model}"
            return f"{changed}, so {missing} were searched by words only. {_REMEDY}"
        return f"{missing} have no vector yet, so they were searched by words only. {_REMEDY}"


def warn(partition: str, note: str) -> None:
    """Logs each kind of note at most once a minute for a user. The results carry it every time."""
    kind, moment = (partition, "".join(filter(str.isalpha, note))), time.monotonic()
    if moment - _warned.get(kind, -_QUIET_SECONDS) >= _QUIET_SECONDS:
        if len(_warned) >= _WARNINGS_KEPT:
            _warned.clear()
        _warned[kind] = moment
        logging.getLogger("erstwhile").warning("%s", note)
