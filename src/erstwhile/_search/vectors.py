"""A message's vectors as one stored row.

A row is a version (1 byte), a count (1 byte) and the dimensions (2 bytes), then for each vector a float32 scale and
one signed byte a dimension. All numbers are little-endian.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final

from erstwhile._errors import ModelError
from erstwhile._ports import Embedder
from erstwhile._search.cues import Cue, cues_of
from erstwhile._text.passages import chunks, opening, pieces
from erstwhile._text.words import words
from erstwhile._types import Message, role_of

VERSION: Final = 1
HEADER: Final = struct.Struct("<BBH")
MAX_CHUNKS: Final = 32

_CHUNK_CHARS = 400
_ASIDE = Cue.PREFERENCE | Cue.CONSTRAINT | Cue.DIET | Cue.NEWS
_ASIDE_SHARE = 0.6
_MOST_ASIDES = 2
_MAX_ROW_BYTES = 200_000
_MAX_DIMENSIONS = 65_535


def passages_of(message: Message) -> list[str]:
    """The texts that get a vector each.

    People mention what matters anywhere in a message. Assistants and tools write most of a history's text and name
    their subject first, so only their opening is embedded; the rest is found by its words.
    """
    text = message.text.strip()
    if not text:
        return []
    if role_of(message) != "user":
        return [opening(text, _CHUNK_CHARS)]
    found = chunks(text, _CHUNK_CHARS, MAX_CHUNKS)
    if len(found) <= MAX_CHUNKS:
        return [*found, *islice(_asides(found), _MOST_ASIDES)][:MAX_CHUNKS]
    return [found[n * (len(found) - 1) // (MAX_CHUNKS - 1)] for n in range(MAX_CHUNKS)]


def _asides(runs: Sequence[str]) -> Iterator[str]:
    """A taste, a limit or a piece of news that is dropped in passing would be lost in the vector of its whole run."""
    for run in runs:
        for piece in pieces(run):
            if len(piece) < _ASIDE_SHARE * len(run) and cues_of("user", piece, words(piece)) & _ASIDE:
                yield piece


def embed_messages(embedder: Embedder, messages: Sequence[Message]) -> list[bytes]:
    """One row for each message. That of a message without text holds no vector."""
    import numpy as np

    passages = [passages_of(message) for message in messages]
    places = {text: place for place, text in enumerate(dict.fromkeys(text for texts in passages for text in texts))}
    if not places:
        return [HEADER.pack(VERSION, 0, 0)] * len(messages)
    vectors = np.asarray(embedder.embed(list(places)), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(places) or not 0 < vectors.shape[1] <= _MAX_DIMENSIONS:
        raise ModelError(f"The embedder must give one vector for each text, but gave shape {vectors.shape}.")
    if not np.isfinite(vectors).all():
        raise ModelError("The embedder gave a vector that holds NaN or infinity.")
    dimensions = vectors.shape[1]
    scales = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12) / 127
    packed = np.hstack([scales.astype("<f4").view(np.int8), np.rint(vectors / scales).astype(np.int8)])
    most = (_MAX_ROW_BYTES - HEADER.size) // packed.shape[1]
    return [
        HEADER.pack(VERSION, len(texts[:most]), dimensions)
        + b"".join(packed[places[text]].tobytes() for text in texts[:most])
        for texts in passages
    ]
